"""PV space as a Riemannian manifold: metric, Exp, Log, transport, distance and geodesics."""

import torch
from torch import Tensor

from pvgenome.geometry._gyro import diff, dist0, log0, lorentz_factor
from pvgenome.geometry._numerics import Scalar, cap, dot, norm, root, sinhc


def transport0(x: Tensor, v: Tensor, c: Scalar) -> Tensor:
    """Parallel transport of a tangent vector from the origin to x, which keeps lengths and angles.

    Args:
        x: Points (..., n).
        v: Tangent vectors (..., n) at the origin.
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.

    Returns:
        Tangent vectors (..., n) at x.

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> x = torch.tensor([0.75, 0.0])
        >>> geometry.transport0(x, torch.tensor([1.0, 1.0]), c=1.0)
        tensor([1.2500, 1.0000])
    """
    return v + c * dot(x / (1 + lorentz_factor(x, c)), v) * x


def transport0back(x: Tensor, v: Tensor, c: Scalar) -> Tensor:
    """Parallel transport of a tangent vector from x to the origin, which undoes ``transport0``.

    Args:
        x: Points (..., n).
        v: Tangent vectors (..., n) at x.
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.

    Returns:
        Tangent vectors (..., n) at the origin.

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> x = torch.tensor([0.75, 0.0])
        >>> geometry.transport0back(x, torch.tensor([2.0, 1.0]), c=1.0)
        tensor([1.6000, 1.0000])
    """
    gx = lorentz_factor(x, c)
    return v - c * dot(x / gx, v) * (x / (1 + gx))


def transport(x: Tensor, y: Tensor, v: Tensor, c: Scalar) -> Tensor:
    """Parallel transport of a tangent vector from x to y, along the shortest path between them.

    Args:
        x: Points (..., n).
        y: Points (..., n).
        v: Tangent vectors (..., n) at x.
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.

    Returns:
        Tangent vectors (..., n) at y.

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> x, y = torch.tensor([0.75, 0.0]), torch.tensor([0.0, 0.75])
        >>> geometry.transport(x, y, torch.tensor([1.0, 0.0]), c=1.0)
        tensor([ 0.7805, -0.2195])
    """
    gx, gy = lorentz_factor(x, c), lorentz_factor(y, c)
    step = y - x
    # k = y - gy x/gx cancels for neighbours; there, gy - gx is taken from the step.
    growth = c * dot(step, (x + y) / (gx + gy))
    k = torch.where(norm(step) < norm(y), step - growth * (x / gx), y - gy * (x / gx))
    return v + c * dot(k, v) * ((x + y) / (1 + lorentz_factor(diff(x, y, c), c)))


def inner(x: Tensor, u: Tensor, v: Tensor, c: Scalar) -> Tensor:
    """The inner product of two tangent vectors at x, <u,v> - c<x,u><x,v>/g(x)^2.

    It is computed at the origin, where that difference does not cancel.

    Args:
        x: Points (..., n).
        u: Tangent vectors (..., n) at x.
        v: Tangent vectors (..., n) at x.
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.

    Returns:
        Inner products (...).

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> x, v = torch.tensor([0.75, 0.0]), torch.tensor([1.0, 0.0])
        >>> geometry.inner(x, v, v, c=1.0)
        tensor(0.6400)
    """
    return dot(transport0back(x, u, c), transport0back(x, v, c)).squeeze(-1)


def exp(x: Tensor, v: Tensor, c: Scalar) -> Tensor:
    """The exponential map: the point reached by leaving x along the tangent vector v, for the length of v.

    Args:
        x: Points (..., n).
        v: Tangent vectors (..., n) at x.
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.

    Returns:
        Points (..., n).

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> x = torch.tensor([0.75, 0.0])
        >>> geometry.exp(x, torch.tensor([0.0, 1.0]), c=1.0)
        tensor([1.1573, 1.1752])
    """
    a = root(c) * norm(transport0back(x, v, c))
    return torch.cosh(cap(a)) * x + sinhc(a) * v


def log(x: Tensor, y: Tensor, c: Scalar) -> Tensor:
    """The logarithmic map: the tangent vector at x that leads to y. It undoes ``exp``.

    Args:
        x: Points (..., n).
        y: Points (..., n).
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.

    Returns:
        Tangent vectors (..., n) at x.

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> x, y = torch.tensor([0.75, 0.0]), torch.tensor([0.0, 0.75])
        >>> geometry.log(x, y, c=1.0)
        tensor([-0.9920,  0.6349])
    """
    return transport0(x, log0(diff(x, y, c), c), c)


def dist(x: Tensor, y: Tensor, c: Scalar) -> Tensor:
    """The hyperbolic distance between points.

    Args:
        x: Points (..., n).
        y: Points (..., n).
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.

    Returns:
        Distances (...).

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> x, y = torch.tensor([0.75, 0.0]), torch.tensor([0.0, 0.75])
        >>> geometry.dist(x, y, c=1.0)
        tensor(1.0163)
    """
    return dist0(diff(x, y, c), c)


def geodesic(x: Tensor, y: Tensor, t: Scalar, c: Scalar) -> Tensor:
    """A point on the geodesic (the shortest path) from x to y.

    Args:
        x: Points (..., n).
        y: Points (..., n).
        t: 0 gives x, and 1 gives y. A number, or a tensor that broadcasts against (..., 1).
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.

    Returns:
        Points (..., n).

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> x, y = torch.tensor([0.75, 0.0]), torch.tensor([0.0, 0.75])
        >>> geometry.geodesic(x, y, 0.5, c=1.0)  # the path bends towards the origin
        tensor([0.3313, 0.3313])
    """
    a = root(c) * dist(x, y, c).unsqueeze(-1)
    full = sinhc(a)
    return ((1 - t) * sinhc((1 - t) * a) / full) * x + (t * sinhc(t * a) / full) * y
