"""The curvature, as a module that layers can share."""

import math

import torch
from torch import Tensor, nn

_FLOOR = 1e-8


class Curvature(nn.Module):
    """The curvature K = -c, which any number of layers can share and train.

    Calling it gives c = softplus(raw) + 1e-8 as a scalar tensor. Give the parameter ``raw`` no weight decay, which
    would drag c to log 2 whatever the data.

    Args:
        c: The initial value of -K, a positive number. Near 0 the space is almost Euclidean.
        learnable: Whether it is a parameter, or a fixed buffer.
        device: Where the parameters are made.
        dtype: Their floating-point type.

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> curvature = nn.Curvature(0.5)
        >>> fc, head = nn.PVLinear(8, 4, curvature=curvature), nn.PVMLR(4, 2, curvature=curvature)
        >>> fc.curvature is head.curvature, round(curvature.K, 3)
        (True, -0.5)
    """

    raw: Tensor

    def __init__(
        self,
        c: float = 1.0,
        *,
        learnable: bool = True,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        if not _FLOOR < c < math.inf:
            raise ValueError(f"c = -K must be finite and above {_FLOOR}, not {c}")
        self._initial = c
        self.learnable = learnable
        raw = torch.empty((), device=device, dtype=dtype)
        if learnable:
            self.raw = nn.Parameter(raw)
        else:
            self.register_buffer("raw", raw)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Return to the initial c."""
        target = self._initial - _FLOOR
        nn.init.constant_(self.raw, target + math.log(-math.expm1(-target)))

    def forward(self) -> Tensor:
        """c, a scalar."""
        return nn.functional.softplus(self.raw, threshold=40) + _FLOOR

    @property
    def K(self) -> float:
        """The curvature now, a negative number."""
        return -float(self.forward().detach())

    def extra_repr(self) -> str:
        return f"K={-self._initial if self.raw.is_meta else self.K:.4g}, learnable={self.learnable}"
