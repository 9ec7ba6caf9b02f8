"""Two passes over float32 points that work in float64, and that are each other's backward.

Moving or scaling a point mixes it with a few fixed vectors, by numbers that depend on its inner products alone.
So one pass measures, torch works on the numbers, and one pass mixes. float64 has the square of float32's
precision, which is what the printed formulas lose, so they serve as they are.
"""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor
from torch.autograd.function import once_differentiable

from pvgenome.jit import Array
from pvgenome.kernels._compile import kernel, part_range, parts_for


def measure(x: Tensor, vectors: Tensor | None = None) -> Tensor:
    """Each point's |x|^2 and <x, vector>, as rows: x (points, n), vectors (j, n) -> (1 + j, points)."""
    products: Tensor = _Measure.apply(x.contiguous(), _no_vectors(x) if vectors is None else vectors)
    return products


def add(x: Tensor, y: Tensor, c: Tensor) -> Tensor:
    """``geometry.add`` of points (..., n) and one float64 point y (n), which is near the origin."""
    points = x.reshape(-1, x.shape[-1])
    squares, products = c * measure(points, y.unsqueeze(0))
    own = (1 + c * (y @ y)).sqrt() + products / (1 + (1 + squares).sqrt())
    moved: Tensor = _Mix.apply(points.contiguous(), torch.stack([own, torch.ones_like(own)]), y.unsqueeze(0))
    return moved.view(x.shape)


def squared_lengths(x: Tensor) -> Tensor:
    """(points, n) -> (points) in float64, without a gradient."""
    squares = np.empty((1, len(x)))
    _measure(parts_for(x.numel()), x, x, np.empty((0, 0)), np.empty((0, 0)), squares, np.empty((0, 0, 0)))
    return torch.from_numpy(squares[0])


def _no_vectors(x: Tensor) -> Tensor:
    return x.new_empty(0, x.shape[1], dtype=torch.float64)


class _Measure(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, vectors: Tensor) -> Tensor:
        ctx.save_for_backward(x, vectors)
        return measured(x, x, vectors, vectors[:0])[0]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, vectors = ctx.saved_tensors
        grad_vectors = measured(x, x, vectors[:0], grad[1:])[1] if len(vectors) else None
        return mixed(x, torch.cat([2 * grad[:1], grad[1:]]), vectors), grad_vectors


class _Mix(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, coefficients: Tensor, vectors: Tensor) -> Tensor:
        ctx.save_for_backward(x, coefficients, vectors)
        return mixed(x, coefficients, vectors)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (x, coefficients, vectors), grad = ctx.saved_tensors, grad.contiguous()
        return mixed(grad, coefficients[:1], vectors[:0]), *measured(grad, x, vectors, coefficients[1:])


def measured(x: Tensor, partners: Tensor, vectors: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """As ``measure``, with <x, partner> for |x|^2; and the sums (k, n) of the points under the weights (k, points)."""
    parts = parts_for(x.numel())
    products, sums = vectors.new_empty(1 + len(vectors), len(x)), vectors.new_zeros(parts, len(weights), x.shape[1])
    _measure(parts, x, partners, vectors, weights, products, sums)
    return products, sums.sum(0)


def mixed(x: Tensor, coefficients: Tensor, vectors: Tensor) -> Tensor:
    """coefficients[0] x + the sum of coefficients[1 + j] vectors[j], for coefficients (1 + j, points)."""
    out = torch.empty_like(x)
    _mix(parts_for(x.numel()), x, coefficients, vectors, out)
    return out


@kernel
def _measure(
    parts: int, x: Array, partners: Array, vectors: Array, weights: Array, products: Array, sums: Array
) -> None:
    count, n = x.shape
    for part in prange(parts):
        for point in part_range(part, parts, count):
            product = 0.0
            for i in range(n):
                product += np.float64(x[point, i]) * partners[point, i]
            products[0, point] = product
            for j in range(len(vectors)):
                product = 0.0
                for i in range(n):
                    product += x[point, i] * vectors[j, i]
                products[1 + j, point] = product
            for k in range(len(weights)):
                weight = weights[k, point]
                for i in range(n):
                    sums[part, k, i] += weight * x[point, i]


@kernel
def _mix(parts: int, x: Array, coefficients: Array, vectors: Array, out: Array) -> None:
    """There are two vectors at most."""
    count, n = x.shape
    for part in prange(parts):
        for point in part_range(part, parts, count):
            own, last = coefficients[0, point], len(vectors) - 1
            if last < 0:
                for i in range(n):
                    out[point, i] = own * x[point, i]
            else:
                first, second = coefficients[1, point], coefficients[2, point] if last else 0.0
                for i in range(n):
                    out[point, i] = own * x[point, i] + first * vectors[0, i] + second * vectors[last, i]
