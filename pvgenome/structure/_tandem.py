"""The one detector of low-complexity and tandem sequence: a k-mer that recurs nearby gives a period to follow."""

import numpy as np

from pvgenome.align import BARRIER, score_matrix, stretch_around, with_edges
from pvgenome.jit import Array, as_table, compiled
from pvgenome.sequence import UNKNOWN

LONGEST_SIMPLE_UNIT = 10
SELF_SCORES, SELF_X_DROP = score_matrix(1, -2, -2, BARRIER), 10  # for a sequence against itself

_LONGEST_UNIT = 2000
_MASKING_SEED, _SHORTEST_MASKED = 5, 14
_SEED, _LEAST_SIMPLE_SCORE, _LEAST_SCORE = 8, 16, 20
_SHORTEST_SIMPLE, _SHORTEST_SATELLITE, _FEWEST_UNITS = 20, 100, 4
_LEAST_REPEATED = 0.4  # of an array's bases


@compiled
def _periods(codes: Array, seed: int) -> Array:
    """For the k-mer that ends at each base, how far back it last ended, or more than the longest unit."""
    last, periods, kmer = np.full(4**seed, -2 * _LONGEST_UNIT, np.int32), np.empty(len(codes), np.int32), 0
    for at in range(len(codes)):
        kmer = (kmer << 2 | codes[at] & 3) & (len(last) - 1)
        periods[at], last[kmer] = at - last[kmer], at
        if periods[at] > at + 1 - seed:
            periods[at] = 2 * _LONGEST_UNIT
    return periods


@compiled
def without_simple_repeats(codes: Array) -> Array:
    """A copy in which every run of 14 bases that exactly repeats the bases just before it is unknown.

    A model's tables were built and are searched with this, so its results are part of the model file's format.
    """
    masked, run, period = codes.copy(), 0, 0
    for at, own in enumerate(_periods(codes, _MASKING_SEED)):
        same = (period > 0) & (codes[at] == codes[at - period])
        if run >= _SHORTEST_MASKED and not same:
            masked[at - run - period : at] = UNKNOWN
        run = (run + 1) * same
        if own <= LONGEST_SIMPLE_UNIT and not run:
            run, period = _MASKING_SEED, own
    if run >= _SHORTEST_MASKED:
        masked[len(codes) - run - period :] = UNKNOWN
    return masked


@compiled
def tandem_repeats(codes: Array) -> Array:
    """(repeats, 3): the ends of each stretch that nearly repeats the bases a period before, and that period."""
    row, found = with_edges(codes), []
    reached = simple_reached = 0
    for at, period in enumerate(_periods(codes, _SEED)):
        simple = period <= LONGEST_SIMPLE_UNIT
        if period > _LONGEST_UNIT or at < (simple_reached if simple else reached):
            continue
        score, before, after = stretch_around(row, row, SELF_SCORES, at + 1, at + 1 - period, SELF_X_DROP)
        if score >= (_LEAST_SIMPLE_SCORE if simple else _LEAST_SCORE):
            found.append((at - before, at + after, np.int64(period)))
            reached, simple_reached = max(reached, at + after), at + after if simple else simple_reached
    return as_table(found, 3)


@compiled
def tandem_arrays(repeats: Array, simple: bool) -> Array:
    """Join ``tandem_repeats`` into simple repeats or else satellites, (arrays, 3): start, end and mean period.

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
    arrays[:count, 2] = np.round(period_sums[:count] / np.maximum(repeated, 1))
    return arrays[:count][long & periodic & (repeated >= _LEAST_REPEATED * lengths)]
