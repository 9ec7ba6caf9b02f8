"""Aligns a genome to the families of a library: spaced seeds, and a greedy extension that steps over short gaps."""

import math

import numpy as np

from pvgenome.kernels import Array, compiled, in_huge_pages, prefetch
from pvgenome.sequence import UNKNOWN, Codes, Sequences

START, END, FAMILY, STRAND, BITS = range(5)  # the fields of an alignment

_WINDOW = 32  # bases, of two bits each, that are compared at once
# In a seed, 1 must match, T may be a transition, and 0 is free.
_SEED = "1T1T0T11T0T1TT0T1T1"
_SEED_MASK = np.uint64(int("".join({"1": "3", "T": "1", "0": "0"}[place] for place in _SEED), 4) << 12)
_MOST_DIFFERENT_BITS = 13  # of a window's 64, for an alignment to be extended. A transition changes one
_LARGEST_BUCKET = 48
_BASES_PER_SAMPLING_STEP = 8_000_000  # a larger library has only some of its seeds indexed
_EDGE = 5  # the code between two families
_UNITS_PER_BIT = 3
_X_DROP, _GAP, _LONGEST_GAP = 36, 20, 8
_LEAST_BITS_OVER_CHANCE = 9
_WORTH_GAPS = 6 * _UNITS_PER_BIT  # an ungapped alignment that lacks no more than this is extended over gaps
_AHEAD = 16  # bases, by which a bucket is fetched before it is needed


def _score_matrix() -> Array:
    """Log-odds for copies that are 80% identical to their family, with more transitions than transversions."""
    scores = np.full((6, 6), -3, np.int8)
    scores[:4, :4] = np.array([5, -8, -3, -8])[np.arange(4)[:, None] ^ np.arange(4)]
    scores[_EDGE], scores[:, _EDGE] = -_X_DROP, -_X_DROP
    return scores


_SCORES = _score_matrix()


class FamilyIndex:
    """The seeds of both strands of a library. It takes 35 bytes a base, and at most about 300 MB."""

    def __init__(self, families: Sequences) -> None:
        edge = np.full(2 * _LONGEST_GAP, _EDGE, np.uint8)
        strands = [s for codes in families for s in (codes, np.where(codes == UNKNOWN, codes, 3 - codes)[::-1])]
        self._codes = np.concatenate([edge, *(part for strand in strands for part in (strand, edge))])
        self._starts = np.cumsum([0, *(len(strand) + len(edge) for strand in strands)])
        step = math.ceil(len(self._codes) / 2 / _BASES_PER_SAMPLING_STEP)
        bits = math.ceil(math.log2(len(self._codes) / step))
        offsets, windows, places = map(in_huge_pages, _index(self._codes, step, bits))
        self._seeds = offsets, windows, places
        self._chance_bits = round(math.log2(max(len(self._codes), 2**20)))

    def align(self, codes: Codes) -> Array:
        """(alignments, 5), weakest first. ``BITS`` is the score beyond what chance gives at one base."""
        edge = np.full(2 * _LONGEST_GAP, _EDGE, np.uint8)
        found = _align(np.concatenate([edge, codes, edge]), self._codes, self._starts, *self._seeds, self._chance_bits)
        found[:, [START, END]] -= len(edge)
        return found[np.argsort(found[:, BITS], kind="stable")]


@compiled
def _windows(codes: Array, bits: int) -> tuple[Array, Array]:
    """The window that ends at each base, and the bucket of its seed, or -1 if the seed has an unknown base."""
    windows, buckets = np.empty(len(codes), np.uint64), np.empty(len(codes), np.int32)
    window, unknown = np.uint64(0), ~np.uint64(0)
    for at in range(len(codes)):
        window = window << np.uint64(2) | np.uint64(codes[at] & 3)
        unknown = unknown << np.uint64(2) | np.uint64(codes[at] >> 2)
        mixed = (window & _SEED_MASK) * np.uint64(0x9E3779B97F4A7C15)
        windows[at], buckets[at] = window, -1 if unknown & _SEED_MASK else np.int64(mixed >> np.uint64(64 - bits))
    return windows, buckets


@compiled
def _index(codes: Array, step: int, bits: int) -> tuple[Array, Array, Array]:
    """A counting sort: each bucket's first entry, and each entry's window and position."""
    windows, buckets = _windows(codes, bits)
    counts, offsets = np.zeros(1 << bits, np.uint8), np.zeros((1 << bits) + 1, np.int32)
    for bucket in buckets[::step]:
        if bucket >= 0:
            counts[bucket] = min(counts[bucket] + 1, _LARGEST_BUCKET)
    for bucket in range(len(counts)):
        offsets[bucket + 1] = offsets[bucket] + counts[bucket]
    sorted_windows, places = np.empty(offsets[-1], np.uint64), np.empty(offsets[-1], np.int32)
    for at in range(0, len(codes), step):
        if buckets[at] >= 0 and counts[buckets[at]]:
            counts[buckets[at]] -= 1
            entry = offsets[buckets[at]] + counts[buckets[at]]
            sorted_windows[entry], places[entry] = windows[at], at
    return offsets, sorted_windows, places


