"""Seed-and-extend search of translated DNA against protein profiles, without gaps.

The profiles lie end to end in one row of columns. A column is one byte, the number of a *state*: a row of the score
matrix, which gives the score of each residue group there. So the whole search works within the processor's cache.
"""

from typing import NamedTuple

import numpy as np

from pvgenome.align._extension import stretch_around
from pvgenome.align._index import SeedIndex, bucket_sizes, seed_index
from pvgenome.align._translation import STOP, base_span
from pvgenome.jit import Array, compiled, prefetch

UNITS_PER_BIT = 4
BOUNDARY, BLANK = 0, 1  # the states between two profiles, and of a column that says nothing
QUERY, COLUMN, LENGTH, SCORE = range(4)  # the fields of an alignment

_WINDOW = 16  # residues, of four bits each, that are compared at once
_LEAST_IDENTICAL = 9  # of them, before an alignment is extended
_LARGEST_BUCKET = 400
_X_DROP = 9 * UNITS_PER_BIT
_DIAGONALS = 2**12
_BLOCK = 256  # seeds whose candidates are collected before any is extended, so that their memory is fetched together
_AHEAD, _LINES = 12, 8  # so many seeds before it is needed, so many cache lines of a bucket are fetched
_ONES = np.uint64(0x1111111111111111)


class ProfileIndex(NamedTuple):
    """Profiles ready to be searched: their ``states`` (columns), each state's ``scores`` (states, 16), and seeds."""

    states: Array
    scores: Array
    seeds: SeedIndex


def profile_index(states: Array, scores: Array) -> ProfileIndex:
    """Index the columns by their likeliest residues, without the seeds of low-complexity regions, which many have."""
    likeliest = scores[:, :STOP].argmax(1).astype(np.uint8)
    likeliest[[BOUNDARY, BLANK]] = STOP
    windows, seeds = _windows(likeliest[states])
    sizes = bucket_sizes(seeds, 2**20)
    return ProfileIndex(states, scores, seed_index(windows, seeds, sizes * (sizes <= _LARGEST_BUCKET)))


def profile_starts(states: Array) -> Array:
    """The column of the boundary before each profile."""
    return np.flatnonzero(states == BOUNDARY)[:-1]


@compiled
def _seed(window: np.uint64) -> int:
    """The spaced seed 1101011 in the middle of the window, or -1 if that has anything but amino acids."""
    bits = np.int64(window >> np.uint64(16))
    seed = (bits & 0xFF) | (bits >> 4 & 0xF00) | (bits >> 8 & 0xFF000)
    return -1 if (seed >> 3) & (seed >> 2) & (seed >> 1 | seed) & 0x11111 else seed


@compiled
def _windows(residues: Array) -> tuple[Array, Array]:
    """The window that ends at each residue, and its seed."""
    windows, seeds = np.empty(len(residues), np.uint64), np.empty(len(residues), np.int32)
    window = ~np.uint64(0)
    for at in range(len(residues)):
        window = window << np.uint64(4) | np.uint64(residues[at])
        windows[at], seeds[at] = window, _seed(window)
    return windows, seeds


@compiled
def _identical(a: np.uint64, b: np.uint64) -> int:
    """How many residues two windows with the same seed have in common."""
    different = a ^ b
    different |= different >> np.uint64(2)
    different = (different | different >> np.uint64(1)) & _ONES
    return _WINDOW - np.int64(different * _ONES >> np.uint64(60))


