"""GyroBN and its centroid. Each output is a linear combination of its input, the mean and the learned centre.

The numbers of each point are worked on in float64 and in NumPy, whose small operations cost far less than torch's.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from pvgenome.kernels._lane_functions import CAP
from pvgenome.kernels._points import measured, mixed

_TINY = 1e-30  # under a root, it changes no value and keeps the derivative at 0 finite


class Spread(NamedTuple):
    """For a variance that is not given: the points' ``weights``, and what gives the ``total`` over all processes."""

    eps: float
    weights: Tensor | None
    total: Callable[[Tensor], Tensor]


def gyro_norm(
    x: Tensor, vectors: Tensor, gamma: Tensor, var: Tensor | None, c: Tensor, spread: Spread
) -> tuple[Tensor, Tensor]:
    """centre (+) ((gamma / sqrt(var + eps)) (*) ((-mean) (+) x)), and the variance, which passes no gradient.

    x (points, n), and the mean and the centre as ``vectors`` (2, n) in float64 -> (points, n).
    """
    points, variance = _GyroNorm.apply(x.contiguous(), vectors, gamma, var, c, spread)
    return points, variance.detach()


def centroid(x: Tensor, c: Tensor, spread: Spread) -> Tensor:
    """(points, n) -> (n) in float64, by the spread's weights."""
    mean: Tensor = _Centroid.apply(x.contiguous(), c, spread)
    return mean


def towards(x: Tensor, y: Tensor, fraction: float, c: float) -> Tensor:
    """``geometry.geodesic`` of two points, without a gradient."""
    start, end = (point.detach().numpy().astype(np.float64) for point in (x, y))
    with np.errstate(all="ignore"):
        cosh = np.sqrt((1 + c * (start @ start)) * (1 + c * (end @ end))) - c * (start @ end)
        angle = np.arccosh(cosh.clip(1)) + _TINY
        return torch.from_numpy(
            (np.sinh((1 - fraction) * angle) * start + np.sinh(fraction * angle) * end) / np.sinh(angle)
        )


class _Centroid(torch.autograd.Function):
    @staticmethod
    @np.errstate(all="ignore")
    def forward(ctx: Any, x: Tensor, curvature: Tensor, spread: Spread) -> Tensor:
        assert spread.weights is not None
        c, weights = curvature.item(), spread.weights.numpy()
        (squares,), (space,) = (
            own.numpy() for own in measured(x, x, x.new_empty(0, 0, dtype=torch.float64), spread.weights[None])
        )
        g = np.sqrt(1 + c * squares)
        sums = spread.total(torch.from_numpy(np.append(space, (weights * g).sum()))).numpy()
        space, time = sums[:-1], sums[-1]
        interval = time**2 - c * (space @ space)
        ctx.save_for_backward(x)
        ctx.values = c, weights, squares, g, space, time, interval, spread.total
        return torch.from_numpy(space / np.sqrt(interval.clip(1)))

    @staticmethod
    @once_differentiable
    @np.errstate(all="ignore")
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (x,), (c, weights, squares, g, space, time, interval, total) = ctx.saved_tensors, ctx.values
        root = np.sqrt(interval.clip(1))
        to_interval = -(grad.numpy() @ space) / (2 * root**3) * (interval >= 1)
        to_sums = total(
            torch.from_numpy(np.append(grad.numpy() / root - 2 * c * to_interval * space, 2 * time * to_interval))
        )
        to_radicand = to_sums[-1].item() * weights / (2 * g)
        to_c = (to_radicand * squares).sum() - to_interval * (space @ space)
        to_x = mixed(x, torch.from_numpy(np.stack([2 * c * to_radicand, weights])), to_sums[None, :-1])
        return to_x, torch.tensor(to_c), None


