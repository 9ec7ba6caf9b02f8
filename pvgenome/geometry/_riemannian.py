"""PV space as a Riemannian manifold: metric, Exp, Log, transport, distance and geodesics."""

import torch
from torch import Tensor

from pvgenome.geometry._gyro import diff, dist0, log0, lorentz_factor
from pvgenome.geometry._numerics import Scalar, cap, dot, norm, root, sinhc


def transport0(x: Tensor, v: Tensor, c: Scalar) -> Tensor:
    """Parallel transport of v from the origin to x."""
    return v + c * dot(x / (1 + lorentz_factor(x, c)), v) * x


def transport0back(x: Tensor, v: Tensor, c: Scalar) -> Tensor:
    """Parallel transport of v from x to the origin."""
    gx = lorentz_factor(x, c)
    return v - c * dot(x / gx, v) * (x / (1 + gx))


def transport(x: Tensor, y: Tensor, v: Tensor, c: Scalar) -> Tensor:
    """Parallel transport of v from x to y along their geodesic."""
    gx, gy = lorentz_factor(x, c), lorentz_factor(y, c)
    step = y - x
    # k = y - gy x/gx cancels for neighbours; there, gy - gx is taken from the step.
    growth = c * dot(step, (x + y) / (gx + gy))
    k = torch.where(norm(step) < norm(y), step - growth * (x / gx), y - gy * (x / gx))
    return v + c * dot(k, v) * ((x + y) / (1 + lorentz_factor(diff(x, y, c), c)))


def inner(x: Tensor, u: Tensor, v: Tensor, c: Scalar) -> Tensor:
    """The metric <u,v> - c<x,u><x,v>/gx^2, taken at the origin to avoid the difference: (..., n) -> (...)."""
    return dot(transport0back(x, u, c), transport0back(x, v, c)).squeeze(-1)


def exp(x: Tensor, v: Tensor, c: Scalar) -> Tensor:
    """Exponential map of the tangent vector v at x."""
    a = root(c) * norm(transport0back(x, v, c))
    return torch.cosh(cap(a)) * x + sinhc(a) * v


def log(x: Tensor, y: Tensor, c: Scalar) -> Tensor:
    """Logarithmic map: the tangent vector at x that leads to y."""
    return transport0(x, log0(diff(x, y, c), c), c)


def dist(x: Tensor, y: Tensor, c: Scalar) -> Tensor:
    """Geodesic distance: (..., n), (..., n) -> (...)."""
    return dist0(diff(x, y, c), c)


def geodesic(x: Tensor, y: Tensor, t: Scalar, c: Scalar) -> Tensor:
    """The point at t on the geodesic from x (t = 0) to y (t = 1). A tensor ``t`` broadcasts against (..., 1)."""
    a = root(c) * dist(x, y, c).unsqueeze(-1)
    full = sinhc(a)
    return ((1 - t) * sinhc((1 - t) * a) / full) * x + (t * sinhc(t * a) / full) * y
