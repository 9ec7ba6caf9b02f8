"""The loss of one batch, of which this process works on its share. Nothing here waits for the device."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from pvgenome.config._schema import TrainingConfig
from pvgenome.model._network import Network
from pvgenome.nn import share_statistics
from pvgenome.training._ranks import Ranks


class Step:
    """Every rank draws the same batch and dropout and takes every n-th row, so their number changes no result."""

    def __init__(self, network: Network, config: TrainingConfig, ranks: Ranks) -> None:
        self._network, self._config, self._size = network, config, ranks.size
        self._mine = slice(ranks.rank, None, ranks.size)
        self._forward: Callable[[Tensor, Tensor], Tensor] = network
        self._dropout = _SharedDropout(network.dropout.p, self._mine)
        network.train_convolutions_in(getattr(torch, config.conv_precision))
        if ranks.size > 1:
            share_statistics(network)
            network.dropout = self._dropout

    def compile(self) -> None:
        """Fuse the element-wise chains and, unless the step talks to other ranks, replay it as CUDA graphs."""
        mode = "reduce-overhead" if self._size == 1 else "default"
        self._forward = torch.compile(self._network.forward, mode=mode, dynamic=False)

    def loss(self, codes: Tensor, lengths: Tensor, truth: Tensor) -> Tensor:
        """This rank's part, scaled so that the mean over the ranks is the batch's mean loss."""
        logits, smoothing = self._forward(*self._share(codes, lengths)), self._config.label_smoothing
        total = nn.functional.cross_entropy(logits, truth[self._mine], label_smoothing=smoothing, reduction="sum")
        return total * (self._size / len(truth))

    @torch.no_grad()
    def observe(self, codes: Tensor, lengths: Tensor) -> None:
        """Only show the batch to the norms."""
        self._network(*self._share(codes, lengths))

    def _share(self, codes: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        self._dropout.rows = len(codes)
        return codes[self._mine], lengths[self._mine]


class _SharedDropout(nn.Dropout):
    def __init__(self, p: float, mine: slice) -> None:
        super().__init__(p)
        self.mine, self.rows = mine, 0

    def forward(self, input: Tensor) -> Tensor:
        return input * super().forward(input.new_ones(self.rows, input.shape[1]))[self.mine] if self.training else input