class _GyroNorm(torch.autograd.Function):
    @staticmethod
    @np.errstate(all="ignore")
    def forward(
        ctx: Any, x: Tensor, vectors: Tensor, gamma: Tensor, var: Tensor | None, curvature: Tensor, spread: Spread
    ) -> tuple[Tensor, Tensor]:
        c, own = curvature.item(), vectors.numpy()
        products, gram = c * measured(x, x, vectors, vectors.new_empty(0, len(x)))[0].numpy(), c * (own @ own.T)
        (squares, on_mean, on_centre), (g_mean, g_centre) = products, np.sqrt(1 + gram.diagonal())
        g = np.sqrt(1 + squares)
        rise = (g * g_mean - on_mean - 1).clip(_TINY)  # cosh(s d(mean, x)) - 1
        length = np.sqrt(rise * (2 + rise))
        angle = np.log1p(rise + length)
        ctx.weights = None if var is not None or spread.weights is None else spread.weights.numpy()
        var = spread.total(torch.tensor((ctx.weights * angle**2).sum())) / c if var is None else var.double().clone()
        deviation = np.sqrt(var.item() + spread.eps)
        factor = gamma.item() / deviation
        scaled = (factor * angle).clip(-CAP, CAP)
        stretch, step = np.sinh(scaled) / length, on_mean / (1 + g_mean) - g  # (-mean) (+) x = x + step mean
        lean = (on_centre + step * gram[0, 1]) / (1 + g_centre)
        coefficients = torch.from_numpy(np.stack([stretch, stretch * step, np.cosh(scaled) + stretch * lean]))
        ctx.save_for_backward(x, vectors, coefficients)
        ctx.of_points = products, g, rise, length, angle, scaled, stretch, step, lean
        ctx.of_batch = c, gram, g_mean, g_centre, var.item(), deviation, factor, spread.total
        return mixed(x, coefficients, vectors), var

    @staticmethod
    @once_differentiable
    @np.errstate(all="ignore")
    def backward(ctx: Any, grad: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        """Each ``to_`` is the gradient of the value of that name."""
        (x, vectors, coefficients), grad = ctx.saved_tensors, grad.contiguous()
        products, g, rise, length, angle, scaled, stretch, step, lean = ctx.of_points
        c, gram, g_mean, g_centre, var, deviation, factor, total = ctx.of_batch
        to_coefficients, to_vectors = measured(grad, x, vectors, coefficients[1:])
        to_own, to_mean, to_boost = to_coefficients.numpy()
        to_stretch, to_on_centre = to_own + to_mean * step + to_boost * lean, to_boost * stretch / (1 + g_centre)
        to_step = to_mean * stretch + to_on_centre * gram[0, 1]
        to_scaled = (to_stretch * np.cosh(scaled) / length + to_boost * np.sinh(scaled)) * (abs(scaled) < CAP)
        to_gamma = (to_scaled * angle).sum() / deviation
        to_var, to_angle, to_log_c = -to_gamma * factor / (2 * deviation), to_scaled * factor, 0.0
        if ctx.weights is not None:
            to_angle, to_log_c = (
                to_angle + total(torch.tensor(to_var)).item() * 2 / c * ctx.weights * angle,
                -to_var * var,
            )
        to_rise = (to_angle - to_stretch * stretch * (1 + rise) / length) / length * (rise > _TINY)
        to_products = np.stack([(to_rise * g_mean - to_step) / (2 * g), to_step / (1 + g_mean) - to_rise, to_on_centre])
        to_g_mean, to_both = (
            (to_rise * g - to_step * products[1] / (1 + g_mean) ** 2).sum(),
            (to_on_centre * step).sum(),
        )
        to_gram = np.array([[to_g_mean / g_mean, to_both], [to_both, -(to_on_centre * lean).sum() / g_centre]]) / 2
        to_log_c += (to_products * products).sum() + (to_gram * gram).sum()

        rates = torch.from_numpy(c * to_products * [[2], [1], [1]])
        to_vectors += measured(x, x, vectors[:0], rates[1:])[1] + torch.from_numpy(2 * c * to_gram) @ vectors
        to_x = mixed(x, rates, vectors).addcmul_(grad, coefficients[:1].T.float())
        given_var = torch.tensor(to_var) if ctx.weights is None else None
        return to_x, to_vectors, torch.tensor(to_gamma), given_var, torch.tensor(to_log_c / c), None
