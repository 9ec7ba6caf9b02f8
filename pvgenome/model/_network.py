"""The one network class: an ordinary module from one-hot DNA to logits."""

import math

import torch
from torch import Tensor, nn

from pvgenome.config._schema import ModelConfig
from pvgenome.model._block import Block, before_end
from pvgenome.model._layers import Layers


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
        self.conv_lift = layers.lift("block1", None, config.conv, dim=1)
        self.blocks = nn.ModuleList(Block(config, index, layers) for index in range(len(config.widths)))
        self.dropout = nn.Dropout(config.dropout)
        self.fc_lift = layers.lift("fc", config.conv, config.fc)
        self.fc = layers.fc(config.widths[-1] * (2 if config.readout == "pool" else self._positions))
        self.head_lift = layers.lift("head", config.fc, config.head)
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
        points: Tensor = self.head_lift(self.fc(self.fc_lift(self.dropout(features))))
        return points

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return next(self.parameters()).device

    def curvatures(self) -> dict[str, float]:
        """K now, for each curvature by name. A Euclidean network has none."""
        return {name: curvature.K for name, curvature in self._curvatures.items()}

    def _features(self, x: Tensor, lengths: Tensor) -> Tensor:
        x = self.conv_lift(x * before_end(x, lengths))
        for block in self.blocks:
            x, lengths = block(x, lengths)
        if self.config.readout == "pool":
            largest = x.masked_fill(~before_end(x, lengths), -math.inf).amax(-1)
            return torch.cat([largest, x.sum(-1) / lengths.unsqueeze(-1)], dim=-1)
        if int(lengths.max()) > self._positions:
            raise ValueError(f"a network with the flatten readout takes {self.window} bases at most")
        return nn.functional.pad(x, (0, self._positions - x.shape[-1])).flatten(1)


def _reverse_complement(x: Tensor, lengths: Tensor) -> Tensor:
    """The other strand of each row, with its padding still at the end."""
    source = (lengths.view(-1, 1, 1) - 1 - torch.arange(x.shape[-1], device=x.device)) % x.shape[-1]
    return x.gather(-1, source.expand_as(x)).flip(1)
