"""What the search of all parts has found, in the form in which building and aligning families need it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from pvgenome.genome._bins import Bins
from pvgenome.genome._classification import Classifier
from pvgenome.genome._ltr_elements import hold_genes, nested_rows
from pvgenome.genome._rows import LONG_TANDEM, PartRepeats, spans_of
from pvgenome.jit import Array
from pvgenome.labels import UNKNOWN_LABEL
from pvgenome.sequence import covered, within

_MOST, _LEAST_PROTEIN = 0.7, 0.1


@dataclass(frozen=True)
class Context:
    """Places are in the assembly's row.

    Attributes:
        rows: The segmenter's, whose codes are of the ``labels``. ``elements`` says which of those may be elements.
        intact: The intact LTR elements.
        arrays: (spans, 2), the long rows that are no elements: satellites and rDNA, say.
        organelles: (spans, 2), their contigs.
    """

    rows: Array
    labels: list[str]
    elements: Array
    bins: Bins
    intact: Array
    arrays: Array
    organelles: Array

    @classmethod
    def of(cls, rows: Array, parts: Iterable[PartRepeats], organelles: pd.DataFrame, classifier: Classifier) -> Self:
        """``organelles`` has some of the assembly's contigs."""
        parts, labels = list(parts), list(classifier.codes)
        bins, elements = Bins(parts), np.array(list(map(classifier.may_be_element, labels)))
        contigs = organelles[["start", "length"]].to_numpy().cumsum(1)
        arrays = spans_of(rows[~elements[rows["label"]] & (rows["end"] - rows["start"] >= LONG_TANDEM)])
        intact = np.concatenate([part.ltr_elements for part in parts])
        is_false = within(contigs, intact["start"]) | mostly_within(intact, arrays) | hold_genes(intact, bins)
        return cls(rows, labels, elements, bins, intact[~is_false], arrays, contigs)

    @cached_property
    def edges(self) -> Array:
        """The starts and ends of the intact elements, sorted."""
        return np.unique(spans_of(self.intact))

    @cached_property
    def nested(self) -> Array:
        """The rows that are nested in those."""
        return self.rows[nested_rows(self.rows, self.intact, self.labels)]

    def votes(self, pieces: Array) -> pd.DataFrame:
        """Each piece's ``target`` and ``bases``, and the ``label`` of the intact element or row over its middle."""
        middles, codes = (pieces["start"] + pieces["end"]) // 2, np.full(len(pieces), self.labels.index(UNKNOWN_LABEL))
        for own in filter(len, (self.rows, self.intact, self.nested)):
            last = own[(own["start"].searchsorted(middles, "right") - 1).clip(0)]
            codes = np.where((last["start"] <= middles) & (middles < last["end"]), last["label"], codes)
        labels = np.array(self.labels, dtype=object)[codes]
        return pd.DataFrame({"target": pieces["target"], "bases": pieces["end"] - pieces["start"], "label": labels})

    def without_genes(self, genes: Array) -> Self:
        """Without the elements' rows that lie mostly in those spans, and have no protein of an element."""
        spans = spans_of(self.rows)
        is_gene = self.elements[self.rows["label"]] & (2 * covered(genes, spans) > spans[:, 1] - spans[:, 0])
        return replace(self, rows=self.rows[~is_gene | (self.bins.means(spans).element_protein >= _LEAST_PROTEIN)])

    def explained_by(self, pieces: Array) -> Self:
        """Without the elements' rows, and with only the intact elements that are mostly made of the pieces."""
        intact = self.intact[mostly_within(self.intact, spans_of(pieces))]
        return replace(self, rows=self.rows[~self.elements[self.rows["label"]]], intact=intact)


def mostly_within(rows: Array, spans: Array) -> Array:
    """Which rows lie mostly in the spans, which are in order and do not overlap."""
    return covered(spans, spans_of(rows)) >= _MOST * (rows["end"] - rows["start"])
