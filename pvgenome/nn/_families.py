"""The formulas that heads, FC layers and convolutions have in common.

Such a layer has one unit for each output. A unit reads a point through one inner product, and turns that
"reading" into a logit. A family (hyperplanes, horospheres, Lorentz maps) gives the parameters and these two
formulas; the head, FC layer or convolution that inherits from it says which points are read.
"""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

import torch
from torch import Tensor, nn

from pvgenome import geometry, kernels
from pvgenome.geometry import asinh, cap, excess, norm, unit
from pvgenome.nn._activation import Nonlinearity, activate
from pvgenome.nn._base import CurvedLayer, Fusable, empty_parameter
from pvgenome.nn._curvature import Curvature

NewParameter = Callable[..., nn.Parameter]
LORENTZ_BOUND = 0.02


class Units(CurvedLayer):
    """Unit k's reading of x is <x, kernel_k> + offset_k gain(x), and its logit never decreases with that."""

    _published_with_bias: ClassVar[bool] = False

    def __init__(
        self,
        shape: tuple[int, ...],
        curvature: Curvature | float,
        device: torch.device | str | None,
        dtype: torch.dtype | None,
        *,
        bias: bool | None = False,
    ) -> None:
        super().__init__(curvature, device, dtype)
        new = partial(empty_parameter, device=device, dtype=dtype)
        self._create(new, shape)
        self.bias = new(shape[0]) if (self._published_with_bias if bias is None else bias) else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """The family's initial values, and no bias. The curvature, which may be shared, stays."""
        if next(self.parameters()).is_meta:  # there is nothing to fill, and torch would take seconds to import how
            return
        with torch.no_grad():
            self._initialise()
            if self.bias is not None:
                self.bias.zero_()

    def _create(self, new: NewParameter, shape: tuple[int, ...]) -> None:
        """Make the parameters for kernels of this shape, (outputs, inputs, *window)."""
        raise NotImplementedError

    def _initialise(self) -> None:
        raise NotImplementedError

    def _weights(self, c: Tensor) -> tuple[Tensor, Tensor]:
        """The kernels and the offsets."""
        raise NotImplementedError

    def _gain(self, rise: Tensor) -> Tensor:
        """gain(x), from g(x) - 1."""
        return 1 + rise

    def _bounded(self, readings: Tensor, rise: Tensor) -> Tensor:
        """The readings, less what only rounding can give."""
        return readings

    def _read(self, x: Tensor, c: Tensor) -> Tensor:
        """(..., inputs) -> (..., outputs)."""
        (kernel, offset), rise = self._weights(c), excess(x, c)
        return self._bounded(torch.addcmul(x @ kernel.T, offset, self._gain(rise)), rise)

    def _logits(self, readings: Tensor, c: Tensor) -> Tensor:
        """v_k, along the last axis."""
        raise NotImplementedError

    def _points(self, readings: Tensor, activation: Nonlinearity, c: Tensor) -> Tensor:
        """y_k = sinh(s act(v_k)) / s along the last axis, and then y (+) Exp0(bias)."""
        s = c.sqrt()
        y = torch.sinh(cap(s * activate(activation, self._logits(readings, c)))) / s
        return self._add_bias(y, c)

    def _add_bias(self, y: Tensor, c: Tensor) -> Tensor:
        return y if self.bias is None else geometry.add(y, geometry.exp0(self.bias, c), c)


class Hyperplanes(Units):
    """Hyperplane k passes through Exp0(r_k unit(z_k)), at right angles to the ray from the origin.

    The reading is sinh(s d) for the signed distance d to it, and the logit is |z_k| d.
    """

    def _create(self, new: NewParameter, shape: tuple[int, ...]) -> None:
        self.z, self.r = new(*shape), new(shape[0])

    def _initialise(self) -> None:
        """Rows of length about 1, which keep the scale of the signal, and planes through the origin."""
        self.z.normal_(std=self.z[0].numel() ** -0.5)
        self.r.zero_()

    def _weights(self, c: Tensor) -> tuple[Tensor, Tensor]:
        s = c.sqrt()
        shift = cap(s * self._shifts())
        return _directions(self.z, s * torch.cosh(shift)), -torch.sinh(shift)

    def _logits(self, readings: Tensor, c: Tensor) -> Tensor:
        return self._lengths() / c.sqrt() * asinh(readings)

    def _shifts(self) -> Tensor:
        return self.r

    def _lengths(self) -> Tensor:
        return _row_lengths(self.z)


