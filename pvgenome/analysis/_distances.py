"""Geodesic distances between all pairs."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from pvgenome._errors import InputError
from pvgenome.analysis._points import Floats, checked_points

_PAIRS_AT_ONCE = 2**20


def radii(x: ArrayLike, c: float) -> Floats:
    """Compute each point's distance from the origin.

    Args:
        x: Points in PV coordinates, shape (points, dimensions).
        c: Minus the curvature, or 0 for Euclidean space.

    Returns:
        The geodesic distances, shape (points,).

    Example:
        >>> from pvgenome import analysis
        >>> analysis.radii([[3, 4]], c=0), analysis.radii([[3, 4]], c=1.0).round(3)
        (array([5.]), array([2.312]))
    """
    lengths: Floats = np.linalg.norm(checked_points(x, c), axis=1)
    return np.arcsinh(c**0.5 * lengths) / c**0.5 if c else lengths


def directions(x: Floats) -> Floats:
    """Scale each point to length 1. The origin stays 0."""
    lengths = np.linalg.norm(x, axis=-1, keepdims=True)
    return x / np.where(lengths > 0, lengths, 1)


def distance_blocks(x: ArrayLike, y: ArrayLike, c: float) -> Iterator[Floats]:
    """Compute the matrix of `distances` in blocks of rows, for when it does not fit in memory.

    Args:
        x: Points in PV coordinates, shape (n, dimensions).
        y: Points in PV coordinates, shape (m, dimensions).
        c: Minus the curvature, or 0 for Euclidean space.

    Returns:
        An iterator over consecutive blocks, each of shape (rows, m) and about a million distances (8 MB).

    Example:
        >>> import numpy as np
        >>> from pvgenome import analysis
        >>> x = np.random.default_rng(0).normal(size=(1200, 2))
        >>> [block.shape for block in analysis.distance_blocks(x, x, c=1.0)]
        [(600, 1200), (600, 1200)]
    """
    from scipy.spatial.distance import cdist

    x, y, s = checked_points(x, c), checked_points(y, c), c**0.5
    if x.shape[1] != y.shape[1]:
        raise InputError(f"The points have {x.shape[1]} and {y.shape[1]} coordinates. Embed both sets with one model.")
    blocks = np.array_split(x, min(len(x), len(x) * len(y) // _PAIRS_AT_ONCE + 1))
    if not c:
        return (cdist(block, y) for block in blocks)
    b, towards = s * radii(y, c), directions(y)

    def between(block: Floats) -> Floats:
        # The law of haversines. Its terms are positive, whereas cosh(s d) = gx gy - c<x,y> cancels for neighbours.
        a = s * radii(block, c)[:, None]
        across = np.sinh(a) * np.sinh(b) * cdist(directions(block), towards, "sqeuclidean") / 4
        result: Floats = 2 / s * np.arcsinh(np.sqrt(np.sinh((a - b) / 2) ** 2 + across))
        return result

    return map(between, blocks)


def distances(x: ArrayLike, y: ArrayLike, c: float) -> Floats:
    """Compute the geodesic distance, the length of the shortest path, from each point of x to each point of y.

    It needs little memory besides the result. If the result is too large, use `distance_blocks`.

    Args:
        x: Points in PV coordinates, shape (n, dimensions).
        y: Points in PV coordinates, shape (m, dimensions).
        c: Minus the curvature, or 0 for Euclidean space.

    Returns:
        The distances, shape (n, m).

    Example:
        >>> from pvgenome import analysis
        >>> analysis.distances([[3, 4]], [[0, 0], [-3, -4]], c=1.0).round(3)
        array([[2.312, 4.625]])
    """
    x, y = checked_points(x, c), checked_points(y, c)
    result, start = np.empty((len(x), len(y))), 0
    for block in distance_blocks(x, y, c):
        result[start : start + len(block)] = block
        start += len(block)
    return result
