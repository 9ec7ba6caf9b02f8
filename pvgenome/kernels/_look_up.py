"""A convolution of one-hot DNA and its max-pooling, as one step.

Forward, the response of a block of filters to three bases at a time is looked up in a table that stays in the cache.
Backward, only the winner of each pool has a gradient, so only those windows are read.
"""

import math
from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor
from torch.autograd.function import once_differentiable

from pvgenome.jit import Array
from pvgenome.kernels._compile import inlined, kernel, part_range, parts_for
from pvgenome.kernels._lane_functions import add_to, load_some, store_some
from pvgenome.kernels._lanes import LANES, if_above, load, splat, store

_NONE = 4  # the code of an unknown base, and of padding
_KMERS = 5**3


def pooled_conv(
    codes: Tensor, lengths: Tensor | None, weight: Tensor, scale: Tensor, gain: Tensor, offset: Tensor, pool: int
) -> Tensor:
    """max_pool(scale[m] conv(one-hot, weight) + gain[m] offset), where m counts a window's known bases.

    codes (batch, length), lengths (batch), weight (out, 4, odd width), scale and gain (width + 1), offset (out)
    -> (batch, ceil(length / pool), out). Pools take no position past a row's end, and are 0 if they have no other.
    """
    terms = (weight, scale, gain, offset)
    lengths = torch.full(codes.shape[:1], codes.shape[1]) if lengths is None else lengths.long()
    needs_grad = torch.is_grad_enabled() and any(term.requires_grad for term in terms)
    pooled: Tensor = _PooledConv.apply(codes, lengths.clamp(0, codes.shape[1]), pool, needs_grad, *terms)
    return pooled


def as_codes(x: Tensor) -> Tensor | None:
    """The codes (batch, length) of x (batch, 4, length), if each of its positions is one-hot or all zeros."""
    if x.shape[1:-1] != (4,) or x.dtype != torch.float32:
        return None
    codes = torch.empty(len(x), x.shape[-1], dtype=torch.uint8)
    _encode(1, x.mT.flatten(0, 1), codes.view(-1))
    return codes if codes.max() <= _NONE else None


