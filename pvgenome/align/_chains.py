"""Joins the anchors that lie in order in the query and in one target."""

import numpy as np

from pvgenome.align._scores import gap_cost
from pvgenome.align._seeds import AT, LENGTH, PLACE, SCORE
from pvgenome.jit import Array, compiled

_LONGEST_GAP, _LONGEST_BRIDGE = 150, 600  # between two anchors: the change of diagonal, and the bases without a seed
_BASES_PER_POINT = 16  # of a bridge, so that the nearer of two anchors is preferred
_PREDECESSORS = 24


def chains(anchors: Array, target_starts: Array) -> tuple[Array, Array, Array]:
    """The anchors chain after chain, the best chain first; where each chain starts; and the score up to each anchor.

    Every anchor is in one chain. The scores are estimates, which count nothing for the bases between the anchors.
    """
    targets = target_starts.searchsorted(anchors[:, PLACE], "right")
    order = np.lexsort((anchors[:, AT] + anchors[:, LENGTH], targets))
    totals, predecessors = _best_predecessors(anchors := anchors[order], targets[order])
    numbers, totals, scores = _traced(totals, predecessors, np.argsort(-totals, kind="stable"))
    order = np.lexsort((numbers, -scores[numbers]))
    return anchors[order], np.flatnonzero(np.diff(numbers[order], prepend=-1, append=-1)), totals[order]


@compiled
def _best_predecessors(anchors: Array, targets: Array) -> tuple[Array, Array]:
    totals, predecessors = anchors[:, SCORE].copy(), np.full(len(anchors), -1)
    for own in range(len(anchors)):
        at, place, length, score = anchors[own, AT], anchors[own, PLACE], anchors[own, LENGTH], anchors[own, SCORE]
        for other in range(own - 1, max(own - _PREDECESSORS, 0) - 1, -1):
            rows = at - anchors[other, AT] - anchors[other, LENGTH]
            columns = place - anchors[other, PLACE] - anchors[other, LENGTH]
            if targets[other] != targets[own] or rows > _LONGEST_BRIDGE:
                break
            overlap, gap = max(-rows, -columns, 0), abs(rows - columns)
            if gap <= _LONGEST_GAP and overlap < min(length, anchors[other, LENGTH]):
                gain = score * (length - overlap) // length - gap_cost(gap) - max(rows, 0) // _BASES_PER_POINT
                if totals[other] + gain > totals[own]:
                    totals[own], predecessors[own] = totals[other] + gain, other
    return totals, predecessors


@compiled
def _traced(totals: Array, predecessors: Array, best_first: Array) -> tuple[Array, Array, Array]:
    """Each anchor's chain, its total within that, and each chain's score. A chain ends where it meets a better one."""
    numbers, own_totals, scores = np.full(len(totals), -1), totals.copy(), np.zeros(len(totals), np.int64)
    for number, last in enumerate(best_first):
        stop = last
        while stop >= 0 and numbers[stop] < 0:
            numbers[stop], stop = number, predecessors[stop]
        anchor, taken = last, totals[stop] if stop >= 0 else 0
        scores[number] = totals[last] - taken
        while anchor != stop:
            own_totals[anchor], anchor = totals[anchor] - taken, predecessors[anchor]
    return numbers, own_totals, scores
