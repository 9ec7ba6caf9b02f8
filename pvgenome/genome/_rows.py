"""Repeats as rows of numbers: those of tandem arrays, the overlaps between rows, and the table of a whole genome."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from pvgenome._track_layout import GENOME_BIN_SIZE as BIN
from pvgenome.genome._assembly import Assembly, Part
from pvgenome.genome._evidence import Evidence
from pvgenome.jit import Array, compiled
from pvgenome.labels import SATELLITE, SIMPLE_REPEAT
from pvgenome.library import Library
from pvgenome.sequence import UNKNOWN
from pvgenome.structure import tandem_arrays

_ROW = np.dtype([("start", "i8"), ("end", "i8"), ("label", "i4"), ("family", "i4"), ("strand", "i1"), ("score", "f4")])
_LONG_TANDEM = 300  # an array of this length is cut out of an element. A shorter one belongs to it
_SHORTEST_ROW = 16
_GAP = 255  # in place of the percentage of a bin that has no known base


@dataclass(frozen=True)
class PartRepeats:
    """A part's ``rows``, with places in the assembly's row, and the segmenter's ``percents`` for each of its bins."""

    rows: Array
    percents: Array

    @classmethod
    def of(cls, part: Part, rows: Array, probabilities: Array) -> Self:
        """Without the part's margins."""
        for edge in ("start", "end"):
            rows[edge] = (rows[edge] + part.origin).clip(part.start, part.end)
        percents = np.where(part.gaps, _GAP, 100 * probabilities + 0.5).astype(np.uint8)
        own = slice((part.start - part.origin) // BIN, (part.end - part.origin) // BIN)
        return cls(rows[rows["start"] < rows["end"]], percents[own])

    @property
    def probabilities(self) -> Array:
        """Of each bin, to two decimals, and NaN in a gap."""
        return np.where(self.percents == _GAP, np.float32("nan"), self.percents / np.float32(100))


def new_rows(spans: Array, labels: Array, scores: Array) -> Array:
    """Rows without a family or strand. ``spans`` starts with the columns start and end."""
    rows = np.zeros(len(spans), _ROW)
    rows["start"], rows["end"] = spans[:, 0], spans[:, 1]
    rows["label"], rows["family"], rows["score"] = labels, -1, scores
    return rows


def tandem_rows(evidence: Evidence, codes: Mapping[str, int]) -> Array:
    """The satellites and simple repeats. ``codes`` has the number of each label."""
    arrays = {SATELLITE: evidence.satellites(), SIMPLE_REPEAT: tandem_arrays(evidence.tandem_repeats, True)}
    return np.concatenate([new_rows(spans, codes[label], 1.0) for label, spans in arrays.items()])


def resolve_overlaps(elements: Array, tandem: Array, ribosomal: Array, part: Part) -> Array:
    """Rows in order that do not overlap, and span no gap."""
    long = tandem["end"] - tandem["start"] >= _LONG_TANDEM
    rows = np.concatenate([tandem[~long], elements, tandem[long], ribosomal])
    owners, starts, ends = disjoint(part.codes, part.gaps, rows["start"].copy(), rows["end"].copy()).T
    rows = rows[owners]
    rows["start"], rows["end"] = starts, ends
    return rows[ends - starts >= _SHORTEST_ROW]


def joined(
    parts: Iterable[PartRepeats], assembly: Assembly, wanted: slice, labels: Iterable[str], library: Library | None
) -> pd.DataFrame:
    """The table of the wanted contigs. Neighbours that touch are joined if they have one class and family."""
    rows, contigs = np.concatenate([np.zeros(0, _ROW), *(part.rows for part in parts)]), assembly.contigs
    rows = rows[np.isin(contigs.start.searchsorted(rows["start"], "right") - 1, contigs.index[wanted])]
    touch = (rows["start"][1:] == rows["end"][:-1]) & (rows["strand"][1:] * rows["strand"][:-1] >= 0)
    touch &= (rows["label"][1:] == rows["label"][:-1]) & (rows["family"][1:] == rows["family"][:-1])
    firsts, lengths = np.flatnonzero(np.append(True, ~touch)[: len(rows)]), rows["end"] - rows["start"]
    sums = (np.add.reduceat(lengths * values, firsts) for values in (1, rows["score"], rows["strand"]))
    rows, (lengths, scores, strands) = rows[firsts], sums
    owners = contigs.start.searchsorted(rows["start"], "right") - 1
    starts = rows["start"] - contigs.start.to_numpy()[owners]
    families = np.array([*(library.names if library else []), ""], dtype=object)
    return pd.DataFrame(
        {
            "contig": contigs.name.to_numpy()[owners],
            "start": starts,
            "end": starts + lengths,
            "label": np.array(list(labels), dtype=object)[rows["label"]],
            "score": scores / lengths,
            "strand": np.array([".", "+", "-"], dtype=object)[np.sign(strands)],
            "family": families[rows["family"]],
        }
    )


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