class _PooledConv(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, codes: Tensor, lengths: Tensor, pool: int, needs_grad: bool, *terms: Tensor) -> Tensor:
        (batch, length), (filters, _, width) = codes.shape, terms[0].shape
        bases = codes.new_empty(batch, length + width + 4)
        triplets, counts = torch.empty_like(bases), torch.empty_like(bases)
        _encode_kmers(1, codes, lengths, width, bases, triplets, counts)
        values = terms[0].new_empty(batch, math.ceil(length / pool), filters)
        winners = values.new_empty(values.numel() if needs_grad and pool > 1 else 0)
        parts = parts_for(codes.numel() * filters // 8)
        _forward(parts, triplets, counts, lengths, pool, *terms, values, winners)
        ctx.save_for_backward(bases, counts, lengths, values, winners, *terms)
        ctx.pool = pool
        return values

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        bases, counts, lengths, values, winners, weight, scale, gain, offset = ctx.saved_tensors
        (filters, _, width), parts = weight.shape, parts_for(values.numel() * 8)
        if ctx.pool > 1:
            by_base, by_count = weight.new_zeros(filters, width, 5), weight.new_zeros(filters, 2, width + 1)
            saved = (bases, counts, lengths, ctx.pool, values, winners.view(values.shape), scale)
            _backward(parts, grad, *saved, by_base, by_count)
        else:
            padded_size = math.ceil(filters / LANES) * LANES
            sums = weight.new_zeros(parts, width, 5, padded_size), weight.new_zeros(parts, 2, width + 1, padded_size)
            _backward_unpooled(parts, grad, bases, counts, lengths, values, scale, *sums)
            by_base, by_count = (part.sum(0).movedim(-1, 0)[:filters] for part in sums)
        grads, products = by_count.unbind(1)
        grad_gain = offset @ grads
        grad_scale = (products.sum(0) - gain * grad_gain) / scale
        return None, None, None, None, by_base[..., :4].mT, grad_scale, grad_gain, grads @ gain


@kernel
def _encode(parts: int, x: Array, codes: Array) -> None:
    for at in range(len(codes)):
        code, ones, zeros = _NONE, 0, 0
        for base in range(4):
            code -= (_NONE - base) * (x[at, base] == 1)
            ones += x[at, base] == 1
            zeros += x[at, base] == 0
        codes[at] = code if zeros >= 3 and ones + zeros == 4 else 255


@kernel
def _encode_kmers(
    parts: int, codes: Array, lengths: Array, width: int, bases: Array, triplets: Array, counts: Array
) -> None:
    """For the window that is centred on each position: its first base, its first three as a triplet, and m."""
    for row in range(len(codes)):
        padded, known = bases[row], 0
        for at in range(len(padded)):
            source = at - width // 2
            padded[at] = min(codes[row, source], _NONE) if 0 <= source < lengths[row] else _NONE
        for at in range(len(padded) - 2):
            triplets[row, at] = 25 * padded[at] + 5 * padded[at + 1] + padded[at + 2]
        for at in range(lengths[row] + width - 1):
            known += padded[at] != _NONE
            if at >= width - 1:
                counts[row, at - width + 1] = known
                known -= padded[at - width + 1] != _NONE


@inlined
def _table(weight: Array, first: int) -> Array:
    """(groups, triplets, lanes), flat: the response of the filters from ``first`` on to each group of three bases."""
    filters, _, width = weight.shape
    groups = (width + 2) // 3
    taps = np.zeros((3 * groups, 5, LANES), np.float32)
    for index in range(min(LANES, filters - first)):
        for base in range(4):
            for tap in range(width):
                taps[tap, base, index] = weight[first + index, base, tap]
    memory = np.empty(groups * _KMERS * LANES + 16, np.float32)
    table = memory[-np.int64(memory.ctypes.data) % 64 // 4 :]  # whole cache lines
    for group in range(groups):
        for kmer in range(_KMERS):
            at = 15 * group * LANES
            response = load(taps, at + kmer // 25 * LANES) + load(taps, at + (5 + kmer // 5 % 5) * LANES)
            store(table, (group * _KMERS + kmer) * LANES, response + load(taps, at + (10 + kmer % 5) * LANES))
    return table


@kernel
def _forward(
    parts: int,
    triplets: Array,
    counts: Array,
    lengths: Array,
    pool: int,
    weight: Array,
    scale: Array,
    gain: Array,
    offset: Array,
    values: Array,
    winners: Array,
) -> None:
    for part in prange(parts):
        _forward_part(part, parts, triplets, counts, lengths, pool, weight, scale, gain, offset, values, winners)


@inlined
def _forward_part(
    part: int,
    parts: int,
    triplets: Array,
    counts: Array,
    lengths: Array,
    pool: int,
    weight: Array,
    scale: Array,
    gain: Array,
    offset: Array,
    values: Array,
    winners: Array,
) -> None:
    batch, (filters, _, width) = len(triplets), weight.shape
    groups, pools = (width + 2) // 3, values.shape[1]
    scratch = np.empty(LANES, np.float32)
    tasks = part_range(part, parts, (filters + LANES - 1) // LANES * batch)
    for block in range(tasks.start // batch, (tasks.stop + batch - 1) // batch):
        first = block * LANES
        table, offsets = _table(weight, first), load_some(offset, first, filters - first, scratch)
        for row in range(max(tasks.start - block * batch, 0), min(tasks.stop - block * batch, batch)):
            sequence, known = triplets[row], counts[row]
            for index in range(pools):
                start = index * pool
                best, winner = splat(-np.inf if start < lengths[row] else 0), splat(start)
                for at in range(start, min(start + pool, lengths[row])):
                    response = load(table, np.int64(sequence[np.uint64(at)]) * LANES)
                    for group in range(1, groups):
                        response += load(table, (group * _KMERS + sequence[np.uint64(at + 3 * group)]) * LANES)
                    m = known[np.uint64(at)]
                    response = scale[m] * response + gain[m] * offsets
                    if len(winners):
                        winner = if_above(response, best, at, winner)
                    best = if_above(response, best, response, best)
                out = (row * pools + index) * filters + first
                store_some(values, out, filters - first, scratch, best)
                if len(winners):
                    store_some(winners, out, filters - first, scratch, winner)


@kernel
def _backward(
    parts: int,
    grad: Array,
    bases: Array,
    counts: Array,
    lengths: Array,
    pool: int,
    values: Array,
    winners: Array,
    scale: Array,
    by_base: Array,
    by_count: Array,
) -> None:
    """Sums the winners' gradients by filter, tap and base. By filter and m, sums them and gradient * value."""
    filters, width, _ = by_base.shape
    for part in prange(parts):
        for block in part_range(part, parts, (filters + 15) // 16):
            for row in range(len(grad)):
                for index in range((lengths[row] + pool - 1) // pool):
                    for unit in range(16 * block, min(16 * block + 16, filters)):
                        gradient = grad[row, index, unit]
                        if gradient == 0:
                            continue
                        at = np.uint64(winners[row, index, unit])
                        m = counts[row, at]
                        by_count[unit, 0, m] += gradient
                        by_count[unit, 1, m] += gradient * values[row, index, unit]
                        gradient *= scale[m]
                        for tap in range(np.uint64(width)):
                            by_base[unit, tap, bases[row, at + tap]] += gradient


@kernel
def _backward_unpooled(
    parts: int,
    grad: Array,
    bases: Array,
    counts: Array,
    lengths: Array,
    values: Array,
    scale: Array,
    by_base: Array,
    by_count: Array,
) -> None:
    """The same sums for each part, with the filters last: without pools they all read the same window."""
    (batch, length, filters), (_, width, _, padded_size) = grad.shape, by_base.shape
    for part in prange(parts):
        scratch, own_bases, own_counts = np.empty(LANES, np.float32), by_base[part], by_count[part]
        for row in part_range(part, parts, batch):
            for unit in range(0, filters, LANES):
                for at in range(lengths[row]):
                    start, m = (row * length + at) * filters + unit, counts[row, at]
                    gradient = load_some(grad, start, filters - unit, scratch)
                    add_to(own_counts, m * padded_size + unit, gradient)
                    product = gradient * load_some(values, start, filters - unit, scratch)
                    add_to(own_counts, (width + 1 + m) * padded_size + unit, product)
                    for tap in range(width):
                        add_to(own_bases, (5 * tap + bases[row, at + tap]) * padded_size + unit, gradient * scale[m])
