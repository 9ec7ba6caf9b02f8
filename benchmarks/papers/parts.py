"""Small layers that the papers' networks have around ours.

A tangent vector of the Poincaré ball is half as long as the same one in PV coordinates, so what a paper does at the
ball's origin is done here with ``stretch=BALL``.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from pvgenome import geometry

BALL = 2.0


class Lift(torch.nn.Module):
    """Exp0 of vectors, which are first shortened to ``longest``."""

    def __init__(self, c: float, stretch: float = 1.0, longest: float | None = None) -> None:
        super().__init__()
        self.c, self.stretch, self.longest = c, stretch, longest

    def forward(self, v: Tensor) -> Tensor:
        """Keeps the shape."""
        if self.longest:
            v = v * self.longest / v.norm(dim=-1, keepdim=True).clamp_min(self.longest)
        return geometry.exp0(self.stretch * v, self.c)


class AtOrigin(torch.nn.Module):
    """Exp0(function(Log0(x)))."""

    def __init__(self, function: Callable[[Tensor], Tensor], c: float, stretch: float = 1.0) -> None:
        super().__init__()
        self.function, self.c, self.stretch = function, c, stretch

    def forward(self, x: Tensor) -> Tensor:
        """Keeps the shape."""
        return geometry.exp0(self.stretch * self.function(geometry.log0(x, self.c) / self.stretch), self.c)


class InParts(torch.nn.Module):
    """A layer applied to a million values at a time. On a wide table, a CPU is faster so."""

    def __init__(self, layer: torch.nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, rows: Tensor) -> Tensor:
        """(rows, n) -> (rows, m)."""
        return torch.cat([self.layer(part) for part in rows.split(max(1, 2**20 // rows.shape[1]))])
