"""Means of sets of points."""

from collections.abc import Callable

import torch
from torch import Tensor

from pvgenome.geometry._busemann import light_cone
from pvgenome.geometry._gyro import diff
from pvgenome.geometry._numerics import Scalar, asinhc, norm, root, unit


def centroid(x: Tensor, c: Scalar, weights: Tensor | None = None) -> Tensor:
    """The Lorentzian centroid: a mean in closed form, which minimises the weighted sum of cosh(s distance).

    Args:
        x: Sets of points (..., points, n).
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.
        weights: Non-negative weights (..., points), with any positive sum. By default all are equal.

    Returns:
        One point (..., n) for each set.

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> x = torch.tensor([[0.0], [0.0], [3.0]])
        >>> geometry.centroid(x, c=1.0)
        tensor([0.7141])
    """
    return frechet_mean(x, c, weights, steps=0)


def frechet_mean(x: Tensor, c: Scalar, weights: Tensor | None = None, *, steps: int = 10) -> Tensor:
    """The Fréchet mean, which minimises the weighted sum of squared distances.

    Args:
        x: Sets of points (..., points, n).
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.
        weights: Non-negative weights (..., points), with any positive sum. By default all are equal.
        steps: The number of iterations. 0 gives the centroid, and each reweights it and lowers the sum.

    Returns:
        One point (..., n) for each set.

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> x = torch.tensor([[0.0], [0.0], [3.0]])
        >>> geometry.frechet_mean(x, c=1.0)
        tensor([0.6440])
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
