"""Turns records into tracks: for each bin of bases, how strongly each kind of evidence speaks for each label.

The tracks are, in order: one for each label from DNA k-mers; one for each label from protein profiles, and then the
best alignment's score and its score per residue; and those of ``STRUCTURE_TRACKS``.
"""

from typing import NamedTuple

import numpy as np

from pvgenome._track_layout import BIN_SIZE, TRACK_SCALE, track_count
from pvgenome.align import (
    COLUMN,
    LENGTH,
    QUERY,
    SCORE,
    UNITS_PER_BIT,
    ProfileIndex,
    base_span,
    best_alignments,
    new_matrix,
    translate,
    with_gaps,
)
from pvgenome.features._kmers import NO_KMER, K, gc_counts, kmer_strands, look_up
from pvgenome.features._structure import structure_tracks
from pvgenome.features._tables import Tables
from pvgenome.jit import Array, compiled, in_threads
from pvgenome.structure import tail_strand, without_simple_repeats

DNA, PROTEIN = range(2)
BITS, START, END, STRAND = range(4)

_LEAST_BITS, _SURE_BITS, _DEPTH = 26, 60, 8
_LEAST_LEAD, _LEAST_STRAND_BITS = (
    1.8,
    22,
)  # of the k-mers of one strand in a match, and of that match, to give it a strand
_BITS_LOST_PER_BASE = 0.09


class Found(NamedTuple):
    """The result of a search.

    Attributes:
        tracks: (bins of all records, tracks), uint8, in which ``TRACK_SCALE`` stands for 1.
        bins: (records), how many bins each record has.
        matches: (records, 2, labels, 4): for DNA and protein, each label's best match as bits, start, end and strand.
    """

    tracks: Array
    bins: Array
    matches: Array


