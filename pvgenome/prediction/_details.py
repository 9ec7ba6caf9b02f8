"""What lies behind a call: the best guess, the evidence for it, and a match in the user's own reference library."""

import numpy as np
import pandas as pd
import torch

from pvgenome.labels import Calls, LabelScheme
from pvgenome.model import Network
from pvgenome.prediction._reference import Hits
from pvgenome.prediction._score import Scores
from pvgenome.sequence import Record

DETAIL_COLUMNS = [
    "best_guess",
    "best_guess_probability",
    "strand",
    "evidence",
    "evidence_start",
    "evidence_end",
    "family",
]
DOMAIN_COLUMNS = ["domains", "lineage"]


def detail_columns(network: Network) -> list[str]:
    """Those of that network. Only one whose tables have named domains has the ``DOMAIN_COLUMNS``."""
    return DETAIL_COLUMNS + DOMAIN_COLUMNS * bool(network.evidence and network.evidence.tables.domains)


def details(
    network: Network,
    scheme: LabelScheme,
    records: list[Record],
    scores: Scores,
    called: Calls,
    hits: Hits,
) -> pd.DataFrame:
    """The ``detail_columns`` of some records. Positions count from 1, and include both ends."""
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
    for row, (reference, hit) in hits.items():
        family[row] = reference.library.names[hit.target]
        if reference.supports(hit, guesses[row]):
            kind[row] = f"{reference.name} {'protein' if hit.by_protein else 'DNA'}"
            start[row], end[row], strand[row] = hit.start, hit.end, strand[row] or hit.strand * reference.is_oriented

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
    if (names := detail_columns(network)) != DETAIL_COLUMNS:
        columns += _domains(network, scheme, records, scores, called)
    return pd.DataFrame(dict(zip(names, columns, strict=True)))


def _domains(
    network: Network, scheme: LabelScheme, records: list[Record], scores: Scores, called: Calls
) -> list[list[str]]:
    """They are looked for in the records that match any protein. A lineage is given only under its own superfamily."""
    from pvgenome.features import find_domains, has_protein

    assert network.evidence is not None
    assert scores.matches is not None
    rows = [row for row in np.flatnonzero(has_protein(scores.matches)) if len(records[row].codes) <= network.window]
    found = find_domains(network.evidence.tables, [records[row].codes for row in rows], torch.get_num_threads())
    domains, lineages = [""] * len(records), [""] * len(records)
    for row, own in zip(rows, found, strict=True):
        domains[row] = own.text
        lineages[row] = own.lineage if scheme.nodes[own.label] == called.labels[row] else ""
    return [domains, lineages]
