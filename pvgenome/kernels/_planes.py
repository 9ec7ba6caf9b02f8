"""The PV map from inner products to logits or points: one pass forward, and one backward."""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor
from torch.autograd.function import once_differentiable

from pvgenome.jit import Array
from pvgenome.kernels._compile import inlined, kernel, part_range, parts_for
from pvgenome.kernels._lane_functions import (
    ACTIVATIONS,
    CAP,
    RELU,
    TANH,
    add_to,
    asinh,
    load_some,
    sinh,
    store_some,
    tanh,
)
from pvgenome.kernels._lanes import LANES, Lanes, if_above, load, splat, store, total
from pvgenome.kernels._points import squared_lengths

_OUTPUTS, _LOGITS = (*ACTIVATIONS, "logits"), len(ACTIVATIONS)
# Weight decay shrinks an unused row without end. A shorter one counts as 0: its gradient would divide by the square of
# its length, which overflows float32.
_SHORTEST_ROW = 1e-15
_ROWS_AT_ONCE = 16  # each step runs over so many rows, as one row's steps would wait for each other

_Settings = tuple[int, float, int]  # the number of outputs, s, and an index into _OUTPUTS


def plane_map(products: Tensor, squares: Tensor | None, lengths: Tensor, r: Tensor, c: Tensor, output: str) -> Tensor:
    """The logits v of the planes (z, r) if ``output`` is ``logits``, else sinh(s act(v)) / s for that activation.

    <x, z> (..., out), |x|^2 (...) in float64, |z| (out), r (out) -> (..., out). Without ``squares``, the products
    must already have g(x) times the ``plane_offsets`` added.
    Without gradients the result overwrites ``products``, so pass a tensor that nobody else holds.
    """
    mapped: Tensor = _PlaneMap.apply(products.contiguous(), squares, lengths, r, c, output, torch.is_grad_enabled())
    return mapped


def plane_offsets(lengths: Tensor, r: Tensor, c: Tensor) -> Tensor:
    """The distance to a plane rises with <x, z> + offset g(x), so pooling may come before ``plane_map``."""
    s = c.sqrt()
    return (s * r).tanh() * lengths.where(lengths > _SHORTEST_ROW, 1) / -s


