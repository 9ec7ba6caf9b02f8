"""PV space as a gyrovector space, with the maps at its origin."""

import torch
from torch import Tensor

from pvgenome.geometry._numerics import Scalar, asinh, asinhc, dot, hypot1, norm, root, sinhc


def lorentz_factor(x: Tensor, c: Scalar) -> Tensor:
    """g(x) = sqrt(1 + c|x|^2), the reciprocal of the paper's beta_x: (..., n) -> (..., 1)."""
    return hypot1(root(c) * norm(x))


def excess(x: Tensor, c: Scalar) -> Tensor:
    """g(x) - 1, which keeps its digits near the origin: (..., n) -> (..., 1)."""
    a = root(c) * norm(x)
    return a * (a / (1 + hypot1(a)))


def exp0(v: Tensor, c: Scalar) -> Tensor:
    """Exponential map at the origin, sinhc(s|v|) v."""
    return sinhc(root(c) * norm(v)) * v


def log0(x: Tensor, c: Scalar) -> Tensor:
    """Logarithmic map at the origin, asinhc(s|x|) x."""
    a = root(c) * norm(x)
    # Far out, x is shortened before it is scaled: the derivative of asinh(a) / a would underflow.
    far = a > 1
    return torch.where(far, asinh(a), asinhc(a)) * (x / torch.where(far, a, 1))


def dist0(x: Tensor, c: Scalar) -> Tensor:
    """Distance from the origin, asinh(s|x|) / s: (..., n) -> (...)."""
    s = root(c)
    return (asinh(s * norm(x)) / s).squeeze(-1)


def scalar_mul(t: Scalar, x: Tensor, c: Scalar) -> Tensor:
    """Gyro scalar multiplication t (*) x. A tensor ``t`` broadcasts against (..., 1)."""
    return exp0(t * log0(x, c), c)


def add(x: Tensor, y: Tensor, c: Scalar) -> Tensor:
    """Gyro addition x (+) y = y + (gy + c<x,y>/(1 + gx)) x. The inverse of x is -x."""
    return diff(-x, y, c)


def diff(x: Tensor, y: Tensor, c: Scalar) -> Tensor:
    """(-x) (+) y: where y lies once x is moved to the origin.

    The printed sum has an error of eps gx^2. This form works from the step y - x and, once s|x| > 1,
    treats the parts along x and across it apart, so that no two large terms cancel.
    """
    s = root(c)
    length = norm(x)
    gx, gy = hypot1(s * length), lorentz_factor(y, c)
    far = s * length > 1
    a = torch.where(far, length, 1)
    axis = x / a
    p = dot(y, axis)
    stepped = ~far | (2 * p > a)  # |y - x| < |y|
    base = torch.addcmul(y, stepped.to(y.dtype), -x)
    along = dot(base, axis)
    w = torch.addcmul(base, torch.where(far, along, 0), -axis)
    width = norm(w)

    near_rate = c * (along / (1 + gx) - 2 * along / (gx + gy) - width * (width / (gx + gy)))
    n, q = gy + gx * (p.abs() / a), s * width
    ahead = torch.where(stepped, along, p - a) * ((1 + p / a) / n) - a * q * (q / n)
    far_rate = torch.where(p > 0, ahead, gx * p - gy * a)
    return torch.addcmul(w, torch.where(far, far_rate, near_rate), axis)


def gyration(x: Tensor, y: Tensor, z: Tensor, c: Scalar) -> Tensor:
    """gyr[x, y]z = -(x (+) y) (+) (x (+) (y (+) z)), written as the rotation that it is."""
    s = root(c)
    hx, hy = 1 / (1 + lorentz_factor(x, c)), 1 / (1 + lorentz_factor(y, c))
    p = s * hx * x
    m = p + s * hy * y
    mm = dot(m, m)
    once = dot(m, z) * p - dot(p, z) * m
    twice = dot(m, once) * p - dot(p, once) * m
    return z + 2 * ((mm / 2 + hx + hy) * once + twice) / (mm + 4 * hx * hy)
