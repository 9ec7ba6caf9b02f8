"""Finds what an assembly holds more than once without its being an element: haplotypes, duplications and arrays.

The copies of an element stop matching at its ends, and their flanks differ. These go on matching far longer than any
element is, or up to their own next copy. Each sampled k-mer points to its last occurrence, and a *run* is a stretch of
them on one diagonal.
"""

import numpy as np

from pvgenome.genome._sampling import REVERSED, rounded_up, sampled_kmers, sampling
from pvgenome.jit import Array, as_table, compiled, prefetch
from pvgenome.sequence import Codes, union

START, END, DIAGONAL, MATCHED, ANCHORS, COPIES = range(6)  # the fields of a run. A reversed one's diagonal is negative

_K, _SPARSER = 22, 8  # than the sample that is counted
_PLACE_BITS, _COUNT_BITS = 38, 4  # of a slot's 64, beside one for the strand. The others check the hash
_OPEN_RUNS, _DIAGONAL_STEP = 2**14, 128
_LONGEST_GAP = 10_000  # as where both copies hold an element, whose k-mers point elsewhere
_REACH = 8  # an anchor stands for so many times the sample's spacing at most
_SHORTEST_RUN = 300
_LONGER_THAN_ELEMENTS, _LONG, _FEW_COPIES = 20_000, 6000, 5
_LEAST_DENSITY, _HIGH_DENSITY, _SHORTEST_UNIT = 0.3, 0.75, 50
_NEAR, _FARTHEST, _SHORTEST_NEAR, _LARGEST_CLUSTER = 0.02, 1_000_000, 600, 8  # the first is of the genome
_HAPLOTYPE_FRACTION, _SHORTEST_OF_HAPLOTYPE = 0.2, 500
_AHEAD = 16


class DuplicationFinder:
    """Reads the row of an assembly of ``size`` known bases, in order."""

    def __init__(self, size: int) -> None:
        spacing = _SPARSER * sampling(size)
        self._size, self._limits, self._reach = size, np.full(_K + 1, 2**16 // spacing), _REACH * spacing
        self._table = np.zeros(3 * rounded_up(size) // spacing + 1, np.int64)
        self._open = np.zeros((_OPEN_RUNS, COPIES + 1), np.int64)
        self._runs: list[Array] = []

    def add(self, codes: Codes, origin: int, first: int) -> None:
        """The k-mers that end at ``first`` or later. ``origin`` is where the codes begin in the row."""
        ends, hashes = sampled_kmers(codes, 2, _K, self._limits)
        own = slice(np.searchsorted(ends, first), None)
        anchors = _anchors(self._table, origin + ends[own].astype(np.int64), hashes[own])
        self._runs.append(_follow(anchors, self._open, self._reach))

    def spans(self) -> tuple[Array, Array]:
        """(spans, 2) that repeat an earlier stretch, in order; and the whole of the tandem arrays among them."""
        runs: Array = np.concatenate([*self._runs, self._open[self._open[:, MATCHED] >= _SHORTEST_RUN]])
        lengths, matched, period = runs[:, END] - runs[:, START], runs[:, MATCHED], runs[:, DIAGONAL]
        copies, dense = runs[:, COPIES] / runs[:, ANCHORS], matched >= _LEAST_DENSITY * lengths
        adjacent = (period > 0) & (lengths >= _HIGH_DENSITY * period)
        tandem = adjacent & (matched >= _HIGH_DENSITY * lengths) & (period >= _SHORTEST_UNIT)
        apart, few = dense & ~adjacent, copies <= _FEW_COPIES
        chosen = tandem | apart & (matched >= np.where(few & (2 * matched >= lengths), _LONG, _LONGER_THAN_ELEMENTS))

        # The genes of a family often lie together, as few copies of an element would by chance.
        distance = np.where(period > 0, period, runs[:, START] + runs[:, END] + period)
        near = distance < min(_NEAR * self._size, _FARTHEST)
        chosen |= apart & near & (matched >= _SHORTEST_NEAR) & (copies <= _LARGEST_CLUSTER)

        # Where much of the assembly is there twice, a short run is a piece of a haplotype too.
        pieces = apart & (matched >= _SHORTEST_OF_HAPLOTYPE)
        if (fraction := np.diff(union(runs[chosen | pieces & few])).sum() / max(self._size, 1)) >= _HAPLOTYPE_FRACTION:
            chosen |= pieces & (copies <= 1 / max(1 - fraction, 0.1))
        return union(runs[chosen]), union(runs[tandem, :2] - period[tandem, None] * [1, 0])


@compiled
def _slot(table: Array, hashed: np.uint64) -> np.int64:
    return np.int64((hashed >> np.uint64(32)) * np.uint64(len(table)) >> np.uint64(32))


@compiled
def _anchors(table: Array, places: Array, hashes: Array) -> Array:
    """(anchors, 3): the place of each k-mer that was seen before, its diagonal, and its number of earlier copies."""
    anchors, count, most = np.empty((len(places), 3), np.int64), 0, 2**_COUNT_BITS - 1
    for index, hashed in enumerate(hashes):
        prefetch(table, _slot(table, hashes[min(index + _AHEAD, len(hashes) - 1)]))
        slot, place, strand = _slot(table, hashed), places[index], np.int64((hashed & REVERSED) > 0)
        check, entry, copies = np.int64(hashed >> np.uint64(17)) & 0xFFFFF | 1, table[slot], 0
        if entry >> (_PLACE_BITS + _COUNT_BITS + 1) == check:
            other, copies = entry & (2**_PLACE_BITS - 1), min((entry >> _PLACE_BITS & most) + 1, most)
            same_strand = entry >> (_PLACE_BITS + _COUNT_BITS) & 1 == strand
            anchors[count] = place, place - other if same_strand else -place - other, copies
            count += 1
        table[slot] = ((check << 1 | strand) << _COUNT_BITS | copies) << _PLACE_BITS | place
    return anchors[:count]


@compiled
def _follow(anchors: Array, open_runs: Array, reach: int) -> Array:
    """Add each anchor to the open run of about its diagonal, or begin one. Returns the runs that made room."""
    closed = [(0, 0, 0, 0, 0, 0)][:0]
    for place, diagonal, copies in anchors:
        for step in (0, -1, 1):
            run = open_runs[(diagonal // _DIAGONAL_STEP + step) % len(open_runs)]
            if run[ANCHORS] and abs(run[DIAGONAL] - diagonal) <= _DIAGONAL_STEP and place - run[END] <= _LONGEST_GAP:
                run[MATCHED] += min(place - run[END], reach)
                run[END], run[ANCHORS], run[COPIES] = place, run[ANCHORS] + 1, run[COPIES] + copies
                new = open_runs[diagonal // _DIAGONAL_STEP % len(open_runs)]
                run[DIAGONAL] = diagonal
                for field in range(len(run) * abs(step)):  # indels have moved it to the next slot
                    run[field], new[field] = new[field], run[field]
                break
        else:
            run = open_runs[diagonal // _DIAGONAL_STEP % len(open_runs)]
            if run[ANCHORS] < 3 or place - run[END] > _LONGEST_GAP:
                if run[MATCHED] >= _SHORTEST_RUN:
                    closed.append((run[START], run[END], run[DIAGONAL], run[MATCHED], run[ANCHORS], run[COPIES]))
                run[:] = place - _K, place, diagonal, 0, 1, copies
    return as_table(closed, COPIES + 1)
