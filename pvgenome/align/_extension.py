"""X-drop extension from a pair of positions: without gaps, or with affine gaps and a traceback."""

from typing import NamedTuple

import numpy as np

from pvgenome.align._scores import EDGE, GAP_EXTEND, GAP_OPEN, SCORES
from pvgenome.jit import Array, compiled

ALIGNED, INSERTED, DELETED = range(3)  # as CIGAR's M, I and D: an insertion is bases that only the query has
UNREACHED = -(2**29)

_MOST_CELLS, _MOST_STEPS = 2**22, 2**15  # of one extension, which ends there
_INSERTION_GOES_ON, _DELETION_GOES_ON = 4, 8  # a cell's flags, beside the two bits of the step that gave its score


@compiled
def extend_without_gaps(
    query: Array, target: Array, scores: Array, at: int, place: int, step: int, drop: int
) -> tuple[int, int]:
    """The best score from that pair on, in the direction of ``step``, and the number of pairs that reach it.

    ``scores`` is indexed by the target's code and then the query's. Both must end in a code that loses ``drop``.
    """
    score, best, taken, best_taken = 0, 0, 0, 0
    while score > best - drop:
        score += scores[target[np.uint64(place + step * taken)], query[np.uint64(at + step * taken)]]
        taken += 1
        best_taken = taken if score > best else best_taken
        best = max(best, score)
    return best, best_taken


@compiled
def stretch_around(query: Array, target: Array, scores: Array, at: int, place: int, drop: int) -> tuple[int, int, int]:
    """The score of ``extend_without_gaps`` both ways, and its numbers of pairs before that one and from it on."""
    right, after = extend_without_gaps(query, target, scores, at, place, 1, drop)
    left, before = extend_without_gaps(query, target, scores, at - 1, place - 1, -1, drop)
    return left + right, before, after


class Matrix(NamedTuple):
    """Room for dynamic programming. A row is a base of the query, and holds only the cells that were computed.

    Attributes:
        best: The score of each cell in the current row.
        inserting: The same for paths that end in an insertion.
        steps: The traceback of all rows, end to end.
        origins: For each row, where its column 0 would lie in ``steps``.
    """

    best: Array
    inserting: Array
    steps: Array
    origins: Array


class Scoring(NamedTuple):
    """``scores`` by the query's code and then the target's, the costs of a gap, and the code at the ends of each."""

    scores: Array
    gap_open: int
    gap_extend: int
    query_edge: int
    target_edge: int


@compiled
def _dna() -> Scoring:
    return Scoring(SCORES, GAP_OPEN, GAP_EXTEND, EDGE, EDGE)


@compiled
def new_matrix() -> Matrix:
    """Its memory is touched only as far as it is used."""
    best, inserting = np.empty(_MOST_STEPS + 2, np.int32), np.empty(_MOST_STEPS + 2, np.int32)
    return Matrix(
        best, inserting, np.empty(_MOST_CELLS + _MOST_STEPS + 2, np.uint8), np.empty(_MOST_STEPS + 1, np.int64)
    )


@compiled
def extend(
    query: Array, target: Array, at: int, place: int, step: int, drop: int, matrix: Matrix
) -> tuple[int, int, int]:
    """The best score from that pair on, in the direction of ``step``, and its bases of the query and of the target."""
    return extend_with(_dna(), query, target, at, place, step, drop, matrix)


@compiled
def extend_with(
    scoring: Scoring, query: Array, target: Array, at: int, place: int, step: int, drop: int, matrix: Matrix
) -> tuple[int, int, int]:
    """As ``extend``, in any alphabet."""
    return _fill(scoring, query, target, at, place, step, _MOST_STEPS, _MOST_STEPS, drop, matrix)[:3]


@compiled
def bridge(query: Array, target: Array, at: int, place: int, rows: int, columns: int, drop: int, matrix: Matrix) -> int:
    """The score of exactly so many bases of each from that pair on, or UNREACHED if it drops too far on the way."""
    return _fill(_dna(), query, target, at, place, 1, rows, columns, drop, matrix)[3]


@compiled
def _fill(
    scoring: Scoring,
    query: Array,
    target: Array,
    at: int,
    place: int,
    step: int,
    rows: int,
    columns: int,
    drop: int,
    matrix: Matrix,
) -> tuple[int, int, int, int]:
    """Gotoh's recurrence, on the cells within ``drop`` of the best so far. The best cell, and the last one's score."""
    best, inserting, steps, origins = matrix
    table, gap_open, gap_extend, query_edge, target_edge = scoring
    top = top_row = top_column = first = last = 0
    best[0], inserting[0] = 0, UNREACHED
    while last < columns and target[place + step * last] != target_edge and gap_open + gap_extend * (last + 1) <= drop:
        last += 1
        best[last], inserting[last] = -gap_open - gap_extend * last, UNREACHED
    used = row = 0

    while row < rows and used < _MOST_CELLS and query[at + step * row] != query_edge:
        scores, row, floor = table[query[at + step * row]], row + 1, top - drop
        origins[row] = origin = used - first
        diagonal = deleting = row_top = UNREACHED
        column = first
        while True:
            cell = np.uint64(column)
            above = best[cell]
            insertion = max(inserting[cell], above - gap_open)
            flags = _INSERTION_GOES_ON * (insertion > above - gap_open)
            insertion -= gap_extend
            opened = max(diagonal, insertion)
            flags |= INSERTED * (insertion > diagonal) | DELETED * (deleting > opened)
            score = max(opened, deleting)
            best[cell], inserting[cell], row_top = score, insertion, max(row_top, score)
            # This flag is about the next cell to the right, whose traceback finds it here.
            steps[np.uint64(origin + column)] = flags | _DELETION_GOES_ON * (deleting > opened - gap_open)
            base = target[np.uint64(place + step * column)]
            if column >= last:
                if column == columns or base == target_edge or (column > last and score < floor):
                    break
                best[cell + np.uint64(1)] = inserting[cell + np.uint64(1)] = UNREACHED
            diagonal = above + scores[base]
            deleting, column = max(deleting, opened - gap_open) - gap_extend, column + 1
        used, last = origin + column + 1, column
        if row_top > top:
            top, top_row, top_column = row_top, row, first
            while best[top_column] < top:
                top_column += 1
        if row_top < floor:
            return top, top_row, top_column, UNREACHED
        while best[first] < floor:
            first += 1
        while best[last] < floor:
            last -= 1
    return top, top_row, top_column, best[columns] if (row, last) == (rows, columns) else UNREACHED


@compiled
def trace_back(matrix: Matrix, row: int, column: int, out: Array) -> int:
    """Write the operations that led to that cell, last first and one for each step, and give their number."""
    steps, origins, count, state = matrix.steps, matrix.origins, 0, ALIGNED
    while row and column:
        flags = steps[origins[row] + column]
        state = min(flags & 3, DELETED) if state == ALIGNED else state
        out[count], count = state, count + 1
        row, column = row - (state != DELETED), column - (state != INSERTED)
        goes_on = steps[origins[row] + column] & _DELETION_GOES_ON if state == DELETED else flags & _INSERTION_GOES_ON
        state = state if goes_on else ALIGNED
    out[count : count + row + column] = INSERTED if row else DELETED
    return count + row + column
