"""Gromov's delta: how far a set of points is from being a tree."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pvgenome._errors import InputError
from pvgenome.analysis._distances import distances
from pvgenome.analysis._points import Floats, checked_points, from_chart, to_chart


@dataclass(frozen=True)
class Hyperbolicity:
    """2 delta / diameter, which is 0 for a tree and 1 at most: its mean and standard deviation over the samples.

    Any points in a curved space have a small delta, so only ``delta`` below ``control`` speaks for their arrangement.
    """

    delta: float
    delta_spread: float
    control: float
    control_spread: float


def hyperbolicity(x: ArrayLike, c: float, *, size: int = 200, samples: int = 10, seed: int = 0) -> Hyperbolicity:
    """Delta of random samples of ``size`` points, and of the same with each tangent coordinate shuffled on its own."""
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
