"""What a record shows without any table: tandem, direct and inverted repeats, and long open reading frames."""

import numpy as np

from pvgenome._tracks import BIN_SIZE, LONGEST_COPY, STRUCTURE_TRACKS
from pvgenome.evidence._translation import base_span, open_reading_frames, translate
from pvgenome.kernels import Array, compiled
from pvgenome.sequence import UNKNOWN

SIMPLE, TANDEM, DIRECT, HAIRPIN, INVERTED, ORF, ORF_LENGTH, GC, TIR, LTR, TAIL, END, SIZE = range(len(STRUCTURE_TRACKS))

_K = 12
_LONGEST_SIMPLE_UNIT, _LONGEST_TANDEM_UNIT, _LONGEST_LOOP = 10, 500, 100
_END = 60


@compiled
def without_simple_repeats(codes: Array) -> Array:
    """A copy in which every run of 14 bases that repeats the bases just before it is unknown."""
    masked, last, kmer = codes.copy(), np.full(2**10, -99, np.int32), 0
    run, period = 0, 0
    for at in range(len(codes)):
        kmer = (kmer << 2 | codes[at] & 3) & (2**10 - 1)
        run = run + 1 if period and codes[at] == codes[at - period] else 0
        if not run and at >= 5 and at - last[kmer] <= min(_LONGEST_SIMPLE_UNIT, at - 4):
            run, period = 5, at - last[kmer]
        last[kmer] = at
        if run >= 14:
            masked[at - 13 - period if run == 14 else at : at + 1] = UNKNOWN
    return masked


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
        out[bin_, END] = min(start, length - end) < _END
    out[:, SIZE] = np.log2(min(max(length, 40), LONGEST_COPY) / 40) / 6
    _self_matches(masked, out)
    for count, start in open_reading_frames(translate(codes), length, 50):
        first, last, _ = base_span(length, start, count)
        for bin_ in range(first // BIN_SIZE, (last - 1) // BIN_SIZE + 1):
            out[bin_, ORF_LENGTH] = max(out[bin_, ORF_LENGTH], np.log2(count / 50) / 3)
            out[bin_, ORF] = max(out[bin_, ORF], (last - first) / length)
    out[0, TIR] = out[-1, TIR] = _terminal_inverted_repeat(masked)
    out[0, TAIL] = _tail(codes[:_END][::-1].copy(), 3)
    out[-1, TAIL] = max(out[-1, TAIL], _tail(codes[-_END:], 0))


@compiled
def _self_matches(codes: Array, out: Array) -> None:
    """The fraction of each bin in k-mers that occur twice in the record, by the distance and strand of the two."""
    length, bits = len(codes), 8
    while 1 << bits < 2 * length:
        bits += 1
    places, kmers = np.full(1 << bits, -1, np.int32), np.empty(length, np.int32)
    forward, reverse, known, previous, previous_at = 0, 0, 0, 0, -99
    for at in range(length):
        base = np.int64(codes[at])
        known = 0 if base == UNKNOWN else known + 1
        forward, reverse = (forward << 2 | base & 3) & (4**_K - 1), reverse >> 2 | (3 - base & 3) << (2 * _K - 2)
        if known < _K:
            continue
        slot = (min(forward, reverse) * 0x9E3779B1 & 0xFFFFFFFF) >> (32 - bits)
        other, places[slot], kmers[at] = places[slot], at, forward
        if other < 0 or (kmers[other] != forward and kmers[other] != reverse):
            continue
        direct, distance = kmers[other] == forward, at - other
        diagonal = distance if direct else -at - other
        # A lone match is chance, so a match counts only near the diagonal of the one before it.
        if abs(diagonal - previous) <= 8 and at - previous_at < 200:
            if direct:
                track = TANDEM if distance <= _LONGEST_TANDEM_UNIT else DIRECT
            else:
                track = HAIRPIN if distance <= _LONGEST_LOOP else INVERTED
            gain = min(at - previous_at, _K) / min(BIN_SIZE, length) / (1 + (track == TANDEM))
            out[at // BIN_SIZE, track] += gain
            out[other // BIN_SIZE, track] += gain
            if direct and distance > length // 2 and distance > _LONGEST_TANDEM_UNIT:
                out[0, LTR] += gain / 2
                out[-1, LTR] += gain / 2
        previous, previous_at = diagonal, at
    for track in (TANDEM, DIRECT, HAIRPIN, INVERTED, LTR):
        out[:, track] = np.sqrt(np.minimum(out[:, track], 1))


@compiled
def _terminal_inverted_repeat(codes: Array) -> float:
    """The best ungapped match of the start with the other end's reverse complement, less for each base skipped."""
    span, best = min(_END, len(codes) // 2), 0.0
    for shift in range(-span // 2, span // 2 + 1):
        score = -99.0
        for at in range(max(-shift, 0), span - max(shift, 0)):
            score = max(score, -np.log2(1 + 2 * at + shift))
            score += 1 if codes[at] + codes[-1 - at - shift] == 3 else -1.5
            best = max(best, score)
    return np.log2(max(best, 3) / 3) / 3


@compiled
def _tail(codes: Array, base: int) -> float:
    """How rich the end is in that base, as a poly-A tail is."""
    score, best = 0.0, 0.0
    for at in range(len(codes)):
        score = max(score + (1 if codes[-1 - at] == base else -1.5), -np.log2(1 + at))
        best = max(best, score)
    return min(best / 12, 1.5)
