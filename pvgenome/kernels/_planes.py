"""The PV map from inner products to logits or points: one pass forward, and one backward."""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor
from torch.autograd.function import once_differentiable

from pvgenome.jit import Array
from pvgenome.kernels._compile import inlined, kernel, part_range, parts_for
from pvgenome.kernels._lane_functions import add_to, asinh, load_some, sinh, store_some, tanh
from pvgenome.kernels._lanes import LANES, Lanes, if_above, load, splat, total

_OUTPUTS = ("logits", "none", "relu", "tanh")
_LOGITS, _, _RELU, _TANH = range(4)
_CAP = 40

_Settings = tuple[int, float, int]  # the number of outputs, s, and an index into _OUTPUTS


def plane_map(products: Tensor, g: Tensor, planes: Tensor, s: Tensor, output: str) -> Tensor:
    """v = (length / s) asinh(scale products + offset g) for ``logits``, else sinh(s act(v)) / s for that activation.

    products (..., out), g (...), planes (3, out) with the rows scale, offset and length -> (..., out).
    Without gradients the result overwrites ``products``, so pass a tensor that nobody else holds.
    """
    padded = torch.nn.functional.pad(planes, (0, -planes.shape[1] % LANES))
    products, g = products.contiguous(), g.contiguous()
    settings = products.shape[-1], s.item(), _OUTPUTS.index(output)
    if not torch.is_grad_enabled():
        return _mapped(products, g, padded, settings, products)
    mapped: Tensor = _PlaneMap.apply(products, g, padded, s, settings)
    return mapped


def products_and_lengths(x: Tensor, z: Tensor) -> tuple[Tensor, Tensor]:
    """x (batch, in), z (out, in) -> x z^T, and |z_k|. The caller scales the products, not the large matrix."""
    products, lengths = _Products.apply(x, z)
    return products, lengths


class _Products(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, z: Tensor) -> tuple[Tensor, Tensor]:
        lengths = torch.linalg.vector_norm(z, dim=1)
        ctx.save_for_backward(x, z, lengths)
        return x @ z.T, lengths

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_products: Tensor, grad_lengths: Tensor) -> tuple[Tensor, Tensor]:
        x, z, lengths = ctx.saved_tensors
        stretch = (grad_lengths / lengths).where(lengths > 0, 0)
        return grad_products @ z, (grad_products.T @ x).addcmul_(z, stretch.unsqueeze(1))


def _mapped(products: Tensor, g: Tensor, planes: Tensor, settings: _Settings, out: Tensor) -> Tensor:
    _forward(parts_for(out.numel()), products.view(-1), g.view(-1), planes, settings, out.view(-1))
    return out


class _PlaneMap(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, products: Tensor, g: Tensor, planes: Tensor, s: Tensor, settings: _Settings) -> Tensor:
        ctx.save_for_backward(products, g, planes)
        ctx.settings = settings
        return _mapped(products, g, planes, settings, torch.empty_like(products))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        products, g, planes = ctx.saved_tensors
        parts = parts_for(grad.numel())
        grad_products, grad_g = torch.empty_like(products), torch.empty_like(g)
        sums = planes.new_zeros(parts, 4, planes.shape[1])
        given = (grad.reshape(-1), products.view(-1), g.view(-1), planes, ctx.settings)
        _backward(parts, *given, (grad_products.view(-1).numpy(), grad_g.view(-1).numpy(), sums.numpy()))
        return grad_products, grad_g, sums[:, :3].sum(0), sums[:, 3].sum(), None


@inlined
def _finish(v: Lanes, s: float, output: int) -> tuple[Lanes, Lanes, Lanes]:
    """The output for v = s times the logit, and its derivatives in v and s."""
    over_s = np.float32(1 / s)
    if output == _LOGITS:
        return v * over_s, splat(over_s), v * (-over_s * over_s)
    slope, drift = splat(1), splat(0)
    if output == _RELU:
        slope = if_above(v, 0, 1, 0)
        v = v * slope
    elif output == _TANH:
        bent, slope = tanh(v * over_s)
        v, drift = s * bent, bent - v * over_s * slope
    value, rate = sinh(v, _CAP)
    y, rate = value * over_s, rate * over_s
    return y, rate * slope, rate * drift - y * over_s


@kernel
def _forward(parts: int, products: Array, g: Array, planes: Array, settings: _Settings, out: Array) -> None:
    for part in prange(parts):
        _forward_rows(part_range(part, parts, len(g)), products, g, planes, settings, out)


@inlined
def _forward_rows(rows: range, products: Array, g: Array, planes: Array, settings: _Settings, out: Array) -> None:
    (width, s, output), step, scratch = settings, planes.shape[1], np.empty(LANES, np.float32)
    for row in rows:
        for unit in range(0, width, LANES):
            at, count = row * width + unit, width - unit
            a = load(planes, unit) * load_some(products, at, count, scratch) + load(planes, step + unit) * g[row]
            store_some(out, at, count, scratch, _finish(load(planes, 2 * step + unit) * asinh(a)[0], s, output)[0])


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
    grad_products, grad_g, sums = outs[0], outs[1], outs[2][part]
    for row in part_range(part, parts, len(g)):
        to_g = splat(0)
        for unit in range(0, width, LANES):
            at, count = row * width + unit, width - unit
            scale, offset, length = load(planes, unit), load(planes, step + unit), load(planes, 2 * step + unit)
            product, gradient = load_some(products, at, count, scratch), load_some(grad, at, count, scratch)
            distance, root = asinh(scale * product + offset * g[row])
            _, by_v, by_s = _finish(length * distance, s, output)
            to_a = gradient * (by_v * length / root)
            store_some(grad_products, at, count, scratch, to_a * scale)
            to_g += to_a * offset
            add_to(sums, unit, to_a * product)
            add_to(sums, step + unit, to_a * g[row])
            add_to(sums, 2 * step + unit, gradient * by_v * distance)
            add_to(sums, 3 * step + unit, gradient * by_s)
        grad_g[row] = total(to_g)
