"""Classifiers of PV points."""

import torch
from torch import Tensor

from pvgenome.nn._curvature import Curvature
from pvgenome.nn._hyperplanes import Hyperplanes


class PVMLR(Hyperplanes):
    """PV multinomial logistic regression: logit k is |z_k| times the signed distance to hyperplane k.

    v_k(x) = (|z_k|/s) asinh(cosh(s r_k) s<x, unit(z_k)> - sinh(s r_k) g(x))
    """

    def __init__(
        self,
        in_features: int,
        num_classes: int,
        *,
        curvature: Curvature | float = 1.0,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__((num_classes, in_features), curvature, device, dtype)
        self.in_features, self.num_classes = in_features, num_classes

    def forward(self, x: Tensor) -> Tensor:
        """Points (..., in_features) -> logits (..., num_classes)."""
        c = self.curvature()
        return self._logits(self._sinh_distances(x, c), c)

    def extra_repr(self) -> str:
        return f"in_features={self.in_features}, num_classes={self.num_classes}"
