"""A run for each fold, and the tables of their scores and calls."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pvgenome._atomic import write_atomically
from pvgenome.datasets import Folds, digests
from pvgenome.evaluation import as_tested
from pvgenome.formats import table_text
from pvgenome.model import Trained
from pvgenome.planning import Plan
from pvgenome.prediction import tables
from pvgenome.sequence import Record
from pvgenome.stored import fold_folder, read_metrics

_log = logging.getLogger(__name__)

_SCORES = "rows", "mcc", "accuracy", "auroc", "average_precision", "kmer_mcc"
_REGRESSION_SCORES = "rows", "pearson", "spearman", "rmse", "kmer_pearson"


class CrossValidation(NamedTuple):
    """The result of ``cross_validate``.

    Attributes:
        folder: It holds a run for each fold, and the two tables.
        scores: Each fold's test scores.
        calls: A row for each record: ``id``, the ``given`` class, ``group``, ``fold``, and the ``label``,
            ``probability`` and ``p_<class>`` from the model that did not see it. A regression has ``value`` for those.

    Example:
        >>> import pvgenome
        >>> pvgenome.CrossValidation._fields
        ('folder', 'scores', 'calls')
    """

    folder: Path
    scores: pd.DataFrame
    calls: pd.DataFrame


def cross_validation(plan: Plan, folds: Folds, folder: Path, train: Callable[[Plan], Trained]) -> CrossValidation:
    """``train`` gives the model of a fold's plan. A record that the initial model has learned gets no call."""
    count, scores, calls = int(folds.rows.fold.max()), [], []
    names = _REGRESSION_SCORES if plan.config.model.regression else _SCORES
    for fold in range(1, count + 1):
        _log.info("Fold %d of %d.", fold, count)
        dataset, run = folds.dataset(fold), fold_folder(folder, fold, count)
        own_plan, own = plan.with_splits(dataset, run), folds.rows[folds.rows.fold == fold]
        model = train(own_plan)
        test = read_metrics(run)["test"]
        scores.append({"fold": fold, **{key: test[key] for key in names}})
        rows = dataset.splits["test"].sequences
        new = np.flatnonzero(np.isin(digests(rows), digests(own_plan.dataset.splits["test"].sequences)))
        records = (Record(str(row), rows[row]) for row in new.tolist())
        called = pd.concat(tables(as_tested(model, own_plan.dataset), model.scheme, records, threshold=0))
        calls.append(own.join(called.filter(regex="^(label$|probability$|p_|value$)").set_axis(own.index[new])))
    result = CrossValidation(
        folder, pd.DataFrame(scores).astype(dict.fromkeys(names[1:], float)), pd.concat(calls).sort_index()
    )
    write_atomically(folder / "calls.tsv", table_text(result.calls).encode())
    write_atomically(folder / "folds.tsv", table_text(result.scores).encode())
    return result
