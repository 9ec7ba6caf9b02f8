"""Repeats as rows of numbers: those of tandem arrays, the overlaps between rows, and those of a whole genome."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from pvgenome._track_layout import GENOME_BIN_SIZE as BIN
from pvgenome.genome._assembly import Part
from pvgenome.genome._evidence import Evidence
from pvgenome.jit import Array, compiled
from pvgenome.labels import SATELLITE, SIMPLE_REPEAT
from pvgenome.sequence import UNKNOWN
from pvgenome.structure import tandem_arrays

_ROW = np.dtype([("start", "i8"), ("end", "i8"), ("label", "i4"), ("period", "i4"), ("strand", "i1"), ("score", "f4")])
LONG_TANDEM = 300  # an array of this length is cut out of an element. A shorter one belongs to it
_SHORTEST_ROW = 16
GAP = 255  # in place of the percentage of a bin that has no known base


@dataclass(frozen=True)
class PartRepeats:
    """A part's ``rows`` and the intact ``ltr_elements`` that start in it, with places in the assembly's row.

    Each of its bins has the segmenter's probability in ``percents``, and ``Evidence.signs``.
    """

    rows: Array
    percents: Array
    signs: Array
    ltr_elements: Array

    @classmethod
    def of(cls, part: Part, rows: Array, probabilities: Array, signs: Array, ltr_elements: Array) -> Self:
        """Without the part's margins."""
        for edge in ("start", "end"):
            rows[edge] = (rows[edge] + part.origin).clip(part.start, part.end)
        percents = np.where(part.gaps, GAP, 100 * probabilities + 0.5).astype(np.uint8)
        own = slice((part.start - part.origin) // BIN, (part.end - part.origin) // BIN)
        return cls(rows[rows["start"] < rows["end"]], percents[own], signs[own], ltr_elements)

    @property
    def probabilities(self) -> Array:
        """Of each bin, to two decimals, and NaN in a gap."""
        return np.where(self.percents == GAP, np.float32("nan"), self.percents / np.float32(100))


def new_rows(spans: Array, labels: Array, scores: Array) -> Array:
    """Rows without a strand. ``spans`` starts with the columns start and end."""
    rows = np.zeros(len(spans), _ROW)
    rows["start"], rows["end"] = spans[:, 0], spans[:, 1]
    rows["label"], rows["score"] = labels, scores
    return rows


def spans_of(rows: Array) -> Array:
    """(rows, 2), from anything that has a start and an end by those names."""
    return np.stack([rows["start"], rows["end"]], axis=1)


def tandem_rows(evidence: Evidence, codes: Mapping[str, int]) -> Array:
    """The satellites and simple repeats. ``codes`` has the number of each label."""
    arrays = {SATELLITE: evidence.satellites, SIMPLE_REPEAT: tandem_arrays(evidence.tandem_repeats, True)}
    rows = np.concatenate([new_rows(spans, codes[label], 1.0) for label, spans in arrays.items()])
    rows["period"] = np.concatenate(list(arrays.values()))[:, 2]
    return rows


def resolve_overlaps(elements: Array, tandem: Array, ribosomal: Array, part: Part) -> Array:
    """Rows in order that do not overlap, and span no gap."""
    long = tandem["end"] - tandem["start"] >= LONG_TANDEM
    rows = np.concatenate([tandem[~long], elements, tandem[long], ribosomal])
    owners, starts, ends = disjoint(part.codes, part.gaps, rows["start"].copy(), rows["end"].copy()).T
    rows = rows[owners]
    rows["start"], rows["end"] = starts, ends
    return rows[ends - starts >= _SHORTEST_ROW]


def joined(parts: Iterable[PartRepeats]) -> Array:
    """The rows of them all. Neighbours that touch are joined if they have one class."""
    rows = np.concatenate([np.zeros(0, _ROW), *(part.rows for part in parts)])
    touch = (rows["start"][1:] == rows["end"][:-1]) & (rows["strand"][1:] * rows["strand"][:-1] >= 0)
    touch &= rows["label"][1:] == rows["label"][:-1]
    firsts, lengths = np.flatnonzero(np.append(True, ~touch)[: len(rows)]), rows["end"] - rows["start"]
    sums = (np.add.reduceat(lengths * values, firsts) for values in (1, rows["score"], rows["strand"]))
    rows, (lengths, scores, strands) = rows[firsts], sums
    rows["end"], rows["score"], rows["strand"] = rows["start"] + lengths, scores / lengths, np.sign(strands)
    return rows


@compiled
def disjoint(codes: Array, gaps: Array, starts: Array, ends: Array) -> Array:
    """(pieces, 3): the span, start and end of each piece that is left when later spans cover earlier ones.

    A span is cut at each of the bins ``gaps``, and no piece starts or ends with an unknown base.
    """
    owners = np.full(len(codes) + 1, -1, np.int32)
    for span in range(len(starts)):
        owners[starts[span] : ends[span]] = span
    for bin_ in np.flatnonzero(gaps):
        owners[bin_ * BIN : (bin_ + 1) * BIN] = -1
    pieces, count, start = np.empty((2 * len(starts) + gaps.sum(), 3), np.int64), 0, 0
    for at in range(1, len(owners)):
        if owners[at] != owners[at - 1]:
            end = at
            while start < end and owners[at - 1] >= 0 and UNKNOWN in (codes[start], codes[end - 1]):
                start, end = start + (codes[start] == UNKNOWN), end - (codes[end - 1] == UNKNOWN)
            if start < end and owners[at - 1] >= 0:
                pieces[count, 0], pieces[count, 1], pieces[count, 2] = owners[at - 1], start, end
                count += 1
            start = at
    return pieces[:count]
