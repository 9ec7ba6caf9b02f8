"""Extends alignments to protein profiles across gaps, which tells a distant relative from a chance hit."""

import numpy as np

from pvgenome.align._extension import ALIGNED, DELETED, INSERTED, Matrix, Scoring, extend_with, trace_back
from pvgenome.align._profiles import BOUNDARY, COLUMN, LENGTH, QUERY, SCORE, UNITS_PER_BIT, ProfileIndex, excess_score
from pvgenome.align._translation import FRAME_EDGE
from pvgenome.jit import Array, compiled

_GAP_OPEN, _GAP_EXTEND, _X_DROP = 20, 2, 13 * UNITS_PER_BIT
_BITS_PER_UNGAPPED_BIT = 0.86  # lambda with gaps over lambda without them, as for BLOSUM62 with these costs


@compiled
def with_gaps(residues: Array, index: ProfileIndex, alignments: Array, sure_bits: int, matrix: Matrix) -> Array:
    """``alignments`` as from ``best_alignments``, each extended unless it has ``sure_bits`` already. Best first.

    The length is the query's. An alignment that a better one to the same profile has taken in is left out.
    """
    scoring = Scoring(index.scores, _GAP_OPEN, _GAP_EXTEND, BOUNDARY, FRAME_EDGE)
    table, column_ends, kept = alignments.copy(), np.empty(len(alignments), np.int64), 0
    for own in alignments:
        at, column = own[QUERY] + own[LENGTH] // 2, own[COLUMN] + own[LENGTH] // 2
        taken = False
        for row in range(kept):
            inside = table[row, COLUMN] <= column < column_ends[row]
            taken |= inside and table[row, QUERY] <= at < table[row, QUERY] + table[row, LENGTH]
        if taken:
            continue
        table[kept], column_ends[kept] = own, own[COLUMN] + own[LENGTH]
        if own[SCORE] < sure_bits * UNITS_PER_BIT:
            counts = np.zeros((2, 16), np.int32)
            left, columns_before, before = _one_way(scoring, index, residues, column - 1, at - 1, -1, matrix, counts)
            right, columns_after, after = _one_way(scoring, index, residues, column, at, 1, matrix, counts)
            score = int(_BITS_PER_UNGAPPED_BIT * (left + right - excess_score(counts[0], counts[1])))
            if score > own[SCORE]:
                table[kept] = at - before, column - columns_before, before + after, score
                column_ends[kept] = column + columns_after
        kept += 1
    return table[np.argsort(-table[:kept, SCORE], kind="mergesort")]


@compiled
def _one_way(
    scoring: Scoring,
    index: ProfileIndex,
    residues: Array,
    column: int,
    at: int,
    step: int,
    matrix: Matrix,
    counts: Array,
) -> tuple[int, int, int]:
    """The score, columns and residues of an extension. ``counts`` gains what ``excess_score`` needs of it."""
    score, columns, length = extend_with(scoring, index.states, residues, column, at, step, _X_DROP, matrix)
    operations = np.empty(columns + length, np.uint8)
    for operation in operations[: trace_back(matrix, columns, length, operations)][::-1]:
        if operation == ALIGNED:
            counts[0, residues[at]] += 1
            for residue in range(16):
                counts[1, residue] += index.scores[index.states[column], residue]
        column, at = column + step * (operation != DELETED), at + step * (operation != INSERTED)
    return score, columns, length