@compiled
def _candidates(own_windows: Array, seeds: Array, places: Array, first: int, index: SeedIndex, out: Array) -> Array:
    """(pairs, 2): the residues and columns to extend from, for ``_BLOCK`` of the places. ``out`` is scratch space."""
    offsets, windows, count = index.offsets, index.windows, np.uint64(0)
    for number in range(first, min(first + _BLOCK, len(places))):
        if number + 2 * _AHEAD < len(places):
            prefetch(offsets, seeds[places[number + 2 * _AHEAD]])
            for line in range(_LINES):
                prefetch(windows, offsets[seeds[places[number + _AHEAD]]] + 8 * line)
        end = places[number]
        window = own_windows[end]
        for entry in range(np.uint64(offsets[seeds[end]]), np.uint64(offsets[seeds[end] + 1])):
            out[count] = end << 32 | np.int64(entry)  # a branch here would often be mispredicted
            count += np.uint64(_identical(window, windows[entry]) >= _LEAST_IDENTICAL)
    pairs = np.empty((count, 2), np.int64)
    for number in range(len(pairs)):
        pairs[number, 0] = (out[number] >> 32) - _WINDOW // 2
        pairs[number, 1] = index.places[out[number] & 0xFFFFFFFF] - _WINDOW // 2
    return pairs


@compiled
def _alignments(residues: Array, index: ProfileIndex, least_bits: int) -> Array:
    """(alignments, 4), best first: the start in ``residues``, the first column, the length and the score."""
    states, scores, (own_windows, seeds) = index.states, index.scores, _windows(residues)
    places, room = np.flatnonzero(seeds >= 0), np.empty(_BLOCK * _LARGEST_BUCKET + 1, np.int64)
    diagonals, reached = np.full(_DIAGONALS, -(2**31), np.int32), np.zeros(_DIAGONALS, np.int32)
    found = []
    for first in range(0, len(places), _BLOCK):
        pairs = _candidates(own_windows, seeds, places, first, index.seeds, room)
        for number in range(len(pairs)):
            ahead = pairs[min(number + _AHEAD, len(pairs) - 1), 1]
            prefetch(states, ahead - _WINDOW)
            prefetch(states, ahead + _WINDOW)
            at, column = pairs[number, 0], pairs[number, 1]
            slot = (column - at) & (_DIAGONALS - 1)
            if diagonals[slot] == column - at and reached[slot] > at:
                continue
            score, before, after = stretch_around(residues, states, scores, at, column, _X_DROP)
            diagonals[slot], reached[slot] = column - at, at + after
            if score >= least_bits * UNITS_PER_BIT:
                found.append((at - before, column - before, before + after, score))
    table = np.empty((len(found), 4), np.int32)
    for row, alignment in enumerate(found):
        table[row] = alignment
    return table[np.argsort(-table[:, SCORE], kind="mergesort")]


@compiled
def best_alignments(residues: Array, length: int, index: ProfileIndex, least_bits: int, depth: int) -> Array:
    """The ``depth`` best ``_alignments`` at each place of the record, with scores corrected for composition."""
    table, cover, kept = _alignments(residues, index, least_bits), np.zeros(length // 32 + 1, np.int32), 0
    for alignment in table:
        first, last, _ = base_span(length, alignment[QUERY], alignment[LENGTH])
        if cover[(first + last) // 64] < depth:
            alignment[SCORE] -= _composition_bias(residues, index, alignment)
            if alignment[SCORE] >= least_bits * UNITS_PER_BIT:
                cover[first // 32 : last // 32 + 1] += 1
                table[kept] = alignment
                kept += 1
    return table[:kept]


@compiled
def _composition_bias(residues: Array, index: ProfileIndex, alignment: Array) -> int:
    counts, by_residue = np.zeros(16, np.int32), np.zeros(16, np.int32)
    for offset in range(alignment[LENGTH]):
        counts[residues[alignment[QUERY] + offset]] += 1
        row = index.scores[index.states[alignment[COLUMN] + offset]]
        for residue in range(16):
            by_residue[residue] += row[residue]
    return excess_score(counts, by_residue)


@compiled
def excess_score(counts: Array, by_residue: Array) -> int:
    """By how much the same residues in another order would beat unrelated ones, which lose 0.4 bits each.

    ``counts`` has how often each residue is aligned, and ``by_residue`` its summed score in the aligned columns.
    """
    length = max(counts.sum(), 1)
    return max(int((counts[:STOP] * by_residue[:STOP]).sum() / length + 0.4 * UNITS_PER_BIT * length), 0)
