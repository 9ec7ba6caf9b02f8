"""Residual blocks."""

import torch
from torch import Tensor, nn

from pvgenome import geometry
from pvgenome.nn._base import CurvedLayer, full_precision
from pvgenome.nn._curvature import Curvature


class Residual(nn.Module):
    """shortcut(x) + body(x) in PV coordinates, which is the Lorentz networks' sum of space parts."""

    def __init__(self, body: nn.Module, shortcut: nn.Module | None = None) -> None:
        super().__init__()
        self.body, self.shortcut = body, nn.Identity() if shortcut is None else shortcut

    def forward(self, x: Tensor) -> Tensor:
        """The shape that the body gives."""
        total: Tensor = self.shortcut(x) + self.body(x)
        return total


class GyroResidual(CurvedLayer):
    """shortcut(x) (+) body(x), for points along ``dim``. On the ball this is the Möbius sum."""

    def __init__(
        self,
        body: nn.Module,
        shortcut: nn.Module | None = None,
        *,
        dim: int = -1,
        curvature: Curvature | float = 1.0,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__(curvature, device, dtype)
        self.body, self.shortcut, self.dim = body, nn.Identity() if shortcut is None else shortcut, dim

    def forward(self, x: Tensor) -> Tensor:
        """The shape that the body gives."""
        return self._join(self.shortcut(x), self.body(x))

    @full_precision
    def _join(self, x: Tensor, y: Tensor) -> Tensor:
        return geometry.add(x.movedim(self.dim, -1), y.movedim(self.dim, -1), self.curvature()).movedim(-1, self.dim)

    def extra_repr(self) -> str:
        return f"dim={self.dim}"
