"""Batch normalisation that moves and scales PV points as points."""

from typing import Literal, get_args

import torch
from torch import Tensor, nn

from pvgenome import geometry, kernels
from pvgenome.geometry import asinhc, cap, dot, joint_mean, norm, sinhc
from pvgenome.nn._base import AlongAxis, BatchStatistics, Fusable, empty_parameter, full_precision
from pvgenome.nn._curvature import Curvature

Statistics = Literal["centroid", "frechet", "tangent", "euclidean"]


class PointNorm(AlongAxis, BatchStatistics):
    """Exp0(beta) (+) ((gamma / spread) (*) ((-mean) (+) x)), for some mean and spread."""

    running_mean: Tensor
    running_var: Tensor

    def __init__(
        self,
        num_features: int,
        *,
        scale: float = 1.0,
        eps: float = 1e-5,
        momentum: float = 0.1,
        dim: int | None = None,
        curvature: Curvature | float = 1.0,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__(dim, curvature, device, dtype)
        self.num_features, self.scale, self.eps, self.momentum = num_features, scale, eps, momentum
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

    @full_precision
    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        """Keeps the shape. ``mask``, shaped as x without ``dim``, is False for points that the statistics skip."""
        c = self.curvature()
        x = self._points_last(x, self.num_features)
        mean, var = self.running_mean, self.running_var
        if self.training:
            weights = torch.ones_like(x[..., 0]) if mask is None else mask.to(x.dtype)
            weights = weights / self._total(weights.sum())
            mean, flat_var = self._batch_mean(x, weights, c)

        # Scaling and shifting change an offset by two numbers a point, so they share its one norm.
        offsets = geometry.diff(mean, x.reshape(-1, self.num_features), c)
        length = c.sqrt() * norm(offsets)
        shrink = asinhc(length)
        angle = shrink * length  # s d(mean, x)
        if self.training:
            var = self._variance(angle.squeeze(-1) / c.sqrt(), weights.flatten()) if flat_var is None else flat_var
            self._track(mean, var, c)
        t = self.gamma / self._spread(var)
        scaled = t * shrink * sinhc(t * angle) * offsets
        # The textbook (+) is enough: its error grows with g(centre)^2, and a learned centre is near the origin.
        centre = geometry.exp0(self.beta, c)
        boost = torch.cosh(cap(t * angle)) + dot(scaled, c * centre / (1 + geometry.lorentz_factor(centre, c)))
        return torch.addcmul(scaled, boost, centre).view(x.shape).movedim(-1, self.dim)

    def _batch_mean(self, x: Tensor, weights: Tensor, c: Tensor) -> tuple[Tensor, Tensor | None]:
        """The mean of x (..., n) and, for the statistics of a flat space, the variance there."""
        raise NotImplementedError

    def _variance(self, distances: Tensor, weights: Tensor) -> Tensor:
        return self._total(weights @ distances.square())

    def _spread(self, var: Tensor) -> Tensor:
        return (var + self.eps).sqrt()

    def _moved(self, mean: Tensor, c: Tensor) -> Tensor:
        """The running mean after one step towards ``mean``."""
        return geometry.geodesic(self.running_mean, mean, self.momentum, c)

    @torch.no_grad()
    def _track(self, mean: Tensor, var: Tensor, c: Tensor) -> None:
        self.running_mean.copy_(self._moved(mean, c))
        self.running_var.lerp_(var, self.momentum)

    def extra_repr(self) -> str:
        return f"{self.num_features}, eps={self.eps}, momentum={self.momentum}, dim={self.dim}"


class GyroBatchNorm(PointNorm, Fusable):
    """Gyro batch normalisation (GyroBN), which takes the place of ``torch.nn.BatchNorm1d``.

    It moves the batch's mean to the origin, scales the distances from there to a learned spread gamma, and moves the
    origin to a learned centre. The mean and the one variance are taken over all axes but ``dim``.

        Exp0(beta) (+) ((gamma / sqrt(var + eps)) (*) ((-mean) (+) x))

    Args:
        num_features: The dimension of a point.
        statistics: Which mean to take: "centroid", "frechet", "tangent" (the average in the tangent space at the
            origin) or "euclidean" (that of the coordinates). The last two hold only near the origin.
        steps: The iterations of the Fréchet mean.
        scale: The initial value of gamma.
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
        >>> nn.GyroBatchNorm(2)(x)[:, 0].detach().round(decimals=2)
        tensor([-1.1800,  1.1800])
    """

    def __init__(
        self,
        num_features: int,
        *,
        statistics: Statistics = "centroid",
        steps: int = 2,
        scale: float = 1.0,
        eps: float = 1e-5,
        momentum: float = 0.1,
        dim: int | None = None,
        curvature: Curvature | float = 1.0,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__(
            num_features,
            scale=scale,
            eps=eps,
            momentum=momentum,
            dim=dim,
            curvature=curvature,
            device=device,
            dtype=dtype,
        )
        if statistics not in get_args(Statistics):
            raise ValueError(f"statistics must be one of {', '.join(get_args(Statistics))}, not {statistics!r}")
        self.statistics, self.steps = statistics, steps

    @full_precision
    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        """Keeps the shape. ``mask``, shaped as x without ``dim``, is False for points that the statistics skip."""
        if self._can_fuse(x, self.beta):
            return self._fused_forward(x, mask)
        return super().forward(x, mask)

    def _fused_forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        x, c = self._points_last(x, self.num_features), self.curvature().double()
        points, spread = x.reshape(-1, self.num_features), kernels.Spread(self.eps, None, self._total)
        mean, var = self.running_mean, None if self.training else self.running_var
        if self.training:
            weights = c.new_ones(len(points)) if mask is None else mask.reshape(len(points)).double()
            spread = spread._replace(weights=(weights := weights / self._total(weights.sum())))
            if self.statistics == "centroid":
                mean = kernels.centroid(points, c, spread)
            else:
                mean, var = self._batch_mean(points, weights.float(), c.float())
        vectors = torch.stack([mean, kernels.exp0(self.beta, c, "none")]).double()
        y, var = kernels.gyro_norm(points, vectors, self.gamma, var, c, spread)
        if self.training:
            self.running_mean.copy_(kernels.towards(self.running_mean, mean, self.momentum, c.item()))
            self.running_var.lerp_(var.float(), self.momentum)
        return y.view(x.shape).movedim(-1, self.dim)

    def _batch_mean(self, x: Tensor, weights: Tensor, c: Tensor) -> tuple[Tensor, Tensor | None]:
        points, weights = x.reshape(-1, self.num_features), weights.flatten()
        if self.statistics in ("centroid", "frechet"):
            steps = self.steps if self.statistics == "frechet" else 0
            return joint_mean(points, c, weights, steps, self._total), None
        vectors = geometry.log0(points, c) if self.statistics == "tangent" else points
        average = self._total(weights @ vectors)
        var = self._total(weights @ (vectors - average).square().sum(-1))
        return geometry.exp0(average, c) if self.statistics == "tangent" else average, var

    def extra_repr(self) -> str:
        steps = f", steps={self.steps}" if self.statistics == "frechet" else ""
        return f"{super().extra_repr()}, statistics={self.statistics}{steps}"


class LorentzBatchNorm(PointNorm):
    """Lorentz batch normalisation: ``GyroBatchNorm`` with the mean distance from the centroid as the spread.

    ``running_var`` holds that distance. With more than one axis besides ``dim``, the first counts the samples, and the
    mean is the centroid of the samples' centroids.

    Args:
        num_features: The dimension of a point.
        scale: The initial value of gamma.
        eps: Added to the spread, to avoid a division by zero.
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
        >>> nn.LorentzBatchNorm(2)(x)[:, 0].detach().round(decimals=2)
        tensor([-1.1800,  1.1800])
    """

    def _batch_mean(self, x: Tensor, weights: Tensor, c: Tensor) -> tuple[Tensor, None]:
        if x.dim() > 2:
            x, weights = x.flatten(1, -2), weights.flatten(1)
            present = weights.sum(1) > 0
            x, weights = geometry.centroid(x, c, weights.where(present.unsqueeze(1), 1)), present.to(x.dtype)
        return joint_mean(x.reshape(-1, self.num_features), c, weights.flatten(), 0, self._total), None

    def _variance(self, distances: Tensor, weights: Tensor) -> Tensor:
        return self._total(weights @ distances)

    def _spread(self, var: Tensor) -> Tensor:
        return var + self.eps

    def _moved(self, mean: Tensor, c: Tensor) -> Tensor:
        weights = torch.linspace(1 - self.momentum, self.momentum, 2, dtype=mean.dtype, device=mean.device)
        return geometry.centroid(torch.stack([self.running_mean, mean]), c, weights)
