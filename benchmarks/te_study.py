"""Does hyperbolic geometry help to classify transposable elements, and what does each kind of evidence add?

python benchmarks/te_study.py tes.fa WORK --page docs/study.md

All runs share one fold, whose tables and tracks are built once. Results are kept in te_study.csv beside this file, and
a run that is there already is not repeated.
"""

import argparse
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from lightning.fabric import Fabric
from pages import markdown_table, show_tables
from sklearn.metrics import matthews_corrcoef
from te_groups import FOLDS, ORDERS, SPECIES, read_corpus, training_file

from pvgenome.config import resolve
from pvgenome.evaluation import labelled_sequences
from pvgenome.features import strongest_support
from pvgenome.model import Network, Tracks
from pvgenome.model._evidence_search import EvidenceSearch
from pvgenome.planning import find_ranks, make_plan
from pvgenome.sequence import encode, padded
from pvgenome.training._checkpoint import Checkpoint
from pvgenome.training._classifier_task import new_network
from pvgenome.training._copies import prepared_evidence
from pvgenome.training._evidence_task import EvidenceTask
from pvgenome.training._loop import fit

RESULTS = Path(__file__).with_suffix(".csv")
FOLD, SEEDS, RATES, ROWS = "b", (0, 1, 2), (0.005, 0.015, 0.045), 2500
GROUPS = [group for group in FOLDS[FOLD] if group not in SPECIES]
SMALL = {"widths": [32], "kernels": [11], "evidence_width": 64, "epochs": 1, "batch_size": 128}
STEPS = 600
GEOMETRIES: dict[str, dict[str, object]] = {
    "PV": {},
    "PV, no curvature": {"curvature": "fixed", "K": -1e-6},
    "Euclidean twin": {"conv": "euclidean", "norm": "batch", "fc": "euclidean", "head": "euclidean"},
    "Busemann head": {"head": "busemann"},
}
ABLATIONS: dict[str, dict[str, object]] = {
    "no DNA k-mers": {"evidence": ["protein", "structure"]},
    "no protein profiles": {"evidence": ["dna", "structure"]},
    "no structure": {"evidence": ["dna", "protein"]},
    "one filter on the DNA": {"widths": [1]},
    "no tables": {"evidence": ["structure"]},
}
TABLES_ALONE = {"tables alone, no network": True, "tables alone, no gapped alignment": False}
COLUMNS = {
    "mcc": "superfamily MCC",
    "distance": "tree distance of errors",
    "unseen_mcc": "unseen: superfamily MCC",
    "unseen_classified": "unseen: classified",
    "unseen_right": "unseen: right",
}


class Rows(NamedTuple):
    """Elements that have been searched: their labels, batches of codes, lengths and tracks, and their matches.

    The matches are by whether the search was gapped.
    """

    labels: "pd.Series[str]"
    batches: list[tuple[torch.Tensor, torch.Tensor, Tracks]]
    matches: dict[bool, Any]


