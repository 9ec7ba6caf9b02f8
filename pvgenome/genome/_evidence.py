"""Joins all evidence for a stretch of a genome into tracks, which have a value for each bin of bases."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pvgenome._track_layout import GENOME_BIN_SIZE as BIN
from pvgenome._track_layout import GENOME_TRACKS
from pvgenome.features import KMER_SIZE, Tables, gc_counts, genome_hits, with_descendants
from pvgenome.genome._copy_number import COPY_TRACKS, KmerCounts
from pvgenome.jit import Array, compiled
from pvgenome.labels import LabelScheme
from pvgenome.model import Network
from pvgenome.sequence import UNKNOWN, Codes
from pvgenome.structure import (
    LONGEST_SIMPLE_UNIT,
    inverted_repeats,
    tandem_arrays,
    tandem_repeats,
    without_simple_repeats,
)

(
    KNOWN,
    GC,
    CPG,
    PERIODICITY,
    ORF_LENGTH,
    SIMPLE,
    TANDEM,
    INVERTED,
    ELEMENT_KMERS,
    ADJACENT_KMERS,
    ELEMENT_RUN,
    HOST_KMERS,
    HOST_RUN,
    ELEMENT_PROTEIN,
    PROTEIN_DENSITY,
    PROTEIN_DEPTH,
    HOST_PROTEIN,
) = range(len(GENOME_TRACKS) - COPY_TRACKS)

SIGNS = 4  # the bits of ``Evidence.signs``

_KMER_RATE = 0.025  # of a label's k-mers in an old copy, for each base
_USUAL_GC = slice(6, 11)  # bases of a k-mer
_MOST_BITS_PER_BIN, _MOST_STRAND_VOTES = 24, 4
_SHORT_FRAME, _LONG_FRAME = 0.25, 0.66  # the track's values in open reading frames of 200 and 600 bases
_LONGEST_READ, _TELLING_BINS, _TELLING_BITS = 2**13, 16, 60
_SURE_PROTEIN = 0.22
_SHORTEST_GENE, _EXON_FRAME, _EXON_FRACTION = 400, 0.4, 0.1  # that frame has 300 bases
_SHORTEST_SINE, _SINE_BITS = 80, 2  # in a bin
_LONGEST_CODING_ARRAY, _FLANK_BINS = 8000, 6


def means_over(spans: Array, track: Array) -> Array:
    """The mean of a track's bins in each span, whose first two columns are its start and end."""
    firsts, lasts = spans[:, 0] // BIN, -(-spans[:, 1] // BIN)
    sums = np.append(0, track.cumsum(dtype=float))
    return (sums[lasts] - sums[firsts]) / (lasts - firsts)


