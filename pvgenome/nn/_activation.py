"""Activations of PV points."""

from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor, nn

from pvgenome import geometry, kernels
from pvgenome.nn._base import CurvedLayer, Fusable, full_precision
from pvgenome.nn._curvature import Curvature

Nonlinearity = Literal["none", "relu", "tanh"]

# Each keeps the origin and never decreases; pooling before a convolution's map relies on the latter.
_FUNCTIONS: dict[str, Callable[[Tensor], Tensor]] = {"none": lambda a: a, "relu": torch.relu, "tanh": torch.tanh}


def checked(name: Nonlinearity) -> Nonlinearity:
    """``name``, if it is a known nonlinearity."""
    if name not in _FUNCTIONS:
        raise ValueError(f"the activation must be one of {', '.join(_FUNCTIONS)}, not {name!r}")
    return name


def activate(name: Nonlinearity, a: Tensor) -> Tensor:
    """The named nonlinearity of every element."""
    return _FUNCTIONS[name](a)


class DirectActivation(nn.Module):
    """act(x) on PV coordinates, which is well defined because PV space is all of R^n."""

    def __init__(self, activation: Nonlinearity = "relu") -> None:
        super().__init__()
        self.activation = checked(activation)

    def forward(self, x: Tensor) -> Tensor:
        """Any shape, kept."""
        return activate(self.activation, x)

    def extra_repr(self) -> str:
        return self.activation


class TangentActivation(CurvedLayer, Fusable):
    """Exp0(act(Log0(x))), for points whose coordinates lie along ``dim``."""

    def __init__(
        self,
        activation: Nonlinearity = "tanh",
        *,
        dim: int = -1,
        curvature: Curvature | float = 1.0,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__(curvature, device, dtype)
        self.activation = checked(activation)
        self.dim = dim

    @full_precision
    def forward(self, x: Tensor) -> Tensor:
        """Any shape, kept."""
        c = self.curvature()
        maps = kernels if self._can_fuse(x, c) else geometry
        tangent = maps.log0(x.movedim(self.dim, -1), c)
        return maps.exp0(activate(self.activation, tangent), c).movedim(-1, self.dim)

    def extra_repr(self) -> str:
        return f"{self.activation}, dim={self.dim}"
