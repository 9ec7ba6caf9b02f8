"""Convolutions: a family's FC layer on every window, as one ordinary convolution plus a box sum.

A point is the channel vector at a position, and padding is the origin.
"""

import math
from typing import ClassVar

import torch
from torch import Tensor, nn

from pvgenome import geometry
from pvgenome.geometry import cap, sinhc
from pvgenome.nn._activation import Nonlinearity, checked
from pvgenome.nn._curvature import Curvature
from pvgenome.nn._families import BallHyperplanes, Horospheres, Hyperplanes, LorentzMaps
from pvgenome.nn._precision import full_precision
from pvgenome.nn._units import Units

Size = int | tuple[int, ...]
Steps = tuple[int, ...]


def convolve(
    x: Tensor, kernel: Tensor, bias: Tensor | None, stride: Steps, padding: Steps | str, dilation: Steps, groups: int
) -> Tensor:
    """``conv1d`` or ``conv2d``, as the kernel's shape says, for any leading axes of x."""
    leading = x.shape[: 1 - kernel.dim()]
    x = x.reshape(-1, *x.shape[len(leading) :])
    if kernel.dim() == 4:
        y = nn.functional.conv2d(x, kernel, bias, stride, padding, dilation, groups)
    else:
        # conv1d would copy a channels-last input to channels-first; conv2d keeps that faster layout.
        edges = padding if isinstance(padding, str) else (0, *padding)
        y = nn.functional.conv2d(x.unsqueeze(2), kernel.unsqueeze(2), bias, (1, *stride), edges, (1, *dilation), groups)
        y = y.squeeze(2)
    return y.reshape(*leading, *y.shape[1:])


