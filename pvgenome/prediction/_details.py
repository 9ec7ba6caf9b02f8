"""What lies behind a call: the best guess, the evidence for it, and a match in the user's own reference library."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pvgenome.labels import Calls, LabelScheme
from pvgenome.prediction._reference import Reference
from pvgenome.prediction._score import Scores
from pvgenome.sequence import Record

if TYPE_CHECKING:
    from pvgenome.align import Hit

DETAIL_COLUMNS = [
    "best_guess",
    "best_guess_probability",
    "strand",
    "evidence",
    "evidence_start",
    "evidence_end",
    "family",
]


def details(
    scheme: LabelScheme,
    records: list[Record],
    scores: Scores,
    called: Calls,
    reference: Reference | None,
    hits: dict[int, Hit],
) -> pd.DataFrame:
    """The ``DETAIL_COLUMNS`` of some records. Positions count from 1, and include both ends."""
    scored, guesses = scores.calls() >= 0, scores.calls().clip(0)
    lengths = np.array([len(record.codes) for record in records])
    kind, strand = np.full(len(records), "", dtype=object), np.zeros(len(records), int)
    start, end, family = np.zeros_like(lengths), lengths.copy(), kind.copy()

    if scores.matches is not None:
        from pvgenome.features import strongest_support

        orders = [
            scheme.nodes.index(scheme.top_level(node)) if ok else 0
            for node, ok in zip(called.nodes, scored, strict=True)
        ]
        support = strongest_support(scores.matches, np.array(orders))
        found = support.kind != ""
        kind[:], strand[:] = np.where(found, support.kind, "composition"), support.strand
        start[found], end[found] = support.start[found], support.end[found]
    for row, hit in hits.items():
        assert reference is not None
        family[row] = reference.library.names[hit.target]
        if reference.supports(hit, guesses[row]):
            kind[row] = "reference protein" if hit.by_protein else "reference DNA"
            start[row], end[row], strand[row] = hit.start, hit.end, strand[row] or hit.strand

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
