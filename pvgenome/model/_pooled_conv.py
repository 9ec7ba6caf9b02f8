"""The wide first convolution and its max-pooling as one step, for one-hot input on a CPU.

Forward, a filter's response to three bases at a time is looked up in a table, in pieces that stay in the cache.
Backward, only the winner of each pool has a gradient, so only those windows are read.
"""

import math
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

_VALUES_AT_ONCE = 2**20
_NEVER_WINS = -1e30


def can_look_up(x: Tensor) -> bool:
    """Whether ``pooled_conv`` serves for x: it is on the CPU, needs no gradient, and is one-hot or zero."""
    return x.is_cpu and not x.requires_grad and bool(((x == 0) | (x == 1)).all() and (x.sum(1) <= 1).all())


def pooled_conv(x: Tensor, kernel: Tensor, gain: Tensor, offset: Tensor, lengths: Tensor, pool: int) -> Tensor:
    """max_pool(conv(x, kernel) + offset * gain) over the positions before each row's end.

    x (batch, 4, length), kernel (out, 4, odd width), gain (batch, 1, length), offset (out), lengths (batch)
    -> (batch, out, ceil(length / pool)). A pool that lies wholly in the padding has no meaningful value.
    """
    pooled: Tensor = _PooledConv.apply(x.mT, kernel, gain.mT, offset, lengths, pool)  # type: ignore[no-untyped-call]
    return pooled.mT


def _triplets(x: Tensor, kernel: Tensor) -> tuple[Tensor, Tensor]:
    """A table (entries, out), and the entries (batch, length, groups) that sum to each window's response."""
    width = kernel.shape[-1]
    groups = math.ceil(width / 3)
    # By position in the group, then by base: 0 for none, and 1 to 4 for A, C, G, T.
    first, second, third = (
        functional.pad(kernel.permute(2, 1, 0), (0, 0, 1, 0, 0, -width % 3)).unflatten(0, (-1, 3)).unbind(1)
    )
    table = (first[:, :, None, None] + second[:, None, :, None] + third[:, None, None, :]).flatten(0, 3)
    bases = functional.pad((x @ x.new_tensor([1, 2, 3, 4])).long(), (width // 2, width // 2 + -width % 3))
    words = 25 * bases[:, :-2] + 5 * bases[:, 1:-1] + bases[:, 2:]
    return table, words.unfold(1, 3 * groups - 2, 1)[..., ::3] + 125 * torch.arange(groups)


class _PooledConv(torch.autograd.Function):
    """Works with the channels last."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, kernel: Tensor, gain: Tensor, offset: Tensor, lengths: Tensor, pool: int
    ) -> Tensor:
        (batch, length, _), filters = x.shape, len(kernel)
        table, entries = _triplets(x, kernel.detach())
        # Two more entries add the offset, and sink the padding.
        entries = torch.cat([entries, (len(table) + torch.arange(2)).expand(batch, length, 2)], dim=-1)
        table = torch.cat([table, offset.detach()[None], table.new_full((1, filters), _NEVER_WINS)])
        inside = torch.arange(length) < lengths[:, None]
        shares = functional.pad(torch.cat([gain, ~inside[..., None]], dim=-1), (entries.shape[-1] - 2, 0), value=1)

        values = x.new_zeros(batch, math.ceil(length / pool), filters)
        winners = torch.zeros_like(values, dtype=torch.long)
        # Rows of like length share a piece, which ends with the longest of them, so padding costs little.
        ends, order = lengths.sort(descending=True)
        start = 0
        while start < batch:
            end = int(ends[start])
            rows = order[start : start + math.ceil(_VALUES_AT_ONCE / (end * filters))]
            some, weights = entries[rows, :end].flatten(0, 1), shares[rows, :end].flatten(0, 1)
            sums = functional.embedding_bag(some, table, per_sample_weights=weights, mode="sum")
            image = sums.view(-1, 1, end, filters).permute(0, 3, 1, 2)
            best, at = functional.max_pool2d(image, (1, pool), ceil_mode=True, return_indices=True)
            values[rows, : best.shape[-1]], winners[rows, : best.shape[-1]] = best.squeeze(2).mT, at.squeeze(2).mT
            start += len(rows)
        ctx.save_for_backward(x, kernel, gain, offset, inside, winners)
        return values

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, kernel, gain, offset, inside, winners = ctx.saved_tensors
        (batch, length, _), width = x.shape, kernel.shape[-1]
        padded = functional.pad(x, (0, 0, width // 2, width // 2)).flatten()
        row, position = inside.nonzero().T
        windows = padded.unfold(0, 4 * width, 4).index_select(0, row * (length + width - 1) + position)
        packed = inside.flatten().cumsum(0).view(batch, length) - 1
        chosen = packed.gather(1, winners.flatten(1)).view(-1, len(kernel)).T.contiguous()
        shares = grad.flatten(0, 1).T.contiguous()
        grad_kernel = functional.embedding_bag(chosen, windows, per_sample_weights=shares, mode="sum")
        grad_offset = (grad * gain.squeeze(-1).gather(1, winners.flatten(1)).view(grad.shape)).sum((0, 1))
        grad_gain = x.new_zeros(batch, length).scatter_add_(1, winners.flatten(1), (grad * offset).flatten(1))
        return None, grad_kernel.unflatten(1, (width, 4)).mT, grad_gain.unsqueeze(-1), grad_offset, None, None
