"""Builds the layer that a config names for each place in the network."""

import torch
from torch import Tensor, nn

from pvgenome import nn as pvnn
from pvgenome.config._schema import ModelConfig
from pvgenome.nn._norm import MaskedBatchNorm


class EuclideanConv(nn.Conv1d):
    """An ordinary convolution that keeps a channels-last input in that faster layout."""

    def __init__(self, in_channels: int, out_channels: int, kernel_size: int) -> None:
        super().__init__(in_channels, out_channels, kernel_size, padding=kernel_size // 2)

    def forward(self, input: Tensor) -> Tensor:
        """(batch, in_channels, length) -> (batch, out_channels, length)."""
        padding = (0, self.kernel_size[0] // 2)
        return nn.functional.conv2d(input.unsqueeze(2), self.weight.unsqueeze(2), self.bias, padding=padding).squeeze(2)

    def sinh_distances(self, x: Tensor) -> Tensor:
        """The whole convolution: in flat space, nothing is left for ``to_points``."""
        return self.forward(x)

    def to_points(self, sinh_distances: Tensor) -> Tensor:
        """The identity."""
        return sinh_distances

    def _terms(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        assert self.bias is not None
        return self.weight, torch.ones_like(x[:, :1]), self.bias


class Layers:
    """The layers of one network. Each curvature that they need is made on first use and kept in ``curvatures``."""

    def __init__(self, config: ModelConfig) -> None:
        self._config = config
        self.curvatures: dict[str, pvnn.Curvature] = {}

    def _curvature(self, place: str) -> pvnn.Curvature:
        name = f"curvature_{place}" if self._config.curvature == "per_layer" else "curvature"
        if name not in self.curvatures:
            self.curvatures[name] = pvnn.Curvature(-self._config.K, learnable=self._config.curvature != "fixed")
        return self.curvatures[name]

    def conv(self, place: str, inputs: int, outputs: int, kernel: int) -> EuclideanConv | pvnn.PVConv1d:
        """A convolution that keeps the length."""
        if self._config.conv == "euclidean":
            return EuclideanConv(inputs, outputs, kernel)
        return pvnn.PVConv1d(inputs, outputs, kernel, padding=kernel // 2, curvature=self._curvature(place))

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
        return pvnn.GyroBatchNorm(
            width,
            statistics=config.statistics,
            steps=config.frechet_steps,
            scale=config.norm_scale,
            dim=1,
            curvature=curvature,
        )

    def activation(self, place: str) -> nn.Module:
        """An activation of (batch, width, length)."""
        if self._config.activation == "tangent":
            return pvnn.TangentActivation(self._config.nonlinearity, dim=1, curvature=self._curvature(place))
        return pvnn.DirectActivation(self._config.nonlinearity)

    def fc(self, inputs: int) -> nn.Module:
        """The FC layer with its activation."""
        width, activation = self._config.fc_width, self._config.fc_activation
        if self._config.fc == "euclidean":
            return nn.Sequential(nn.Linear(inputs, width), pvnn.DirectActivation(activation))
        curvature = self._curvature("fc")
        if self._config.fc == "tangent":
            linear = pvnn.TangentLinear(inputs, width, curvature=curvature)
            return nn.Sequential(linear, pvnn.TangentActivation(activation, curvature=curvature))
        return pvnn.PVLinear(inputs, width, activation=activation, curvature=curvature)

    def head(self, classes: int) -> nn.Module:
        """The classifier of the FC layer's points."""
        if self._config.head == "euclidean":
            return nn.Linear(self._config.fc_width, classes)
        return pvnn.PVMLR(self._config.fc_width, classes, curvature=self._curvature("head"))
