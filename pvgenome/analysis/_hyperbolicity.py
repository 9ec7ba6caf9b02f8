"""Gromov's delta: how far a set of points is from being a tree."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pvgenome._errors import InputError
from pvgenome.analysis._distances import distances
from pvgenome.analysis._points import Floats, checked_points, from_chart, to_chart


@dataclass(frozen=True)
class Hyperbolicity:
    """The result of `hyperbolicity`: how tree-like the distances between points are.

    Any points in a strongly curved space have a small delta. Only a `delta` below `control` suggests that the points
    are arranged like a tree.

    Attributes:
        delta: Twice Gromov's delta over the diameter, averaged over the samples. It is 0 for a tree and at most 1.
        delta_spread: Its standard deviation over the samples.
        control: The same measure after shuffling each coordinate independently, which destroys any arrangement.
        control_spread: The control's standard deviation over the samples.

    Example:
        >>> from pvgenome import analysis
        >>> corners = [[0, 0], [0, 1], [1, 1], [1, 0]]
        >>> round(analysis.hyperbolicity(corners, c=0).delta, 3)  # a square is far from a tree
        0.586
    """

    delta: float
    delta_spread: float
    control: float
    control_spread: float


def hyperbolicity(x: ArrayLike, c: float, *, size: int = 200, samples: int = 10, seed: int = 0) -> Hyperbolicity:
    """Estimate how tree-like the distances between points are, by Gromov's delta on random samples.

    Delta is measured from one base point of each sample, which gives at least half of the exact value. The control
    shuffles each tangent coordinate independently across the sample.

    Args:
        x: Points in PV coordinates, shape (points, dimensions). There must be four or more.
        c: Minus the curvature, or 0 for Euclidean space.
        size: The number of points in each sample.
        samples: The number of samples.
        seed: Random seed for sampling and shuffling.

    Returns:
        The relative delta and its shuffled control, each with its standard deviation.

    Example:
        >>> from pvgenome import analysis
        >>> line = [[step, 2 * step] for step in range(20)]  # a line is a tree without branches
        >>> result = analysis.hyperbolicity(line, c=0)
        >>> round(result.delta, 3), result.control > 0.1
        (0.0, True)
    """
    x, rng = checked_points(x, c), np.random.default_rng(seed)
    if min(len(x), size) < 4 or samples < 1:
        raise InputError("Gromov's delta needs at least one sample, of four or more points.")
    found = []
    for _ in range(samples):
        chosen = x[rng.permutation(len(x))[:size]]
        shuffled = from_chart("tangent", rng.permuted(to_chart("tangent", chosen, c), axis=0), c)
        found.append([relative_delta(distances(sample, sample, c)) for sample in (chosen, shuffled)])
    (delta, control), (delta_spread, control_spread) = np.mean(found, 0).tolist(), np.std(found, 0).tolist()
    return Hyperbolicity(delta, delta_spread, control, control_spread)


def relative_delta(d: Floats) -> float:
    """2 delta / diameter of a distance matrix, over all sets of four points that include the first."""
    products = (d[:1] + d[:, :1] - d) / 2
    delta = max((np.minimum(row[:, None], products).max(0) - row).max() for row in products)
    return float(2 * delta / d.max()) if d.any() else 0.0
