"""Moves a batch to its device in one transfer."""

from collections.abc import Sequence

import torch
from torch import Tensor


def uploaded(tensors: Sequence[Tensor], device: torch.device) -> tuple[Tensor, ...]:
    """The tensors on the device. Those from the CPU travel as one block of bytes, for which a GPU does not wait."""
    moved = [at for at, tensor in enumerate(tensors) if tensor.is_cpu and device.type != "cpu"]
    if not moved:
        return tuple(tensors)
    moved.sort(key=lambda at: -tensors[at].element_size())  # so that each starts at a multiple of its element's size
    block = torch.cat([tensors[at].contiguous().view(-1).view(torch.uint8) for at in moved])
    block = block.pin_memory() if device.type == "cuda" else block
    parts = block.to(device, non_blocking=True).split([tensors[at].nbytes for at in moved])
    arrived = {at: part.view(tensors[at].dtype).view(tensors[at].shape) for at, part in zip(moved, parts, strict=True)}
    return tuple(arrived.get(at, tensor) for at, tensor in enumerate(tensors))
