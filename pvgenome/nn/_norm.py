"""Batch normalisation of PV points."""

from typing import Literal, get_args

import torch
from torch import Tensor, nn

from pvgenome import geometry
from pvgenome.geometry._numerics import asinhc, cap, dot, norm, sinhc
from pvgenome.nn._curvature import Curvature, CurvedLayer, empty_parameter

Statistics = Literal["centroid", "frechet", "tangent", "euclidean"]


class GyroBatchNorm(CurvedLayer):
    """GyroBN: Exp0(beta) (+) ((gamma / sqrt(var + eps)) (*) ((-mean) (+) x)).

    Coordinates lie along ``dim``, and the mean and the one variance are taken over every other axis.
    ``statistics`` says how: about the ``centroid``; about the ``frechet`` mean after ``steps`` steps;
    in the ``tangent`` space at the origin; or as ``euclidean`` vectors. The last two hold only near the
    origin. ``scale`` is gamma's initial value.
    """

    running_mean: Tensor
    running_var: Tensor

    def __init__(
        self,
        num_features: int,
        *,
        statistics: Statistics = "centroid",
        steps: int = 2,
        scale: float = 1.0,
        eps: float = 1e-5,
        momentum: float = 0.1,
        dim: int = -1,
        curvature: Curvature | float = 1.0,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__(curvature, device, dtype)
        if statistics not in get_args(Statistics):
            raise ValueError(f"statistics must be one of {', '.join(get_args(Statistics))}, not {statistics!r}")
        self.num_features, self.statistics, self.steps = num_features, statistics, steps
        self.scale, self.eps, self.momentum, self.dim = scale, eps, momentum, dim
        self.beta = empty_parameter(num_features, device=device, dtype=dtype)
        self.gamma = empty_parameter(device=device, dtype=dtype)
        self.register_buffer("running_mean", torch.empty_like(self.beta))
        self.register_buffer("running_var", torch.empty_like(self.gamma))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Centre on the origin, and forget the running statistics."""
        nn.init.zeros_(self.beta)
        nn.init.constant_(self.gamma, self.scale)
        nn.init.zeros_(self.running_mean)
        nn.init.ones_(self.running_var)

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        """Keeps the shape. ``mask``, shaped as x less ``dim``, is False for points to leave out of the statistics."""
        c = self.curvature()
        x = x.movedim(self.dim, -1)
        points = x.reshape(-1, self.num_features)
        mean, var = self.running_mean, self.running_var
        if self.training:
            weights = torch.ones_like(points[:, 0]) if mask is None else mask.flatten().to(x.dtype)
            weights = weights / weights.sum()
            mean, flat_var = self._batch_mean(points, weights, c)

        # Scaling and shifting change an offset by two numbers a point, so they share its one norm.
        offsets = geometry.diff(mean, points, c)
        length = c.sqrt() * norm(offsets)
        shrink = asinhc(length)
        angle = shrink * length  # s d(mean, x)
        if self.training:
            var = weights @ angle.square().squeeze(-1) / c if flat_var is None else flat_var
            self._track(mean, var, c)
        t = self.gamma * (var + self.eps).rsqrt()
        scaled = t * shrink * sinhc(t * angle) * offsets
        # The printed form of (+) serves: its error grows with g(centre)^2, and a learned centre is near the origin.
        centre = geometry.exp0(self.beta, c)
        boost = torch.cosh(cap(t * angle)) + dot(scaled, c * centre / (1 + geometry.lorentz_factor(centre, c)))
        return torch.addcmul(scaled, boost, centre).view(x.shape).movedim(-1, self.dim)

    def _batch_mean(self, points: Tensor, weights: Tensor, c: Tensor) -> tuple[Tensor, Tensor | None]:
        """The mean and, for the statistics of a flat space, the variance there."""
        if self.statistics in ("centroid", "frechet"):
            steps = self.steps if self.statistics == "frechet" else 0
            return geometry.frechet_mean(points, c, weights, steps=steps), None
        vectors = geometry.log0(points, c) if self.statistics == "tangent" else points
        average = weights @ vectors
        var = weights @ (vectors - average).square().sum(-1)
        return geometry.exp0(average, c) if self.statistics == "tangent" else average, var

    @torch.no_grad()
    def _track(self, mean: Tensor, var: Tensor, c: Tensor) -> None:
        self.running_mean.copy_(geometry.geodesic(self.running_mean, mean, self.momentum, c))
        self.running_var.lerp_(var, self.momentum)

    def extra_repr(self) -> str:
        steps = f", steps={self.steps}" if self.statistics == "frechet" else ""
        return f"{self.num_features}, statistics={self.statistics}{steps}, eps={self.eps}, dim={self.dim}"


class MaskedBatchNorm(nn.BatchNorm1d):
    """Ordinary batch norm of the channels along ``dim``, whose statistics can leave padding out."""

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

    def forward(self, input: Tensor, mask: Tensor | None = None) -> Tensor:
        """Keeps the shape. ``mask`` is as for ``GyroBatchNorm``."""
        x = input.movedim(self.dim, -1)
        rows = x.reshape(-1, self.num_features)
        if mask is None or not self.training:
            rows = super().forward(rows)
        else:
            kept = mask.flatten().nonzero().squeeze(-1)
            rows = rows.index_copy(0, kept, super().forward(rows.index_select(0, kept)))
        return rows.view(x.shape).movedim(-1, self.dim)


class TangentBatchNorm(CurvedLayer):
    """Tangent BN: Exp0(BN(Log0(x))), with ordinary batch norm of each coordinate along ``dim``."""

    def __init__(
        self,
        num_features: int,
        *,
        eps: float = 1e-5,
        momentum: float = 0.1,
        dim: int = -1,
        curvature: Curvature | float = 1.0,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__(curvature, device, dtype)
        self.dim = dim
        self.norm = MaskedBatchNorm(num_features, eps=eps, momentum=momentum, device=device, dtype=dtype)

    def reset_parameters(self) -> None:
        """Weight 1 and bias 0, and forget the running statistics."""
        self.norm.reset_parameters()

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        """Keeps the shape. ``mask`` is as for ``GyroBatchNorm``."""
        c = self.curvature()
        tangent = geometry.log0(x.movedim(self.dim, -1), c)
        return geometry.exp0(self.norm(tangent, mask), c).movedim(-1, self.dim)

    def extra_repr(self) -> str:
        return f"dim={self.dim}"
