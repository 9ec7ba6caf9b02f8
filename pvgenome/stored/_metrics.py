"""Reads and writes a run's ``metrics.json``."""

import json
import re
from pathlib import Path
from typing import Any

from pvgenome._atomic import write_atomically
from pvgenome.stored._migrations import with_all_scores
from pvgenome.stored._run_folder import METRICS_FILE

_SPLITS = ("valid", "test")
_LARGEST_MATRIX = 1000  # classes


def write_metrics(folder: Path, metrics: dict[str, Any]) -> None:
    """A row of a matrix takes one line. Of a very large confusion matrix, only the cells that are not 0 are listed."""
    stored = dict(metrics)
    for split in _SPLITS:
        if len(matrix := metrics[split].get("confusion", [])) > _LARGEST_MATRIX:
            cells = [[true, called, n] for true, row in enumerate(matrix) for called, n in enumerate(row) if n]
            stored[split] = metrics[split] | {"confusion": None, "confusion_cells": cells}
    text = json.dumps(stored, indent=1, allow_nan=False)
    text = re.sub(r"\[\n[\d,\s]+\]", lambda row: "".join(row[0].split()), text)
    write_atomically(folder / METRICS_FILE, f"{text}\n".encode())


def read_metrics(folder: Path) -> dict[str, Any]:
    """The metrics as they were given to ``write_metrics``."""
    metrics: dict[str, Any] = json.loads((folder / METRICS_FILE).read_bytes())
    for scores in (metrics[split] for split in _SPLITS if "confusion_cells" in metrics[split]):
        scores["confusion"] = [[0] * len(scores["classes"]) for _ in scores["classes"]]
        for true, called, count in scores.pop("confusion_cells"):
            scores["confusion"][true][called] = count
    return metrics | {split: with_all_scores(metrics[split]) for split in _SPLITS if "mcc" in metrics[split]}
