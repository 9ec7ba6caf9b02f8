"""Nearest neighbours, means and dendrograms of labelled points."""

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
    """Find the k nearest labelled points of each query, without holding all distances in memory.

    Args:
        x: The queries in PV coordinates, shape (queries, dimensions).
        reference: The labelled points, shape (points, dimensions).
        labels: The label of each reference point, shape (points,).
        c: Minus the curvature, or 0 for Euclidean space.
        k: The number of neighbours of each query. With fewer reference points, all are returned.

    Returns:
        A table with k rows for each query, nearest first. `query` and `neighbour` are row numbers from 0, `rank`
            counts from 1, `label` is the neighbour's, and `distance` is geodesic.

    Example:
        >>> from pvgenome import analysis
        >>> reference, labels = [[0, 0], [0, 1], [5, 5]], ["LINE", "SINE", "LTR"]
        >>> analysis.neighbours([[0, 0.9]], reference, labels, c=1.0, k=2).round(2)
           query  rank  neighbour label  distance
        0      0     1          1  SINE      0.07
        1      0     2          0  LINE      0.81
    """
    reference = checked_points(reference, c)
    labels = _checked_labels(labels, reference)
    if k < 1:
        raise InputError(f"k counts neighbours, so it is 1 or more, not {k}.")
    k, found, lengths = min(k, len(reference)), [], []
    for block in distance_blocks(x, reference, c):
        near = np.sort(block.argpartition(k - 1, axis=1)[:, :k], axis=1)
        found.append(np.take_along_axis(near, np.take_along_axis(block, near, 1).argsort(1, kind="stable"), 1))
        lengths.append(np.take_along_axis(block, found[-1], 1))
    rows = np.concatenate(found).ravel()
    query, rank = np.divmod(np.arange(len(rows)), k)
    return pd.DataFrame(
        {
            "query": query,
            "rank": rank + 1,
            "neighbour": rows,
            "label": labels[rows],
            "distance": np.concatenate(lengths).ravel(),
        }
    )


def class_means(x: ArrayLike, labels: ArrayLike, c: float) -> tuple[list[str], Floats]:
    """Compute each class's Fréchet mean: the point with the least sum of squared distances to the class's points.

    Args:
        x: Points in PV coordinates, shape (points, dimensions).
        labels: The label of each point, shape (points,).
        c: Minus the curvature, or 0 for Euclidean space.

    Returns:
        The sorted labels, and their means in PV coordinates, shape (labels, dimensions).

    Example:
        >>> from pvgenome import analysis
        >>> names, means = analysis.class_means([[1, 1], [1, 3], [2, 5]], ["SINE", "SINE", "LTR"], c=0)
        >>> names, means.tolist()
        (['LTR', 'SINE'], [[2.0, 5.0], [1.0, 2.0]])
    """
    x = checked_points(x, c)
    members, names = pd.factorize(_checked_labels(labels, x), sort=True)
    groups = (torch.tensor(x[members == index]) for index in range(len(names)))
    means = [geometry.frechet_mean(group, c, steps=_MEAN_STEPS) if c else group.mean(0) for group in groups]
    return list(names), torch.stack(means).numpy()


def class_tree(x: ArrayLike, labels: ArrayLike, c: float) -> tuple[list[str], Floats]:
    """Cluster the classes hierarchically, by average linkage of the distances between their `class_means`.

    Args:
        x: Points in PV coordinates, shape (points, dimensions).
        labels: The label of each point, shape (points,). There must be two or more classes.
        c: Minus the curvature, or 0 for Euclidean space.

    Returns:
        The sorted labels, and SciPy's linkage matrix, shape (labels - 1, 4). `plots.dendrogram` draws them.

    Example:
        >>> from pvgenome import analysis
        >>> names, linkage = analysis.class_tree([[0, 1], [0, 1.2], [5, 0]], ["Copia", "Gypsy", "SINE"], c=1.0)
        >>> [names[int(index)] for index in linkage[0, :2]]  # the first pair to be joined
        ['Copia', 'Gypsy']
    """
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
