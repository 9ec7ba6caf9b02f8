"""Describes each family by its consensus and its copies, names the new ones, and classifies more of the Unknown."""

from collections.abc import Sequence
from itertools import count

import numpy as np
import pandas as pd
import torch

from pvgenome.features import find_domains
from pvgenome.genome._classification import LTR, Classifier
from pvgenome.genome._families import ONE_COPY
from pvgenome.genome._tables import kimura
from pvgenome.jit import Array, in_threads
from pvgenome.labels import UNKNOWN_LABEL, is_within
from pvgenome.library import Family, Library
from pvgenome.sequence import Codes

_MOST_LOOKED_AT = 300
_FULL_LENGTH = 0.9
_LEAST_LABELLED, _LEAST_AGREEING = 0.25, 0.8  # of a family's bases, and of those with a class


def with_best_copies(genome: Codes, library: Library, pieces: pd.DataFrame) -> list[Family]:
    """Each family with its best pieces, whose ``start``, ``end`` and ``strand`` are in the assembly's row."""
    best = pieces.sort_values("score", ascending=False, kind="stable").groupby("target").head(_MOST_LOOKED_AT)
    spans = best[["start", "end"]].to_numpy()
    copies = np.c_[np.where(best[["strand"]] > 0, spans, -spans[:, ::-1]), best.target_start, best.target_end]
    rows = best.groupby("target").indices
    return [Family(genome, codes, copies[rows.get(family, [])]) for family, codes in enumerate(library.sequences)]


def described(
    families: list[Family], library: Library, evidence: Sequence[str], votes: pd.DataFrame, classifier: Classifier
) -> pd.DataFrame:
    """A row for each family: its ``label``, the ``evidence`` for that, and its domains and structure.

    ``votes`` has a ``target``, its piece's ``bases``, and the ``label`` that the place had without families.
    """
    assert classifier.network.evidence is not None
    threads, tables = torch.get_num_threads(), classifier.network.evidence.tables
    table = pd.DataFrame(in_threads(Family.structure, families, threads), columns=["kind", "size", "duplication"])
    domains = find_domains(tables, library.sequences, threads) if tables.domains else []
    labels, evidence, voted = list(library.labels), list(evidence), _voted(votes, classifier)
    for family, (kind, duplication) in enumerate(zip(table.kind, table.duplication, strict=True)):
        is_weak = evidence[family] in ("", "composition")
        order = "DNA" if kind == "TIR" and duplication else LTR if kind and 4 <= len(duplication) <= 6 else ""
        if is_weak and family in voted and not is_within(labels[family], voted[family]):
            labels[family], evidence[family] = voted[family], "copies"
        elif is_weak and order and (labels[family] == UNKNOWN_LABEL or is_within(labels[family], order)):
            labels[family], evidence[family] = labels[family].replace(UNKNOWN_LABEL, order), "structure"
    return pd.DataFrame(
        {
            "label": pd.Series(labels, dtype=object),
            "evidence": evidence,
            "length": np.array(list(map(len, library.sequences)), np.int64),
            "domains": [own.text for own in domains] or "",
            "terminal_repeats": [f"{kind}:{size}" * bool(kind) for kind, size, _ in table.to_numpy()],
            "target_site_duplication": table.duplication,
        }
    )


def _voted(votes: pd.DataFrame, classifier: Classifier) -> dict[int, str]:
    """The deepest label on which a family's copies agree."""
    scheme, totals = classifier.scheme, votes.groupby("target").bases.sum()
    sums = votes.groupby(["target", "label"], as_index=False).bases.sum()
    sums = sums[sums.label.map(scheme.is_element).astype(bool)]
    labelled = sums.groupby("target").bases.sum()
    nodes = sums.assign(label=sums.label.map(scheme.lineage)).explode("label")
    nodes = nodes.groupby(["target", "label"], as_index=False).bases.sum()
    least = np.maximum(_LEAST_AGREEING * nodes.target.map(labelled), _LEAST_LABELLED * nodes.target.map(totals))
    agreed = nodes[nodes.bases >= least]
    return dict(zip(agreed.target.tolist(), agreed.label, strict=True))  # a label sorts after its ancestors


def has_age(fragments: pd.DataFrame, families: pd.DataFrame) -> Array:
    """Which fragments have a divergence that tells their age: the aligned ones, but not a family's one copy itself."""
    is_single = fragments.target.isin(families.index[families.source == ONE_COPY])
    return ((fragments.target >= 0) & ~(is_single & (fragments.transitions + fragments.transversions == 0))).to_numpy()


def with_totals(table: pd.DataFrame, names: Sequence[str], fragments: pd.DataFrame) -> pd.DataFrame:
    """The ``described`` families with their names and copies. The new ones are numbered by their bases, most first."""
    own = fragments[fragments.target >= 0]
    bases = own.end - own.start
    dated = bases * has_age(own, table)
    own = own.assign(
        bases=bases, dated=dated, weighted=100 * kimura(own) * dated, reach=own.target_end - own.target_start
    )
    copies = own.groupby(["target", "copy"], as_index=False)[["bases", "dated", "weighted", "reach"]].sum()
    is_full = copies.reach >= _FULL_LENGTH * table.length.to_numpy()[copies.target]
    sums = copies.assign(copies=1, full=is_full).groupby("target").sum().reindex(table.index, fill_value=0)
    all_names, taken = np.array(names, dtype=object), {name.lower() for name in names}
    new = np.flatnonzero(all_names == "")
    free = (name for number in count(1) if (name := f"family-{number}") not in taken)
    ranked: Array = new[np.argsort(-sums.bases.to_numpy()[new], kind="stable")]
    all_names[ranked] = [next(free) for _ in ranked]
    table = table.assign(
        family=all_names,
        copies=sums.copies,
        full_length_copies=sums.full,
        bases=sums.bases,
        divergence=sums.weighted / sums.dated,
    )
    return table.take([*range(len(table) - len(new)), *ranked[sums.bases.to_numpy()[ranked] > 0]])
