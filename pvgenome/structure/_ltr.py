"""Finds intact LTR elements by their structure: two long direct repeats, within a target-site duplication."""

import numpy as np

from pvgenome.align import extended_pair, new_matrix, with_edges
from pvgenome.jit import Array, as_table, compiled
from pvgenome.sequence import UNKNOWN

LONGEST_LTR_ELEMENT = 25_000

_K, _SLOT_BITS = 16, 17
_SHORTEST_LTR, _LONGEST_LTR, _SHORTEST_INSIDE = 80, 7000, 100
_LEAST_SCORE_PER_BASE = 2.5  # about 80% identity
_DIAGONAL_STEP = 256
_INWARDS, _OUTWARDS = 30, 15  # how far an LTR's end may be from that of the alignment
_LEAST_BITS, _MOST_GIVEN_UP = 5, 5  # the second is of the likeliest ends, for others that have a duplication
_A, _C, _G, _T = range(4)


@compiled
def ltr_pairs(codes: Array, masked: Array) -> Array:
    """(elements, 6): the start and end of one LTR and of the other, the duplication's length, and the bits of the ends.

    Those have 2 bits for each base of the duplication, and of TG and CA, less what it took to move the ends there.
    ``masked`` has unknown bases in place of simple repeats.
    """
    row, matrix, found = with_edges(codes), new_matrix(), [(0, 0, 0, 0, 0, 0)][:0]
    places, kmers = np.full(2**_SLOT_BITS, -(2**30), np.int32), np.zeros(2**_SLOT_BITS, np.uint32)
    reached, kmer, known, array_end = np.zeros(LONGEST_LTR_ELEMENT // _DIAGONAL_STEP + 2, np.int64), 0, 0, 0
    for at in range(len(codes)):
        kmer, known = (kmer << 2 | masked[at] & 3) & (4**_K - 1), 0 if masked[at] == UNKNOWN else known + 1
        if known < _K:
            continue
        slot = (kmer * 0x9E3779B1 & 0xFFFFFFFF) >> (32 - _SLOT_BITS)
        distance, same = at - places[slot], kmers[slot] == kmer
        places[slot], kmers[slot] = at, kmer
        if not same or not _SHORTEST_LTR + _SHORTEST_INSIDE <= distance < LONGEST_LTR_ELEMENT:
            continue
        if at < max(array_end, reached[distance // _DIAGONAL_STEP]):
            continue
        score, start, end, other_start, other_end = extended_pair(row, at + 1 - distance, at + 1, matrix)
        for diagonal in (other_start - start, distance, other_end - end):
            reached[min(diagonal // _DIAGONAL_STEP, len(reached) - 1)] = other_end
        if other_start - end < _SHORTEST_INSIDE:
            array_end = other_end
        elif _SHORTEST_LTR <= end - start <= min(_LONGEST_LTR, score / _LEAST_SCORE_PER_BASE):
            bits, left, right, length = _best_ends(codes, start - 1, end - 1, other_start - 1, other_end - 1)
            if bits >= _LEAST_BITS and other_end - start < LONGEST_LTR_ELEMENT:
                left, right = left - 1, right - 1
                found.append((start + left, end + right, other_start + left, other_end + right, length, int(bits)))
    return as_table(found, 6)


@compiled
def _best_ends(codes: Array, start: int, end: int, other_start: int, other_end: int) -> tuple[float, int, int, int]:
    """The bits, the shift of both starts and of both ends, and the duplication's length."""
    lefts: Array = np.arange(max(-_OUTWARDS, 6 - start), _INWARDS)
    rights: Array = np.arange(-_INWARDS, min(_OUTWARDS, len(codes) - other_end - 5))
    openings = [_motif_bits(codes, start + at, other_start + at, _T, _G) - _shift_bits(at) for at in lefts]
    closings = [_motif_bits(codes, end + at - 2, other_end + at - 2, _C, _A) - _shift_bits(at) for at in rights]
    best, least = (0.0, 0, 0, 0), max(openings) + max(closings) - _MOST_GIVEN_UP
    for left, opening in zip(lefts, openings):  # noqa: B905, as numba has no strict
        for right, closing in zip(rights, closings):  # noqa: B905
            for length in range(4, 7 * (opening + closing >= least)):
                same = 0
                while (
                    same < length and codes[start + left - length + same] == codes[other_end + right + same] < UNKNOWN
                ):
                    same += 1
                if same == length and 2 * length + opening + closing > best[0]:
                    best = 2 * length + opening + closing, left, right, length
    return best


@compiled
def _motif_bits(codes: Array, at: int, other: int, first: int, second: int) -> float:
    """Both LTRs have the two bases, or one has mutated."""
    count = (codes[at] == first) + (codes[at + 1] == second) + (codes[other] == first) + (codes[other + 1] == second)
    return 4.0 if count == 4 else 2.0 if count == 3 else 0.0


@compiled
def _shift_bits(shift: int) -> float:
    """By chance an alignment often ends a few bases off, and seldom many."""
    return 1.3 * np.log2(1 + abs(shift))
