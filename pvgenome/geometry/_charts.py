"""Isometries between PV space and the hyperboloid, the Poincaré ball and the Klein ball."""

import torch
from torch import Tensor

from pvgenome.geometry._gyro import lorentz_factor
from pvgenome.geometry._numerics import Scalar, dot, root


def to_lorentz(x: Tensor, c: Scalar) -> Tensor:
    """PV coordinates to those of the hyperboloid (Lorentz model) -t^2 + |x|^2 = -1/c.

    Args:
        x: Points (..., n).
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.

    Returns:
        Points (..., 1 + n), with the time coordinate t first.

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> geometry.to_lorentz(torch.tensor([0.75, 0.0]), c=1.0)
        tensor([1.2500, 0.7500, 0.0000])
    """
    return torch.cat([lorentz_factor(x, c) / root(c), x], dim=-1)


def from_lorentz(point: Tensor, c: Scalar) -> Tensor:
    """Hyperboloid coordinates to PV coordinates, which are their space part.

    Args:
        point: Points (..., 1 + n), with the time coordinate first.
        c: Unused: the map is the same at every curvature.

    Returns:
        Points (..., n).

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> geometry.from_lorentz(torch.tensor([1.25, 0.75, 0.0]), c=1.0)
        tensor([0.7500, 0.0000])
    """
    return point[..., 1:]


def to_poincare(x: Tensor, c: Scalar) -> Tensor:
    """PV coordinates to those of the Poincaré ball.

    Args:
        x: Points (..., n).
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.

    Returns:
        Points p (..., n) with c|p|^2 < 1.

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> geometry.to_poincare(torch.tensor([0.75, 0.0]), c=1.0)
        tensor([0.3333, 0.0000])
    """
    return x / (1 + lorentz_factor(x, c))


def from_poincare(p: Tensor, c: Scalar) -> Tensor:
    """Coordinates in the Poincaré ball to PV coordinates.

    Args:
        p: Points (..., n) with c|p|^2 < 1.
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.

    Returns:
        Points (..., n).

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> geometry.from_poincare(torch.tensor([0.6, 0.0]), c=1.0)
        tensor([1.8750, 0.0000])
    """
    return 2 * p / _room(p, c)


def to_klein(x: Tensor, c: Scalar) -> Tensor:
    """PV coordinates to those of the Klein ball.

    Args:
        x: Points (..., n).
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.

    Returns:
        Points p (..., n) with c|p|^2 < 1.

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> geometry.to_klein(torch.tensor([0.75, 0.0]), c=1.0)
        tensor([0.6000, 0.0000])
    """
    return x / lorentz_factor(x, c)


def from_klein(p: Tensor, c: Scalar) -> Tensor:
    """Coordinates in the Klein ball to PV coordinates.

    Args:
        p: Points (..., n) with c|p|^2 < 1.
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.

    Returns:
        Points (..., n).

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> geometry.from_klein(torch.tensor([0.6, 0.0]), c=1.0)
        tensor([0.7500, 0.0000])
    """
    return p / _room(p, c).sqrt()


def _room(p: Tensor, c: Scalar) -> Tensor:
    """1 - c|p|^2, floored so that a point rounded onto the boundary stays finite."""
    return (1 - c * dot(p, p)).clamp_min(torch.finfo(p.dtype).eps)
