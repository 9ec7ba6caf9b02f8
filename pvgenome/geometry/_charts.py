"""Isometries between PV space and the hyperboloid, the Poincaré ball and the Klein ball."""

import torch
from torch import Tensor

from pvgenome.geometry._gyro import lorentz_factor
from pvgenome.geometry._numerics import Scalar, dot, root


def to_lorentz(x: Tensor, c: Scalar) -> Tensor:
    """The point on the hyperboloid -t^2 + |x|^2 = -1/c, time first: (..., n) -> (..., 1 + n)."""
    return torch.cat([lorentz_factor(x, c) / root(c), x], dim=-1)


def from_lorentz(point: Tensor, c: Scalar) -> Tensor:
    """The space part of a hyperboloid point, at any curvature: (..., 1 + n) -> (..., n)."""
    return point[..., 1:]


def to_poincare(x: Tensor, c: Scalar) -> Tensor:
    """The point in the Poincaré ball c|p|^2 < 1."""
    return x / (1 + lorentz_factor(x, c))


def from_poincare(p: Tensor, c: Scalar) -> Tensor:
    """The PV coordinates of a point in the Poincaré ball."""
    return 2 * p / _room(p, c)


def to_klein(x: Tensor, c: Scalar) -> Tensor:
    """The point in the Klein ball c|p|^2 < 1."""
    return x / lorentz_factor(x, c)


def from_klein(p: Tensor, c: Scalar) -> Tensor:
    """The PV coordinates of a point in the Klein ball."""
    return p / _room(p, c).sqrt()


def _room(p: Tensor, c: Scalar) -> Tensor:
    """1 - c|p|^2, floored so that a point rounded onto the boundary stays finite."""
    return (1 - c * dot(p, p)).clamp_min(torch.finfo(p.dtype).eps)
