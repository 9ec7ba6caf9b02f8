"""Fully connected layers from PV points to PV points."""

import torch
from torch import Tensor, nn

from pvgenome import geometry
from pvgenome.nn._activation import Nonlinearity, checked
from pvgenome.nn._curvature import Curvature, CurvedLayer, empty_parameter
from pvgenome.nn._hyperplanes import Hyperplanes


class PVLinear(Hyperplanes):
    """PV fully connected layer: y_k = sinh(s act(v_k(x))) / s, where v_k is the PV MLR's logit.

    ``activation`` is the inner one. ``bias`` adds the gyro bias y (+) Exp0(bias), which the paper lacks.
    """

    def __init__(
        self,
        in_features: int,
        out_features: int,
        *,
        activation: Nonlinearity = "none",
        bias: bool = False,
        curvature: Curvature | float = 1.0,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__((out_features, in_features), curvature, device, dtype, bias=bias)
        self.in_features, self.out_features = in_features, out_features
        self.activation = checked(activation)

    def forward(self, x: Tensor) -> Tensor:
        """(..., in_features) -> (..., out_features)."""
        c = self.curvature()
        return self._points(self._sinh_distances(x, c), self.activation, c)

    def extra_repr(self) -> str:
        return (
            f"in_features={self.in_features}, out_features={self.out_features}, "
            f"activation={self.activation}, bias={self.bias is not None}"
        )


class TangentLinear(CurvedLayer):
    """Tangent fully connected layer: Exp0(W Log0(x) + b)."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        *,
        bias: bool = True,
        curvature: Curvature | float = 1.0,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__(curvature, device, dtype)
        self.in_features, self.out_features = in_features, out_features
        self.weight = empty_parameter(out_features, in_features, device=device, dtype=dtype)
        self.bias = empty_parameter(out_features, device=device, dtype=dtype) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Xavier uniform weights with gain sqrt(2), and no offset."""
        nn.init.xavier_uniform_(self.weight, gain=2**0.5)
        if self.bias is not None:
            nn.init.zeros_(self.bias)

    def forward(self, x: Tensor) -> Tensor:
        """(..., in_features) -> (..., out_features)."""
        c = self.curvature()
        return geometry.exp0(nn.functional.linear(geometry.log0(x, c), self.weight, self.bias), c)

    def extra_repr(self) -> str:
        return f"in_features={self.in_features}, out_features={self.out_features}, bias={self.bias is not None}"
