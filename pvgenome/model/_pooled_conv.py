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

_VALUES_AT_ONCE = 2**19
_NEVER_WINS = -1e30


def can_look_up(x: Tensor) -> bool:
    """Whether ``pooled_conv`` serves for x: it is on the CPU, needs no gradient, and is one-hot or zero."""
    return x.is_cpu and not x.requires_grad and bool(((x == 0) | (x == 1)).all() and (x.sum(1) <= 1).all())


def pooled_conv(x: Tensor, kernel: Tensor, gain: Tensor, offset: Tensor, inside: Tensor, pool: int) -> Tensor:
    """max_pool(conv(x, kernel) + offset * gain) over the positions ``inside``.

    x (batch, 4, length), kernel (out, 4, odd width), offset (out), gain and inside (batch, 1, length)
    -> (batch, out, ceil(length / pool)). A pool that is wholly outside has no meaningful value.
    """
    pooled: Tensor = _PooledConv.apply(x.mT, kernel, gain.mT, offset, ~inside.mT, pool)  # type: ignore[no-untyped-call]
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
        ctx: Any, x: Tensor, kernel: Tensor, gain: Tensor, offset: Tensor, outside: Tensor, pool: int
    ) -> Tensor:
        batch, length, _ = x.shape
        table, entries = _triplets(x, kernel.detach())
        # Two more entries add the offset, and sink the positions that are outside.
        entries = torch.cat([entries, (len(table) + torch.arange(2)).expand(batch, length, 2)], dim=-1)
        table = torch.cat([table, offset.detach()[None], table.new_full((1, len(offset)), _NEVER_WINS)])
        shares = functional.pad(torch.cat([gain, outside.to(gain.dtype)], dim=-1), (entries.shape[-1] - 2, 0), value=1)

        rows, pieces = math.ceil(_VALUES_AT_ONCE / (length * len(offset))), []
        for some, their in zip(entries.split(rows), shares.split(rows), strict=True):
            sums = functional.embedding_bag(
                some.flatten(0, 1), table, per_sample_weights=their.flatten(0, 1), mode="sum"
            )
            image = sums.view(-1, 1, length, len(offset)).permute(0, 3, 1, 2)
            pieces.append(functional.max_pool2d(image, (1, pool), ceil_mode=True, return_indices=True))
        values, winners = (torch.cat([piece[part].squeeze(2).mT for piece in pieces]) for part in (0, 1))
        ctx.save_for_backward(x, kernel, gain, offset, winners)
        return values

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, kernel, gain, offset, winners = ctx.saved_tensors
        (batch, length, _), width = x.shape, kernel.shape[-1]
        windows = functional.pad(x, (0, 0, width // 2, width // 2)).unfold(1, width, 1).mT.flatten(2)
        chosen = (winners + length * torch.arange(batch).view(-1, 1, 1)).flatten(0, 1).T.contiguous()
        shares = grad.flatten(0, 1).T.contiguous()
        inputs = torch.cat([windows, gain], dim=-1).flatten(0, 1)
        sums = functional.embedding_bag(chosen, inputs, per_sample_weights=shares, mode="sum")
        grad_gain = x.new_zeros(batch, length).scatter_add_(1, winners.flatten(1), (grad * offset).flatten(1))
        return None, sums[:, :-1].unflatten(1, (width, 4)).mT, grad_gain.unsqueeze(-1), sums[:, -1], None, None
