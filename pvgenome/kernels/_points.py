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

from pvgenome.kernels._compile import Array, kernel, parts_for, share


def measure(x: Tensor, vectors: Tensor | None = None, weights: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """Each point's |x|^2 and <x, vector>, as rows; and the sums of the points under each row of weights.

    x (points, n), vectors (j, n), weights (k, points) -> (1 + j, points) and (k, n). The weights get no gradient.
    """
    products, sums = _Measure.apply(x.contiguous(), _rows(vectors, x, 1), _rows(weights, x, 0))
    return products, sums


def mix(x: Tensor, shares: Tensor, vectors: Tensor | None = None) -> Tensor:
    """shares[0] x + the sum of shares[1 + j] vectors[j]: x (points, n), shares (1 + j, points) -> (points, n)."""
    mixed: Tensor = _Mix.apply(x.contiguous(), shares, _rows(vectors, x, 1))
    return mixed


def _rows(given: Tensor | None, x: Tensor, axis: int) -> Tensor:
    return x.new_empty(0, x.shape[axis], dtype=torch.float64) if given is None else given


class _Measure(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, vectors: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        ctx.save_for_backward(x, vectors, weights)
        return _measured(x, x, vectors, weights)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_products: Tensor, grad_sums: Tensor) -> tuple[Tensor | None, ...]:
        x, vectors, weights = ctx.saved_tensors
        shares = torch.cat([2 * grad_products[:1], grad_products[1:], weights])
        grad_vectors = _measured(x, x, vectors[:0], grad_products[1:])[1] if len(vectors) else None
        return _mixed(x, shares, torch.cat([vectors, grad_sums])), grad_vectors, None


class _Mix(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, shares: Tensor, vectors: Tensor) -> Tensor:
        ctx.save_for_backward(x, shares, vectors)
        return _mixed(x, shares, vectors)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (x, shares, vectors), grad = ctx.saved_tensors, grad.contiguous()
        return _mixed(grad, shares[:1], vectors[:0]), *_measured(grad, x, vectors, shares[1:])


def _measured(x: Tensor, partners: Tensor, vectors: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    parts = parts_for(x.numel())
    products, sums = vectors.new_empty(1 + len(vectors), len(x)), vectors.new_zeros(parts, len(weights), x.shape[1])
    _measure(parts, x, partners, vectors, weights, products, sums)
    return products, sums.sum(0)


def _mixed(x: Tensor, shares: Tensor, vectors: Tensor) -> Tensor:
    out = torch.empty_like(x)
    _mix(parts_for(x.numel()), x, shares, vectors, out)
    return out


@kernel
def _measure(
    parts: int, x: Array, partners: Array, vectors: Array, weights: Array, products: Array, sums: Array
) -> None:
    count, n = x.shape
    for part in prange(parts):
        for point in share(part, parts, count):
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
def _mix(parts: int, x: Array, shares: Array, vectors: Array, out: Array) -> None:
    """There are two vectors at most."""
    count, n = x.shape
    for part in prange(parts):
        for point in share(part, parts, count):
            own, last = shares[0, point], len(vectors) - 1
            if last < 0:
                for i in range(n):
                    out[point, i] = own * x[point, i]
            else:
                first, second = shares[1, point], shares[2, point] if last else 0.0
                for i in range(n):
                    out[point, i] = own * x[point, i] + first * vectors[0, i] + second * vectors[last, i]
