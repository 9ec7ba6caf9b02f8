"""Exp0 and Log0, which scale each point by f(a) / a for a = s|x|: one pass forward, and one backward."""

from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor
from torch.autograd.function import once_differentiable

from pvgenome.jit import Array
from pvgenome.kernels._compile import inlined, kernel, part_range, parts_for, uncounted
from pvgenome.kernels._lane_functions import ACTIVATIONS, CAP, RELU, TANH, asinh, load_some, sinh, store_some, tanh
from pvgenome.kernels._lanes import LANES, Lanes, if_above, load, splat, store

_SHORTEST, _SERIES_BELOW = 1e-15, 0.25
_LINEAR_BELOW = 0.01  # a factor is then 1 and a small part, which are applied apart so that the result is rounded once

_Settings = tuple[float, bool, int]  # c, whether f is sinh or else asinh, and an index into ACTIVATIONS


def log0(x: Tensor, c: Tensor) -> Tensor:
    """``geometry.log0``: (..., n) -> (..., n)."""
    tangent: Tensor = _Rescale.apply(x.contiguous(), c, False, "none")
    return tangent


def exp0(v: Tensor, c: Tensor, activation: str) -> Tensor:
    """``geometry.exp0`` of the activated vectors: (..., n) -> (..., n)."""
    points: Tensor = _Rescale.apply(v.contiguous(), c, True, activation)
    return points


def affine_exp0_(v: Tensor, scale: Tensor, shift: Tensor, c: Tensor, activation: str) -> Tensor:
    """``exp0`` of scale v + shift, written over v, which is contiguous. It passes no gradient."""
    rows, settings = v.view(-1, len(scale)), (c.item(), True, ACTIVATIONS.index(activation))
    _forward(parts_for(v.numel()), rows, torch.stack([scale, shift]), settings, rows)
    return v


class _Rescale(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, c: Tensor, is_exp: bool, activation: str) -> Tensor:
        out, width, ctx.settings = torch.empty_like(x), x.shape[-1], (c.item(), is_exp, ACTIVATIONS.index(activation))
        ctx.save_for_backward(x)
        _forward(parts_for(x.numel()), x.view(-1, width), x.new_empty(0, width), ctx.settings, out.view(-1, width))
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (x,), parts, width = ctx.saved_tensors, parts_for(grad.numel()), grad.shape[-1]
        grad_x, grad_c = torch.empty_like(x), x.new_zeros(parts, dtype=torch.float64)
        _backward(parts, grad.reshape(-1, width), x.view(-1, width), ctx.settings, grad_x.view(-1, width), grad_c)
        return grad_x, grad_c.sum(), None, None


@inlined
def _activated(a: Lanes, activation: int) -> tuple[Lanes, Lanes]:
    """The value and the derivative."""
    if activation == TANH:
        return tanh(a)
    slope = if_above(a, 0, 1, 0) if activation == RELU else splat(1)
    return a * slope, slope


@inlined
def _factors(a: Lanes, is_exp: bool) -> tuple[Lanes, Lanes]:
    """f(a) / a, and its derivative."""
    a = if_above(_SHORTEST, a, _SHORTEST, a)
    value, rate = sinh(a, CAP) if is_exp else asinh(a)
    return value / a, ((rate if is_exp else 1 / rate) - value / a) / a


@inlined
def _rate_near_zero(a: float, is_exp: bool) -> float:
    """That derivative by its series, as the difference would cancel."""
    square = a * a
    if is_exp:
        return a * (1 / 3 + square * (1 / 30 + square * (1 / 840)))
    return a * (square * (3 / 10 + square * (square * (35 / 144) - 15 / 56)) - 1 / 3)


@uncounted
def _dot(x: Array, row: int, y: Array, other: int) -> float:
    product = 0.0
    for i in range(x.shape[1]):
        product += np.float64(x[row, i]) * y[other, i]
    return product


@kernel
def _forward(parts: int, x: Array, affine: Array, settings: _Settings, out: Array) -> None:
    for part in prange(parts):
        _forward_rows(part_range(part, parts, len(x)), x, affine, settings, out)


@inlined
def _forward_rows(rows: range, x: Array, affine: Array, settings: _Settings, out: Array) -> None:
    (c, is_exp, activation), width = settings, x.shape[1]
    scratch, factors = np.empty(LANES, np.float32), np.zeros(2 * LANES, np.float32)
    for first in range(rows.start, rows.stop, LANES):
        own = range(first, min(first + LANES, rows.stop))
        for row in own:
            for unit in range(0, width, LANES):
                at, count = row * width + unit, width - unit
                a = load_some(x, at, count, scratch)
                if len(affine):
                    a = a * load_some(affine, unit, count, scratch) + load_some(affine, width + unit, count, scratch)
                store_some(out, at, count, scratch, _activated(a, activation)[0])
        for row in own:
            factors[row - first] = np.sqrt(c * _dot(out, row, out, row))
        a = load(factors, 0)
        store(factors, 0, if_above(a, _LINEAR_BELOW, _factors(a, is_exp)[0], 1))
        store(factors, LANES, if_above(a, _LINEAR_BELOW, 0, a * a * (1 / 6 if is_exp else -1 / 6)))
        for row in own:
            for unit in range(0, width, LANES):
                at, count = row * width + unit, width - unit
                y = load_some(out, at, count, scratch)
                store_some(out, at, count, scratch, factors[row - first] * y + factors[LANES + row - first] * y)


@kernel
def _backward(parts: int, grad: Array, x: Array, settings: _Settings, grad_x: Array, grad_c: Array) -> None:
    for part in prange(parts):
        grad_c[part] = _backward_rows(part_range(part, parts, len(x)), grad, x, settings, grad_x)


@inlined
def _backward_rows(rows: range, grad: Array, x: Array, settings: _Settings, grad_x: Array) -> float:
    (c, is_exp, activation), width, grad_c = settings, x.shape[1], 0.0
    scratch, lengths, rates = np.empty(LANES, np.float32), np.empty(LANES), np.zeros(2 * LANES, np.float32)
    activated, slopes = np.empty((LANES, width), np.float32), np.empty((LANES, width), np.float32)
    for first in range(rows.start, rows.stop, LANES):
        size = min(LANES, rows.stop - first)
        for own in range(size):
            for unit in range(0, width, LANES):
                at, count = own * width + unit, width - unit
                value, slope = _activated(load_some(x, first * width + at, count, scratch), activation)
                store_some(activated, at, count, scratch, value)
                store_some(slopes, at, count, scratch, slope)
        for own in range(size):
            rates[own] = lengths[own] = max(np.sqrt(c * _dot(activated, own, activated, own)), _SHORTEST)
        factor, rate = _factors(load(rates, 0), is_exp)
        store(rates, 0, factor)
        store(rates, LANES, rate)
        for own in range(size):
            by_length = rates[LANES + own] if lengths[own] > _SERIES_BELOW else _rate_near_zero(lengths[own], is_exp)
            to_length = _dot(grad, first + own, activated, own) * by_length
            grad_c += to_length * lengths[own] / (2 * c)
            along = to_length * c / lengths[own]
            for unit in range(0, width, LANES):
                at, count = own * width + unit, width - unit
                to_activated = rates[own] * load_some(grad, first * width + at, count, scratch)
                to_activated += along * load_some(activated, at, count, scratch)
                to_x = to_activated * load_some(slopes, at, count, scratch)
                store_some(grad_x, first * width + at, count, scratch, to_x)
    return grad_c