@compiled
def _bit_count(bits: np.uint64) -> int:
    bits -= bits >> np.uint64(1) & np.uint64(0x5555555555555555)
    bits = (bits & np.uint64(0x3333333333333333)) + (bits >> np.uint64(2) & np.uint64(0x3333333333333333))
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64(bits * np.uint64(0x0101010101010101) >> np.uint64(56))


@compiled
def _ungapped(codes: Array, library: Array, at: int, place: int, step: int, drop: int) -> tuple[int, int]:
    """The best score from that pair on, in the direction of ``step``, and the number of pairs that reach it."""
    score, best, taken, best_taken = 0, 0, 0, 0
    while score > best - drop:
        score += _SCORES[codes[np.uint64(at + step * taken)], library[np.uint64(place + step * taken)]]
        taken += 1
        best_taken = taken if score > best else best_taken
        best = max(best, score)
    return best, best_taken


@compiled
def _gapped(codes: Array, library: Array, at: int, place: int, step: int) -> tuple[int, int]:
    """Go on from where an ungapped extension ended, over gaps that pay. The gain, and the genome's next base."""
    total, at, place = 0, np.int64(at), np.int64(place)
    while codes[at] != _EDGE and library[place] != _EDGE:
        best, best_at, best_place = 0, at, place
        for gap in range(-_LONGEST_GAP, _LONGEST_GAP + 1):
            own, other = at + step * max(gap, 0), place + step * max(-gap, 0)
            score, taken = _ungapped(codes, library, own, other, step, _X_DROP if gap else 1)
            gain = score - _GAP - 2 * abs(gap)
            if gain > best:
                best, best_at, best_place = gain, own + step * taken, other + step * taken
        if not best:
            break
        total, at, place = total + best, best_at, best_place
    return total, at


@compiled
def _composition_bias(codes: Array) -> float:
    """The bits that a stretch gains because it is poor in some bases, as AT-rich DNA is."""
    counts = np.full(8, 4.0)
    for code in codes:
        counts[code] += 1
    fractions = counts[:4] / counts[:4].sum()
    return len(codes) * (2 + (fractions * np.log2(fractions)).sum())


@compiled
def _align(
    codes: Array, library: Array, starts: Array, offsets: Array, windows: Array, places: Array, chance_bits: int
) -> Array:
    own_windows, buckets = _windows(codes, round(np.log2(len(offsets) - 1)))
    reached, least = np.zeros(len(starts), np.int64), _UNITS_PER_BIT * (chance_bits + _LEAST_BITS_OVER_CHANCE)
    found = []
    for last, bucket in enumerate(buckets):
        if last + 2 * _AHEAD < len(buckets):
            prefetch(offsets, buckets[last + 2 * _AHEAD])
            prefetch(windows, offsets[max(buckets[last + _AHEAD], 0)])
        if bucket < 0:
            continue
        for entry in range(np.uint64(offsets[bucket]), np.uint64(offsets[bucket + 1])):
            different = own_windows[last] ^ windows[entry]
            if (different & _SEED_MASK != 0) | (_bit_count(different) > _MOST_DIFFERENT_BITS):
                continue
            at, place = last - _WINDOW // 2, places[entry] - _WINDOW // 2
            strand = np.searchsorted(starts, place, "right") - 1
            if at < reached[strand]:
                continue
            right, after = _ungapped(codes, library, at, place, 1, _X_DROP)
            left, before = _ungapped(codes, library, at - 1, place - 1, -1, _X_DROP)
            if left + right < least - _WORTH_GAPS:
                continue
            more_right, end = _gapped(codes, library, at + after, place + after, 1)
            more_left, start = _gapped(codes, library, at - 1 - before, place - 1 - before, -1)
            score = left + right + more_left + more_right - _UNITS_PER_BIT * _composition_bias(codes[start + 1 : end])
            reached[strand] = end
            if score >= least:
                bits = int(score) // _UNITS_PER_BIT - chance_bits
                found.append((start + 1, end, strand // 2, 1 - 2 * (strand % 2), bits))
    table = np.empty((len(found), 5), np.int64)
    for row, alignment in enumerate(found):
        table[row] = alignment
    return table
