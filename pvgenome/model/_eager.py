"""Runs the network's layers in plain PyTorch: the reference, on any device and in any precision."""

import torch
from torch import Tensor, nn

from pvgenome.model._layers import AnyConv
from pvgenome.model._rows import before_end, cleared, max_pool, one_hot, pooled_lengths


class Eager:
    """The steps that a faster engine may take over."""

    def prepared(self, x: Tensor, lengths: Tensor | None, dtype: torch.dtype) -> tuple[Tensor, Tensor | None]:
        """The network's input in the form that ``convolve`` takes."""
        return one_hot(x, dtype) if x.dtype == torch.uint8 else x, lengths

    def run(self, layer: nn.Module, x: Tensor, mask: Tensor | None = None) -> Tensor:
        """One layer. Only a norm takes a mask."""
        result: Tensor = layer(x) if mask is None else layer(x, mask)
        return result

    def convolve(self, conv: AnyConv, x: Tensor, lengths: Tensor | None, pool: int, lift: nn.Module | None) -> Tensor:
        """The convolution's max-pooled points. Only the first has a ``lift``, and takes rows with any padding."""
        if lift is not None:
            x = self.run(lift, cleared(x, lengths))
        # The second half of a convolution never decreases, so it runs after the pooling, on fewer values.
        return conv._second_half(max_pool(conv._first_half(x), lengths, pool))

    def stage(
        self,
        conv: AnyConv,
        norm: nn.Module | None,
        activation: nn.Module | None,
        x: Tensor,
        lengths: Tensor | None,
        pool: int = 1,
        lift: nn.Module | None = None,
    ) -> Tensor:
        """``convolve``, then ``normalise``."""
        points = self.convolve(conv, x, lengths, pool, lift)
        shorter = pooled_lengths(lengths, pool)
        mask = None if shorter is None else before_end(points, shorter).squeeze(1)
        return self.normalise(norm, activation, points, mask)

    def normalise(self, norm: nn.Module | None, activation: nn.Module | None, x: Tensor, mask: Tensor | None) -> Tensor:
        """The norm and the activation, where there are any."""
        x = x if norm is None else self.run(norm, x, mask)
        return x if activation is None else self.run(activation, x)
