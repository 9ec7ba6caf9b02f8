"""A run for each fold, and the tables of their scores and calls."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from pvgenome._atomic import write_atomically
from pvgenome.datasets import Folds
from pvgenome.formats import table_text
from pvgenome.planning import Plan
from pvgenome.runs import fold_folder, read_metrics
from pvgenome.sequence import decode

_log = logging.getLogger(__name__)

_SCORES = "rows", "mcc", "accuracy", "auroc", "average_precision", "kmer_mcc"


class CrossValidation(NamedTuple):
    """The ``folder``, and the two tables that were written there."""

    folder: Path
    scores: pd.DataFrame
    calls: pd.DataFrame


def cross_validation(plan: Plan, folds: Folds, folder: Path, trained: Callable[[Plan], Any]) -> CrossValidation:
    """``trained`` gives the ``Model`` of a fold's plan."""
    count, scores, calls = int(folds.rows.fold.max()), [], []
    for fold in range(1, count + 1):
        _log.info("Fold %d of %d.", fold, count)
        dataset, run = folds.dataset(fold), fold_folder(folder, fold, count)
        model, own = trained(replace(plan, dataset=dataset, folder=run)), folds.rows[folds.rows.fold == fold]
        test = read_metrics(run)["test"]
        scores.append({"fold": fold, **{key: test[key] for key in _SCORES}})
        called = model.predict(map(decode, dataset.splits["test"].sequences), threshold=0).set_axis(own.index)
        calls.append(own.join(called[["label", "probability"]]).join(called.filter(regex="^p_")))
    result = CrossValidation(
        folder, pd.DataFrame(scores).astype(dict.fromkeys(_SCORES[1:], float)), pd.concat(calls).sort_index()
    )
    write_atomically(folder / "calls.tsv", table_text(result.calls).encode())
    write_atomically(folder / "folds.tsv", table_text(result.scores).encode())
    return result
