"""Assigns groups of records to the training, validation and test splits."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pvgenome._errors import InputError, listed
from pvgenome.datasets._catalogue import SPLITS
from pvgenome.datasets._similarity import similarity_groups
from pvgenome.sequence import Record, Sequences

_log = logging.getLogger(__name__)

SPLIT_FRACTIONS = np.array([0.7, 0.15, 0.15])
_WITHOUT_TEST = np.array([0.85, 0.15])


def groups_by_column(path: Path, records: Sequence[Record]) -> NDArray[np.int64] | None:
    """A number for each record's group, if the table has a ``group`` column."""
    if not any(record.group for record in records):
        return None
    if blank := [record.id for record in records if not record.group]:
        raise InputError(f"{path}: record {listed(blank)} has an empty group. Give every row one, or none.")
    return pd.factorize(pd.Series([record.group for record in records]))[0]


def validation_rows(sequences: Sequences, labels: Sequence[str], groups: NDArray[np.int64] | None) -> NDArray[np.bool_]:
    """Which rows of a training split to hold out: about 15% of each class, in whole groups.

    Without ``groups``, near-copies form them. A class that cannot be divided so is divided record by record.
    """
    if groups is not None:
        return np.asarray(assign_splits(labels, groups, _WITHOUT_TEST) == "valid")
    groups = similarity_groups(sequences)
    chosen = pd.Series(assign_splits(labels, groups, _WITHOUT_TEST) == "valid")
    by_class = chosen.groupby(list(labels))
    if (undivided := (by_class.transform("nunique") == 1) & (by_class.transform("size") > 1)).any():
        names = listed(sorted(set(pd.Series(labels)[undivided])))
        _log.warning("The records of %s are mostly near-copies of each other, which flatters the valid score.", names)
        groups = np.where(undivided, len(groups) + np.arange(len(groups)), groups)
    return np.asarray(assign_splits(labels, groups, _WITHOUT_TEST) == "valid" if undivided.any() else chosen)


def assign_splits(
    labels: Sequence[str], groups: NDArray[np.int64], fractions: NDArray[np.float64] = SPLIT_FRACTIONS
) -> NDArray[np.str_]:
    """A split for each record, the same for a whole group, with each class as near ``fractions`` as it can be.

    The run's seed has no effect, so that runs on one file can be compared.
    """
    classes = pd.factorize(pd.Series(labels))[0]
    totals = np.bincount(classes)
    wanted, held = fractions[:, None] * totals, np.zeros((len(fractions), len(totals)))
    members = list(pd.Series(classes).groupby(groups).indices.values())
    shuffled = [members[index] for index in np.random.default_rng(0).permutation(len(members))]
    chosen = np.zeros(len(classes), np.int64)
    for rows in sorted(shuffled, key=lambda rows: -int(len(rows) > 1)):
        present, counts = np.unique(classes[rows], return_counts=True)
        # A split takes the group if it is the emptiest and has room, and training takes what fits nowhere.
        fullness = (held[:, present] / wanted[:, present]) @ counts
        fits = np.asarray((held[:, present] + counts <= np.maximum(1.5 * wanted[:, present], 1)).all(1))
        fits[0] = True
        split = int(np.where(fits, fullness, np.inf).argmin())
        chosen[rows] = split
        held[split, present] += counts
    # A very small set may still have left a split empty. It gets the smallest group that training can spare.
    for split in range(1, len(fractions)):
        spare = [rows for rows in shuffled if chosen[rows[0]] == 0]
        if not (chosen == split).any() and len(spare) > 1:
            chosen[min(spare, key=lambda rows: len(rows) / totals[classes[rows]].min())] = split
    return np.array(SPLITS)[chosen]
