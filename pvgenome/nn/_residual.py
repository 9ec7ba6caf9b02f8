"""Residual blocks."""

import torch
from torch import Tensor, nn

from pvgenome import geometry
from pvgenome.nn._base import AlongAxis, full_precision
from pvgenome.nn._curvature import Curvature


class Residual(nn.Module):
    """A residual block that adds coordinates, shortcut(x) + body(x), as Lorentz networks do.

    Args:
        body: The block's layers.
        shortcut: A module for the input, such as one that changes its width. By default the identity.

    Shape:
        The output has the shape that ``body`` gives.

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> nn.Residual(nn.DirectActivation("relu"))(torch.tensor([0.75, -1.0]))
        tensor([ 1.5000, -1.0000])
    """

    def __init__(self, body: nn.Module, shortcut: nn.Module | None = None) -> None:
        super().__init__()
        self.body, self.shortcut = body, nn.Identity() if shortcut is None else shortcut

    def forward(self, x: Tensor) -> Tensor:
        """The shape that the body gives."""
        total: Tensor = self.shortcut(x) + self.body(x)
        return total


class GyroResidual(AlongAxis):
    """A residual block with gyro addition, shortcut(x) (+) body(x), which on the Poincaré ball is the Möbius sum.

    Args:
        body: The block's layers.
        shortcut: A module for the input, such as one that changes its width. By default the identity.
        dim: The axis that holds a point's coordinates. By default the last; after a convolution it is 1.
        curvature: A ``Curvature`` to share with other layers, or a number for a fixed c = -K.
        device: Where the parameters are made.
        dtype: Their floating-point type.

    Shape:
        The output has the shape that ``body`` gives.

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> nn.GyroResidual(nn.DirectActivation("relu"))(torch.tensor([0.75, 0.0]))
        tensor([1.8750, 0.0000])
    """

    def __init__(
        self,
        body: nn.Module,
        shortcut: nn.Module | None = None,
        *,
        dim: int | None = None,
        curvature: Curvature | float = 1.0,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__(dim, curvature, device, dtype)
        self.body, self.shortcut = body, nn.Identity() if shortcut is None else shortcut

    def forward(self, x: Tensor) -> Tensor:
        """The shape that the body gives."""
        return self._join(self.shortcut(x), self.body(x))

    @full_precision
    def _join(self, x: Tensor, y: Tensor) -> Tensor:
        return geometry.add(self._points_last(x), y.movedim(self.dim, -1), self.curvature()).movedim(-1, self.dim)

    def extra_repr(self) -> str:
        return f"dim={self.dim}"