class FusedHyperplanes(Hyperplanes, Fusable):
    """The hyperplanes of the PV layers, which have a fused kernel."""

    def _fused_map(self, x: Tensor, c: Tensor, output: str) -> Tensor:
        """(..., inputs) -> (..., outputs): the logits if ``output`` is "logits", else points with that activation."""
        measures = kernels.products_and_lengths(x.reshape(-1, x.shape[-1]), self.z)
        return kernels.plane_map(*measures, self.r, c, output).view(*x.shape[:-1], -1)

    def _fused_bias(self, y: Tensor, c: Tensor) -> Tensor:
        return y if self.bias is None else kernels.add(y, geometry.exp0(self.bias.double(), c.double()), c)


class BallHyperplanes(Hyperplanes):
    """The same planes as the Poincaré ball has them: every length counts double, and z's is a parameter apart."""

    def _create(self, new: NewParameter, shape: tuple[int, ...]) -> None:
        super()._create(new, shape)
        self.length = new(shape[0])

    def _initialise(self) -> None:
        self.z.normal_().mul_(self._spread())
        self.length.copy_(_row_lengths(self.z))
        self.r.zero_()

    def _spread(self) -> Tensor | float:
        return float((2 * self.z.numel()) ** -0.5)

    def _shifts(self) -> Tensor:
        return 2 * self.r

    def _lengths(self) -> Tensor:
        return 2 * self.length


class Horospheres(Units):
    """The logit is b_k - alpha_k B_(v_k)(x), and the reading 1 - exp(s B), which is s<x, unit(v_k)> - (g(x) - 1)."""

    def _create(self, new: NewParameter, shape: tuple[int, ...]) -> None:
        self.v, self.log_alpha, self.b = new(*shape), new(shape[0]), new(shape[0])

    def _initialise(self) -> None:
        self.v.normal_(std=self._spread())
        self.log_alpha.copy_(_row_lengths(self.v).log())
        self.b.zero_()

    def _spread(self) -> float:
        return float((2 * self.v.numel()) ** -0.5)

    def _weights(self, c: Tensor) -> tuple[Tensor, Tensor]:
        return _directions(self.v, c.sqrt()), -torch.ones_like(self.b)

    def _gain(self, rise: Tensor) -> Tensor:
        return rise

    def _bounded(self, readings: Tensor, rise: Tensor) -> Tensor:
        return horospheric_bound(readings, rise)

    def _logits(self, readings: Tensor, c: Tensor) -> Tensor:
        return self.b - self.log_alpha.exp() / c.sqrt() * torch.log1p(-readings)


class LorentzMaps(Units):
    """Space part W x + w_time g(x) / s + bias, from which the hyperboloid's time part follows."""

    _published_with_bias = True

    def _create(self, new: NewParameter, shape: tuple[int, ...]) -> None:
        self.weight, self.time_weight = new(*shape), new(shape[0])

    def _initialise(self) -> None:
        self.weight.uniform_(-LORENTZ_BOUND, LORENTZ_BOUND)
        self.time_weight.uniform_(-LORENTZ_BOUND, LORENTZ_BOUND)

    def _weights(self, c: Tensor) -> tuple[Tensor, Tensor]:
        return self.weight, self.time_weight / c.sqrt()

    def _points(self, readings: Tensor, activation: Nonlinearity, c: Tensor) -> Tensor:
        return activate(activation, readings if self.bias is None else readings + self.bias)


def horospheric_bound(readings: Tensor, rise: Tensor) -> Tensor:
    """exp(s B) exceeds 1 / 2g, but for a far point along v the one inner product can round it to 0 or less."""
    return readings.clamp(max=1 - (0.5 / (1 + rise)).clamp_min(torch.finfo(rise.dtype).eps))


def _directions(kernel: Tensor, lengths: Tensor) -> Tensor:
    """Each row, taken over its whole window, at the given length."""
    return (lengths.unsqueeze(-1) * unit(kernel.flatten(1))).view(kernel.shape)


def _row_lengths(kernel: Tensor) -> Tensor:
    return norm(kernel.flatten(1)).squeeze(-1)
