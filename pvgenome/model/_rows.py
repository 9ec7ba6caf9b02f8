"""Rows of unequal length in one tensor, whose last axis is the position. Lengths of None mean no padding."""

import math

import torch
from torch import Tensor, nn

from pvgenome.sequence import UNKNOWN


def before_end(x: Tensor, lengths: Tensor) -> Tensor:
    """(batch, 1, length), True before each row's end."""
    return torch.arange(x.shape[-1], device=x.device) < lengths.view(-1, 1, 1)


def zero_padding(x: Tensor, lengths: Tensor | None) -> Tensor:
    """Finite values (batch, channels, length), with the origin in the padding."""
    return x if lengths is None else x * before_end(x, lengths)


def pooled_lengths(lengths: Tensor | None, pool: int) -> Tensor | None:
    """How many pools each row reaches into."""
    return None if lengths is None else (lengths + pool - 1) // pool


def max_pool(x: Tensor, lengths: Tensor | None, pool: int) -> Tensor:
    """Each pool's largest value before the row's end, and 0 for a pool that lies wholly after it."""
    if pool == 1:
        return x
    if lengths is not None:
        x = x + x.new_zeros(()).where(before_end(x, lengths), -math.inf)
    if torch.compiler.is_exporting():  # one graph serves every length, and its pool's size is a constant
        x = nn.functional.pad(x, (0, pool - 1), value=-math.inf)
        x = nn.functional.max_pool2d(x.unsqueeze(2), (1, pool)).squeeze(2)
    elif torch.compiler.is_compiling() and x.shape[-1] <= pool:  # a pool of the row's size would need its own graph
        x = x.max(-1, keepdim=True).values
    elif torch.compiler.is_compiling():  # the compiler cannot lower max_pool2d for a length that varies
        pools = (x.shape[-1] + pool - 1) // pool
        x = nn.functional.pad(x, (0, pools * pool - x.shape[-1]), value=-math.inf)
        x = x.unflatten(-1, (pools, pool)).max(-1).values
    else:
        x = nn.functional.max_pool2d(x.unsqueeze(2), (1, min(pool, x.shape[-1])), ceil_mode=True).squeeze(2)
    shorter = pooled_lengths(lengths, pool)
    return x if shorter is None else x.where(before_end(x, shorter), 0)


def one_hot(codes: Tensor, dtype: torch.dtype) -> Tensor:
    """(batch, length) -> (batch, 4, length). In memory the channels come last, the faster layout for convolutions."""
    return (codes.unsqueeze(-1) == torch.arange(4, device=codes.device)).to(dtype).mT


def as_base_codes(x: Tensor) -> Tensor:
    """Codes (batch, length) as they are, or the likeliest base at each position of (batch, 4, length)."""
    return x if x.dim() == 2 else x.argmax(1).masked_fill(x.amax(1) < 0.5, UNKNOWN)


def reverse_complement(x: Tensor, lengths: Tensor | None) -> Tensor:
    """The reverse complement of each row of codes or channels, with its padding still at the end."""
    if lengths is None:
        x = x.flip(-1)
    else:
        source = (lengths.unsqueeze(-1) - 1 - torch.arange(x.shape[-1], device=x.device)).clamp_min(0)
        x = x.gather(-1, source if x.dim() == 2 else source.unsqueeze(1).expand_as(x))
    return x ^ 3 if x.dim() == 2 else x.flip(1)  # any code above 3 is an unknown base
