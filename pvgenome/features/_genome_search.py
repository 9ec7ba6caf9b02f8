"""What the tables find in a stretch of a genome, by position and not by record."""

from typing import NamedTuple

import numpy as np

from pvgenome.align import (
    COLUMN,
    LENGTH,
    MASKED,
    QUERY,
    SCORE,
    STOP,
    UNITS_PER_BIT,
    ProfileIndex,
    base_span,
    best_alignments,
    translate,
)
from pvgenome.features._kmers import kmer_strands, look_up
from pvgenome.features._tables import Tables
from pvgenome.jit import Array, compiled
from pvgenome.sequence import Codes

_LEAST_BITS, _DEPTH = 26, 4
_SHORTEST_SEARCHED_FRAME = 32  # codons without a stop. Leaving out the shorter ones saves most of the search


class GenomeHits(NamedTuple):
    """Positions count from 0, and ends are left out.

    Attributes:
        kmer_labels: (bases), the label of the k-mer that ends at each base, or -1.
        kmer_strands: (bases), the strand of its element: 1, -1 or 0.
        proteins: (alignments, 5), best first: start, end, strand of the frame, profile and bits.
        frames: (open reading frames, 2): start and end of those that were searched.
    """

    kmer_labels: Array
    kmer_strands: Array
    proteins: Array
    frames: Array


def genome_hits(tables: Tables, masked: Codes) -> GenomeHits:
    """Search bases whose simple repeats are unknown."""
    found = look_up(tables.kmers, masked)
    strands = kmer_strands(tables.kmer_strands, len(tables.kmers), masked, found)
    return GenomeHits(found, strands, *_proteins(masked, tables.index, tables.starts))


@compiled
def _proteins(codes: Array, index: ProfileIndex, profile_starts: Array) -> tuple[Array, Array]:
    residues, start, count = translate(codes), 0, 0
    frames = np.empty((len(residues) // _SHORTEST_SEARCHED_FRAME, 2), np.int64)
    for end in range(len(residues)):
        if residues[end] >= STOP:
            if end - start < _SHORTEST_SEARCHED_FRAME:
                residues[start:end] = MASKED
            else:
                frames[count, 0], frames[count, 1], _ = base_span(len(codes), start, end - start)
                count += 1
            start = end + 1
    alignments = best_alignments(residues, len(codes), index, _LEAST_BITS, _DEPTH)
    proteins = np.empty((len(alignments), 5), np.int64)
    for row, alignment in enumerate(alignments):
        proteins[row, 0], proteins[row, 1], proteins[row, 2] = base_span(
            len(codes), alignment[QUERY], alignment[LENGTH]
        )
        proteins[row, 3] = np.searchsorted(profile_starts, alignment[COLUMN]) - 1
        proteins[row, 4] = alignment[SCORE] // UNITS_PER_BIT
    return proteins, frames[:count]
