"""The one network class: an ordinary module from one-hot DNA to logits."""

import math

import torch
from torch import Tensor, nn

from pvgenome.config._schema import ModelConfig
from pvgenome.model._layers import Layers
from pvgenome.model._pooled_conv import can_look_up, pooled_conv


class Network(nn.Module):
    """Blocks of convolution, max-pooling, norm and activation; a readout; an FC layer; a head.

    Inputs are (batch, 4, length) with channels A, C, G, T. ``lengths`` (batch) says where each row's padding
    starts; in evaluation, a row's result depends neither on its padding nor on the other rows.
    """

    def __init__(self, config: ModelConfig, num_classes: int) -> None:
        super().__init__()
        if config.window is None:
            raise ValueError("the config's window must be set")
        self.config, self.window, self.num_classes = config, config.window, num_classes
        self._positions = math.ceil(config.window / math.prod(config.pools))
        layers = Layers(config)
        self.blocks = nn.ModuleList(_Block(config, index, layers) for index in range(len(config.widths)))
        self.dropout = nn.Dropout(config.dropout)
        self.fc = layers.fc(config.widths[-1] * (2 if config.readout == "pool" else self._positions))
        self.head = layers.head(num_classes)
        self._curvatures = layers.curvatures

    def forward(self, x: Tensor, lengths: Tensor | None = None) -> Tensor:
        """Logits (batch, classes)."""
        logits: Tensor = self.head(self.embed(x, lengths))
        return logits

    def embed(self, x: Tensor, lengths: Tensor | None = None) -> Tensor:
        """The points (batch, fc_width) that the head classifies."""
        if lengths is None:
            lengths = torch.full(x.shape[:1], x.shape[-1], device=x.device)
        if self.config.strand == "forward":
            features = self._features(x, lengths)
        else:
            # Both strands share the filters, and each feature takes the strand on which it is stronger.
            strands = torch.cat([x.mT, _reverse_complement(x, lengths).mT]).mT
            features = torch.maximum(*self._features(strands, lengths.repeat(2)).chunk(2))
        points: Tensor = self.fc(self.dropout(features))
        return points

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return next(self.parameters()).device

    def curvatures(self) -> dict[str, float]:
        """K now, for each curvature by name. A Euclidean network has none."""
        return {name: curvature.K for name, curvature in self._curvatures.items()}

    def _features(self, x: Tensor, lengths: Tensor) -> Tensor:
        x = x * _inside(x, lengths)
        for block in self.blocks:
            x, lengths = block(x, lengths)
        if self.config.readout == "pool":
            largest = x.masked_fill(~_inside(x, lengths), -math.inf).amax(-1)
            return torch.cat([largest, x.sum(-1) / lengths.unsqueeze(-1)], dim=-1)
        if int(lengths.max()) > self._positions:
            raise ValueError(f"a network with the flatten readout takes {self.window} bases at most")
        return nn.functional.pad(x, (0, self._positions - x.shape[-1])).flatten(1)


class _Block(nn.Module):
    """Takes and gives (batch, channels, length) with the origin in the padding, and the rows' lengths."""

    def __init__(self, config: ModelConfig, index: int, layers: Layers) -> None:
        super().__init__()
        place, width = f"block{index + 1}", config.widths[index]
        bare = config.bare_last_conv and index == len(config.widths) - 1
        self.conv = layers.conv(place, [4, *config.widths][index], width, config.kernels[index])
        self.pool, self.first = config.pools[index], index == 0
        self.norm = None if bare else layers.norm(place, width)
        self.activation = nn.Identity() if bare else layers.activation(place)

    def forward(self, x: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        # The second half of a convolution never decreases, so it runs after the pooling, on fewer values.
        x = self._pooled(x, lengths)
        lengths = (lengths + self.pool - 1) // self.pool
        inside = _inside(x, lengths)
        x = self.conv.to_points(x.where(inside, 0))
        if self.norm is not None:
            x = self.norm(x, inside.squeeze(1))
        return self.activation(x) * inside, lengths

    def _pooled(self, x: Tensor, lengths: Tensor) -> Tensor:
        if self.pool == 1:
            return self.conv.sinh_distances(x)
        if self.first and can_look_up(x):
            return pooled_conv(x, *self.conv._terms(x), lengths, self.pool)
        x = self.conv.sinh_distances(x) + x.new_zeros(()).where(_inside(x, lengths), -math.inf)
        return nn.functional.max_pool2d(x.unsqueeze(2), (1, self.pool), ceil_mode=True).squeeze(2)


def _inside(x: Tensor, lengths: Tensor) -> Tensor:
    """(batch, 1, length), True before each row's end."""
    return torch.arange(x.shape[-1], device=x.device) < lengths.view(-1, 1, 1)


def _reverse_complement(x: Tensor, lengths: Tensor) -> Tensor:
    """The other strand of each row, with its padding still at the end."""
    source = (lengths.view(-1, 1, 1) - 1 - torch.arange(x.shape[-1], device=x.device)) % x.shape[-1]
    return x.gather(-1, source.expand_as(x)).flip(1)