@dataclass(frozen=True)
class Evidence:
    """What is known of a stretch.

    Attributes:
        tracks: (bins, ``GENOME_TRACKS``), with values from 0 to about 1.
        label_bits: (bins, labels), the log-odds that a bin belongs to each label, by DNA and protein.
        strands: (bins), how strongly those say that an element is on the forward strand.
        short_elements: (bins), the most bits of an order with poly-A tails, whose copies often lie side by side.
        tandem_repeats: As from ``tandem_repeats``.
    """

    tracks: Array
    label_bits: Array
    strands: Array
    short_elements: Array
    tandem_repeats: Array

    @property
    def signs(self) -> Array:
        """A bit for each bin: is it in an open reading frame, in a long one, in a host's protein, in an element's?"""
        least = _EXON_FRAME, _LONG_FRAME, _SURE_PROTEIN, _SURE_PROTEIN
        flags = self.tracks[:, [ORF_LENGTH, ORF_LENGTH, HOST_PROTEIN, ELEMENT_PROTEIN]] >= least
        return np.packbits(flags, axis=1, bitorder="little")[:, 0]

    def share_in_frames(self, spans: Array, least: float) -> Array:
        """The fraction of each span that lies in open reading frames whose track has at least that value."""
        return means_over(spans, self.tracks[:, ORF_LENGTH] >= least)

    def telling_parts(self, spans: Array) -> Array:
        """What the model needs to read of each span: a short stretch if its evidence is strong, or else the middle."""
        return _telling_parts(spans, self.label_bits)

    def in_frames(self, spans: Array) -> Array:
        """Which of the spans lie mostly in open reading frames as long as an exon."""
        return self.share_in_frames(spans, _EXON_FRAME) > 0.5

    def in_element_proteins(self, spans: Array) -> Array:
        """Which of the spans lie mostly in a match to an element's protein."""
        return means_over(spans, self.tracks[:, ELEMENT_PROTEIN] >= _SURE_PROTEIN) > 0.5

    @cached_property
    def satellites(self) -> Array:
        """(arrays, 3), as from ``tandem_arrays``, without likely arrays of a gene, a domain or a SINE.

        A short unit often lacks a stop codon by chance, so the open reading frame must go on beyond the array.
        """
        arrays = tandem_arrays(self.tandem_repeats, False)
        firsts, lasts = arrays[:, 0] // BIN, -(-arrays[:, 1] // BIN)
        flanks = self.tracks[:, ORF_LENGTH].take([firsts - _FLANK_BINS, lasts + _FLANK_BINS - 1], mode="clip")
        coding = (flanks >= _LONG_FRAME).any(0) & (self.share_in_frames(arrays, _LONG_FRAME) > 0.5)
        coding &= arrays[:, 1] - arrays[:, 0] <= _LONGEST_CODING_ARRAY
        genes = self.share_in_frames(arrays, _EXON_FRAME) >= _EXON_FRACTION
        genes = (arrays[:, 2] >= _SHORTEST_GENE) & (genes | (self.share_in_frames(arrays, _SHORT_FRAME) > 0.5))
        sines = (arrays[:, 2] >= _SHORTEST_SINE) & (means_over(arrays, self.short_elements) >= _SINE_BITS)
        return np.asarray(arrays[~coding & ~genes & ~sines])


