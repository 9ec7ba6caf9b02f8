"""The PV layers' formulas over the fused kernels. Each has the values and gradients of its class in ``nn``."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from pvgenome.geometry import cap
from pvgenome.kernels import measure, mix, plane_map, products_and_lengths
from pvgenome.model._rows import max_pool
from pvgenome.nn import GyroBatchNorm, Hyperplanes, PVConv1d

_CAP = 40  # float32's, as the results must fit it
# Under a root that only even functions see. It changes no value, and keeps the derivative at 0 finite.
_TINY = 1e-30


def linear(layer: Hyperplanes, x: Tensor, ending: str) -> Tensor:
    """``PVLinear`` without a bias, or ``PVMLR``, of x (batch, in)."""
    c = layer.curvature()
    s, (products, lengths) = c.sqrt(), products_and_lengths(x, layer.z)
    g = (1 + c * measure(x)[0][0]).sqrt().float()
    return plane_map(products, g, _planes(layer, lengths, s), s, ending)


def conv(layer: PVConv1d, x: Tensor, lengths: Tensor | None, pool: int) -> Tensor:
    """``PVConv1d`` as the network makes it, and the max-pooling after it."""
    c, (width,) = layer.curvature(), layer.kernel_size
    planes, squares = ConvPlanes(layer, c), measure(x.mT.flatten(0, 1))[0].view(len(x), -1)
    g = (1 + (c * width) * nn.functional.avg_pool1d(squares, width, 1, width // 2)).sqrt().float()
    if pool == 1:
        return plane_map(layer._products(x, layer.z).mT, g, planes.rows, planes.s, layer.activation).mT
    kernel, offset = planes.weights()
    readings = torch.addcmul(layer._products(x, kernel), g.unsqueeze(1), offset.unsqueeze(1))
    return planes.points(max_pool(readings, lengths, pool))


class ConvPlanes:
    """The two halves of a PV convolution, for work that comes between them."""

    def __init__(self, layer: PVConv1d, c: Tensor) -> None:
        self._layer, self.s = layer, c.sqrt()
        self.rows = _planes(layer, torch.linalg.vector_norm(layer.z, dim=(1, 2)), self.s)

    def weights(self) -> tuple[Tensor, Tensor]:
        """The kernels and offsets of the readings."""
        return self._layer.z * self.rows[0].view(-1, 1, 1), self.rows[1]

    def points(self, readings: Tensor) -> Tensor:
        """(batch, channels, length), kept."""
        lengths, readings = self.rows[2], readings.mT
        planes = torch.stack([torch.ones_like(lengths), torch.zeros_like(lengths), lengths])
        return plane_map(readings, readings.new_zeros(readings.shape[:2]), planes, self.s, self._layer.activation).mT


def _planes(layer: Hyperplanes, lengths: Tensor, s: Tensor) -> Tensor:
    shift = cap(s * layer.r)
    return torch.stack([s * shift.cosh() / lengths.where(lengths > 0, 1), -shift.sinh(), lengths])


def exp0(v: Tensor, c: Tensor) -> Tensor:
    """``geometry.exp0``. Without gradients it overwrites v."""
    return _radial(v, c, _sinh)


def log0(x: Tensor, c: Tensor) -> Tensor:
    """``geometry.log0``. Without gradients it overwrites x."""
    return _radial(x, c, lambda a: torch.log1p(a + a * a / (1 + (1 + a * a).sqrt())))


def _radial(x: Tensor, c: Tensor, f: Callable[[Tensor], Tensor]) -> Tensor:
    points = x.reshape(-1, x.shape[-1])
    a = (c * measure(points)[0] + _TINY).sqrt()
    factors = f(a) / a
    return (mix(points, factors) if torch.is_grad_enabled() else points.mul_(factors.T.float())).view(x.shape)


def _sinh(a: Tensor) -> Tensor:
    return a.clamp(-_CAP, _CAP).sinh()


def gyro_norm(layer: GyroBatchNorm, x: Tensor, mask: Tensor | None) -> Tensor:
    """``GyroBatchNorm``, whose output is a mix of each point, the mean and the learned centre."""
    x, c = x.movedim(layer.dim, -1), layer.curvature().double()
    points = x.reshape(-1, layer.num_features)
    mean, var = layer.running_mean.double(), layer.running_var.double()
    if layer.training:
        weights = c.new_ones(len(points)) if mask is None else mask.flatten().double()
        weights = weights / layer._total(weights.sum())
        if layer.statistics == "centroid":
            mean, flat_var = _centroid(layer, points, weights, c), None
        else:
            mean, flat_var = layer._batch_mean(points, weights.float(), c.float())

    beta = layer.beta.double()
    reach = (c * (beta @ beta) + _TINY).sqrt()
    vectors = torch.stack([mean.double(), _sinh(reach) / reach * beta])
    squares, on_mean, on_centre = c * measure(points, vectors)[0]
    mean_square, both, _, centre_square = (c * (vectors @ vectors.T)).flatten()
    g, g_mean, g_centre = ((1 + square).sqrt() for square in (squares, mean_square, centre_square))

    rise = (g * g_mean - on_mean - 1).clamp_min(_TINY)  # cosh(s d(mean, x)) - 1
    length = (rise * (2 + rise)).sqrt()
    angle = torch.log1p(rise + length)
    if layer.training:
        var = layer._total(weights @ angle.square()) / c if flat_var is None else flat_var.double()
        layer._track(mean.float(), var.float(), c.float())
    scaled = (layer.gamma / layer._spread(var) * angle).clamp(-_CAP, _CAP)
    stretch, step = scaled.sinh() / length, on_mean / (1 + g_mean) - g  # (-mean) (+) x = x + step mean
    boost = scaled.cosh() + stretch * (on_centre + step * both) / (1 + g_centre)
    return mix(points, torch.stack([stretch, stretch * step, boost]), vectors).view(x.shape).movedim(-1, layer.dim)


def _centroid(layer: GyroBatchNorm, points: Tensor, weights: Tensor, c: Tensor) -> Tensor:
    (squares,), (space,) = measure(points, None, weights.unsqueeze(0))
    space, time = layer._total(space), layer._total(weights @ (1 + c * squares).sqrt())
    return space * (time.square() - c * (space @ space)).clamp_min(1).rsqrt()
