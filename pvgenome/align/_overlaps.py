"""Settles which hit each base of a query belongs to."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np

from pvgenome.align._extension import ALIGNED, DELETED, INSERTED
from pvgenome.align._hit import Hit
from pvgenome.align._scores import GAP_EXTEND, GAP_OPEN, SCORES
from pvgenome.jit import Array, compiled
from pvgenome.sequence import UNKNOWN, Codes

# The fields of a piece of an alignment, as in ``Hit``. ``pairs`` are those of known bases.
PIECE = np.dtype(
    [(name, "i8") for name in ("start", "end")]
    + [(name, "i4") for name in ("target", "strand", "target_start", "target_end", "score")]
    + [(name, "i4") for name in ("pairs", "transitions", "transversions", "deleted", "inserted")]
)

_LEAST_SCORE = 60  # of what is left of a hit beside better ones


def best_pieces(hits: Sequence[Hit], query: Codes, targets: Sequence[Codes], cuts: Array) -> Array:
    """``PIECE``s in order that do not overlap: of each of the hits, best first, what better ones have left.

    No piece spans one of the places ``cuts``, which are sorted.
    """
    taken, places, rows = np.zeros(len(query), np.bool_), cuts.tolist(), []
    for hit in hits:
        if taken[hit.start : hit.end].all():
            continue
        inner = places[bisect_right(places, hit.start) : bisect_left(places, hit.end)]
        first = hit.target_start if hit.strand > 0 else hit.target_end - 1
        walk = query, targets[hit.target], hit.operations, hit.start, first, hit.strand
        for start, end, *rest in _free_pieces(*walk, taken, np.array([hit.start, *inner, hit.end])):
            if rest[2] >= _LEAST_SCORE or start in inner or end in inner:
                taken[start:end] = True
                rows.append((start, end, hit.target, hit.strand, *rest))
    return np.array(sorted(rows), PIECE)


@compiled
def _free_pieces(
    query: Array, target: Array, operations: Array, at: int, place: int, strand: int, taken: Array, edges: Array
) -> list[tuple[int, int, int, int, int, int, int, int, int, int]]:
    """Each begins and ends with a pair. ``place`` is the target's base that pairs with the query's first."""
    pieces, step, edge = [], 0, 1
    while step < len(operations):
        start, first, end, last, previous = at, place, at, place, ALIGNED
        score = pairs = transitions = transversions = gap_costs = 0
        deleted = inserted = 0
        edge += at >= edges[edge] and edge + 1 < len(edges)
        while step < len(operations) and at < edges[edge] and not taken[at]:
            operation = operations[step]
            if operation == ALIGNED:
                base, other = query[at], target[place] if strand > 0 or target[place] == UNKNOWN else 3 - target[place]
                known = max(base, other) < UNKNOWN
                score, pairs = score + SCORES[base, other] - gap_costs, pairs + known
                transitions += known and base ^ other == 2
                transversions += known and (base ^ other) & 1
                deleted, inserted = deleted + abs(place - last), inserted + at - end
                end, last, gap_costs = at + 1, place + strand, 0
            elif end == start:
                break
            else:
                gap_costs += GAP_EXTEND + GAP_OPEN * (operation != previous)
            at, place = at + (operation != DELETED), place + strand * (operation != INSERTED)
            step, previous = step + 1, operation
        if end > start:
            span = (first, last) if strand > 0 else (last + 1, first + 1)
            pieces.append((start, end, *span, score, pairs, transitions, transversions, deleted, inserted))
        else:
            at, place = at + (operations[step] != DELETED), place + strand * (operations[step] != INSERTED)
            step += 1
    return pieces
