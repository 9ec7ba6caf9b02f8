"""Finds, for each record, the family in a user's own library that it matches best. Nothing is trained."""

from typing import Any, NamedTuple

import numpy as np

from pvgenome.evidence._alignment import COLUMN, LENGTH, QUERY, SCORE, UNITS_PER_BIT, SeedIndex, best_alignments
from pvgenome.evidence._alignment import seed_index as make_seed_index
from pvgenome.evidence._kmers import K, kmer_hashes
from pvgenome.evidence._profiles import profile_starts, score_matrix, single_sequence_profiles
from pvgenome.evidence._structure import without_simple_repeats
from pvgenome.evidence._translation import base_span, open_reading_frames, translate
from pvgenome.kernels import Array, compiled, in_threads
from pvgenome.sequence import Codes, Sequences

_SHORTEST_PROTEIN = 80
_LEAST_PROTEIN_BITS = 45
_LEAST_DNA_BASES = 40  # in shared k-mers near one diagonal
_BAND = 64  # diagonals that count as one
_MOST_HOLDERS = 32  # of one k-mer, which are looked at
_MOST_HITS = 1_000_000  # of one record, which bounds the memory that a satellite or a chromosome takes
_NO_MATCH = np.array([-1, 0, 0, 0, 0, 0])  # the fields of ReferenceMatches


class ReferenceMatches(NamedTuple):
    """The best match of each record.

    Attributes:
        family: The index of the reference's record, or -1 if none matched.
        protein: Whether the match is by protein. If not, it is by DNA.
        bits: Its score.
        start: Its first base in the record, counted from 0.
        end: The base after its last.
        strand: 1 if it lies on the record as in the reference, and -1 if on the other strand.
    """

    family: Array
    protein: Array
    bits: Array
    start: Array
    end: Array
    strand: Array


class Reference:
    """An index of all the 16-mers and long open reading frames of a library. It takes about 20 bytes a base."""

    def __init__(self, sequences: Sequences) -> None:
        masked = [without_simple_repeats(codes) for codes in sequences]
        self._codes, self._starts = sequences.codes, sequences.starts
        hashes = np.concatenate([kmer_hashes(codes) for codes in masked])
        places = np.flatnonzero(hashes >= 0)
        self._kmers = np.sort(hashes[places].astype(np.uint64) << np.uint64(32) | places.astype(np.uint64))

        proteins, about = [], []
        for family, codes in enumerate(masked):
            residues = translate(codes)
            for count, start in open_reading_frames(residues, len(codes), _SHORTEST_PROTEIN):
                proteins.append(residues[start : start + count].copy())
                about.append((family, base_span(len(codes), start, count)[2]))
        states = single_sequence_profiles(proteins)
        self._proteins = make_seed_index(states, score_matrix()), profile_starts(states)
        self._about = np.array(about, np.int64).reshape(-1, 2)

    def matches(self, rows: list[Codes], threads: int) -> ReferenceMatches:
        """A DNA match, which shows a near relative, is preferred unless a protein match is twice as strong."""
        found = np.array(in_threads(self._match, rows, threads), np.int64).reshape(-1, 6)
        return ReferenceMatches(*found.T)

    def _match(self, codes: Codes) -> Array:
        masked = without_simple_repeats(codes.copy())
        dna = _dna_match(masked, self._kmers, self._codes, self._starts)
        protein = _protein_match(masked, *self._proteins, self._about)
        return protein if protein[2] > 2 * dna[2] else dna


@compiled
def _dna_match(codes: Array, kmers: Array, reference: Array, starts: Array) -> Array:
    """The family with the most bases in shared k-mers near one diagonal, which score a bit each."""
    hits: list[tuple[Any, ...]] = []
    for at, hashed in enumerate(kmer_hashes(codes)):
        if hashed < 0 or len(hits) >= _MOST_HITS:
            continue
        first = np.searchsorted(kmers, np.uint64(hashed) << np.uint64(32))
        for entry in kmers[first : first + _MOST_HOLDERS]:
            if np.int64(entry >> np.uint64(32)) != hashed:
                break
            place, strand = np.int64(entry & np.uint64(0xFFFFFFFF)), 1
            for back in range(K):
                strand = strand if codes[at - back] == reference[place - back] else -1
            hits.append((np.searchsorted(starts, place, "right") - 1, strand, place - strand * at, at))
    hits.sort()

    best, group = _NO_MATCH.copy(), 0
    for index in range(1, len(hits) + 1):
        family, strand, diagonal, _ = hits[index - 1]
        if index < len(hits) and hits[index][:2] == (family, strand) and hits[index][2] - diagonal <= _BAND:
            continue
        if index - group > 2:
            ends = np.sort(np.array([hit[3] for hit in hits[group:index]]))
            bases = K + np.minimum(ends[1:] - ends[:-1], K).sum()
            if bases >= _LEAST_DNA_BASES and bases > best[2]:
                best[:] = (family, 0, bases, ends[0] + 1 - K, ends[-1] + 1, strand)
        group = index
    return best


@compiled
def _protein_match(codes: Array, index: SeedIndex, starts: Array, about: Array) -> Array:
    best = _NO_MATCH.copy()
    for alignment in best_alignments(translate(codes), len(codes), index, _LEAST_PROTEIN_BITS, 1):
        bits = alignment[SCORE] // UNITS_PER_BIT
        if bits > best[2]:
            profile = np.searchsorted(starts, alignment[COLUMN]) - 1
            first, last, strand = base_span(len(codes), alignment[QUERY], alignment[LENGTH])
            best[:] = (about[profile, 0], 1, bits, first, last, strand * about[profile, 1])
    return best
