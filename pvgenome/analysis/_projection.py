"""Puts points in a plane of the same curvature. Each keeps its distance from the origin, and only angles are chosen."""

import warnings
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from pvgenome.analysis._distances import directions, distances
from pvgenome.analysis._points import Floats, checked_points, to_chart

_JUDGED, _NEIGHBOURS = 1000, 10
_CELLS, _FITTED = 200, 5000
_GAPS = 0.35  # the share of the circle that is left between cells

Method = Literal["exact", "plane", "circle"]


@dataclass(frozen=True)
class Projection:
    """``points`` are (points, 2) in PV coordinates. The distortion is measured on up to 1,000 of them.

    ``stress`` is the error of all their distances, as a share of the distances, both as roots of sums of squares.
    ``neighbours_kept`` is the share of each point's ten nearest that are still among its ten nearest. Under 40
    points, a quarter of them stand for the ten.
    """

    points: Floats
    c: float
    method: Method
    stress: float
    neighbours_kept: float

    @property
    def disk(self) -> Floats:
        """Where to draw the points: in the Poincaré disk at radius 1 or, for c = 0, as they are."""
        return self.c**0.5 * to_chart("poincare", self.points, self.c) if self.c else self.points

    def __str__(self) -> str:
        if self.method == "exact":
            return "Nothing is projected: all distances are exact."
        return (
            f"Distances from the centre are exact; others are off by {self.stress:.0%}, "
            f"and {self.neighbours_kept:.0%} of nearest neighbours are kept."
        )


def project(x: ArrayLike, c: float, *, seed: int = 0) -> Projection:
    """The better of two layouts, by neighbours kept less stress. Neither sees any label.

    ``plane`` takes the angles in the plane that fits the points' directions best. ``circle`` clusters the directions
    and lays them round the circle, similar ones side by side, which keeps many classes apart.
    """
    x = checked_points(x, c)
    if x.shape[1] <= 2:
        return Projection(np.pad(x, ((0, 0), (0, 2 - x.shape[1]))), c, "exact", 0.0, 1.0)
    order, towards = np.random.default_rng(seed).permutation(len(x)), directions(x)
    judged, fitted = order[:_JUDGED], towards[order[:_FITTED]]
    true = distances(x[judged], x[judged], c)

    def laid_out(method: Method, angles: Floats) -> Projection:
        flat = np.linalg.norm(x, axis=1, keepdims=True) * np.column_stack([np.cos(angles), np.sin(angles)])
        drawn = distances(flat[judged], flat[judged], c)
        stress = float(np.linalg.norm(drawn - true) / (np.linalg.norm(true) or 1))
        return Projection(flat, c, method, stress, _neighbours_kept(true, drawn))

    layouts = [laid_out("plane", _in_plane(towards, fitted))]
    if (cells := min(_CELLS, len(np.unique(fitted.round(6), axis=0)))) > 2:
        layouts.append(laid_out("circle", _round_circle(towards, fitted, cells, seed)))
    return max(layouts, key=lambda layout: layout.neighbours_kept - layout.stress)


def _in_plane(towards: Floats, fitted: Floats) -> Floats:
    axes = np.linalg.eigh(fitted.T @ fitted).eigenvectors
    angles: Floats = np.arctan2(towards @ axes[:, -2], towards @ axes[:, -1])
    return angles


def _round_circle(towards: Floats, fitted: Floats, cells: int, seed: int) -> Floats:
    from scipy.cluster.hierarchy import leaves_list, linkage
    from sklearn.cluster import KMeans

    with warnings.catch_warnings(action="ignore"):  # that nearly equal points left a cell empty
        clusters = KMeans(cells, n_init=1, max_iter=20, random_state=seed).fit(fitted)
        order = leaves_list(linkage(clusters.cluster_centers_, "average", optimal_ordering=True))
    centres, cell = clusters.cluster_centers_[order], order.argsort()[clusters.predict(towards)]
    before, after = np.roll(centres, 1, axis=0), np.roll(centres, -1, axis=0)
    # Within its cell, a point leans to the neighbouring cell that it is more like.
    ranks = np.lexsort((np.einsum("ij,ij->i", towards, (after - before)[cell]), cell)).argsort()
    gaps = np.square(centres - before).sum(1).cumsum()
    turns: Floats = (1 - _GAPS) * ranks / len(ranks) + _GAPS * gaps[cell] / gaps[-1]
    return 2 * np.pi * turns


def _neighbours_kept(true: Floats, drawn: Floats) -> float:
    if len(true) < 2:
        return 1.0
    k = min(_NEIGHBOURS, max(len(true) // 4, 1))
    itself = np.diag(np.full(len(true), np.inf))
    reach = np.partition(true + itself, k - 1, axis=1)[:, k - 1 : k]
    shown = (drawn + itself).argpartition(k - 1, axis=1)[:, :k]
    return float((np.take_along_axis(true, shown, 1) <= reach).mean())
