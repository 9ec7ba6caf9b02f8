"""What marks the ends of elements: inverted and direct repeats, and poly-A tails."""

import numpy as np

from pvgenome.align import EDGE, extend_without_gaps, with_edges
from pvgenome.jit import Array, as_table, compiled
from pvgenome.sequence import UNKNOWN
from pvgenome.structure._tandem import SELF_SCORES, SELF_X_DROP

RECORD_END = 60  # bases at each end of a record, in which its terminal repeats and its tail are looked for

_INVERTED_SEED, _WIDEST_INVERTED, _LEAST_INVERTED_SCORE = 9, 3000, 14
_K = 12
_LEAST_TAIL_LEAD = 7
_COMPLEMENT = np.array([3, 2, 1, 0, UNKNOWN, EDGE], np.uint8)


@compiled
def inverted_repeats(codes: Array) -> Array:
    """(repeats, 3): the outer start and end of each pair of inverted copies in a genome, and their score."""
    row, last, found = with_edges(codes), np.full(4**_INVERTED_SEED, -(2**30), np.int32), []
    other_strand, forward, reverse, known, reached = _COMPLEMENT[row[::-1]], 0, 0, 0, 0
    for at in range(len(codes)):
        base = np.int64(codes[at])
        forward = (forward << 2 | base & 3) & (4**_INVERTED_SEED - 1)
        reverse, known = reverse >> 2 | (~base & 3) << 2 * (_INVERTED_SEED - 1), 0 if base == UNKNOWN else known + 1
        if known < _INVERTED_SEED:
            continue
        partner, last[forward] = last[reverse] + 1 - _INVERTED_SEED, at
        if at - partner > _WIDEST_INVERTED or at < reached:
            continue
        mirrored, middle = len(codes) - partner, (partner + at) // 2 + 1
        outer, beyond = extend_without_gaps(row, other_strand, SELF_SCORES, at + 1, mirrored, 1, SELF_X_DROP)
        row[middle] = EDGE  # or the two arms would pass each other
        inner, _ = extend_without_gaps(row, other_strand, SELF_SCORES, at, mirrored - 1, -1, SELF_X_DROP)
        row[middle] = codes[middle - 1]
        if outer + inner >= _LEAST_INVERTED_SCORE:
            reached = at + beyond
            found.append((partner + 1 - beyond, reached, outer + inner))
    return as_table(found, 3)


@compiled
def self_matches(codes: Array) -> list[tuple[int, int, bool, int]]:
    """The k-mers that a record has twice: both their last bases, whether they are on one strand, and the new bases."""
    length, bits, found = len(codes), 8, []
    while 1 << bits < 2 * length:
        bits += 1
    places, kmers = np.full(1 << bits, -1, np.int32), np.empty(length, np.int32)
    forward, reverse, known, previous, previous_at = 0, 0, 0, 0, -99
    for at in range(length):
        base = np.int64(codes[at])
        known = 0 if base == UNKNOWN else known + 1
        forward, reverse = (forward << 2 | base & 3) & (4**_K - 1), reverse >> 2 | (3 - base & 3) << (2 * _K - 2)
        if known < _K:
            continue
        slot = (min(forward, reverse) * 0x9E3779B1 & 0xFFFFFFFF) >> (32 - bits)
        other, places[slot], kmers[at] = np.int64(places[slot]), at, forward
        if other < 0 or (kmers[other] != forward and kmers[other] != reverse):
            continue
        direct = kmers[other] == forward
        diagonal = at - other if direct else -at - other
        # A lone match is chance, so a match counts only near the diagonal of the one before it.
        if abs(diagonal - previous) <= 8 and at - previous_at < 200:
            found.append((at, other, direct, min(at - previous_at, _K)))
        previous, previous_at = diagonal, at
    return found


@compiled
def terminal_inverted_repeat(codes: Array) -> float:
    """The best ungapped match of the start with the other end's reverse complement, less for each base skipped."""
    span, best = min(RECORD_END, len(codes) // 2), 0.0
    for shift in range(-span // 2, span // 2 + 1):
        score = -99.0
        for at in range(max(-shift, 0), span - max(shift, 0)):
            score = max(score, -np.log2(1 + 2 * at + shift))
            score += 1 if codes[at] + codes[-1 - at - shift] == 3 else -1.5
            best = max(best, score)
    return best


@compiled
def _tail(codes: Array, base: int) -> float:
    """How rich the end is in that base, as a poly-A tail is."""
    score, best = 0.0, 0.0
    for at in range(len(codes)):
        score = max(score + (1 if codes[-1 - at] == base else -1.5), -np.log2(1 + at))
        best = max(best, score)
    return best


@compiled
def tails(codes: Array) -> tuple[float, float]:
    """How much the record's end looks like a poly-A tail, and its start like one on the other strand."""
    return _tail(codes[-RECORD_END:], 0), _tail(codes[:RECORD_END][::-1].copy(), 3)


@compiled
def tail_strand(codes: Array) -> int:
    """1 or -1 if one strand alone ends in a poly-A tail, and otherwise 0."""
    forward, reverse = tails(codes)
    return int(np.sign(forward - reverse)) if abs(forward - reverse) >= _LEAST_TAIL_LEAD else 0
