"""Fully connected layers with one unit for each coordinate of the output."""

import torch
from torch import Tensor

from pvgenome import geometry
from pvgenome.geometry import unit
from pvgenome.nn._activation import Nonlinearity, activate, checked
from pvgenome.nn._base import full_precision
from pvgenome.nn._charts import Chart, checked_chart, from_chart, to_chart
from pvgenome.nn._curvature import Curvature
from pvgenome.nn._families import (
    LORENTZ_BOUND,
    BallHyperplanes,
    FusedHyperplanes,
    Horospheres,
    LorentzMaps,
    NewParameter,
    Units,
)


class _Linear(Units):
    def __init__(
        self,
        in_features: int,
        out_features: int,
        *,
        activation: Nonlinearity = "none",
        bias: bool | None = None,
        chart: Chart = "pv",
        curvature: Curvature | float = 1.0,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__((out_features, in_features), curvature, device, dtype, bias=bias)
        self.in_features, self.out_features = in_features, out_features
        self.activation, self.chart = checked(activation), checked_chart(chart)

    @full_precision
    def forward(self, x: Tensor) -> Tensor:
        """(..., in_features) -> (..., out_features), both in the layer's ``chart``."""
        c = self.curvature()
        return to_chart(self.chart, self._map(from_chart(self.chart, x, c), c), c)

    def _map(self, x: Tensor, c: Tensor) -> Tensor:
        return self._points(self._read(x, c), self.activation, c)

    def extra_repr(self) -> str:
        return (
            f"in_features={self.in_features}, out_features={self.out_features}, "
            f"activation={self.activation}, bias={self.bias is not None}, chart={self.chart}"
        )


class PVLinear(_Linear, FusedHyperplanes):
    """The PV fully connected layer, which takes the place of ``torch.nn.Linear``.

    Output k is sinh(s act(v_k(x))) / s, where v_k is the logit of ``PVMLR`` and act is ``activation``.

    Args:
        in_features: The dimension of an input point.
        out_features: The dimension of an output point.
        activation: "none", "relu" or "tanh".
        bias: Whether to add a learned gyro bias, y (+) Exp0(bias). By default there is none.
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
        >>> layer = nn.PVLinear(8, 4)
        >>> layer(torch.randn(5, 8)).shape
        torch.Size([5, 4])
    """

    def _map(self, x: Tensor, c: Tensor) -> Tensor:
        if self._can_fuse(x, self.z, c):
            return self._fused_bias(self._fused_map(x, c, self.activation), c)
        return super()._map(x, c)


class PoincareLinear(_Linear, BallHyperplanes):
    """The Poincaré fully connected layer: ``PVLinear`` over the logits of ``ShimizuMLR``.

    Args:
        in_features: The dimension of an input point.
        out_features: The dimension of an output point.
        activation: "none", "relu" or "tanh".
        bias: Whether to add a learned gyro bias, y (+) Exp0(bias). By default there is none.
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
        >>> layer = nn.PoincareLinear(8, 4)
        >>> layer(torch.randn(5, 8)).shape
        torch.Size([5, 4])
    """


class BusemannLinear(_Linear, Horospheres):
    """The Busemann fully connected layer (BFC).

    Output k is sinh(s act(v_k(x))) / s, where v_k is the logit of ``BusemannMLR`` and act is ``activation``.

    Args:
        in_features: The dimension of an input point.
        out_features: The dimension of an output point.
        activation: "none", "relu" or "tanh".
        bias: Whether to add a learned gyro bias, y (+) Exp0(bias). By default there is none.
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
        >>> layer = nn.BusemannLinear(8, 4)
        >>> layer(torch.randn(5, 8)).shape
        torch.Size([5, 4])
    """


class LorentzLinear(_Linear, LorentzMaps):
    """The Lorentz fully connected layer: an ordinary linear map of the point's hyperboloid coordinates.

    The output is act(W x + w_time t + bias), where t = g(x) / s is the time coordinate.

    Args:
        in_features: The dimension of an input point.
        out_features: The dimension of an output point.
        activation: "none", "relu" or "tanh".
        bias: Whether to add a learned bias. By default there is one.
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
        >>> layer = nn.LorentzLinear(8, 4)
        >>> layer(torch.randn(5, 8)).shape
        torch.Size([5, 4])
    """


class GatedLorentzLinear(LorentzLinear):
    """A Lorentz fully connected layer whose output's length is set by a learned gate.

    The direction is that of ``LorentzLinear``, and the length is scale sigmoid(<gate_weight, (t, x)> + gate_bias). The
    activation comes last.

    Args:
        in_features: The dimension of an input point.
        out_features: The dimension of an output point.
        activation: "none", "relu" or "tanh".
        bias: Whether to add a learned bias. By default there is one.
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
        >>> layer = nn.GatedLorentzLinear(8, 4)
        >>> layer(torch.randn(5, 8)).shape
        torch.Size([5, 4])
    """

    def _create(self, new: NewParameter, shape: tuple[int, ...]) -> None:
        super()._create(new, shape)
        self.gate_weight, self.gate_bias, self.log_scale = new(1 + shape[1]), new(), new()

    def _initialise(self) -> None:
        super()._initialise()
        self.gate_weight.uniform_(-LORENTZ_BOUND, LORENTZ_BOUND)
        self.gate_bias.zero_()
        self.log_scale.fill_(2.3)

    def _map(self, x: Tensor, c: Tensor) -> Tensor:
        gate = torch.sigmoid(geometry.to_lorentz(x, c) @ self.gate_weight + self.gate_bias).unsqueeze(-1)
        direction = unit(self._points(self._read(x, c), "none", c))
        return activate(self.activation, self.log_scale.exp() * gate * direction)
