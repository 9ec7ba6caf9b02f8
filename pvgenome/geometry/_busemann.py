"""The Busemann function, whose level sets are the horospheres."""

import torch
from torch import Tensor

from pvgenome.geometry._gyro import excess
from pvgenome.geometry._numerics import Scalar, dot, hypot1, norm, root, unit


def busemann(x: Tensor, v: Tensor, c: Scalar) -> Tensor:
    """The Busemann function B_v(x) = log(g(x) - s<x, v/|v|>) / s, which falls as x moves in the direction v.

    It is the limit, for large t, of the distance from x to Exp0(t v/|v|), less t. Its level sets are the horospheres.

    Args:
        x: Points (..., n).
        v: Directions (..., n), of any length.
        c: Minus the curvature: a positive number, or a scalar tensor that then gets a gradient.

    Returns:
        Values (...).

    Example:
        >>> import torch
        >>> from pvgenome import geometry
        >>> x = torch.tensor([0.75, 0.0])
        >>> geometry.busemann(x, torch.tensor([1.0, 0.0]), c=1.0)
        tensor(-0.6931)
    """
    s, axis, rise = root(c), unit(v), excess(x, c)
    near = rise < 0.5
    close = torch.log1p(torch.where(near, rise - s * dot(x, axis), 0))
    return (torch.where(near, close, light_cone(x, axis, c)[0].log()) / s).squeeze(-1)


def light_cone(x: Tensor, axis: Tensor, c: Scalar) -> tuple[Tensor, Tensor]:
    """g(x) - s<x, axis> and g(x) + s<x, axis> for a unit axis, each (..., 1).

    One of the two cancels for a far point near the axis, so it is taken from their product, g(x across the axis)^2.
    """
    s, along = root(c), dot(x, axis)
    across = hypot1(s * norm(torch.addcmul(x, along, -axis)))
    ahead = along > 0
    large = torch.hypot(across, s * along) + s * torch.where(ahead, along, -along)
    small = across * (across / large)
    return torch.where(ahead, small, large), torch.where(ahead, large, small)
