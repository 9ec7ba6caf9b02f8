"""The tracks of what a record shows without any table: its repeats, its ends, and long open reading frames."""

import numpy as np

from pvgenome._track_layout import BIN_SIZE, LONGEST_COPY, STRUCTURE_TRACKS
from pvgenome.align import base_span, open_reading_frames, translate
from pvgenome.jit import Array, compiled
from pvgenome.structure import RECORD_END, self_matches, tails, terminal_inverted_repeat

SIMPLE, TANDEM, DIRECT, HAIRPIN, INVERTED, ORF, ORF_LENGTH, GC, TIR, LTR, TAIL, END, SIZE = range(len(STRUCTURE_TRACKS))

_LONGEST_TANDEM_UNIT, _LONGEST_LOOP = 500, 100


@compiled
def structure_tracks(codes: Array, masked: Array, out: Array) -> None:
    """Fill ``out`` (bins, tracks) with values from 0 to about 1. ``masked`` lacks the simple repeats."""
    length = len(codes)
    for bin_ in range(len(out)):
        start, end, gc, simple = bin_ * BIN_SIZE, min((bin_ + 1) * BIN_SIZE, length), 0, 0
        for at in range(start, end):
            gc += (codes[at] == 1) | (codes[at] == 2)
            simple += masked[at] != codes[at]
        out[bin_, GC], out[bin_, SIMPLE] = (gc + 4) / (end - start + 10), simple / (end - start)
        out[bin_, END] = min(start, length - end) < RECORD_END
    out[:, SIZE] = np.log2(min(max(length, 40), LONGEST_COPY) / 40) / 6
    _repeat_tracks(masked, out)
    for count, start in open_reading_frames(translate(codes), length, 50):
        first, last, _ = base_span(length, start, count)
        for bin_ in range(first // BIN_SIZE, (last - 1) // BIN_SIZE + 1):
            out[bin_, ORF_LENGTH] = max(out[bin_, ORF_LENGTH], np.log2(count / 50) / 3)
            out[bin_, ORF] = max(out[bin_, ORF], (last - first) / length)
    out[0, TIR] = out[-1, TIR] = np.log2(max(terminal_inverted_repeat(masked), 3) / 3) / 3
    forward, reverse = tails(codes)
    out[0, TAIL] = min(reverse / 12, 1.5)
    out[-1, TAIL] = max(out[-1, TAIL], min(forward / 12, 1.5))


@compiled
def _repeat_tracks(codes: Array, out: Array) -> None:
    """The fraction of each bin in k-mers that occur twice in the record, by the distance and strand of the two."""
    for at, other, direct, bases in self_matches(codes):
        if direct:
            track = TANDEM if at - other <= _LONGEST_TANDEM_UNIT else DIRECT
        else:
            track = HAIRPIN if at - other <= _LONGEST_LOOP else INVERTED
        gain = bases / min(BIN_SIZE, len(codes)) / (1 + (track == TANDEM))
        out[at // BIN_SIZE, track] += gain
        out[other // BIN_SIZE, track] += gain
        if track == DIRECT and at - other > len(codes) // 2:
            out[0, LTR] += gain / 2
            out[-1, LTR] += gain / 2
    for track in (TANDEM, DIRECT, HAIRPIN, INVERTED, LTR):
        out[:, track] = np.sqrt(np.minimum(out[:, track], 1))