def search(tables: Tables, codes: Array, starts: Array, lengths: Array, threads: int, *, gapped: bool) -> Found:
    """Search the records that lie at ``starts`` in the flat array ``codes``. An empty record has one bin.

    If ``gapped``, weak alignments to the profiles are extended across gaps.
    """
    labels, bins = len(tables.tops), (-(-lengths // BIN_SIZE)).clip(1)
    tracks = np.empty((bins.sum(), track_count(labels)), np.uint8)
    matches, first_bins = np.zeros((len(bins), 2, labels, 4), np.float32), bins.cumsum() - bins
    dna = tables.kmers, tables.kmer_strands, tables.kmer_bits, tables.tops, tables.tailed
    profiles = tables.index, tables.starts, tables.votes, tables.senses

    def work(rows: Array) -> None:
        _search(rows, codes, starts, lengths, first_bins, dna, profiles, gapped, tracks, matches)

    in_threads(work, [np.arange(first, len(bins), threads) for first in range(min(threads, len(bins)))], threads)
    return Found(tracks, bins, matches)


@compiled
def _search(
    rows: Array,
    all_codes: Array,
    starts: Array,
    lengths: Array,
    first_bins: Array,
    dna: tuple[Array, Array, Array, Array, Array],
    profiles: tuple[ProfileIndex, Array, Array, Array],
    gapped: bool,
    tracks: Array,
    matches: Array,
) -> None:
    kmers, strands, bits, tops, tailed = dna
    index, profile_starts, votes, senses = profiles
    labels, matrix = len(tops), new_matrix()
    for row in rows:
        codes = all_codes[starts[row] : starts[row] + lengths[row]]
        out = np.zeros((max(-(-len(codes) // BIN_SIZE), 1), tracks.shape[1]), np.float32)
        if len(codes):
            masked = without_simple_repeats(codes)
            found, residues = look_up(kmers, masked), translate(masked)
            sides = kmer_strands(strands, len(kmers), masked, found)
            _dna_tracks(found, sides, gc_counts(masked), bits, tops, out[:, :labels], matches[row, DNA])
            undecided = matches[row, DNA, :, STRAND]
            undecided[tailed & (undecided == 0)] = tail_strand(codes)
            alignments = best_alignments(residues, len(codes), index, _LEAST_BITS, _DEPTH)
            if gapped:
                alignments = with_gaps(residues, index, alignments, _SURE_BITS, matrix)
            protein = out[:, labels : 2 * labels + 2]
            _protein_tracks(alignments, len(codes), profile_starts, votes, senses, protein, matches[row, PROTEIN])
            structure_tracks(codes, masked, out[:, 2 * labels + 2 :])
        for bin_ in range(len(out)):
            for track in range(out.shape[1]):
                tracks[first_bins[row] + bin_, track] = min(out[bin_, track] * TRACK_SCALE + 0.5, 255)


@compiled
def _dna_tracks(found: Array, strands: Array, gc: Array, bits: Array, tops: Array, out: Array, matches: Array) -> None:
    """Count each label's k-mers. One that overlaps the k-mer before it adds little. A match is a dense run of them."""
    last, run_start, run_bits = np.full(len(tops), -K), np.zeros(len(tops), np.int64), np.zeros(len(tops))
    leads = np.zeros(len(tops))
    for at, own in enumerate(found):
        if own == NO_KMER:
            continue
        for level in range(1 + (tops[own] != own)):
            label = tops[own] if level else own
            gain = 0.2 + 0.8 * min(at - last[label], K) / K
            out[(at - K // 2) // BIN_SIZE, label] += gain
            run_bits[label] -= _BITS_LOST_PER_BASE * (at - last[label])
            if run_bits[label] <= 0:
                run_bits[label], run_start[label], leads[label] = 0, at + 1 - K, 0
            leads[label] += gain * strands[at]
            run_bits[label] += bits[gc[at], label] * gain
            if run_bits[label] > matches[label, BITS]:
                matches[label, BITS], matches[label, START] = run_bits[label], run_start[label]
                decided = abs(leads[label]) >= _LEAST_LEAD and run_bits[label] >= _LEAST_STRAND_BITS
                matches[label, END], matches[label, STRAND] = at + 1, np.sign(leads[label]) * decided
            last[label] = at
    for bin_ in range(len(out)):
        for label in range(len(tops)):
            square = out[bin_, label] ** 2
            out[bin_, label] = 1.5 * square / (square + 9)


@compiled
def _protein_tracks(
    alignments: Array, length: int, starts: Array, votes: Array, senses: Array, out: Array, matches: Array
) -> None:
    """The alignments over a bin vote, the better ones with far more weight, and the best one sets the strength."""
    best, total = np.zeros(len(out), np.float32), np.zeros(len(out), np.float32)
    for alignment in alignments:
        first, last, strand = base_span(length, alignment[QUERY], alignment[LENGTH])
        profile = np.searchsorted(starts, alignment[COLUMN]) - 1
        row, bits = votes[profile], alignment[SCORE] / UNITS_PER_BIT
        for label in range(len(row)):
            if row[label] >= 128 and bits > matches[label, BITS]:
                matches[label, BITS], matches[label, STRAND] = bits, strand * senses[profile]
                matches[label, START], matches[label, END] = first, last
        weight = (bits / 100) ** 4
        for bin_ in range(first // BIN_SIZE, (last - 1) // BIN_SIZE + 1):
            if bits > best[bin_]:
                best[bin_], out[bin_, -1] = bits, bits / alignment[LENGTH] / 2
            total[bin_] += weight
            for label in range(len(row)):
                out[bin_, label] += weight * row[label]
    for bin_ in range(len(out)):
        if total[bin_]:
            strength = 1.5 * (1 - (_LEAST_BITS - 2) / best[bin_])
            for label in range(len(matches)):
                out[bin_, label] *= strength / total[bin_] / 255
            out[bin_, -2] = np.log2(best[bin_] / _LEAST_BITS) / 4
