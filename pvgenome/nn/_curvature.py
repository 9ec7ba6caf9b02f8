"""The curvature, as a module that layers can share."""

import math

import torch
from torch import Tensor, nn

_FLOOR = 1e-8


class Curvature(nn.Module):
    """The curvature K = -c of the layers that share it. Calling it gives c as a live tensor.

    c = softplus(raw) + 1e-8. Give ``raw`` no weight decay, which would drag c to log 2 whatever the data.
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
