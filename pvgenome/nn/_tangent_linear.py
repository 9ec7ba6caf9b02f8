"""Fully connected layers whose matrix acts in the tangent space at the origin."""

from typing import ClassVar

import torch
from torch import Tensor, nn

from pvgenome import geometry
from pvgenome.nn._base import CurvedLayer, empty_parameter, full_precision
from pvgenome.nn._charts import Chart, checked_chart, from_chart, to_chart
from pvgenome.nn._curvature import Curvature


class TangentLinear(CurvedLayer):
    """An ordinary linear layer in the tangent space at the origin: Exp0(W Log0(x) + b).

    Args:
        in_features: The dimension of an input point.
        out_features: The dimension of an output point.
        bias: Whether to learn b.
        chart: The coordinates of the points: "pv", "poincare", "klein" or "lorentz", which has one more, the time,
            first.
        curvature: A ``Curvature`` to share with other layers, or a number for a fixed c = -K.
        device: Where the parameters are made.
        dtype: Their floating-point type.

    Shape:
        Points (..., in_features) -> points (..., out_features).

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> layer = nn.TangentLinear(8, 4)
        >>> layer(torch.randn(5, 8)).shape
        torch.Size([5, 4])
    """

    def __init__(
        self,
        in_features: int,
        out_features: int,
        *,
        bias: bool = True,
        chart: Chart = "pv",
        curvature: Curvature | float = 1.0,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__(curvature, device, dtype)
        self.in_features, self.out_features, self.chart = in_features, out_features, checked_chart(chart)
        self.weight = empty_parameter(out_features, in_features, device=device, dtype=dtype)
        self.bias = empty_parameter(out_features, device=device, dtype=dtype) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Xavier uniform weights with gain sqrt(2), and no offset."""
        nn.init.xavier_uniform_(self.weight, gain=2**0.5)
        if self.bias is not None:
            nn.init.zeros_(self.bias)

    @full_precision
    def forward(self, x: Tensor) -> Tensor:
        """(..., in_features) -> (..., out_features), both in the layer's ``chart``."""
        c = self.curvature()
        return to_chart(self.chart, self._from_tangent(geometry.log0(from_chart(self.chart, x, c), c), c), c)

    def _from_tangent(self, tangent: Tensor, c: Tensor) -> Tensor:
        return geometry.exp0(nn.functional.linear(tangent, self.weight, self.bias), c)

    def extra_repr(self) -> str:
        return (
            f"in_features={self.in_features}, out_features={self.out_features}, "
            f"bias={self.bias is not None}, chart={self.chart}"
        )


class KleinLinear(TangentLinear):
    """The Klein fully connected layer: Exp0(W Log0(x)) (+) Exp0(b).

    Args:
        in_features: The dimension of an input point.
        out_features: The dimension of an output point.
        bias: Whether to learn b.
        chart: The coordinates of the points: "pv", "poincare", "klein" or "lorentz", which has one more, the time,
            first.
        curvature: A ``Curvature`` to share with other layers, or a number for a fixed c = -K.
        device: Where the parameters are made.
        dtype: Their floating-point type.

    Shape:
        Points (..., in_features) -> points (..., out_features).

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> layer = nn.KleinLinear(8, 4)
        >>> layer(torch.randn(5, 8)).shape
        torch.Size([5, 4])
    """

    _bias_scale: ClassVar[int] = 1

    def _from_tangent(self, tangent: Tensor, c: Tensor) -> Tensor:
        y = geometry.exp0(tangent @ self.weight.T, c)
        return y if self.bias is None else geometry.add(y, geometry.exp0(self._bias_scale * self.bias, c), c)


class MobiusLinear(KleinLinear):
    """The Möbius fully connected layer: Exp0(W Log0(x)) (+) Exp0(2b).

    It is ``KleinLinear`` with 2b, because the Poincaré ball's tangent vectors count double.

    Args:
        in_features: The dimension of an input point.
        out_features: The dimension of an output point.
        bias: Whether to learn b.
        chart: The coordinates of the points: "pv", "poincare", "klein" or "lorentz", which has one more, the time,
            first.
        curvature: A ``Curvature`` to share with other layers, or a number for a fixed c = -K.
        device: Where the parameters are made.
        dtype: Their floating-point type.

    Shape:
        Points (..., in_features) -> points (..., out_features).

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> layer = nn.MobiusLinear(8, 4)
        >>> layer(torch.randn(5, 8)).shape
        torch.Size([5, 4])
    """

    _bias_scale = 2
