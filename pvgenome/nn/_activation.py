"""Activations of PV points."""

from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor, nn

from pvgenome import geometry, kernels
from pvgenome.nn._base import AlongAxis, Fusable, full_precision
from pvgenome.nn._curvature import Curvature

Nonlinearity = Literal["none", "relu", "tanh"]

# Each keeps the origin and never decreases; pooling before a convolution's map relies on the latter.
_FUNCTIONS: dict[str, Callable[[Tensor], Tensor]] = {"none": lambda a: a, "relu": torch.relu, "tanh": torch.tanh}


def checked(name: Nonlinearity) -> Nonlinearity:
    """``name``, if it is a known nonlinearity."""
    if name not in _FUNCTIONS:
        raise ValueError(f"the activation must be one of {', '.join(_FUNCTIONS)}, not {name!r}")
    return name


def activate(name: Nonlinearity, a: Tensor, *, inplace: bool = False) -> Tensor:
    """The named nonlinearity of every element."""
    if inplace and name != "none":
        return a.relu_() if name == "relu" else a.tanh_()
    return _FUNCTIONS[name](a)


class DirectActivation(nn.Module):
    """An activation applied to the coordinates themselves.

    The result is always a point, because PV space is all of R^n.

    Args:
        activation: "none", "relu" or "tanh".

    Shape:
        Any shape, which is kept.

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> nn.DirectActivation("relu")(torch.tensor([3.0, -4.0]))
        tensor([3., 0.])
    """

    def __init__(self, activation: Nonlinearity = "relu") -> None:
        super().__init__()
        self.activation = checked(activation)

    def forward(self, x: Tensor) -> Tensor:
        """The output has the shape of x."""
        return activate(self.activation, x)

    def extra_repr(self) -> str:
        return self.activation


class TangentActivation(AlongAxis, Fusable):
    """An activation applied in the tangent space at the origin: Exp0(act(Log0(x))).

    Args:
        activation: "none", "relu" or "tanh".
        dim: The axis that holds a point's coordinates. By default the last; after a convolution it is 1.
        curvature: A ``Curvature`` to share with other layers, or a number for a fixed c = -K.
        device: Where the parameters are made.
        dtype: Their floating-point type.

    Shape:
        Any shape, which is kept.

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> nn.TangentActivation("relu")(torch.tensor([3.0, -4.0]))
        tensor([1.8775, 0.0000])
    """

    def __init__(
        self,
        activation: Nonlinearity = "tanh",
        *,
        dim: int | None = None,
        curvature: Curvature | float = 1.0,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__(dim, curvature, device, dtype)
        self.activation = checked(activation)

    @full_precision
    def forward(self, x: Tensor) -> Tensor:
        """The output has the shape of x."""
        c, x = self.curvature(), self._points_last(x)
        if self._can_fuse(x, c):
            return kernels.exp0(kernels.log0(x, c), c, self.activation).movedim(-1, self.dim)
        return geometry.exp0(activate(self.activation, geometry.log0(x, c)), c).movedim(-1, self.dim)

    def extra_repr(self) -> str:
        return f"{self.activation}, dim={self.dim}"
