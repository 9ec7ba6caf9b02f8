"""Assigns groups of records to the training, validation and test splits."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pvgenome.datasets._catalogue import SPLITS

SPLIT_FRACTIONS = np.array([0.7, 0.15, 0.15])


def assign_splits(labels: Sequence[str], groups: NDArray[np.int64]) -> NDArray[np.str_]:
    """A split for each record, the same for a whole group, with each class as near 70/15/15 as its groups allow.

    The run's seed has no effect, so that runs on one file can be compared.
    """
    classes = pd.factorize(pd.Series(labels))[0]
    totals = np.bincount(classes)
    wanted, held = SPLIT_FRACTIONS[:, None] * totals, np.zeros((len(SPLITS), len(totals)))
    members = list(pd.Series(classes).groupby(groups).indices.values())
    shuffled = [members[index] for index in np.random.default_rng(0).permutation(len(members))]
    chosen = np.zeros(len(classes), np.int64)
    for rows in sorted(shuffled, key=lambda rows: -int(len(rows) > 1)):
        present, counts = np.unique(classes[rows], return_counts=True)
        # A split takes the group if it is the emptiest and has room, and training takes what fits nowhere.
        fullness = (held[:, present] / wanted[:, present]) @ counts
        fits = (held[:, present] + counts <= np.maximum(1.5 * wanted[:, present], 1)).all(1)
        fits[0] = True
        split = int(np.where(fits, fullness, np.inf).argmin())
        chosen[rows] = split
        held[split, present] += counts
    # A very small set may still have left a split empty. It gets the smallest group that training can spare.
    for split in (1, 2):
        spare = [rows for rows in shuffled if chosen[rows[0]] == 0]
        if not (chosen == split).any() and len(spare) > 1:
            chosen[min(spare, key=lambda rows: len(rows) / totals[classes[rows]].min())] = split
    return np.array(SPLITS)[chosen]
