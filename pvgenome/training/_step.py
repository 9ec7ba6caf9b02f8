"""The loss of one batch, of which this process works on its share. Nothing here waits for the device."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from pvgenome.config import TrainingConfig
from pvgenome.evaluation import Counts
from pvgenome.model import Network
from pvgenome.nn import share_statistics
from pvgenome.planning import Ranks

_UNEVEN = 3


class Step:
    """Every rank draws the same batch and dropout and takes every n-th row, so their number changes no result."""

    def __init__(self, network: Network, config: TrainingConfig, ranks: Ranks, truth: Counts) -> None:
        self._network, self._config, self._size = network, config, ranks.size
        self._mine = slice(ranks.rank, None, ranks.size)
        self._forward: Callable[[Tensor, Tensor], Tensor] = network
        self._weights = torch.tensor(class_weights(truth, network.num_classes, config.balance), dtype=torch.float32)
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
        mine, self._weights = truth[self._mine], self._weights.to(truth.device)
        losses = nn.functional.cross_entropy(logits, mine, label_smoothing=smoothing, reduction="none")
        return (losses * self._weights[mine]).sum() * (self._size / len(truth))

    @torch.no_grad()
    def observe(self, codes: Tensor, lengths: Tensor) -> None:
        """Only show the batch to the norms."""
        self._network(*self._share(codes, lengths))

    def _share(self, codes: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        self._dropout.rows = len(codes)
        return codes[self._mine], lengths[self._mine]


def class_weights(truth: Counts, classes: int, balance: float | None) -> NDArray[np.float64]:
    """Each class's rows to the power -balance, with mean 1 over the rows. A class that only decoys have gets 1."""
    counts = np.bincount(truth, minlength=classes)
    if balance is None:
        balance = 0.5 if counts.max() > _UNEVEN * counts[counts > 0].min() else 0.0
    weights = counts.clip(min=1) ** -float(balance)
    return np.where(counts > 0, weights / weights[truth].mean(), 1)


class _SharedDropout(nn.Dropout):
    def __init__(self, p: float, mine: slice) -> None:
        super().__init__(p)
        self.mine, self.rows = mine, 0

    def forward(self, input: Tensor) -> Tensor:
        return input * super().forward(input.new_ones(self.rows, input.shape[1]))[self.mine] if self.training else input
