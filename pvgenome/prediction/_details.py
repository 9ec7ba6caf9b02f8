"""What lies behind a call: the best guess, the evidence for it, and a match in the user's own reference library."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import torch

from pvgenome._errors import InputError
from pvgenome.formats import read_records, source_name
from pvgenome.labels import Calls, LabelScheme, parse_header
from pvgenome.prediction._score import Scores
from pvgenome.sequence import Record, Sequences

if TYPE_CHECKING:
    from pvgenome.evidence import ReferenceMatches

_log = logging.getLogger(__name__)

DETAIL_COLUMNS = [
    "best_guess",
    "best_guess_probability",
    "strand",
    "evidence",
    "evidence_start",
    "evidence_end",
    "family",
]

_LARGEST_REFERENCE = 200_000_000
_FLOOR = 1e-3  # the probability that is spread over all classes before a match counts, so that a match can overrule


class ReferenceLibrary:
    """A user's labelled library, whose matches shift the probabilities of any model."""

    def __init__(self, path: Path, scheme: LabelScheme) -> None:
        from pvgenome.evidence import Reference

        records = list(read_records(path))
        headers = [parse_header(record.id, record.description) for record in records]
        nodes = [scheme.node_for(record.label or header.label) for record, header in zip(records, headers, strict=True)]
        usable = [index for index, node in enumerate(nodes) if node]
        if not usable:
            raise InputError(
                f"No record of the reference {source_name(path)} has a class that the model knows. "
                "Give a library with headers such as >name#LTR/Gypsy."
            )
        sequences = Sequences(records[index].codes for index in usable)
        if len(sequences.codes) > _LARGEST_REFERENCE:
            limit = f"has over {_LARGEST_REFERENCE:,} bases"
            raise InputError(f"The reference {source_name(path)} {limit}. Give consensus sequences, not a genome.")
        left_out = f"; {len(records) - len(usable):,} without a class that the model knows are left out"
        _log.info(
            f"Reference: {len(usable):,} families of {source_name(path)}{left_out * (len(usable) < len(records))}."
        )
        self.names = np.array([headers[index].name for index in usable] + [""], dtype=object)  # -1 is no match
        self._membership = scheme.membership([nodes[index] for index in usable])
        self._index = Reference(sequences)

    def apply(self, records: list[Record], scores: Scores) -> tuple[Scores, ReferenceMatches]:
        """The scores, with the odds of each matched family's class raised, and the matches.

        The log-odds rise by up to 4 with the match's score, and by up to 8 more with the fraction of the record that
        it covers. So a near-copy decides the class, and a short insertion does not overrule a confident model.
        """
        matches = self._index.matches([record.codes for record in records], torch.get_num_threads())
        matches.family[np.isnan(scores.probabilities[:, 0])] = -1
        rows = np.flatnonzero(matches.family >= 0)
        coverage = (matches.end - matches.start)[rows] / np.array([len(records[row].codes) for row in rows])
        gain = (4 + 8 * coverage) * -np.expm1(-matches.bits[rows] / 60)
        probabilities = scores.probabilities.copy()
        odds = probabilities[rows] + _FLOOR / probabilities.shape[1]
        odds *= np.exp(gain[:, None] * self._membership[matches.family[rows]])
        probabilities[rows] = odds / odds.sum(1, keepdims=True)
        return scores._replace(probabilities=probabilities), matches

    def supports(self, matches: ReferenceMatches, guesses: Any) -> Any:
        """Whether each record's matched family has the class of that index, or an ancestor of it."""
        return (matches.family >= 0) & (self._membership[matches.family, guesses] > 0)


def details(
    scheme: LabelScheme,
    records: list[Record],
    scores: Scores,
    called: Calls,
    reference: tuple[ReferenceLibrary, ReferenceMatches] | None,
) -> pd.DataFrame:
    """The ``DETAIL_COLUMNS`` of some records. Positions count from 1, and include both ends."""
    scored, guesses = scores.calls() >= 0, scores.calls().clip(0)
    lengths = np.array([len(record.codes) for record in records])
    kind, strand = np.full(len(records), "", dtype=object), np.zeros(len(records), int)
    start, end, family = np.zeros_like(lengths), lengths.copy(), kind.copy()

    if scores.matches is not None:
        from pvgenome.evidence import strongest_support

        orders = [
            scheme.nodes.index(scheme.top_level(node)) if ok else 0
            for node, ok in zip(called.nodes, scored, strict=True)
        ]
        support = strongest_support(scores.matches, np.array(orders))
        found = support.kind != ""
        kind[:], strand[:] = np.where(found, support.kind, "composition"), support.strand
        start[found], end[found] = support.start[found], support.end[found]
    if reference:
        library, matches = reference
        family, found = library.names[matches.family], library.supports(matches, guesses)
        kind[found] = np.where(matches.protein, "reference protein", "reference DNA")[found]
        start[found], end[found] = matches.start[found], matches.end[found]
        strand = np.where(found & (strand == 0), matches.strand, strand)

    kind[~scored] = ""
    columns = [
        np.where(scored, np.array(scheme.classes, dtype=object)[guesses], ""),
        scores.probabilities.max(1),
        np.array(["", "+", "-"], dtype=object)[strand * scored],
        kind,
        pd.Series(start + 1, dtype="Int64").where(kind != ""),
        pd.Series(end, dtype="Int64").where(kind != ""),
        family,
    ]
    return pd.DataFrame(dict(zip(DETAIL_COLUMNS, columns, strict=True)))
