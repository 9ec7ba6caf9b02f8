"""Builds the layer that a config names for each place in the network."""

import torch
from torch import Tensor, nn

from pvgenome import nn as pvnn
from pvgenome.config import ModelConfig
from pvgenome.nn import Conv, MaskedBatchNorm, convolve

_CONVS = {
    "pv": pvnn.PVConv1d,
    "lorentz": pvnn.LorentzConv1d,
    "poincare": pvnn.PoincareConv1d,
    "busemann": pvnn.BusemannConv1d,
}
_TANGENT_FCS = {"tangent": pvnn.TangentLinear, "mobius": pvnn.MobiusLinear, "klein": pvnn.KleinLinear}
_FCS = {
    "pv": pvnn.PVLinear,
    "poincare": pvnn.PoincareLinear,
    "lorentz": pvnn.LorentzLinear,
    "lorentz_gated": pvnn.GatedLorentzLinear,
    "busemann": pvnn.BusemannLinear,
}
_HEADS = {
    "pv": pvnn.PVMLR,
    "lorentz": pvnn.LorentzMLR,
    "ganea": pvnn.GaneaMLR,
    "shimizu": pvnn.ShimizuMLR,
    "pseudo_busemann": pvnn.PseudoBusemannMLR,
    "busemann": pvnn.BusemannMLR,
}


class EuclideanConv(nn.Conv1d):
    """An ordinary convolution that keeps a channels-last input in that faster layout."""

    _training_dtype: torch.dtype | None = None

    def __init__(self, in_channels: int, out_channels: int, kernel_size: int) -> None:
        super().__init__(in_channels, out_channels, kernel_size, padding=kernel_size // 2)

    def forward(self, input: Tensor) -> Tensor:
        """(batch, in_channels, length) -> (batch, out_channels, length)."""
        assert self.bias is not None
        if self.training and (half := self._training_dtype):
            return self.convolve(input.to(half), self.weight.to(half), self.bias.to(half)).to(input.dtype)
        return self.convolve(input, self.weight, self.bias)

    def convolve(self, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        """``forward`` with other weights."""
        return convolve(x, weight, bias, self.stride, self.padding, self.dilation, self.groups)

    def _first_half(self, x: Tensor) -> Tensor:
        return self.forward(x)

    def _second_half(self, readings: Tensor) -> Tensor:
        return readings


AnyConv = Conv | EuclideanConv


class Layers:
    """The layers of one network. Each curvature that they need is made on first use and kept in ``curvatures``."""

    def __init__(self, config: ModelConfig) -> None:
        self._config = config
        self.curvatures: dict[str, pvnn.Curvature] = {}

    def _curvature(self, place: str) -> pvnn.Curvature:
        mode = self._config.curvature
        if mode == "per_block" and place == "fc":
            place = "head"
        name = f"curvature_{place}" if mode in ("per_block", "per_layer") else "curvature"
        if name not in self.curvatures:
            self.curvatures[name] = pvnn.Curvature(-self._config.K, learnable=mode != "fixed")
        return self.curvatures[name]

    def lift(self, place: str, before: str | None, family: str, *, dim: int = -1) -> nn.Module:
        """Exp0, if it is asked for and ordinary values, from the input or the family ``before``, enter a curved one."""
        if self._config.lift and before in (None, "euclidean") and family != "euclidean":
            return pvnn.Exp0(dim=dim, curvature=self._curvature(place))
        return nn.Identity()

    def conv(self, place: str, inputs: int, outputs: int, kernel: int, *, bare: bool = False) -> AnyConv:
        """A convolution that keeps the length. A ``bare`` one never has an inner activation."""
        if self._config.conv == "euclidean":
            return EuclideanConv(inputs, outputs, kernel)
        inner = self._config.nonlinearity if self._config.activation == "inner" and not bare else "none"
        family = _CONVS[self._config.conv]
        return family(inputs, outputs, kernel, padding=kernel // 2, activation=inner, curvature=self._curvature(place))

    def norm(self, place: str, width: int) -> nn.Module | None:
        """A norm of (batch, width, length) that takes a mask."""
        config = self._config
        if config.norm == "none":
            return None
        if config.norm == "batch":
            return MaskedBatchNorm(width, dim=1)
        curvature = self._curvature(place)
        if config.norm == "tangent":
            return pvnn.TangentBatchNorm(width, dim=1, curvature=curvature)
        if config.norm == "lorentz":
            return pvnn.LorentzBatchNorm(width, scale=config.norm_scale, dim=1, curvature=curvature)
        return pvnn.GyroBatchNorm(
            width,
            statistics=config.statistics,
            steps=config.frechet_steps,
            scale=config.norm_scale,
            dim=1,
            curvature=curvature,
        )

    def activation(self, place: str) -> nn.Module | None:
        """An activation of (batch, width, length), unless that lies inside the convolutions."""
        if self._config.activation == "inner":
            return None
        if self._config.activation == "tangent":
            return pvnn.TangentActivation(self._config.nonlinearity, dim=1, curvature=self._curvature(place))
        return pvnn.DirectActivation(self._config.nonlinearity)

    def fc(self, inputs: int) -> nn.Module:
        """The FC layer with its activation."""
        width, activation = self._config.fc_width, self._config.fc_activation
        if self._config.fc == "euclidean":
            return nn.Sequential(nn.Linear(inputs, width), pvnn.DirectActivation(activation))
        curvature = self._curvature("fc")
        if self._config.fc in _TANGENT_FCS:
            linear = _TANGENT_FCS[self._config.fc](inputs, width, curvature=curvature)
            return nn.Sequential(linear, pvnn.TangentActivation(activation, curvature=curvature))
        return _FCS[self._config.fc](inputs, width, activation=activation, curvature=curvature)

    def head(self, inputs: int, classes: int) -> nn.Module:
        """The classifier."""
        if self._config.head == "euclidean":
            return nn.Linear(inputs, classes)
        return _HEADS[self._config.head](inputs, classes, curvature=self._curvature("head"))
