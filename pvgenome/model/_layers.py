"""Builds the layer that a config names for each place in the network."""

import math

from torch import nn

from pvgenome import nn as pvnn
from pvgenome.config import ModelConfig
from pvgenome.nn import Conv, EuclideanConv1d, MaskedBatchNorm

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
_BUSEMANN_GAIN = 8  # the initial alpha, for inputs of length 1

AnyConv = Conv | EuclideanConv1d
CONV_CLASSES = (*_CONVS.values(), EuclideanConv1d)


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
        """Exp0 where the config asks for it and Euclidean values enter a hyperbolic ``family``, else the identity.

        ``before`` is the family of the previous layer, or None for the network's input.
        """
        if self._config.lift in (True, place) and before in (None, "euclidean") and family != "euclidean":
            return pvnn.Exp0(dim=dim, curvature=self._curvature(place))
        return nn.Identity()

    def conv(self, place: str, inputs: int, outputs: int, kernel: int, *, bare: bool = False) -> AnyConv:
        """A convolution that keeps the length. A ``bare`` one never has an inner activation."""
        if self._config.conv == "euclidean":
            return EuclideanConv1d(inputs, outputs, kernel)
        inner = self._config.nonlinearity if self._config.activation == "inner" and not bare else "none"
        family, bias, curvature = _CONVS[self._config.conv], self._config.gyro_bias or None, self._curvature(place)
        return family(inputs, outputs, kernel, padding=kernel // 2, activation=inner, bias=bias, curvature=curvature)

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
        layer = _FCS[self._config.fc](inputs, width, activation=activation, curvature=curvature)
        if isinstance(layer, pvnn.BusemannLinear) and (radius := self._config.fc_radius):
            _centre_horospheres(layer, radius, math.sqrt(-self._config.K))
        return layer

    def head(self, inputs: int, classes: int) -> nn.Module:
        """The classifier."""
        if self._config.head == "euclidean":
            return nn.Linear(inputs, classes)
        return _HEADS[self._config.head](inputs, classes, curvature=self._curvature("head"))


def _centre_horospheres(layer: pvnn.BusemannLinear, radius: float, s: float) -> None:
    """In many dimensions, B_v(x) is near log(g(x)) / s for almost every v. Start with a bias that cancels this."""
    alpha = _BUSEMANN_GAIN / radius
    nn.init.constant_(layer.log_alpha, math.log(alpha))
    nn.init.constant_(layer.b, alpha * math.log(math.hypot(1, s * radius)) / s)
