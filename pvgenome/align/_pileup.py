"""Copies that are aligned to one target, as a multiple alignment, and the consensus that they call."""

from collections.abc import Sequence

import numpy as np

from pvgenome.align._extension import ALIGNED, DELETED, INSERTED
from pvgenome.align._hit import Hit
from pvgenome.jit import Array, compiled
from pvgenome.sequence import UNKNOWN, Codes

GAP, OUTSIDE = 5, 6  # in a row: a base that the copy lacks, and one that its alignment does not reach

_A, _C, _G, _T = range(4)
_LEAST_CPG_FRACTION, _LEAST_CPG_COPIES = 0.15, 2


class Pileup:
    """The ``hits`` of one query on the plus strand of a ``target``.

    Attributes:
        rows: (hits, the target's bases): each copy's base, ``GAP`` or ``OUTSIDE``.
        places: (hits, bases + 1): where each column begins in the query, after any bases that are inserted before it.

    Example:
        >>> import random
        >>> from pvgenome.align import Aligner
        >>> from pvgenome.sequence import decode, encode
        >>> text = "".join(random.Random(0).choices("ACGT", k=200))
        >>> target, query = encode(text[:90] + text[99:]), encode(text * 3)
        >>> pileup = Pileup(target, query, Aligner([target], [target]).align(query, query))
        >>> decode(pileup.consensus(0, len(target))[0]) == text
        True
    """

    def __init__(self, target: Codes, query: Codes, hits: Sequence[Hit]) -> None:
        self._target, self._query = target, query
        self.rows = np.full((len(hits), len(target)), OUTSIDE, np.uint8)
        self.places = np.empty((len(hits), len(target) + 1), np.int32)
        self._inserted = np.zeros(self.rows.shape, np.int32)
        for hit, row, places, inserted in zip(hits, self.rows, self.places, self._inserted, strict=True):
            _fill(query, hit.start, hit.target_start, hit.operations, row, places, inserted)

    def consensus(self, start: int, end: int) -> tuple[Codes, Array]:
        """The majority's bases for those columns, and where each column of the target lies in them."""
        return _called(self._target, self._query, self.rows, self.places, self._inserted, start, end)

    def with_insertions(self) -> Array:
        """(1 + hits, columns): the target and then the rows, with a column for every inserted base."""
        columns = (1 + self._inserted.max(0, initial=0)).cumsum() - 1
        rows = np.full((1 + len(self.rows), columns[-1] + 1), GAP, np.uint8)
        rows[0, columns], rows[1:, columns] = self._target, self.rows
        for row, column in np.argwhere(self._inserted).tolist():
            length, place = self._inserted[row, column], self.places[row, column]
            rows[1 + row, columns[column] - length : columns[column]] = self._query[place - length : place]
        return rows


@compiled
def _fill(query: Array, at: int, column: int, operations: Array, row: Array, places: Array, inserted: Array) -> None:
    places[:column] = at
    for operation in operations:
        if operation == INSERTED:
            inserted[min(column, len(inserted) - 1)] += 1
        else:
            row[column], places[column] = query[at] if operation == ALIGNED else GAP, at
        at, column = at + (operation != DELETED), column + (operation != INSERTED)
    places[column:] = at


@compiled
def _called(
    target: Array, query: Array, rows: Array, places: Array, inserted: Array, start: int, end: int
) -> tuple[Array, Array]:
    counts, insertions = np.zeros((len(target) + 1, OUTSIDE + 1), np.int32), np.zeros(len(target), np.int32)
    for row in range(len(rows)):
        for column in range(start, end):
            counts[column, rows[row, column]] += 1
            insertions[column] += inserted[row, column] > 0
    called, columns, size = np.empty(len(target) + len(query), np.uint8), np.zeros(len(target) + 1, np.int64), 0
    for column in range(start, end):
        depth = len(rows) - counts[column, OUTSIDE]
        if column > start and 2 * insertions[column] > depth:
            row = np.argsort(-inserted[:, column], kind="mergesort")[insertions[column] // 2]
            length, place = inserted[row, column], places[row, column]
            called[size : size + length], size = query[place - length : place], size + length
        columns[column], base = size, target[column]
        if 2 * counts[column, GAP] <= depth:
            for other in range(UNKNOWN):
                base = other if counts[column, other] > counts[column, base] * (base != UNKNOWN) else base
            base = _C if _is_cpg(counts[column], counts[column + 1]) else base
            called[size], size = _G if _is_cpg(counts[column - 1], counts[column]) else base, size + 1
    columns[end:] = size
    return called[:size].copy(), columns


@compiled
def _is_cpg(first: Array, second: Array) -> bool:
    """Methylated CG decays to TG and CA so fast that either may be the majority in an old family."""
    least = max(_LEAST_CPG_FRACTION * first[:OUTSIDE].sum(), _LEAST_CPG_COPIES)
    return min(first[_C], first[_T], second[_G], second[_A]) >= least