def products_and_lengths(x: Tensor, z: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """x (batch, in), z (out, in) -> x z^T, |x|^2 and |z_k|, with one pass over each large matrix for its gradient."""
    products, squares, lengths = _Products.apply(x.contiguous(), z)
    return products, squares, lengths


def filter_lengths(z: Tensor) -> Tensor:
    """(out, ...) -> (out)."""
    lengths: Tensor = _Lengths.apply(z.flatten(1))
    return lengths


def _stretch(grad_lengths: Tensor, lengths: Tensor) -> Tensor:
    """The gradient of each row, as a multiple of the row."""
    return (grad_lengths / lengths).where(lengths > 0, 0).unsqueeze(1)


class _Lengths(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, z: Tensor) -> Tensor:
        lengths: Tensor = torch.linalg.vector_norm(z, dim=1)
        ctx.save_for_backward(z, lengths)
        return lengths

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        z, lengths = ctx.saved_tensors
        grad_z: Tensor = _stretch(grad, lengths) * z
        return grad_z


class _Products(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, z: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        ctx.save_for_backward(x, z, lengths := torch.linalg.vector_norm(z, dim=1))
        return x @ z.T, squared_lengths(x), lengths

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor, grad_squares: Tensor, grad_lengths: Tensor) -> tuple[Tensor, Tensor]:
        x, z, lengths = ctx.saved_tensors
        grad_x = (grad @ z).addcmul_(x, grad_squares.float().unsqueeze(1), value=2)
        return grad_x, (grad.T @ x).addcmul_(z, _stretch(grad_lengths, lengths))


class _PlaneMap(torch.autograd.Function):
    """The numbers of each plane and point are worked on in NumPy, whose small operations cost far less than torch's."""

    @staticmethod
    @np.errstate(all="ignore")
    def forward(
        ctx: Any,
        products: Tensor,
        squares: Tensor | None,
        lengths: Tensor,
        r: Tensor,
        c: Tensor,
        output: str,
        keep: bool,
    ) -> Tensor:
        s, width, own = c.item() ** 0.5, len(r), lengths.numpy()
        shift, planes = (s * r.numpy()).clip(-CAP, CAP), np.zeros((3, width + -width % LANES), np.float32)
        planes[:, :width] = s * np.cosh(shift) / np.where(own > _SHORTEST_ROW, own, 1), -np.sinh(shift), own
        g = np.zeros(products.shape[:-1], np.float32) if squares is None else np.sqrt(1 + s * s * squares.numpy())
        ctx.given = g.astype(np.float32, copy=False).ravel(), planes, (width, s, _OUTPUTS.index(output))
        ctx.shift = shift
        ctx.save_for_backward(products, squares)
        out = torch.empty_like(products) if keep else products
        _forward(parts_for(out.numel()), products.view(-1), *ctx.given, out.view(-1))
        return out

    @staticmethod
    @once_differentiable
    @np.errstate(all="ignore")
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (products, squares), (g, planes, (width, s, _)), shift = ctx.saved_tensors, ctx.given, ctx.shift
        parts, grad_products, grad_g = parts_for(grad.numel()), torch.empty_like(products), np.empty_like(g)
        sums = np.zeros((parts, planes.shape[1] // LANES, 4, LANES), np.float32)
        _backward(
            parts, grad.reshape(-1), products.view(-1), *ctx.given, (grad_products.view(-1).numpy(), grad_g, sums)
        )
        (scale, _, lengths), (to_scale, to_offset, to_length, to_s) = (
            planes[:, :width],
            sums.sum(0, np.float64).swapaxes(0, 1).reshape(4, -1)[:, :width],
        )
        to_log_scale = to_scale * scale
        to_shift = (to_log_scale * np.tanh(shift) - to_offset * np.cosh(shift)) * (abs(shift) < CAP)
        to_length = to_length - np.where(lengths > _SHORTEST_ROW, to_log_scale / lengths, 0)
        to_c, grad_squares = (to_s.sum() + (to_log_scale.sum() + to_shift @ shift) / s) / (2 * s), None
        if squares is not None:
            to_radicand = (grad_g / (2.0 * g.astype(np.float64))).reshape(squares.shape)
            to_c, grad_squares = to_c + (to_radicand * squares.numpy()).sum(), torch.from_numpy(s * s * to_radicand)
        small = map(torch.from_numpy, (to_length, s * to_shift, np.asarray(to_c)))
        return grad_products, grad_squares, *small, None, None


@inlined
def _finish(v: Lanes, s: float, output: int) -> tuple[Lanes, Lanes, Lanes]:
    """The output for v = s times the logit, and its derivatives in v and s."""
    over_s = np.float32(1 / s)
    if output == _LOGITS:
        return v * over_s, splat(over_s), v * (-over_s * over_s)
    slope, drift = splat(1), splat(0)
    if output == RELU:
        slope = if_above(v, 0, 1, 0)
        v = v * slope
    elif output == TANH:
        bent, slope = tanh(v * over_s)
        v, drift = s * bent, bent - v * over_s * slope
    value, rate = sinh(v, CAP)
    y, rate = value * over_s, rate * over_s
    return y, rate * slope, rate * drift - y * over_s


@kernel
def _forward(parts: int, products: Array, g: Array, planes: Array, settings: _Settings, out: Array) -> None:
    for part in prange(parts):
        _forward_rows(part_range(part, parts, len(g)), products, g, planes, settings, out)


@inlined
def _forward_rows(rows: range, products: Array, g: Array, planes: Array, settings: _Settings, out: Array) -> None:
    (width, s, output), step, scratch = settings, planes.shape[1], np.empty(LANES, np.float32)
    logits = np.empty(_ROWS_AT_ONCE * LANES, np.float32)
    for first in range(rows.start, rows.stop, _ROWS_AT_ONCE):
        own = range(first, min(first + _ROWS_AT_ONCE, rows.stop))
        for unit in range(0, width, LANES):
            scale, offset, length = load(planes, unit), load(planes, step + unit), load(planes, 2 * step + unit)
            for row in own:
                product = load_some(products, row * width + unit, width - unit, scratch)
                store(logits, (row - first) * LANES, length * asinh(scale * product + offset * g[row])[0])
            for row in own:
                y = _finish(load(logits, (row - first) * LANES), s, output)[0]
                store_some(out, row * width + unit, width - unit, scratch, y)


@kernel
def _backward(
    parts: int, grad: Array, products: Array, g: Array, planes: Array, settings: _Settings, outs: Any
) -> None:
    for part in prange(parts):
        _backward_rows(part, parts, grad, products, g, planes, settings, outs)


@inlined
def _backward_rows(
    part: int,
    parts: int,
    grad: Array,
    products: Array,
    g: Array,
    planes: Array,
    settings: _Settings,
    outs: Any,
) -> None:
    (width, s, output), step, scratch = settings, planes.shape[1], np.empty(LANES, np.float32)
    grad_products, grad_g, sums, rows = outs[0], outs[1], outs[2][part], part_range(part, parts, len(g))
    distances, roots = np.empty(_ROWS_AT_ONCE * LANES, np.float32), np.empty(_ROWS_AT_ONCE * LANES, np.float32)
    for first in range(rows.start, rows.stop, _ROWS_AT_ONCE):
        own, to_g = range(first, min(first + _ROWS_AT_ONCE, rows.stop)), np.zeros(_ROWS_AT_ONCE * LANES, np.float32)
        for unit in range(0, width, LANES):
            scale, offset, length = load(planes, unit), load(planes, step + unit), load(planes, 2 * step + unit)
            for row in own:
                product = load_some(products, row * width + unit, width - unit, scratch)
                distance, root = asinh(scale * product + offset * g[row])
                store(distances, (row - first) * LANES, distance)
                store(roots, (row - first) * LANES, root)
            for row in own:
                at, count, slot = row * width + unit, width - unit, (row - first) * LANES
                product, gradient = load_some(products, at, count, scratch), load_some(grad, at, count, scratch)
                _, by_v, by_s = _finish(length * load(distances, slot), s, output)
                to_a = gradient * (by_v * length / load(roots, slot))
                store_some(grad_products, at, count, scratch, to_a * scale)
                add_to(to_g, slot, to_a * offset)
                add_to(sums, 4 * unit, to_a * product)
                add_to(sums, 4 * unit + LANES, to_a * g[row])
                add_to(sums, 4 * unit + 2 * LANES, gradient * by_v * load(distances, slot))
                add_to(sums, 4 * unit + 3 * LANES, gradient * by_s)
        for row in own:
            grad_g[row] = total(load(to_g, (row - first) * LANES))