class Study:
    """The fold's data, which is read and searched when the first missing run needs it."""

    def __init__(self, corpus_path: Path, work: Path) -> None:
        self._corpus, self._work = read_corpus(corpus_path), work
        path = training_file(self._corpus, FOLD, work)
        self._plan = make_plan(path, None, None, "TEs", {}, None, find_ranks(1, 1), resume=False)
        self._evidence = prepared_evidence(self._plan, work / f"evidence_{FOLD}.safetensors", progress=True)
        self._scheme = self._plan.scheme

    @cached_property
    def _sets(self) -> dict[str, Rows]:
        tables = {split: self._plan.dataset.table(split) for split in ("valid", "test")}
        tables |= {group: self._corpus[(self._corpus.group == group) & ~self._corpus.is_protein] for group in GROUPS}
        search, sets = self._task({}).network.evidence, {}
        assert search is not None
        ungapped = EvidenceSearch([], search.labels, gapped=False)
        ungapped.tables = search.tables
        for name, table in tables.items():
            table = table[table.label.str.split("/").str[0].isin(ORDERS)].sample(frac=1, random_state=0)[:ROWS]
            table = table.sort_values("sequence", key=lambda texts: texts.str.len())
            batches, matches = [], []
            for first in range(0, len(table), 128):
                rows = [encode(text).tobytes() for text in table.sequence[first : first + 128]]
                codes, lengths = map(torch.from_numpy, padded(rows))
                found = search.search(codes, lengths)
                batches.append((codes, lengths, Tracks.of(found)))
                matches.append((found.matches, ungapped.search(codes, lengths).matches))
            sets[name] = Rows(
                table.label.reset_index(drop=True),
                batches,
                dict(zip((True, False), map(np.concatenate, zip(*matches, strict=True)), strict=True)),
            )
        return sets

    def _task(self, settings: dict[str, object]) -> EvidenceTask:
        config = resolve(self._plan.config, SMALL | settings)
        network = new_network(config, len(self._scheme.classes), len(self._scheme.nodes))
        valid = labelled_sequences(self._plan.dataset, "valid", self._plan.classes)
        return ShortTask(network, config.training, self._scheme, self._evidence, valid)

    def run(self, settings: dict[str, object]) -> dict[str, float]:
        """Train one network, and score it."""
        task = self._task(settings)
        fit(task, Checkpoint(self._plan.config, ""), Fabric(accelerator="cpu"), lambda: None, progress=False)
        found = {name: _probabilities(task.network, rows) for name, rows in self._sets.items()}
        return self._scores(found) | {"K": -task.network.embedding_c()}

    def tables_alone(self, *, gapped: bool) -> dict[str, float]:
        """The class with the strongest match, by DNA or protein. A record without a significant one gets no class."""
        found, nodes = {}, np.array([self._scheme.nodes.index(name) for name in self._scheme.classes])
        is_order = np.array([name in ORDERS and name != "PLE" for name in self._scheme.classes])
        for name, rows in self._sets.items():
            best = (rows.matches[gapped][:, :, nodes, 0].max(1) * ~is_order).argmax(1)
            significant = strongest_support(rows.matches[gapped], nodes[best]).kind != ""
            found[name] = np.eye(len(nodes))[best] * np.where(significant, 1, 0.5)[:, None]
        return self._scores(found)

    def _scores(self, probabilities: dict[str, Any]) -> dict[str, float]:
        scores = {name: self._set_scores(self._sets[name].labels, found) for name, found in probabilities.items()}
        unseen = pd.DataFrame([scores[group] for group in GROUPS]).mean()
        test = {key: scores["test"][key] for key in ("mcc", "distance")}
        return {"valid_mcc": scores["valid"]["mcc"], **test} | {
            f"unseen_{key}": float(unseen[key]) for key in ("mcc", "classified", "right")
        }

    def _set_scores(self, labels: "pd.Series[str]", probabilities: Any) -> dict[str, float]:
        scheme, named = self._scheme, labels.str.contains("/").to_numpy()
        truth, guesses = labels[named].to_numpy(), np.array(scheme.classes)[probabilities[named].argmax(1)]
        calls = pd.Series(scheme.calls(probabilities).labels)
        right = (calls.map(scheme.top_level) == labels.map(scheme.top_level))[calls != "Unknown"]
        return {
            "mcc": 100 * matthews_corrcoef(truth, guesses),
            "distance": float(np.mean([scheme.distance(a, b) for a, b in zip(truth, guesses, strict=True) if a != b])),
            "classified": 100 * len(right) / len(calls),
            "right": 100 * float(right.mean()),
        }


class ShortTask(EvidenceTask):
    """A fixed number of steps, and no validation on the way."""

    def _steps_per_epoch(self) -> int:
        return STEPS

    def validate(self, rows: slice) -> dict[str, float]:
        return {}


