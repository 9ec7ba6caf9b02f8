"""Ordinary batch normalisation, of vectors and of the tangent vectors of PV points."""

import torch
from torch import Tensor, nn

from pvgenome import geometry, kernels
from pvgenome.nn._activation import Nonlinearity, activate
from pvgenome.nn._base import AlongAxis, BatchStatistics, Fusable, full_precision, is_unmodified
from pvgenome.nn._curvature import Curvature


class MaskedBatchNorm(nn.BatchNorm1d, BatchStatistics):
    """Ordinary batch norm of the channels along ``dim``, whose statistics can leave padding out."""

    running_mean: Tensor
    running_var: Tensor
    num_batches_tracked: Tensor
    momentum: float

    def __init__(
        self,
        num_features: int,
        *,
        eps: float = 1e-5,
        momentum: float = 0.1,
        dim: int = -1,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__(num_features, eps, momentum, device=device, dtype=dtype)
        self.dim = dim

    @full_precision
    def forward(self, input: Tensor, mask: Tensor | None = None) -> Tensor:
        """Keeps the shape. ``mask``, shaped as x without ``dim``, is False for points that the statistics skip."""
        x = input.movedim(self.dim, -1)
        rows = x.reshape(-1, self.num_features)
        if self.training and (self.shared or mask is not None):
            rows = self._weighted(rows, torch.ones_like(rows[:, 0]) if mask is None else mask.flatten().to(rows.dtype))
        else:
            rows = super().forward(rows)
        return rows.view(x.shape).movedim(-1, self.dim)

    def _weighted(self, rows: Tensor, kept: Tensor) -> Tensor:
        """Weights and not a selection, so that no shape depends on the mask's values."""
        count = self._total(kept.sum())
        mean = self._total(kept @ rows) / count
        centred = rows - mean
        var = self._total(kept @ centred.square()) / count
        with torch.no_grad():
            self.num_batches_tracked += 1
            self.running_mean.lerp_(mean, self.momentum)
            self.running_var.lerp_(var * count / (count - 1).clamp_min(1), self.momentum)
        return torch.addcmul(self.bias, centred, self.weight * (var + self.eps).rsqrt())


class TangentBatchNorm(AlongAxis, Fusable):
    """Ordinary batch normalisation of each coordinate in the tangent space at the origin: Exp0(BN(Log0(x))).

    Args:
        num_features: The dimension of a point.
        eps: Added to the variance, to avoid a division by zero.
        momentum: The weight of each batch in the running statistics, which evaluation uses.
        dim: The axis that holds a point's coordinates. By default the last; after a convolution it is 1.
        curvature: A ``Curvature`` to share with other layers, or a number for a fixed c = -K.
        device: Where the parameters are made.
        dtype: Their floating-point type.

    Shape:
        ``forward(x, mask=None)`` keeps the shape of x. ``mask`` has that shape without ``dim``, and is False for
        points, such as padding, to leave out of the statistics.

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> x = torch.tensor([[10.0, 0.0], [30.0, 0.0]])
        >>> nn.TangentBatchNorm(2)(x)[:, 0].detach().round(decimals=2)
        tensor([-1.1800,  1.1800])
    """

    def __init__(
        self,
        num_features: int,
        *,
        eps: float = 1e-5,
        momentum: float = 0.1,
        dim: int | None = None,
        curvature: Curvature | float = 1.0,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__(dim, curvature, device, dtype)
        self.norm = MaskedBatchNorm(num_features, eps=eps, momentum=momentum, device=device, dtype=dtype)

    def reset_parameters(self) -> None:
        """Weight 1 and bias 0, and forget the running statistics."""
        self.norm.reset_parameters()

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        """Keeps the shape. ``mask``, shaped as x without ``dim``, is False for points that the statistics skip."""
        return self.forward_activated(x, mask, "none")

    @full_precision
    def forward_activated(self, x: Tensor, mask: Tensor | None, activation: Nonlinearity) -> Tensor:
        """Internal: ``forward`` and then a ``TangentActivation``, without the Exp0 and Log0 that would cancel."""
        c = self.curvature()
        x = self._points_last(x, self.norm.num_features)
        if not self._can_fuse(x, c):
            tangent = activate(activation, self.norm(geometry.log0(x, c), mask))
            return geometry.exp0(tangent, c).movedim(-1, self.dim)
        tangent = kernels.log0(x, c)
        # Fresh memory costs as much as a pass over it, and neither autograd nor a hook holds these vectors.
        if self.norm.training or torch.is_grad_enabled() or not is_unmodified(self.norm, MaskedBatchNorm):
            return kernels.exp0(self.norm(tangent, mask), c, activation).movedim(-1, self.dim)
        scale = self.norm.weight * (self.norm.running_var + self.norm.eps).rsqrt()
        shift = self.norm.bias - scale * self.norm.running_mean
        return kernels.affine_exp0_(tangent, scale, shift, c, activation).movedim(-1, self.dim)

    def extra_repr(self) -> str:
        return f"dim={self.dim}"
