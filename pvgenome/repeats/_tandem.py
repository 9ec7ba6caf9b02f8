"""Finds what repeats nearby: simple repeats, satellites, and the inverted repeats at the ends of many elements."""

import numpy as np

from pvgenome.kernels import Array, compiled
from pvgenome.sequence import UNKNOWN

LONGEST_SIMPLE_UNIT = 10
_LONGEST_UNIT, _WIDEST_INVERTED = 2000, 3000
_DIRECT_SEED, _INVERTED_SEED = 8, 9
_MISMATCH, _X_DROP = 2, 10  # a match scores 1
_LEAST_SIMPLE_SCORE, _LEAST_SCORE, _LEAST_INVERTED_SCORE = 16, 20, 14
_SHORTEST_SIMPLE, _SHORTEST_SATELLITE, _FEWEST_UNITS = 20, 100, 4
_LEAST_REPEATED = 0.4  # of an array's bases


@compiled
def _extend(codes: Array, first: int, second: int, step: int, inverted: bool) -> tuple[int, int]:
    """The best score of the pairs from there on, and how many reach it. If ``inverted``, ``first`` moves backwards."""
    score, best, taken, best_taken = 0, 0, 0, 0
    while score > best - _X_DROP and 0 <= first < second < len(codes) and codes[second] != UNKNOWN:
        score += 1 if codes[first] == (3 - codes[second] if inverted else codes[second]) else -_MISMATCH
        first, second, taken = first + (-step if inverted else step), second + step, taken + 1
        if score > best:
            best, best_taken = score, taken
    return best, best_taken


@compiled
def direct_repeats(codes: Array) -> Array:
    """(repeats, 3): the start and end of each stretch that repeats the bases a period before it, and that period."""
    last, found = np.full(4**_DIRECT_SEED, -2 * _LONGEST_UNIT, np.int32), np.empty((len(codes) // 8 + 1, 3), np.int64)
    kmer, known, reached, simple_reached, count = 0, 0, 0, 0, 0
    for at in range(len(codes)):
        kmer, known = (kmer << 2 | codes[at] & 3) & (4**_DIRECT_SEED - 1), 0 if codes[at] == UNKNOWN else known + 1
        if known < _DIRECT_SEED:
            continue
        period, last[kmer] = at - last[kmer], at
        simple = period <= LONGEST_SIMPLE_UNIT
        if period > _LONGEST_UNIT or at < (simple_reached if simple else reached) or count == len(found):
            continue
        right, after = _extend(codes, at - period, at, 1, False)
        left, before = _extend(codes, at - period - 1, at - 1, -1, False)
        if left + right >= (_LEAST_SIMPLE_SCORE if simple else _LEAST_SCORE):
            found[count, 0], found[count, 1], found[count, 2] = at - before, at + after, period
            count, reached = count + 1, max(reached, at + after)
            simple_reached = at + after if simple else simple_reached
    return found[:count]


@compiled
def inverted_repeats(codes: Array) -> Array:
    """(repeats, 3): the outer start and end of each pair of inverted copies, and their score."""
    last, found = np.full(4**_INVERTED_SEED, -(2**30), np.int32), np.empty((len(codes) // 8 + 1, 3), np.int64)
    forward, reverse, known, reached, count = 0, 0, 0, 0, 0
    for at in range(len(codes)):
        base = np.int64(codes[at])
        forward = (forward << 2 | base & 3) & (4**_INVERTED_SEED - 1)
        reverse, known = reverse >> 2 | (~base & 3) << 2 * (_INVERTED_SEED - 1), 0 if base == UNKNOWN else known + 1
        if known < _INVERTED_SEED:
            continue
        partner, last[forward] = last[reverse] + 1 - _INVERTED_SEED, at
        if at - partner > _WIDEST_INVERTED or at < reached or count == len(found):
            continue
        outer, beyond = _extend(codes, partner, at, 1, True)
        inner, _ = _extend(codes, partner + 1, at - 1, -1, True)
        if outer + inner >= _LEAST_INVERTED_SCORE:
            found[count, 0], found[count, 1], found[count, 2] = partner + 1 - beyond, at + beyond, outer + inner
            count, reached = count + 1, at + beyond
    return found[:count]


@compiled
def tandem_arrays(repeats: Array, simple: bool) -> Array:
    """Join ``direct_repeats`` into simple repeats or else satellites, (arrays, 3): start, end and shortest period.

    An array must be several times its mean period long, and much of it must repeat. A cluster of Alus is neither.
    """
    arrays, count = np.empty((len(repeats), 3), np.int64), 0
    repeated, period_sums = np.zeros(len(repeats)), np.zeros(len(repeats))
    for start, end, period in repeats:
        if (period <= LONGEST_SIMPLE_UNIT) != simple:
            continue
        if not count or start - arrays[count - 1, 1] > min(period, arrays[count - 1, 2]) + 8:
            arrays[count, 0], arrays[count, 1], arrays[count, 2] = start - period, start, period
            count += 1
        last = count - 1
        added = max(end - max(start, arrays[last, 1]), 0)
        repeated[last], period_sums[last] = repeated[last] + added, period_sums[last] + added * period
        arrays[last, 1], arrays[last, 2] = max(arrays[last, 1], end), min(arrays[last, 2], period)
    lengths, repeated = arrays[:count, 1] - arrays[:count, 0], repeated[:count]
    long = lengths >= (_SHORTEST_SIMPLE if simple else _SHORTEST_SATELLITE)
    periodic = lengths * repeated >= (_FEWEST_UNITS - simple) * period_sums[:count]
    return arrays[:count][long & periodic & (repeated >= _LEAST_REPEATED * lengths)]
