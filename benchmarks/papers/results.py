"""The file of finished runs, and the tables that are made of it."""

import csv
import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import yaml
from pages import markdown_table

from papers.stopping import Best

COLUMNS = ["task", "dataset", "model", "protocol", "given", "seed", "score", "chosen_by", "best_epoch", "seconds"]


class Cell(NamedTuple):
    """What the runs of one entry in a table share. ``given`` names the data's contents and the run's limits."""

    task: str
    dataset: str
    model: str
    protocol: str
    given: str


class Results:
    """A CSV file with a row for each run."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def scores(self, cell: Cell, seeds: int) -> dict[int, float]:
        """The scores by seed, for those of the first ``seeds`` seeds that have been run."""
        lines = self._path.read_text(encoding="utf-8-sig").splitlines() if self._path.exists() else []
        rows = (row for row in csv.DictReader(lines) if Cell(*(row[name] for name in Cell._fields)) == cell)
        return {int(row["seed"]): float(row["score"]) for row in rows if int(row["seed"]) < seeds}

    def missing(self, cell: Cell, seeds: int) -> list[int]:
        """The seeds that have yet to be run."""
        return sorted(set(range(seeds)) - set(self.scores(cell, seeds)))

    def add(self, cell: Cell, seeds: list[int], bests: list[Best], seconds: float) -> None:
        """Record runs that took ``seconds`` in all."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, lineterminator="\n")
            if not file.tell():
                writer.writerow(COLUMNS)
            for seed, best in zip(seeds, bests, strict=True):
                scores = f"{best.score:.4f}", f"{best.chosen_by:.4f}"
                writer.writerow([*cell, seed, *scores, best.epoch, f"{seconds / len(seeds):.1f}"])

    def table(self, cells: Iterable[Cell], seeds: int) -> str:
        """Markdown: a row a model, and a column for each data set and protocol. Published figures follow ours."""
        published = yaml.safe_load(Path(__file__).with_name("published.yaml").read_bytes())
        entries: dict[str, dict[str, str]] = {}
        for cell in cells:
            scores = 100 * pd.Series(self.scores(cell, seeds), dtype=float)
            text = (
                f"{scores.mean():.1f}" + f" ± {scores.std():.1f}" * (seeds > 1) if len(scores) == seeds else "not run"
            )
            theirs = published.get(cell.task, {}).get(cell.model, {}).get(cell.dataset)
            text += f" ({theirs:.1f})" if theirs and cell.protocol != "sound" else ""
            entries.setdefault(cell.model, {})[cell.dataset + ", sound" * (cell.protocol == "sound")] = text
        columns = list(next(iter(entries.values())))
        return markdown_table(["", *columns], ([model, *row.values()] for model, row in entries.items()))


def fingerprint(*parts: bytes) -> str:
    """A hash that tells apart data sets with the same name."""
    return hashlib.sha256(b"".join(parts)).hexdigest()[:8]
