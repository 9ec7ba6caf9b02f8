"""Alignments of two stretches that are known to meet at one place."""

import numpy as np

from pvgenome.align._extension import Matrix, extend, new_matrix, stretch_around
from pvgenome.align._scores import SCORES, bias_of_stretches, with_edges
from pvgenome.jit import Array, compiled

_X_DROP, _WIDE_X_DROP, _LEAST_SCORE = 80, 150, 75
_UNGAPPED_X_DROP, _LEAST_UNGAPPED_SCORE = 25, 180


@compiled
def go_on_alike(template: Array, others: Array) -> Array:
    """Which rows of ``others`` match the template from their start on, better than chance and composition allow."""
    matrix, row, alike = new_matrix(), with_edges(template), np.zeros(len(others), np.bool_)
    for index, other in enumerate(others):
        score, rows, columns = extend(row, with_edges(other), 1, 1, 1, _X_DROP, matrix)
        alike[index] = score - bias_of_stretches(template[:rows], other[:columns]) >= _LEAST_SCORE
    return alike


@compiled
def extended_pair(row: Array, at: int, place: int, matrix: Matrix) -> tuple[int, int, int, int, int]:
    """The score of the alignment through two places of one row with edges, and the start and end around each.

    Without a strong stretch there that has no gaps, the score is 0 and the spans are that stretch.
    """
    score, before, after = stretch_around(row, row, SCORES, at, place, _UNGAPPED_X_DROP)
    if (
        score - bias_of_stretches(row[at - before : at + after], row[place - before : place + after])
        < _LEAST_UNGAPPED_SCORE
    ):
        return 0, at - before, at + after, place - before, place + after
    right, rows, columns = extend(row, row, at, place, 1, _WIDE_X_DROP, matrix)
    left, rows_before, columns_before = extend(row, row, at - 1, place - 1, -1, _WIDE_X_DROP, matrix)
    return left + right, at - rows_before, at + rows, place - columns_before, place + columns
