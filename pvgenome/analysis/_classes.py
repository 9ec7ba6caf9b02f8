"""What labelled points say of a query, and of their classes."""

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike, NDArray

from pvgenome import geometry
from pvgenome._errors import InputError
from pvgenome.analysis._distances import distance_blocks, distances
from pvgenome.analysis._points import Floats, checked_points

_MEAN_STEPS = 50


def neighbours(x: ArrayLike, reference: ArrayLike, labels: ArrayLike, c: float, *, k: int = 5) -> pd.DataFrame:
    """The k nearest labelled points of each of x, nearest first.

    The columns are ``query`` and ``neighbour``, row numbers from 0; ``rank``, from 1; ``label``; and ``distance``.
    """
    reference = checked_points(reference, c)
    labels = _checked_labels(labels, reference)
    if k < 1:
        raise InputError(f"k counts neighbours, so it is 1 or more, not {k}.")
    k, found, gaps = min(k, len(reference)), [], []
    for block in distance_blocks(x, reference, c):
        near = np.sort(block.argpartition(k - 1, axis=1)[:, :k], axis=1)
        found.append(np.take_along_axis(near, np.take_along_axis(block, near, 1).argsort(1, kind="stable"), 1))
        gaps.append(np.take_along_axis(block, found[-1], 1))
    rows = np.concatenate(found).ravel()
    query, rank = np.divmod(np.arange(len(rows)), k)
    return pd.DataFrame(
        {
            "query": query,
            "rank": rank + 1,
            "neighbour": rows,
            "label": labels[rows],
            "distance": np.concatenate(gaps).ravel(),
        }
    )


def class_means(x: ArrayLike, labels: ArrayLike, c: float) -> tuple[list[str], Floats]:
    """The sorted labels, and the Fréchet mean of each one's points (labels, n)."""
    x = checked_points(x, c)
    members, names = pd.factorize(_checked_labels(labels, x), sort=True)
    groups = (torch.tensor(x[members == index]) for index in range(len(names)))
    means = [geometry.frechet_mean(group, c, steps=_MEAN_STEPS) if c else group.mean(0) for group in groups]
    return list(names), torch.stack(means).numpy()


def class_tree(x: ArrayLike, labels: ArrayLike, c: float) -> tuple[list[str], Floats]:
    """The sorted labels, and SciPy's linkage matrix of their dendrogram: average linkage of the ``class_means``."""
    from scipy.cluster.hierarchy import linkage

    names, means = class_means(x, labels, c)
    if len(names) < 2:
        raise InputError("A dendrogram needs points of two or more classes.")
    return names, linkage(distances(means, means, c)[np.triu_indices(len(names), 1)], "average")


def _checked_labels(labels: ArrayLike, x: Floats) -> NDArray[np.object_]:
    labels = np.asarray(labels, dtype=object)
    if labels.shape != (len(x),) or pd.isna(labels).any():
        raise InputError(f"Give one label for each of the {len(x):,} points.")
    return labels
