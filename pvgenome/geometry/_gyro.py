"""PV space as a gyrovector space, with the maps at its origin."""

import torch
from torch import Tensor

from pvgenome.geometry._numerics import Scalar, asinh, asinhc, dot, hypot1, norm, root, sinhc


def lorentz_factor(x: Tensor, c: Scalar) -> Tensor:
    """The Lorentz factor g(x) = sqrt(1 + c|x|^2), which is 1 at the origin.

    It is the reciprocal of the PV paper's beta_x.

    Args:
        x: Points (..., n).
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.

    Returns:
        The factors (..., 1).

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> geometry.lorentz_factor(torch.tensor([0.75, 0.0]), c=1.0)
        tensor([1.2500])
    """
    return hypot1(root(c) * norm(x))


def excess(x: Tensor, c: Scalar) -> Tensor:
    """g(x) - 1, which keeps its digits near the origin: (..., n) -> (..., 1)."""
    a = root(c) * norm(x)
    return a * (a / (1 + hypot1(a)))


def exp0(v: Tensor, c: Scalar) -> Tensor:
    """The exponential map at the origin, which turns ordinary vectors into points.

    The point sinh(s|v|) v / (s|v|) lies in the direction of v, at the distance |v| from the origin.

    Args:
        v: Tangent vectors (..., n) at the origin.
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.

    Returns:
        Points (..., n).

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> geometry.exp0(torch.tensor([2.0, 0.0]), c=1.0)
        tensor([3.6269, 0.0000])
    """
    return sinhc(root(c) * norm(v)) * v


def log0(x: Tensor, c: Scalar) -> Tensor:
    """The logarithmic map at the origin, asinh(s|x|) x / (s|x|), which undoes ``exp0``.

    Args:
        x: Points (..., n).
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.

    Returns:
        Tangent vectors (..., n) at the origin.

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> geometry.log0(geometry.exp0(torch.tensor([2.0, 0.0]), c=1.0), c=1.0)
        tensor([2., 0.])
    """
    a = root(c) * norm(x)
    # Far out, x is shortened before it is scaled: the derivative of asinh(a) / a would underflow.
    far = a > 1
    return torch.where(far, asinh(a), asinhc(a)) * (x / torch.where(far, a, 1))


def dist0(x: Tensor, c: Scalar) -> Tensor:
    """The distance from the origin, asinh(s|x|) / s.

    Args:
        x: Points (..., n).
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.

    Returns:
        Distances (...).

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> geometry.dist0(torch.tensor([[1.0, 0.0], [1000.0, 0.0]]), c=1.0)
        tensor([0.8814, 7.6009])
    """
    s = root(c)
    return (asinh(s * norm(x)) / s).squeeze(-1)


def scalar_mul(t: Scalar, x: Tensor, c: Scalar) -> Tensor:
    """Gyro scalar multiplication t (*) x, which multiplies a point's distance from the origin by t.

    Args:
        t: A number, or a tensor that broadcasts against (..., 1).
        x: Points (..., n).
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.

    Returns:
        Points (..., n).

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> geometry.scalar_mul(2.0, torch.tensor([0.75, 0.0]), c=1.0)
        tensor([1.8750, 0.0000])
    """
    return exp0(t * log0(x, c), c)


def add(x: Tensor, y: Tensor, c: Scalar) -> Tensor:
    """Gyro addition x (+) y, which moves y by the translation that takes the origin to x.

    It equals y + (g(y) + c<x,y>/(1 + g(x))) x. It is not commutative, and the inverse of x is -x.

    Args:
        x: Points (..., n).
        y: Points (..., n).
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.

    Returns:
        Points (..., n).

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> x, y = torch.tensor([0.75, 0.0]), torch.tensor([0.0, 0.75])
        >>> geometry.add(x, y, c=1.0), geometry.add(y, x, c=1.0)
        (tensor([0.9375, 0.7500]), tensor([0.7500, 0.9375]))
    """
    return diff(-x, y, c)


def diff(x: Tensor, y: Tensor, c: Scalar) -> Tensor:
    """The gyro difference (-x) (+) y: where y lies once x is moved to the origin.

    The textbook formula has a rounding error of eps g(x)^2. This form works from the step y - x and, once s|x| > 1,
    treats the parts along x and across it apart, so that no two large terms cancel.

    Args:
        x: Points (..., n).
        y: Points (..., n).
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.

    Returns:
        Points (..., n).

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> geometry.diff(torch.tensor([0.75]), torch.tensor([1.875]), c=1.0)
        tensor([0.7500])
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
    """The gyration gyr[x, y]z: the rotation of z that makes up for gyro addition not being associative.

    It equals -(x (+) y) (+) (x (+) (y (+) z)).

    Args:
        x: Points (..., n).
        y: Points (..., n).
        z: The points (..., n) to rotate.
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.

    Returns:
        Points (..., n), as far from the origin as z.

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> x, y = torch.tensor([0.75, 0.0]), torch.tensor([0.0, 0.75])
        >>> geometry.gyration(x, y, torch.tensor([1.0, 0.0]), c=1.0)
        tensor([ 0.9756, -0.2195])
    """
    s = root(c)
    hx, hy = 1 / (1 + lorentz_factor(x, c)), 1 / (1 + lorentz_factor(y, c))
    p = s * hx * x
    m = p + s * hy * y
    mm = dot(m, m)
    once = dot(m, z) * p - dot(p, z) * m
    twice = dot(m, once) * p - dot(p, once) * m
    return z + 2 * ((mm / 2 + hx + hy) * once + twice) / (mm + 4 * hx * hy)
