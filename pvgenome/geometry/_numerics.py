"""Scalar and vector primitives that keep their values and gradients from 0 to overflow.

Both arms of a ``torch.where`` are differentiated, so the unused arm is always fed a harmless value.
"""

from collections.abc import Callable

import torch
from torch import Tensor

Scalar = Tensor | float


def root(c: Scalar) -> Scalar:
    """s = sqrt(c)."""
    return c.sqrt() if isinstance(c, Tensor) else c**0.5


def autocasting(a: Tensor) -> bool:
    """Whether a matrix product with ``a`` would now run in half precision."""
    return not a.is_meta and torch.is_autocast_enabled(a.device.type)


def dot(a: Tensor, b: Tensor) -> Tensor:
    """Euclidean inner product: (..., n), (..., n) -> (..., 1)."""
    if b.dim() == 1 and not autocasting(a):
        return a @ b.unsqueeze(-1)
    return (a * b).sum(-1, keepdim=True)


def norm(x: Tensor) -> Tensor:
    """Euclidean length, scaled first because squares overflow float32 at 1.8e19: (..., n) -> (..., 1)."""
    largest = x.detach().abs().amax(-1, keepdim=True).clamp_min(torch.finfo(x.dtype).tiny ** 0.5)
    scaled: Tensor = torch.linalg.vector_norm(x / largest, dim=-1, keepdim=True)
    return largest * scaled


def unit(x: Tensor) -> Tensor:
    """x / |x|. A subnormal x, whose reciprocal would overflow, stays as it is, and so does 0."""
    length = norm(x)
    return x / torch.where(length >= torch.finfo(x.dtype).tiny, length, 1)


def hypot1(a: Tensor) -> Tensor:
    """sqrt(1 + a^2), without the square."""
    if torch.compiler.is_exporting():  # ONNX has no hypot
        larger = a.abs().clamp_min(1)
        return larger * ((a / larger).square() + larger.reciprocal().square()).sqrt()
    return torch.hypot(a, a.new_ones(()))


def cap(a: Tensor) -> Tensor:
    """Bound an argument of sinh or cosh, so that the square of the result is finite."""
    limit = 340 if a.dtype == torch.float64 else 40
    return a.clamp(-limit, limit)


def asinh(a: Tensor) -> Tensor:
    """asinh by log1p: ``torch.asinh`` is several times slower on a CPU, and its derivative is 0 above 1.8e19."""
    if torch.compiler.is_exporting():  # ONNX has asinh, and neither copysign nor a true log1p
        return torch.asinh(a)
    sign = torch.copysign(a.new_ones(()), a.detach())  # never 0, so that the derivative at 0 is 1
    size = sign * a
    return sign * torch.log1p(size + size * (size / (1 + hypot1(size))))


def sinhc(a: Tensor) -> Tensor:
    """sinh(a) / a."""
    return _over_argument(lambda b: torch.sinh(cap(b)), a, (1 / 6, 1 / 120, 1 / 5040))


def asinhc(a: Tensor) -> Tensor:
    """asinh(a) / a."""
    return _over_argument(asinh, a, (-1 / 6, 3 / 40, -5 / 112))


def _over_argument(f: Callable[[Tensor], Tensor], a: Tensor, series: tuple[float, float, float]) -> Tensor:
    """f(a) / a, by its even series near 0, where a floored divisor would give 0 and no gradient."""
    small = a.abs() < (0.01 if a.dtype == torch.float64 else 0.1)
    square = torch.where(small, a, 0).square()
    large = torch.where(small, 1, a)
    return torch.where(small, 1 + square * (series[0] + square * (series[1] + square * series[2])), f(large) / large)
