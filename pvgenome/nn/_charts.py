"""The ways into and out of PV coordinates: the other models' charts, and the tangent space at the origin."""

from typing import Literal, get_args

import torch
from torch import Tensor

from pvgenome import geometry
from pvgenome.nn._base import AlongAxis, full_precision
from pvgenome.nn._curvature import Curvature

Chart = Literal["pv", "poincare", "klein", "lorentz"]

_FROM = {"poincare": geometry.from_poincare, "klein": geometry.from_klein, "lorentz": geometry.from_lorentz}
_TO = {"poincare": geometry.to_poincare, "klein": geometry.to_klein, "lorentz": geometry.to_lorentz}


def checked_chart(chart: Chart) -> Chart:
    """``chart``, if it is a known one."""
    if chart not in get_args(Chart):
        raise ValueError(f"chart must be one of {', '.join(get_args(Chart))}, not {chart!r}")
    return chart


def from_chart(chart: Chart, point: Tensor, c: Tensor) -> Tensor:
    """The PV coordinates of a point in that chart."""
    return point if chart == "pv" else _FROM[chart](point, c)


def to_chart(chart: Chart, x: Tensor, c: Tensor) -> Tensor:
    """The point in that chart."""
    return x if chart == "pv" else _TO[chart](x, c)


class _AtOrigin(AlongAxis):
    def __init__(
        self,
        *,
        dim: int | None = None,
        curvature: Curvature | float = 1.0,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__(dim, curvature, device, dtype)

    def extra_repr(self) -> str:
        return f"dim={self.dim}"


class Exp0(_AtOrigin):
    """``geometry.exp0`` as a layer: it turns ordinary vectors into points, at the start of a hyperbolic model.

    Args:
        dim: The axis that holds a point's coordinates. By default the last; after a convolution it is 1.
        curvature: A ``Curvature`` to share with other layers, or a number for a fixed c = -K.
        device: Where the parameters are made.
        dtype: Their floating-point type.

    Shape:
        Any shape, which is kept.

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> nn.Exp0()(torch.tensor([2.0, 0.0]))
        tensor([3.6269, 0.0000])
    """

    @full_precision
    def forward(self, x: Tensor) -> Tensor:
        """The output has the shape of x."""
        return geometry.exp0(self._points_last(x), self.curvature()).movedim(-1, self.dim)


class Log0(_AtOrigin):
    """``geometry.log0`` as a layer: it turns points into ordinary vectors, for Euclidean layers to read.

    Args:
        dim: The axis that holds a point's coordinates. By default the last; after a convolution it is 1.
        curvature: A ``Curvature`` to share with other layers, or a number for a fixed c = -K.
        device: Where the parameters are made.
        dtype: Their floating-point type.

    Shape:
        Any shape, which is kept.

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> nn.Log0()(torch.tensor([0.75, 0.0]))
        tensor([0.6931, 0.0000])
    """

    @full_precision
    def forward(self, x: Tensor) -> Tensor:
        """The output has the shape of x."""
        return geometry.log0(self._points_last(x), self.curvature()).movedim(-1, self.dim)
