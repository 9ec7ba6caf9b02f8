"""One block of the network."""

import math

import torch
from torch import Tensor, nn

from pvgenome import geometry
from pvgenome.config._schema import ModelConfig
from pvgenome.model._layers import EuclideanConv, Layers
from pvgenome.model._pooled_conv import can_look_up, pooled_conv
from pvgenome.nn._conv import Conv


class Block(nn.Module):
    """Convolution, max-pooling, norm and activation.

    A residual block goes on with a second convolution and norm, adds its pooled input if that has its width,
    and ends with the activation again.
    """

    def __init__(self, config: ModelConfig, index: int, layers: Layers) -> None:
        super().__init__()
        place, width, kernel = f"block{index + 1}", config.widths[index], config.kernels[index]
        bare = config.bare_last_conv and index == len(config.widths) - 1
        self.conv = layers.conv(place, [4, *config.widths][index], width, kernel)
        self.pool = config.pools[index]
        self.looks_up = index == 0 and self.pool > 1 and config.conv != "poincare"
        self.norm = None if bare else layers.norm(place, width)
        self.activation = nn.Identity() if bare else layers.activation(place)
        residual = config.residual != "none"
        self.second_conv = layers.conv(place, width, width, kernel) if residual else None
        self.second_norm = layers.norm(place, width) if residual else None
        self.join = config.residual if index > 0 and config.widths[index - 1] == width else "none"

    def forward(self, x: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Takes and gives (batch, channels, length) with the origin in the padding, and the rows' lengths."""
        # The second half of a convolution never decreases, so it runs after the pooling, on fewer values.
        y, shorter = self._pooled(x, lengths), (lengths + self.pool - 1) // self.pool
        inside = before_end(y, shorter)
        y = self.activation(_normalised(self.conv, self.norm, y, inside)) * inside
        if self.second_conv is not None:
            y = _normalised(self.second_conv, self.second_norm, self.second_conv._first_half(y), inside)
            if self.join != "none":
                y = self._joined(_max_pool(x, lengths, self.pool).where(inside, 0), y)
            y = self.activation(y) * inside
        return y, shorter

    def _pooled(self, x: Tensor, lengths: Tensor) -> Tensor:
        if self.looks_up and can_look_up(x):
            return pooled_conv(x, *self.conv._terms(x), lengths, self.pool)
        return _max_pool(self.conv._first_half(x), lengths, self.pool)

    def _joined(self, x: Tensor, y: Tensor) -> Tensor:
        if self.join == "sum":
            return x + y
        assert isinstance(self.conv, Conv)
        return geometry.add(x.mT, y.mT, self.conv.curvature()).mT


def before_end(x: Tensor, lengths: Tensor) -> Tensor:
    """(batch, 1, length), True before each row's end."""
    return torch.arange(x.shape[-1], device=x.device) < lengths.view(-1, 1, 1)


def _normalised(conv: Conv | EuclideanConv, norm: nn.Module | None, readings: Tensor, inside: Tensor) -> Tensor:
    points = conv._second_half(readings.where(inside, 0))
    return points if norm is None else norm(points, inside.squeeze(1))


def _max_pool(x: Tensor, lengths: Tensor, pool: int) -> Tensor:
    if pool == 1:
        return x
    x = x + x.new_zeros(()).where(before_end(x, lengths), -math.inf)
    return nn.functional.max_pool2d(x.unsqueeze(2), (1, pool), ceil_mode=True).squeeze(2)
