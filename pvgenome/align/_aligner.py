"""The gapped aligner for DNA, from seeds to hits."""

import math
from collections.abc import Iterable

import numpy as np

from pvgenome.align._chains import chains
from pvgenome.align._gapped import Row, align_chains
from pvgenome.align._hit import Hit
from pvgenome.align._scores import EDGE, with_edges
from pvgenome.align._seeds import AT, LENGTH, QUICK, THOROUGH, find_anchors, index_seeds
from pvgenome.jit import Array
from pvgenome.sequence import Codes, reverse_complement


class Aligner:
    """An index of some targets. Several threads may search it at once.

    Each sequence comes with a masked copy, in which simple repeats are unknown bases. Alignments run through those,
    but neither start there nor gain significance from them.

    Example:
        >>> import random
        >>> from pvgenome.sequence import encode
        >>> text = "".join(random.Random(0).choices("ACGT", k=200))
        >>> target, query = encode(text), encode(text[:100] + "NNN" + text[100:180])
        >>> (hit,) = Aligner([target], [target]).align(query, query)
        >>> hit.start, hit.end, hit.target_end, hit.strand, hit.cigar, hit.divergence
        (0, 183, 180, 1, '100M3I80M', 0.0)
    """

    def __init__(self, targets: Iterable[Codes], masked: Iterable[Codes], *, both_strands: bool = True) -> None:
        self._row = Row(_strands(targets, both_strands), _strands(masked, both_strands))
        self._starts = np.flatnonzero(self._row.codes == EDGE) + 1
        self._index = index_seeds(self._row.masked)
        self.size = len(self._row.codes)  # the number of places at which a base of a query could align

    def align(
        self, query: Codes, masked: Codes, *, evalue: float = 1e-3, depth: int = 2, thorough: bool = False
    ) -> list[Hit]:
        """The hits up to that E-value, best first. Where many overlap in the query, about ``depth`` are aligned.

        A ``thorough`` search follows weaker seeds too.
        """
        row, space = Row(with_edges(query), with_edges(masked)), max(len(query), 1) * self.size
        if not len(anchors := find_anchors(row.masked, self._row.masked, self._index, THOROUGH if thorough else QUICK)):
            return []
        found = align_chains(row, self._row, *chains(anchors, self._starts), math.log2(space / evalue), depth)
        found.sort(key=lambda alignment: -alignment[-1].bits)
        strands = self._starts.searchsorted([alignment[1] for alignment in found], "right") - 1
        limits = zip(self._starts[strands].tolist(), (self._starts[strands + 1] - 1).tolist(), strict=True)
        hits, ends_taken = [], set[tuple[int, int]]()
        for strand, (first, last), (start, place, operations, own) in zip(strands.tolist(), limits, found, strict=True):
            if ends_taken.isdisjoint(ends := {(start, place), (own.end, own.target_end)}):  # else it was found twice
                ends_taken |= ends
                plus, minus = (place - first, own.target_end - first, 1), (last - own.target_end, last - place, -1)
                where = start - 1, own.end - 1, strand // 2, *(minus if strand % 2 else plus)
                significance = own.score, own.bits, space * 2**-own.bits
                hits.append(Hit(*where, *significance, own.transitions, own.transversions, operations))
        return hits

    def anchor_depths(self, masked: Codes) -> Array:
        """How many matches without gaps cover each base of a query. That is quick, and has no limit of depth."""
        anchors = find_anchors(with_edges(masked), self._row.masked, self._index, QUICK)
        starts, size = anchors[:, AT] - 1, len(masked) + 1
        return (
            np.bincount(starts, minlength=size) - np.bincount(starts + anchors[:, LENGTH], minlength=size)
        ).cumsum()[:-1]


def _strands(sequences: Iterable[Codes], both: bool) -> Array:
    """Each sequence and then its reverse complement or nothing, with an edge before and after every one."""
    strands = (
        strand
        for codes in sequences
        for strand in (codes.tobytes(), reverse_complement(codes.tobytes()) if both else b"")
    )
    return np.frombuffer(bytearray([EDGE]).join([b"", *strands, b""]), np.uint8)