class Conv(Units):
    """Without a gyro bias the second half never decreases, so max-pooling may come between the halves."""

    _axes: ClassVar[int]
    _training_dtype: torch.dtype | None = None  # of the one large convolution, never of the geometry

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Size,
        stride: Size = 1,
        padding: Size | str = 0,
        dilation: Size = 1,
        groups: int = 1,
        *,
        activation: Nonlinearity = "none",
        bias: bool | None = None,
        curvature: Curvature | float = 1.0,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        if groups < 1 or in_channels % groups or out_channels % groups:
            raise ValueError(f"groups must divide {in_channels} and {out_channels} channels, which {groups} does not")
        kernel = self._each_axis(kernel_size)
        super().__init__((out_channels, in_channels // groups, *kernel), curvature, device, dtype, bias=bias)
        self.in_channels, self.out_channels, self.kernel_size = in_channels, out_channels, kernel
        self.stride, self.dilation, self.groups = self._each_axis(stride), self._each_axis(dilation), groups
        self.padding = padding if isinstance(padding, str) else self._each_axis(padding)
        self.activation = checked(activation)

    def forward(self, x: Tensor) -> Tensor:
        """(..., in_channels, *space) -> (..., out_channels, *space)."""
        return self._second_half(self._first_half(x))

    @full_precision
    def _first_half(self, x: Tensor) -> Tensor:
        return self._read(x, self.curvature())

    @full_precision
    def _second_half(self, readings: Tensor) -> Tensor:
        channels = -1 - self._axes
        return self._points(readings.movedim(channels, -1), self.activation, self.curvature()).movedim(-1, channels)

    def _read(self, x: Tensor, c: Tensor) -> Tensor:
        entries, (kernel, offset) = self._entries(x, c), self._weights(c)
        stretch, rise = self._window(c * self._squares(entries))
        products = self._products(entries, kernel)
        products = products if stretch is None else stretch * products
        return self._bounded(torch.addcmul(products, self._gain(rise), offset.view(-1, *(1,) * self._axes)), rise)

    def _entries(self, x: Tensor, c: Tensor) -> Tensor:
        """What each point puts into a window."""
        return x

    def _window(self, squares: Tensor) -> tuple[Tensor | None, Tensor]:
        """From c |entries|^2: the factor, if any, that makes a window's entries a point, and that point's g - 1."""
        return None, squares / (1 + (1 + squares).sqrt())

    def _products(self, x: Tensor, kernel: Tensor) -> Tensor:
        if self.training and self._training_dtype:
            return self._convolve(x.to(self._training_dtype), kernel.to(self._training_dtype)).to(x.dtype)
        return self._convolve(x, kernel)

    def _squares(self, x: Tensor) -> Tensor:
        """The squared length of each output's window. Without groups one channel stands for all."""
        channels = -1 - self._axes
        at_positions = x.square().unflatten(channels, (self.groups, -1)).sum(channels)
        sums = self._convolve(at_positions, x.new_ones(self.groups, 1, *self.kernel_size))
        return sums if self.groups == 1 else sums.repeat_interleave(self.out_channels // self.groups, channels)

    def _convolve(self, x: Tensor, kernel: Tensor) -> Tensor:
        return convolve(x, kernel, None, self.stride, self.padding, self.dilation, self.groups)

    def _each_axis(self, size: Size) -> Steps:
        return (size,) * self._axes if isinstance(size, int) else tuple(size)

    def extra_repr(self) -> str:
        return (
            f"{self.in_channels}, {self.out_channels}, kernel_size={self.kernel_size}, stride={self.stride}, "
            f"padding={self.padding}, dilation={self.dilation}, groups={self.groups}, "
            f"activation={self.activation}, bias={self.bias is not None}"
        )


class _PVConv(Conv, Hyperplanes):
    def sinh_distances(self, x: Tensor) -> Tensor:
        """The first half of ``forward``: sinh(s d) for each window's signed distance d to each hyperplane.

        Without a gyro bias ``to_points`` never decreases, so max-pooling between the halves gives
        the same result as pooling after them, for less work.
        """
        return self._first_half(x)

    def to_points(self, sinh_distances: Tensor) -> Tensor:
        """The second half of ``forward``; it keeps the shape."""
        return self._second_half(sinh_distances)


class _PoincareConv(Conv, BallHyperplanes):
    """A window is the beta-concatenation Exp0(ratio (Log0(x_1), Log0(x_2), ...)), which keeps the expected length."""

    def _entries(self, x: Tensor, c: Tensor) -> Tensor:
        channels = -1 - self._axes
        ratio = math.exp(_log_beta(self.z[0].numel()) - _log_beta(self.in_channels))
        return ratio * geometry.log0(x.movedim(channels, -1), c).movedim(-1, channels)

    def _window(self, squares: Tensor) -> tuple[Tensor, Tensor]:
        angle = squares.clamp_min(torch.finfo(squares.dtype).tiny).sqrt()
        return sinhc(angle), cap(angle).cosh() - 1


def _log_beta(n: int) -> float:
    """log B(n/2, 1/2), less a constant."""
    return math.lgamma(n / 2) - math.lgamma((n + 1) / 2)


class PVConv1d(_PVConv):
    """``PVLinear`` on every window along one axis."""

    _axes = 1


class PVConv2d(_PVConv):
    """``PVLinear`` on every window along two axes."""

    _axes = 2


class PoincareConv1d(_PoincareConv):
    """``PoincareLinear`` on the beta-concatenation of every window along one axis."""

    _axes = 1


class PoincareConv2d(_PoincareConv):
    """``PoincareLinear`` on the beta-concatenation of every window along two axes."""

    _axes = 2


class BusemannConv1d(Conv, Horospheres):
    """``BusemannLinear`` on every window along one axis."""

    _axes = 1


class BusemannConv2d(Conv, Horospheres):
    """``BusemannLinear`` on every window along two axes."""

    _axes = 2


class LorentzConv1d(Conv, LorentzMaps):
    """``LorentzLinear`` on every window along one axis."""

    _axes = 1


class LorentzConv2d(Conv, LorentzMaps):
    """``LorentzLinear`` on every window along two axes."""

    _axes = 2
