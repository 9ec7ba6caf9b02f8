"""Finds anchors: stretches without gaps that a query shares with the targets, grown from spaced seeds."""

import math
from typing import NamedTuple

import numpy as np

from pvgenome.align._extension import stretch_around
from pvgenome.align._index import SeedIndex, bucket_sizes, seed_index
from pvgenome.align._scores import SCORES, bias_of_stretches
from pvgenome.jit import Array, as_table, compiled, prefetch

AT, PLACE, LENGTH, SCORE = range(4)  # an anchor's fields: its start in the query and in the row of targets, and so on

_WINDOW = 32  # bases, of two bits each, that are compared at once
_SEED = "11T10010T1011T011"  # 1 must match, T may be a transition, and 0 is free
_SEED_MASK = np.uint64(int("".join({"1": "3", "T": "1", "0": "0"}[place] for place in _SEED), 4) << 12)
_SEED_BITS = int(_SEED_MASK).bit_count()
_LARGEST_BUCKET = 48  # beyond twice the mean
_MOST_INDEXED = 16_000_000  # seeds. Of larger targets, only every nth is indexed
_DIAGONALS = 2**14
_AHEAD, _LINES = 16, 3  # so many bases before it is needed, so many cache lines of a bucket are fetched


class Filter(NamedTuple):
    """Which seeds are extended, how far, and which are then anchors.

    ``different_bits`` is the most of a window's 64. A transition changes one.
    """

    different_bits: int
    x_drop: int
    least_score: int


QUICK, THOROUGH = Filter(14, 30, 80), Filter(17, 40, 75)


def index_seeds(masked: Array) -> SeedIndex:
    """The index of a row of targets. It takes 12 bytes a base, and at most 200 MB."""
    step = math.ceil(len(masked) / _MOST_INDEXED)
    count = len(masked) // step
    bits, largest = min(count.bit_length(), _SEED_BITS + 2), _LARGEST_BUCKET + (2 * count >> _SEED_BITS)
    windows, buckets = _windows(masked, bits, step)
    index = seed_index(windows, buckets, bucket_sizes(buckets, 1 << bits).clip(max=largest))
    index.places[:] *= step
    return index


@compiled
def _windows(codes: Array, bits: int, step: int) -> tuple[Array, Array]:
    """The window that ends at every nth base, and the bucket of its seed, or -1 if the seed has an unknown base."""
    windows, buckets = np.empty(-(-len(codes) // step), np.uint64), np.empty(-(-len(codes) // step), np.int32)
    window, unknown, count = np.uint64(0), ~np.uint64(0), 0
    for at in range(len(codes)):
        window = window << np.uint64(2) | np.uint64(codes[at] & 3)
        unknown = unknown << np.uint64(2) | np.uint64(codes[at] >> 2)
        if at == count * step:
            bucket = np.int64((window & _SEED_MASK) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - bits))
            windows[count], buckets[count], count = window, -1 if unknown & _SEED_MASK else bucket, count + 1
    return windows, buckets


@compiled
def _bit_count(bits: np.uint64) -> int:
    bits -= bits >> np.uint64(1) & np.uint64(0x5555555555555555)
    bits = (bits & np.uint64(0x3333333333333333)) + (bits >> np.uint64(2) & np.uint64(0x3333333333333333))
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64(bits * np.uint64(0x0101010101010101) >> np.uint64(56))


@compiled
def find_anchors(query: Array, targets: Array, index: SeedIndex, limits: Filter) -> Array:
    """(anchors, 4). Both sequences have their edges, and unknown bases in place of simple repeats."""
    offsets, windows, places = index
    own_windows, buckets = _windows(query, round(np.log2(len(offsets) - 1)), 1)
    diagonals, reached, found = np.zeros(_DIAGONALS, np.int32), np.zeros(_DIAGONALS, np.int32), []
    for last, bucket in enumerate(buckets):
        if last + 2 * _AHEAD < len(buckets):
            prefetch(offsets, buckets[last + 2 * _AHEAD])
            for line in range(_LINES):
                prefetch(windows, offsets[max(buckets[last + _AHEAD], 0)] + 8 * line)
        if bucket < 0:
            continue
        for entry in range(np.uint64(offsets[bucket]), np.uint64(offsets[bucket + 1])):
            different = own_windows[last] ^ windows[entry]
            if (different & _SEED_MASK != 0) | (_bit_count(different) > limits.different_bits):
                continue
            at, place = last - _WINDOW // 2, places[entry] - _WINDOW // 2
            slot = (place - at) & (_DIAGONALS - 1)
            if diagonals[slot] == place - at and reached[slot] > at:
                continue
            score, before, after = stretch_around(query, targets, SCORES, at, place, limits.x_drop)
            diagonals[slot], reached[slot] = place - at, at + after
            if score >= limits.least_score:
                score -= bias_of_stretches(query[at - before : at + after], targets[place - before : place + after])
            if score >= limits.least_score:
                found.append((at - before, place - before, before + after, score))
    return as_table(found, 4)
