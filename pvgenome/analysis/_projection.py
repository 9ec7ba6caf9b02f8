"""Projects points to a plane of the same curvature. Distances from the origin are kept, and angles are fitted."""

import warnings
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from pvgenome.analysis._distances import directions, distances
from pvgenome.analysis._points import Floats, checked_points, to_chart

_EVALUATED, _NEIGHBOURS = 1000, 10
_CLUSTERS, _FITTED = 200, 5000
_GAPS = 0.35  # the fraction of the circle that is left empty between clusters

Method = Literal["exact", "plane", "circle"]


@dataclass(frozen=True)
class Projection:
    """The result of `project`: points in two dimensions, and how much they were distorted.

    The distortion is measured on a sample of up to 1,000 points. `str()` describes it in a sentence.

    Attributes:
        points: The projected points in PV coordinates, shape (points, 2).
        c: Minus the curvature, or 0 for Euclidean space.
        method: The layout that was chosen: `plane`, `circle`, or `exact` if the input had at most two dimensions.
        stress: The root-mean-square error of the pairwise distances, relative to their root mean square.
        neighbours_kept: The fraction of each point's ten nearest neighbours that are still among its ten nearest.
            With under 40 points, a quarter of the points are used instead of ten.

    Example:
        >>> from pvgenome import analysis
        >>> print(analysis.project([[0, 1], [2, 0]], c=1.0))
        Nothing is projected: all distances are exact.
    """

    points: Floats
    c: float
    method: Method
    stress: float
    neighbours_kept: float

    @property
    def disk(self) -> Floats:
        """The coordinates to plot, shape (points, 2): in the Poincaré disk of radius 1, or unchanged if c is 0.

        Example:
            >>> from pvgenome import analysis
            >>> analysis.project([[0, 1], [100, 0]], c=1.0).disk.round(2).tolist()
            [[0.0, 0.41], [0.99, 0.0]]
        """
        return self.c**0.5 * to_chart("poincare", self.points, self.c) if self.c else self.points

    def __str__(self) -> str:
        if self.method == "exact":
            return "Nothing is projected: all distances are exact."
        return (
            f"Distances from the centre are exact; others are off by {self.stress:.0%}, "
            f"and {self.neighbours_kept:.0%} of nearest neighbours are kept."
        )


def project(x: ArrayLike, c: float, *, seed: int = 0) -> Projection:
    """Project points to two dimensions for plotting, keeping each point's distance from the origin.

    Two layouts of the angles are tried, and neither uses labels. `plane` takes the angles in the plane that best fits
    the points' directions. `circle` clusters the directions and places similar clusters side by side around the
    circle, which keeps many classes apart. The layout with the higher `neighbours_kept - stress` is returned.

    Args:
        x: Points in PV coordinates, shape (points, dimensions).
        c: Minus the curvature, or 0 for Euclidean space.
        seed: Random seed for sampling and clustering.

    Returns:
        The projected points and their distortion.

    Example:
        >>> from pvgenome import analysis
        >>> projection = analysis.project([[1, 0, 0], [0, 2, 0], [-3, 1, 0], [1, -1, 0]], c=1.0)
        >>> projection.points.shape, projection.method, round(projection.stress, 3)
        ((4, 2), 'plane', 0.0)
    """
    x = checked_points(x, c)
    if x.shape[1] <= 2:
        return Projection(np.pad(x, ((0, 0), (0, 2 - x.shape[1]))), c, "exact", 0.0, 1.0)
    order, units = np.random.default_rng(seed).permutation(len(x)), directions(x)
    evaluated, fitted = order[:_EVALUATED], units[order[:_FITTED]]
    true = distances(x[evaluated], x[evaluated], c)

    def laid_out(method: Method, angles: Floats) -> Projection:
        flat = np.linalg.norm(x, axis=1, keepdims=True) * np.column_stack([np.cos(angles), np.sin(angles)])
        drawn = distances(flat[evaluated], flat[evaluated], c)
        stress = float(np.linalg.norm(drawn - true) / (np.linalg.norm(true) or 1))
        return Projection(flat, c, method, stress, _neighbours_kept(true, drawn))

    layouts = [laid_out("plane", _in_plane(units, fitted))]
    if (count := min(_CLUSTERS, len(np.unique(fitted.round(6), axis=0)))) > 2:
        layouts.append(laid_out("circle", _round_circle(units, fitted, count, seed)))
    return max(layouts, key=lambda layout: layout.neighbours_kept - layout.stress)


def _in_plane(units: Floats, fitted: Floats) -> Floats:
    axes = np.linalg.eigh(fitted.T @ fitted).eigenvectors
    angles: Floats = np.arctan2(units @ axes[:, -2], units @ axes[:, -1])
    return angles


def _round_circle(units: Floats, fitted: Floats, count: int, seed: int) -> Floats:
    from scipy.cluster.hierarchy import leaves_list, linkage
    from sklearn.cluster import KMeans

    with warnings.catch_warnings(action="ignore"):  # that nearly equal points left a cluster empty
        clusters = KMeans(count, n_init=1, max_iter=20, random_state=seed).fit(fitted)
        order = leaves_list(linkage(clusters.cluster_centers_, "average", optimal_ordering=True))
    centres, cluster = clusters.cluster_centers_[order], order.argsort()[clusters.predict(units)]
    before, after = np.roll(centres, 1, axis=0), np.roll(centres, -1, axis=0)
    # Within its cluster, a point is placed units the neighbouring cluster that it resembles more.
    ranks = np.lexsort((np.einsum("ij,ij->i", units, (after - before)[cluster]), cluster)).argsort()
    gaps = np.square(centres - before).sum(1).cumsum()
    turns: Floats = (1 - _GAPS) * ranks / len(ranks) + _GAPS * gaps[cluster] / gaps[-1]
    return 2 * np.pi * turns


def _neighbours_kept(true: Floats, drawn: Floats) -> float:
    if len(true) < 2:
        return 1.0
    k = min(_NEIGHBOURS, max(len(true) // 4, 1))
    itself = np.diag(np.full(len(true), np.inf))
    reach = np.partition(true + itself, k - 1, axis=1)[:, k - 1 : k]
    shown = (drawn + itself).argpartition(k - 1, axis=1)[:, :k]
    return float((np.take_along_axis(true, shown, 1) <= reach).mean())
