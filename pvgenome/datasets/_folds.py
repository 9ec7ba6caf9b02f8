"""Divides a data set into folds for cross-validation."""

import logging
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from pvgenome._errors import InputError
from pvgenome.datasets._dataset import Dataset, Split
from pvgenome.datasets._similarity import similarity_groups
from pvgenome.datasets._splitting import validation_rows
from pvgenome.sequence import Sequences

_log = logging.getLogger(__name__)


class Folds:
    """All rows of all splits, in folds that keep each group whole and have about equal numbers of each class.

    Attributes:
        rows: Each row's ``id``, ``given`` class or value, ``group``, and ``fold`` from 1. One file's rows are in its
            order.
    """

    def __init__(self, dataset: Dataset, count: int) -> None:
        from sklearn.model_selection import StratifiedGroupKFold

        self._dataset, self._pooled = dataset, _pooled(dataset)
        groups, names = np.array(self._pooled.groups), [dataset.class_name(label) for label in self._pooled.labels]
        if not 2 <= count <= (most := min(len(set(groups)) // 2, pd.Series(names).value_counts().max())):
            raise InputError(
                f"{dataset.name} has {len(names):,} records in {len(set(groups)):,} groups of near-copies, "
                f"so --folds must be from 2 to {most:,}, not {count}."
            )
        self.rows = pd.DataFrame(
            {"id": self._pooled.ids, "given": self._pooled.values or names, "group": groups + 1, "fold": 0}
        )
        with warnings.catch_warnings(action="ignore"):  # of a class with fewer rows than there are folds
            splits = StratifiedGroupKFold(count, shuffle=True, random_state=0).split(groups, names, groups)
            for fold, (_, held_out) in enumerate(splits, start=1):
                self.rows.loc[held_out, "fold"] = fold
        _log.info(f"Cross-validation pools all {len(names):,} rows, in {len(set(groups)):,} groups and {count} folds.")

    def dataset(self, fold: int) -> Dataset:
        """The fold as the test split. The other rows give the training split and, in whole groups, the validation."""
        test, rest = np.flatnonzero(self.rows.fold == fold), np.flatnonzero(self.rows.fold != fold)
        others = self._pooled.subset(rest)
        valid = validation_rows(others.sequences, list(others.labels), np.array(others.groups))
        parts = {"train": rest[~valid], "valid": rest[valid], "test": test}
        if not all(map(len, parts.values())):
            raise InputError(f"Fold {fold} leaves a split empty, as the data has too few groups. Use fewer --folds.")
        splits = {name: self._pooled.subset(rows) for name, rows in parts.items()}
        return replace(self._dataset, splits=splits, assignment=None, file=None)


def _pooled(dataset: Dataset) -> Split:
    """One file keeps the groups by which it was split. Other rows are grouped by similarity."""
    splits = dataset.splits.values()
    sequences = Sequences(row for split in splits for row in split.sequences)
    groups = [group for split in splits for group in split.groups]
    labels = pd.Categorical([label for split in splits for label in split.labels])
    descriptions = [text for split in splits for text in split.descriptions]
    values = [value for split in splits for value in split.values]
    if dataset.assignment is None or len(groups) != len(sequences):
        ids = [f"{name}:{id_}" for name, split in dataset.splits.items() for id_ in split.ids]
        return Split(sequences, labels, similarity_groups(sequences).tolist(), (), ids, values)
    places = np.concatenate([np.flatnonzero(dataset.assignment.split == name) for name in dataset.splits])
    ids = [id_ for split in splits for id_ in split.ids]
    return Split(sequences, labels, groups, descriptions, ids, values).subset(places.argsort())
