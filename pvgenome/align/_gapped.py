"""Turns chains into alignments: dynamic programming bridges their anchors, and extends their ends."""

from typing import NamedTuple

import numpy as np

from pvgenome.align._extension import (
    ALIGNED,
    DELETED,
    INSERTED,
    UNREACHED,
    Matrix,
    bridge,
    extend,
    new_matrix,
    trace_back,
)
from pvgenome.align._scores import (
    EDGE,
    GAP_EXTEND,
    GAP_OPEN,
    SCORES,
    bias_of_stretches,
    bit_score,
    composition_bias,
    gap_cost,
)
from pvgenome.align._seeds import AT, LENGTH, PLACE, SCORE
from pvgenome.jit import Array, compiled
from pvgenome.sequence import UNKNOWN

_X_DROP, _TRIAL_X_DROP = 115, 40
_SURE_SCORE = 130  # a weaker alignment must first reach this with the smaller drop, as few chance anchors do
_TRIMMED = 24  # bases at each end of an anchor, which may have run on past a gap and are aligned again
_SPARE_TRIES = 10  # alignments over one place, beyond the depth. A tandem array has a chain on every diagonal
_BIN = 16  # bases, for the count of the alignments over each part of the query


class Row(NamedTuple):
    """Sequences end to end, with edges. In ``masked``, their simple repeats are unknown bases."""

    codes: Array
    masked: Array


class Measures(NamedTuple):
    """Of an alignment, as in ``Hit``. ``bias`` is from ``composition_bias``."""

    end: int
    target_end: int
    score: int
    bits: float
    transitions: int
    transversions: int
    bias: float