@dataclass(frozen=True)
class GenomeSearch:
    """The two sources of evidence: a model's tables, and the genome's own k-mers.

    ``elements`` (labels) says which of the tables' labels are transposable elements.
    """

    tables: Tables
    elements: Array
    counts: KmerCounts

    @classmethod
    def of(cls, network: Network, scheme: LabelScheme, counts: KmerCounts) -> Self:
        """With the tables of that network."""
        assert network.evidence is not None
        elements = np.array(list(map(scheme.is_element, scheme.nodes)))
        return cls(network.evidence.tables, elements, counts)

    def __call__(self, codes: Codes) -> Evidence:
        """Search a whole number of bins."""
        masked, tables = without_simple_repeats(codes), self.tables
        tracks = np.zeros((len(codes) // BIN, len(GENOME_TRACKS)), np.float32)
        hits, repeats = genome_hits(tables, masked), tandem_repeats(codes)
        _composition_tracks(codes, tracks)
        _structure_tracks(codes, hits.frames, repeats, inverted_repeats(masked), tracks)
        label_bits = _kmer_tracks(
            hits.kmer_labels, gc_counts(masked), tables.tops, self.elements, *self._kmer_values, tracks
        )
        strands = _strands(hits.kmer_labels, hits.kmer_strands, hits.proteins, tables.senses)
        _protein_tracks(hits.proteins, tables.votes, self._element_votes, tracks, label_bits)
        self.counts.tracks(masked, BIN, tracks[:, -COPY_TRACKS:])
        return Evidence(tracks, label_bits, strands, label_bits[:, self._tailed_orders].max(1, initial=-1), repeats)

    @cached_property
    def _kmer_values(self) -> tuple[Array, Array]:
        """By a k-mer's number of G and C: its bits for each label, and its weight in a count.

        It says more for a label that has few such k-mers.
        """
        rates, tops = self.tables.chance_rates, self.tables.tops
        usual = rates[_USUAL_GC].mean(0)
        weights = (usual.sum() / rates.sum(1).clip(1e-9)).clip(max=1)
        rates = with_descendants(np.maximum(rates, usual), tops)
        return np.log2(1 + _KMER_RATE / rates.clip(2e-5)).astype(np.float32), weights

    @cached_property
    def _tailed_orders(self) -> Array:
        return np.unique(self.tables.tops[self.tables.tailed])

    @cached_property
    def _element_votes(self) -> Array:
        """For each profile, the fraction of its members that are elements."""
        orders = self.elements & (self.tables.tops == np.arange(len(self.elements)))
        return (self.tables.votes[:, orders].sum(1) / 255).astype(np.float32)


@compiled
def _telling_parts(spans: Array, label_bits: Array) -> Array:
    parts, bins = spans.copy(), _TELLING_BINS
    for part in parts:
        first, last, best = -(-part[0] // BIN), part[1] // BIN, _TELLING_BITS
        sums, excess = np.zeros(label_bits.shape[1], np.float32), max(part[1] - part[0] - _LONGEST_READ, 0) // 2
        part[0], part[1] = part[0] + excess, part[1] - excess
        for bin_ in range(first, last):
            for label in range(len(sums)):
                sums[label] += label_bits[bin_, label] - (label_bits[bin_ - bins, label] if bin_ - bins >= first else 0)
                if bin_ + 1 - bins >= first and sums[label] > best:
                    best, part[0], part[1] = sums[label], (bin_ + 1 - bins) * BIN, (bin_ + 1) * BIN
    return parts


@compiled
def _cover(track: Array, start: int, end: int, value: float) -> None:
    """Raise each bin to ``value`` times the fraction of it that the span covers."""
    for bin_ in range(start // BIN, (end - 1) // BIN + 1):
        track[bin_] = max(track[bin_], value * (min(end, (bin_ + 1) * BIN) - max(start, bin_ * BIN)) / BIN)


@compiled
def _composition_tracks(codes: Array, out: Array) -> None:
    """Periodicity is how unevenly each base lies on the three codon positions, in a bin and its two neighbours."""
    counts = np.zeros((len(out) + 2, 3, 5), np.int32)
    for bin_ in range(len(out)):
        phase, cpg = bin_ * BIN % 3, 0
        for at in range(bin_ * BIN, (bin_ + 1) * BIN):
            counts[bin_ + 1, phase, codes[at]] += 1
            phase, cpg = 0 if phase == 2 else phase + 1, cpg + ((codes[at] == 2) & (codes[at - 1] == 1))
        out[bin_, CPG] = cpg / 4
    for bin_ in range(len(out)):
        unknown, gc, spread = 0, 0, 0.0
        for phase in range(3):
            unknown += counts[bin_ + 1, phase, UNKNOWN]
            gc += counts[bin_ + 1, phase, 1] + counts[bin_ + 1, phase, 2]
        for base in range(4):
            total, squares = 0, 0
            for phase in range(3):
                count = counts[bin_, phase, base] + counts[bin_ + 1, phase, base] + counts[bin_ + 2, phase, base]
                total, squares = total + count, squares + count**2
            spread += (3 * squares - total**2) / (total + 3)
        out[bin_, KNOWN], out[bin_, GC] = 1 - unknown / BIN, 3 * (gc - 0.4 * (BIN - unknown)) / BIN
        out[bin_, PERIODICITY] = min(spread / 20, 2) * (unknown < BIN)


@compiled
def _structure_tracks(codes: Array, frames: Array, direct: Array, inverted: Array, out: Array) -> None:
    """DNA that is rich in GC has few stop codons, so an open reading frame there counts as a shorter one."""
    for start, end in frames:
        gc = 0
        for at in range(start, end):
            gc += 0 < codes[at] < 3
        stops = (1 - gc / (end - start)) ** 2 * (1 + gc / (end - start)) / 8
        _cover(out[:, ORF_LENGTH], start, end, np.log2((end - start) * min(stops * 64 / 3, 1) / 96 + 1e-9) / 4)
    for start, end, period in direct:
        track = out[:, SIMPLE if period <= LONGEST_SIMPLE_UNIT else TANDEM]
        _cover(track, start - period, end - period, 1.0)
        _cover(track, start, end, 1.0)
    for start, end, score in inverted:
        _cover(out[:, INVERTED], start, end, min(np.log2(score / 11) / 2, 1.0))


@compiled
def _kmer_tracks(
    found: Array, gc: Array, tops: Array, elements: Array, bits_per_kmer: Array, weights: Array, out: Array
) -> Array:
    """Return the log-odds of each bin and label. A k-mer that overlaps the one before it adds little."""
    bits, last = np.zeros((len(out), len(tops)), np.float32), np.full(len(tops), -KMER_SIZE)
    for at, own in enumerate(found):
        if own < 0:
            continue
        bin_ = (at - KMER_SIZE // 2) // BIN
        for level in range(1 + (tops[own] != own)):
            label = tops[own] if level else own
            distance, last[label] = min(at - last[label], KMER_SIZE), at
            bits[bin_, label] += bits_per_kmer[gc[at], label] * (0.25 + 0.75 * distance / KMER_SIZE)
        out[bin_, ELEMENT_KMERS if elements[own] else HOST_KMERS] += weights[gc[at]] * distance / KMER_SIZE / 2
        out[bin_, ADJACENT_KMERS] += weights[gc[at]] * elements[own] * (distance < KMER_SIZE) / 4

    # The best run of each label through each bin: what comes before it, and then what comes after.
    before, run = np.empty_like(bits), np.zeros(len(tops), np.float32)
    for bin_ in range(len(out)):
        loss, kept = np.float32(_KMER_RATE * BIN / np.log(2)), np.float32(out[bin_, KNOWN] > 0)
        for label in range(len(tops)):
            bits[bin_, label] = min(bits[bin_, label] - loss, np.float32(_MOST_BITS_PER_BIN))
            before[bin_, label], run[label] = run[label], kept * min(max(run[label] + bits[bin_, label], 0), 30)
    run[:] = 0
    for bin_ in range(len(out) - 1, -1, -1):
        element, host, kept = np.float32(0), np.float32(0), np.float32(out[bin_, KNOWN] > 0)
        for label in range(len(tops)):
            through = min(before[bin_, label], run[label]) + (before[bin_, label] + run[label]) / 4 + bits[bin_, label]
            element, host = max(element, through * elements[label]), max(host, through * (not elements[label]))
            run[label] = kept * min(max(run[label] + bits[bin_, label], 0), 30)
        out[bin_, ELEMENT_RUN], out[bin_, HOST_RUN] = kept * element / 40, kept * host / 40
        out[bin_, ADJACENT_KMERS] = np.sqrt(out[bin_, ADJACENT_KMERS])
    return bits


@compiled
def _protein_tracks(proteins: Array, votes: Array, element_votes: Array, out: Array, label_bits: Array) -> None:
    """The best alignment over a bin adds its share of bits to the labels that its profile votes for."""
    for start, end, _, profile, bits in proteins:
        strength, element = np.log2(bits / 22) / 3, element_votes[profile]
        _cover(out[:, ELEMENT_PROTEIN], start, end, strength * element)
        _cover(out[:, HOST_PROTEIN], start, end, strength * (1 - element))
        _cover(out[:, PROTEIN_DENSITY], start, end, element * (bits - 22) / (end - start) * 2)
        for bin_ in range(start // BIN, (end - 1) // BIN + 1):
            if not out[bin_, PROTEIN_DEPTH]:
                for label in range(votes.shape[1]):
                    label_bits[bin_, label] += (bits - 22) * BIN / (end - start + BIN) * votes[profile, label] / 255
            out[bin_, PROTEIN_DEPTH] = min(out[bin_, PROTEIN_DEPTH] + 0.25, 1)


@compiled
def _strands(labels: Array, kmer_strands: Array, proteins: Array, senses: Array) -> Array:
    """A k-mer votes only beside another of its label, as chance hits come alone."""
    votes = np.zeros(len(labels) // BIN, np.float32)
    for at in range(KMER_SIZE, len(labels)):
        if kmer_strands[at] and labels[at] in labels[at - 3 : at]:
            votes[(at - KMER_SIZE // 2) // BIN] += kmer_strands[at]
    for start, end, strand, profile, bits in proteins:
        votes[start // BIN : end // BIN] += strand * senses[profile] * (bits - 26) / (end - start) * BIN / 8
    return votes.clip(-_MOST_STRAND_VOTES, _MOST_STRAND_VOTES)
