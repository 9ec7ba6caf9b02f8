"""Means of sets of points."""

from collections.abc import Callable

import torch
from torch import Tensor

from pvgenome.geometry._busemann import light_cone
from pvgenome.geometry._gyro import diff
from pvgenome.geometry._numerics import Scalar, asinhc, norm, root, unit


def centroid(x: Tensor, c: Scalar, weights: Tensor | None = None) -> Tensor:
    """Lorentzian centroid, the minimiser of sum w cosh(s d): (..., points, n) -> (..., n).

    ``weights`` (..., points) are non-negative, with any positive sum.
    """
    return frechet_mean(x, c, weights, steps=0)


def frechet_mean(x: Tensor, c: Scalar, weights: Tensor | None = None, *, steps: int = 10) -> Tensor:
    """Fréchet mean, the minimiser of sum w d^2, by reweighted centroids: (..., points, n) -> (..., n).

    Step 0 is the centroid, and every further step lowers the objective.
    """
    return joint_mean(x, c, torch.ones_like(x[..., 0]) if weights is None else weights, steps, lambda sums: sums)


def joint_mean(x: Tensor, c: Scalar, weights: Tensor, steps: int, total: Callable[[Tensor], Tensor]) -> Tensor:
    """``frechet_mean`` of a larger set, of which x is a part. ``total`` makes a sum over x one over that set."""
    mean = _centroid(x, c, weights, total)
    for _ in range(steps):
        pull = asinhc(root(c) * norm(diff(mean.unsqueeze(-2), x, c))).squeeze(-1)
        mean = _centroid(x, c, pull * weights, total)
    return mean


def _centroid(x: Tensor, c: Scalar, weights: Tensor, total: Callable[[Tensor], Tensor]) -> Tensor:
    w = (weights / total(weights.sum(-1, keepdim=True))).unsqueeze(-1)
    m = total((w * x).sum(-2, keepdim=True))
    # m / sqrt(G^2 - c|m|^2) cancels for a far cluster, so the factor G - s|m| is summed point by point.
    minus, plus = (total((w * part).sum(-2, keepdim=True)) for part in light_cone(x, unit(m.detach()), c))
    return (m / (minus.sqrt() * plus.sqrt())).squeeze(-2)