@compiled
def align_chains(
    query: Row, targets: Row, anchors: Array, starts: Array, totals: Array, least_bits: float, depth: int
) -> list[tuple[int, int, Array, Measures]]:
    """Both starts, the operations and the measures of each alignment.

    The arguments after the sequences are from ``chains``. One that ``depth`` better alignments cover is not aligned.
    """
    matrix, found = new_matrix(), []
    cover, tries = np.zeros((2, len(query.codes) // _BIN + 1), np.int32)
    operations = np.empty(4 * len(query.codes) + 2**18, np.uint8)
    passed = np.full(len(query.codes) // 2 + 64, -1)  # a hash table of the stretches that alignments have taken
    for chain in range(len(starts) - 1):
        first, end = starts[chain], starts[chain + 1]
        while first < end:
            last = anchors[end - 1]
            inner = min(anchors[first, AT] + _BIN, last[AT] + last[LENGTH] // 2) // _BIN
            outer = max((last[AT] + last[LENGTH]) // _BIN, inner + 1)
            if cover[inner:outer].min() >= depth or tries[inner:outer].mean() >= depth + _SPARE_TRIES:
                break
            middle = anchors[first, LENGTH] // 2
            key = _stretch(anchors[first, AT] + middle, anchors[first, PLACE] + middle)
            if passed[key % len(passed)] == key:
                first += 1
                continue
            if totals[end - 1] < _SURE_SCORE and not _passes_trial(query.codes, targets.codes, last, matrix):
                break
            at, place, count, first = _align(
                query.codes, targets.codes, anchors, first, end, totals, matrix, operations
            )
            path = operations[:count]
            _mark(passed, at, place, path)
            own = _measure(query, targets, at, place, path)
            tries[at // _BIN : own.end // _BIN + 1] += 1
            if own.bias * count > _X_DROP:
                at, place, path = _without_chance_ends(query.codes, targets.codes, at, place, path, own.bias)
                own = _measure(query, targets, at, place, path)
            if own.bits >= least_bits:
                cover[at // _BIN : own.end // _BIN + 1] += 1
                found.append((at, place, path.copy(), own))
    return found


@compiled
def _passes_trial(query: Array, target: Array, anchor: Array, matrix: Matrix) -> bool:
    at, place, length = anchor[AT], anchor[PLACE], anchor[LENGTH]
    score = anchor[SCORE]
    right, rows, columns = extend(query, target, at + length, place + length, 1, _TRIAL_X_DROP, matrix)
    score += right - bias_of_stretches(query[at + length :][:rows], target[place + length :][:columns])
    left, rows, columns = extend(query, target, at - 1, place - 1, -1, _TRIAL_X_DROP, matrix)
    return score + left - bias_of_stretches(query[at - rows : at], target[place - columns : place]) >= _SURE_SCORE


@compiled
def _align(
    query: Array, target: Array, anchors: Array, first: int, end: int, totals: Array, matrix: Matrix, out: Array
) -> tuple[int, int, int, int]:
    """Align from the anchor ``first`` on, as far as bridges pay, and write the operations.

    Returns:
        The start in the query and in the target, the number of operations, and the first anchor that is left.
    """
    trim = min(_TRIMMED, anchors[first, LENGTH] // 2)
    at, place = anchors[first, AT] + trim, anchors[first, PLACE] + trim
    score, rows, columns = extend(query, target, at - 1, place - 1, -1, _X_DROP, matrix)
    start, target_start, count, own = at - rows, place - columns, trace_back(matrix, rows, columns, out), first
    while True:
        reach = anchors[own, LENGTH] - _TRIMMED
        if own + 1 < end:  # where two anchors overlap, the bridge starts before both
            ahead = min(anchors[own + 1, AT] - anchors[own, AT], anchors[own + 1, PLACE] - anchors[own, PLACE])
            reach = min(reach, ahead)
        while at < anchors[own, AT] + reach:
            score, out[count] = score + SCORES[query[at], target[place]], ALIGNED
            at, place, count = at + 1, place + 1, count + 1
        own += 1
        if own == end:
            break
        overlap = max(anchors[own - 1, AT] - anchors[own, AT], anchors[own - 1, PLACE] - anchors[own, PLACE])
        trim = min(max(overlap + anchors[own - 1, LENGTH], _TRIMMED), anchors[own, LENGTH] - 1)
        rows, columns = anchors[own, AT] + trim - at, anchors[own, PLACE] + trim - place
        if min(rows, columns) < 0:
            break
        for drop in (_TRIAL_X_DROP, _X_DROP):
            gain = bridge(query, target, at, place, rows, columns, drop + gap_cost(abs(rows - columns)), matrix)
            if gain != UNREACHED:
                break
        to_come = totals[end - 1] - totals[own] + anchors[own, SCORE] * (1 - trim / anchors[own, LENGTH])
        if gain == UNREACHED or gain + min(score, to_come) <= 0 or count + rows + columns > len(out) // 2:
            break
        count = _append_path(matrix, rows, columns, out, count)
        at, place, score = at + rows, place + columns, score + gain
    _, rows, columns = extend(query, target, at, place, 1, _X_DROP, matrix)
    return start, target_start, _append_path(matrix, rows, columns, out, count), own


@compiled
def _append_path(matrix: Matrix, row: int, column: int, out: Array, count: int) -> int:
    end = count + trace_back(matrix, row, column, out[count:])
    for offset in range((end - count) // 2):
        out[count + offset], out[end - 1 - offset] = out[end - 1 - offset], out[count + offset]
    return end


@compiled
def _measure(query: Row, target: Row, at: int, place: int, operations: Array) -> Measures:
    """Simple repeats add nothing to the bits."""
    counts, kinds = np.zeros((2, EDGE), np.int64), np.zeros(4, np.int64)
    score = simple = 0
    previous = ALIGNED
    for operation in operations:
        if operation == ALIGNED:
            base, other = query.codes[at], target.codes[place]
            score += SCORES[base, other]
            kinds[(base ^ other) & 3] += base != UNKNOWN and other != UNKNOWN
            if query.masked[at] == UNKNOWN or target.masked[place] == UNKNOWN:
                simple += max(SCORES[base, other], 0)
            else:
                counts[0, base] += 1
                counts[1, other] += 1
        else:
            score -= GAP_EXTEND + GAP_OPEN * (operation != previous)
        at, place, previous = at + (operation != DELETED), place + (operation != INSERTED), operation
    bias = composition_bias(counts[0], counts[1])
    bits = bit_score(score - simple - bias * counts[0].sum())
    return Measures(at, place, score, bits, kinds[2], kinds[1] + kinds[3], bias)


@compiled
def _without_chance_ends(
    query: Array, target: Array, at: int, place: int, operations: Array, bias: float
) -> tuple[int, int, Array]:
    """The starts and operations of the best part, less ``bias``. In very biased DNA, an extension runs on by chance."""
    score = top = 0.0
    previous, start = ALIGNED, (at, place, 0)
    best, end = start, len(operations)
    for step, operation in enumerate(operations):
        if score <= 0:
            score, start = 0.0, (at, place, step)
        if operation == ALIGNED:
            score += SCORES[query[at], target[place]] - bias
        else:
            score -= GAP_EXTEND + GAP_OPEN * (operation != previous)
        if score > top:
            top, best, end = score, start, step + 1
        at, place, previous = at + (operation != DELETED), place + (operation != INSERTED), operation
    return best[0], best[1], operations[best[2] : end]


@compiled
def _mark(passed: Array, at: int, place: int, operations: Array) -> None:
    previous = INSERTED
    for operation in operations:
        if operation == ALIGNED and (at % _BIN == 0 or previous != ALIGNED):
            key = _stretch(at, place)
            passed[key % len(passed)] = key
        at, place, previous = at + (operation != DELETED), place + (operation != INSERTED), operation


@compiled
def _stretch(at: int, place: int) -> int:
    """A hash of the pair's diagonal and of its bin in the query."""
    return ((at // _BIN << 32) + place - at) * 0x2545F4914F6CDD1D >> 8 & (2**55 - 1)