@torch.no_grad()
def _probabilities(network: Network, rows: Rows) -> Any:
    return (
        torch.cat([network(codes, lengths, tracks=tracks) for codes, lengths, tracks in rows.batches])
        .softmax(1)
        .numpy()
    )


def results() -> pd.DataFrame:
    """The runs so far."""
    return pd.read_csv(RESULTS) if RESULTS.exists() else pd.DataFrame(columns=["arm", "dimensions", "rate", "seed"])


def best_rate(arm: str, dimensions: int) -> float:
    """The learning rate with the best validation MCC at seed 0."""
    table = results()
    tried = table[(table.arm == arm) & (table.dimensions == dimensions) & (table.seed == 0)]
    return float(tried.sort_values("valid_mcc").rate.iloc[-1])


def planned(dimensions: int) -> Iterator[tuple[str, float, int]]:
    """Arm, rate and seed of each run. Each must be finished before the next is asked for."""
    for arm in GEOMETRIES:
        yield from ((arm, rate, 0) for rate in RATES)
        yield from ((arm, best_rate(arm, dimensions), seed) for seed in SEEDS[1:])
    if dimensions == 128:
        yield from ((arm, best_rate("PV", dimensions), seed) for arm in ABLATIONS for seed in SEEDS)
        yield from ((arm, 0.0, 0) for arm in TABLES_ALONE)


def table_row(arm: str, dimensions: int) -> list[str]:
    """The mean and standard deviation over the seeds, at the arm's best rate."""
    table = results()
    runs = table[(table.arm == arm) & (table.dimensions == dimensions) & (table.rate == best_rate(arm, dimensions))]
    formats = {key: ".2f" if key == "distance" else ".1f" for key in COLUMNS}
    return [
        f"{runs[key].mean():{form}}" + (f" ± {runs[key].std():{form}}" if len(runs) > 1 else "")
        for key, form in formats.items()
    ] + [f"{runs.K.mean():z.2f}" if runs.K.notna().all() else ""]


def main() -> None:
    """Do the missing runs, and print the tables."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="the file that data/build_tes.py wrote")
    parser.add_argument("work", type=Path, help="a folder for the fold's training file, tables and tracks")
    parser.add_argument("--dimensions", type=int, nargs="+", default=[128], help="widths of the embedding")
    parser.add_argument("--page", type=Path, help="a page of the docs, whose marked tables are replaced")
    options, study = parser.parse_args(), None
    options.work.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    for dimensions in options.dimensions:
        for arm, rate, seed in planned(dimensions):
            key = {"arm": arm, "dimensions": dimensions, "rate": rate, "seed": seed}
            if (results()[list(key)] == pd.Series(key)).all(axis=1).any():
                continue
            study = study or Study(options.corpus, options.work)
            shape = {"fc_width": dimensions, "fc_activation": "relu" if dimensions == 128 else "none"}
            settings = {**(GEOMETRIES | ABLATIONS).get(arm, {}), **shape, "learning_rate": rate, "seed": seed}
            scores = study.tables_alone(gapped=TABLES_ALONE[arm]) if arm in TABLES_ALONE else study.run(settings)
            row = pd.DataFrame([key | scores]).reindex(columns=[*key, "valid_mcc", *COLUMNS, "K"]).round(3)
            row.to_csv(RESULTS, mode="a", header=not RESULTS.exists(), index=False)

    header = [*COLUMNS.values(), "K"]
    rows = [[str(size), arm, *table_row(arm, size)] for size in options.dimensions for arm in GEOMETRIES]
    tables = {"te-geometry": markdown_table(["dimensions", "network", *header], rows)}
    if 128 in options.dimensions:
        rows = [[arm, *table_row(arm, 128)[:-1]] for arm in ["PV", *ABLATIONS, *TABLES_ALONE]]
        tables["te-evidence"] = markdown_table(["network", *header[:-1]], rows)
    show_tables(tables, options.page)


if __name__ == "__main__":
    main()
