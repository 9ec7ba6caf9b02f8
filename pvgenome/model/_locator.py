"""The locator: a small network that says, for each bin of a genome, how much of it lies in an element."""

import math

import torch
from torch import Tensor

from pvgenome.config import ModelConfig
from pvgenome.model._layers import Layers
from pvgenome.model._network import Body
from pvgenome.model._rows import reverse_complement


class Locator(Body):
    """Convolutions and a head alone, so that the windows around all bins share every convolution."""

    def __init__(self, config: ModelConfig) -> None:
        layers = Layers(config)
        super().__init__(config, layers)
        self.head = layers.head(config.widths[-1], 1)
        self.bin = math.prod(config.pools)
        reach = sum(kernel // 2 * math.prod(config.pools[:index]) for index, kernel in enumerate(config.kernels))
        self.margin = math.ceil(reach / self.bin) * self.bin  # no base further from a bin changes its logit
        self.fused = True

    def forward(self, codes: Tensor) -> Tensor:
        """Codes (batch, bins * bin) -> logits (batch, bins): the larger of the two strands'."""
        x = torch.cat([codes, reverse_complement(codes, None)])
        for block in self.blocks:
            x, _ = block(x)
        forward, reverse = self.head(x.mT.flatten(0, 1)).view(2, len(codes), -1)
        return torch.maximum(forward, reverse.flip(-1))
