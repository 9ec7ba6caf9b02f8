"""The locator: a small network that says, for each bin of a genome, how much of it lies in an element."""

import math

import torch
from torch import Tensor

from pvgenome.config import ModelConfig
from pvgenome.model._blocks import Body
from pvgenome.model._layers import Layers
from pvgenome.model._rows import reverse_complement

_CPU_BASES, _MOST_GPU_BASES = 2**17, 2**21
_GPU_BYTES_PER_VALUE = 32  # of the first layer: float32, on two strands, in up to four tensors at a time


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

    def bases_at_once(self) -> int:
        """How many bases fill one pass of a scan. The piece that fills it can make it up to twice as long.

        A pass is hundreds of operations, and a GPU waits for the launch of each. So its longest pass may take a quarter
        of its memory.
        """
        if self.device.type == "cpu":
            return _CPU_BASES
        memory = torch.cuda.get_device_properties(self.device).total_memory
        fitting = memory / 4 / (2 * _GPU_BYTES_PER_VALUE * self.config.widths[0])
        return min(1 << int(math.log2(fitting)), _MOST_GPU_BASES)

    def forward(self, codes: Tensor) -> Tensor:
        """Codes (batch, bins * bin) -> logits (batch, bins): the larger of the two strands'."""
        x = torch.cat([codes, reverse_complement(codes, None)])
        for block in self.blocks:
            x, _ = block(x)
        forward, reverse = self.head(x.mT.flatten(0, 1)).view(2, len(codes), -1)
        return torch.maximum(forward, reverse.flip(-1))
