"""Batch statistics over all the processes of a distributed run, which torch's ``SyncBatchNorm`` gives only its own."""

from typing import Any

import torch
from torch import Tensor, distributed, nn


class BatchStatistics(nn.Module):
    """A layer that takes every sum over its batch through ``_total``."""

    shared = False

    def _total(self, local: Tensor) -> Tensor:
        total: Tensor = _Total.apply(local) if self.shared else local
        return total


def share_statistics(module: nn.Module, shared: bool = True) -> None:
    """Make every pvgenome norm in ``module`` take its training statistics over all processes, or stop that.

    The processes must then run each training pass together. Their batches may differ in size.
    """
    for layer in module.modules():
        if isinstance(layer, BatchStatistics):
            layer.shared = shared


class _Total(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, local: Tensor) -> Tensor:
        total = local.clone(memory_format=torch.contiguous_format)
        distributed.all_reduce(total)
        return total

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        total: Tensor = _Total.apply(grad)
        return total
