"""Convolutions: a family's FC layer on every window, as one ordinary convolution plus a box sum.

A point is the channel vector at a position, and padding is the origin.
"""

import math
from collections.abc import Callable
from typing import ClassVar

import torch
from torch import Tensor, nn

from pvgenome import geometry, kernels
from pvgenome.geometry import autocasting, cap, sinhc
from pvgenome.nn._activation import Nonlinearity, checked
from pvgenome.nn._base import full_precision
from pvgenome.nn._curvature import Curvature
from pvgenome.nn._families import BallHyperplanes, FusedHyperplanes, Horospheres, Hyperplanes, LorentzMaps, Units

Size = int | tuple[int, ...]
Steps = tuple[int, ...]
Pooling = Callable[[Tensor], Tensor]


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
    """A convolution in two halves: each unit's reading of each window, and the map from readings to points.

    Without a gyro bias the second half is monotonic in each reading, so max-pooling may come between the halves.
    """

    _axes: ClassVar[int]
    training_dtype: torch.dtype | None = None  # of the one large convolution, never of the geometry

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
        return self._output(self._readings(x))

    def forward_pooled(self, x: Tensor, pooling: Pooling) -> Tensor:
        """Internal: ``forward`` with a max-pooling between its halves, so that the second has fewer values to map."""
        return self._output(pooling(self._readings(x)))

    def forward_codes(self, codes: Tensor, lengths: Tensor | None, pool: int, size: Tensor) -> Tensor:
        """Internal: ``forward_pooled`` of one-hot input times ``size``, given as codes, by a table look-up."""
        c = self.curvature()
        kernel, offset = self._weights(c)
        return self._output(kernels.pooled_conv(codes, lengths, kernel, *self._factors(size, c), offset, pool).mT)

    def filters(self) -> Tensor:
        """Internal: the kernels (out_channels, in_channels, *kernel_size) with which windows are multiplied."""
        return self._weights(self.curvature())[0]

    def _factors(self, size: Tensor, c: Tensor) -> tuple[Tensor, Tensor]:
        """The factors of the kernel and of the offset, for a window with 0, 1, 2, ... one-hot points of that size."""
        entry = self._entries(size.view(1, 1, 1), c).view(())
        stretch, rise = self._window(c * entry.square() * torch.arange(self.kernel_size[0] + 1))
        return entry.expand_as(rise) if stretch is None else entry * stretch, self._gain(rise)

    @full_precision
    def _readings(self, x: Tensor) -> Tensor:
        return self._read(x, self.curvature())

    @full_precision
    def _output(self, readings: Tensor) -> Tensor:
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
        if self.training and self.training_dtype:
            return self._convolve(x.to(self.training_dtype), kernel.to(self.training_dtype)).to(x.dtype)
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
        """The first half of ``forward``: sinh(s d), for each window's signed distance d to each hyperplane.

        Without a gyro bias, max-pooling between the halves gives the same result as pooling after them, for less work.

        Args:
            x: Points (..., in_channels, *space).

        Returns:
            Values (..., out_channels, *space).

        Example:
            >>> import torch
            >>> from pvgenome import nn
            >>> conv = nn.PVConv1d(4, 16, kernel_size=3, padding=1)
            >>> pooled = torch.max_pool1d(conv.sinh_distances(torch.randn(2, 4, 50)), 10)
            >>> conv.to_points(pooled).shape
            torch.Size([2, 16, 5])
        """
        return self._readings(x)

    def to_points(self, sinh_distances: Tensor) -> Tensor:
        """The second half of ``forward``.

        Args:
            sinh_distances: What the method of that name gave, pooled or not: (..., out_channels, *space).

        Returns:
            Points of the same shape.

        Example:
            >>> import torch
            >>> from pvgenome import nn
            >>> conv, x = nn.PVConv2d(4, 16, kernel_size=3), torch.randn(2, 4, 10, 10)
            >>> torch.equal(conv.to_points(conv.sinh_distances(x)), conv(x))
            True
        """
        return self._output(sinh_distances)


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


class PVConv1d(_PVConv, FusedHyperplanes):
    """The PV convolution in 1D: ``PVLinear`` on every window.

    A point is the vector of channels at one position, and padding is the origin. A window's points are concatenated.

    Args:
        in_channels: The dimension of an input point.
        out_channels: The dimension of an output point.
        kernel_size: The size of a window.
        stride: The step between windows.
        padding: The positions added at each end, or "same" or "valid".
        dilation: The step between a window's positions.
        groups: Into how many separate points the channels are split.
        activation: "none", "relu" or "tanh".
        bias: Whether to add a learned gyro bias, y (+) Exp0(bias). By default there is none.
        curvature: A ``Curvature`` to share with other layers, or a number for a fixed c = -K.
        device: Where the parameters are made.
        dtype: Their floating-point type.

    Shape:
        (..., in_channels, length) -> (..., out_channels, new length), as for ``torch.nn.Conv1d``.

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> conv = nn.PVConv1d(4, 16, kernel_size=3, padding=1)
        >>> conv(torch.randn(2, 4, 50)).shape
        torch.Size([2, 16, 50])
    """

    _axes = 1

    def forward(self, x: Tensor) -> Tensor:
        """(..., in_channels, length) -> (..., out_channels, length)."""
        if not self._has_kernel_for(x):
            return super().forward(x)
        products, lengths = self._products(x, self.z).mT, kernels.filter_lengths(self.z)
        return self._fused_output(products, self._window_squares(x), lengths, self.curvature())

    def forward_pooled(self, x: Tensor, pooling: Pooling) -> Tensor:
        if not self._has_kernel_for(x):
            return super().forward_pooled(x, pooling)
        c, lengths = self.curvature(), kernels.filter_lengths(self.z)
        g, offsets = (1 + c * self._window_squares(x)).sqrt().float(), kernels.plane_offsets(lengths, self.r, c)
        readings = torch.addcmul(self._products(x, self.z), g.unsqueeze(1), offsets.unsqueeze(1))
        return self._fused_output(pooling(readings).mT, None, lengths, c)

    def forward_codes(self, codes: Tensor, lengths: Tensor | None, pool: int, size: Tensor) -> Tensor:
        c, norms = self.curvature(), kernels.filter_lengths(self.z)
        g = (1 + c * size.square() * torch.arange(self.kernel_size[0] + 1)).sqrt()
        offsets = kernels.plane_offsets(norms, self.r, c)
        readings = kernels.pooled_conv(codes, lengths, self.z, size.expand_as(g), g, offsets, pool)
        return self._fused_output(readings, None, norms, c)

    def _has_kernel_for(self, x: Tensor) -> bool:
        return self._can_fuse(x, self.z) and x.dim() == 3 and is_centred(self) and not autocasting(x)

    def _window_squares(self, x: Tensor) -> Tensor:
        """The squared length of every window: (batch, in_channels, length) -> (batch, length)."""
        (width,), squares = self.kernel_size, kernels.measure(x.mT.flatten(0, 1)).view(len(x), -1)
        return width * nn.functional.avg_pool1d(squares, width, 1, width // 2)

    def _fused_output(self, products: Tensor, squares: Tensor | None, lengths: Tensor, c: Tensor) -> Tensor:
        """The second half: (batch, length, out_channels) -> (batch, out_channels, length)."""
        return self._fused_bias(kernels.plane_map(products, squares, lengths, self.r, c, self.activation), c).mT


class PVConv2d(_PVConv):
    """The PV convolution in 2D: ``PVLinear`` on every window.

    A point is the vector of channels at one position, and padding is the origin. A window's points are concatenated.

    Args:
        in_channels: The dimension of an input point.
        out_channels: The dimension of an output point.
        kernel_size: The size of a window.
        stride: The step between windows.
        padding: The positions added at each end, or "same" or "valid".
        dilation: The step between a window's positions.
        groups: Into how many separate points the channels are split.
        activation: "none", "relu" or "tanh".
        bias: Whether to add a learned gyro bias, y (+) Exp0(bias). By default there is none.
        curvature: A ``Curvature`` to share with other layers, or a number for a fixed c = -K.
        device: Where the parameters are made.
        dtype: Their floating-point type.

    Shape:
        (..., in_channels, height, width) -> (..., out_channels, new height, new width), as for ``torch.nn.Conv2d``.

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> conv = nn.PVConv2d(4, 16, kernel_size=3, padding=1)
        >>> conv(torch.randn(2, 4, 10, 10)).shape
        torch.Size([2, 16, 10, 10])
    """

    _axes = 2


class PoincareConv1d(_PoincareConv):
    """The Poincaré convolution in 1D: ``PoincareLinear`` on every window.

    A point is the vector of channels at one position, and padding is the origin. A window's points are joined by beta-
    concatenation, which keeps their expected length.

    Args:
        in_channels: The dimension of an input point.
        out_channels: The dimension of an output point.
        kernel_size: The size of a window.
        stride: The step between windows.
        padding: The positions added at each end, or "same" or "valid".
        dilation: The step between a window's positions.
        groups: Into how many separate points the channels are split.
        activation: "none", "relu" or "tanh".
        bias: Whether to add a learned gyro bias, y (+) Exp0(bias). By default there is none.
        curvature: A ``Curvature`` to share with other layers, or a number for a fixed c = -K.
        device: Where the parameters are made.
        dtype: Their floating-point type.

    Shape:
        (..., in_channels, length) -> (..., out_channels, new length), as for ``torch.nn.Conv1d``.

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> conv = nn.PoincareConv1d(4, 16, kernel_size=3, padding=1)
        >>> conv(torch.randn(2, 4, 50)).shape
        torch.Size([2, 16, 50])
    """

    _axes = 1


class PoincareConv2d(_PoincareConv):
    """The Poincaré convolution in 2D: ``PoincareLinear`` on every window.

    A point is the vector of channels at one position, and padding is the origin. A window's points are joined by beta-
    concatenation, which keeps their expected length.

    Args:
        in_channels: The dimension of an input point.
        out_channels: The dimension of an output point.
        kernel_size: The size of a window.
        stride: The step between windows.
        padding: The positions added at each end, or "same" or "valid".
        dilation: The step between a window's positions.
        groups: Into how many separate points the channels are split.
        activation: "none", "relu" or "tanh".
        bias: Whether to add a learned gyro bias, y (+) Exp0(bias). By default there is none.
        curvature: A ``Curvature`` to share with other layers, or a number for a fixed c = -K.
        device: Where the parameters are made.
        dtype: Their floating-point type.

    Shape:
        (..., in_channels, height, width) -> (..., out_channels, new height, new width), as for ``torch.nn.Conv2d``.

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> conv = nn.PoincareConv2d(4, 16, kernel_size=3, padding=1)
        >>> conv(torch.randn(2, 4, 10, 10)).shape
        torch.Size([2, 16, 10, 10])
    """

    _axes = 2


class BusemannConv1d(Conv, Horospheres):
    """The Busemann convolution in 1D: ``BusemannLinear`` on every window.

    A point is the vector of channels at one position, and padding is the origin. A window's points are concatenated.

    Args:
        in_channels: The dimension of an input point.
        out_channels: The dimension of an output point.
        kernel_size: The size of a window.
        stride: The step between windows.
        padding: The positions added at each end, or "same" or "valid".
        dilation: The step between a window's positions.
        groups: Into how many separate points the channels are split.
        activation: "none", "relu" or "tanh".
        bias: Whether to add a learned gyro bias, y (+) Exp0(bias). By default there is none.
        curvature: A ``Curvature`` to share with other layers, or a number for a fixed c = -K.
        device: Where the parameters are made.
        dtype: Their floating-point type.

    Shape:
        (..., in_channels, length) -> (..., out_channels, new length), as for ``torch.nn.Conv1d``.

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> conv = nn.BusemannConv1d(4, 16, kernel_size=3, padding=1)
        >>> conv(torch.randn(2, 4, 50)).shape
        torch.Size([2, 16, 50])
    """

    _axes = 1


class BusemannConv2d(Conv, Horospheres):
    """The Busemann convolution in 2D: ``BusemannLinear`` on every window.

    A point is the vector of channels at one position, and padding is the origin. A window's points are concatenated.

    Args:
        in_channels: The dimension of an input point.
        out_channels: The dimension of an output point.
        kernel_size: The size of a window.
        stride: The step between windows.
        padding: The positions added at each end, or "same" or "valid".
        dilation: The step between a window's positions.
        groups: Into how many separate points the channels are split.
        activation: "none", "relu" or "tanh".
        bias: Whether to add a learned gyro bias, y (+) Exp0(bias). By default there is none.
        curvature: A ``Curvature`` to share with other layers, or a number for a fixed c = -K.
        device: Where the parameters are made.
        dtype: Their floating-point type.

    Shape:
        (..., in_channels, height, width) -> (..., out_channels, new height, new width), as for ``torch.nn.Conv2d``.

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> conv = nn.BusemannConv2d(4, 16, kernel_size=3, padding=1)
        >>> conv(torch.randn(2, 4, 10, 10)).shape
        torch.Size([2, 16, 10, 10])
    """

    _axes = 2


class LorentzConv1d(Conv, LorentzMaps):
    """The Lorentz convolution in 1D: ``LorentzLinear`` on every window.

    A point is the vector of channels at one position, and padding is the origin. A window's points are concatenated.

    Args:
        in_channels: The dimension of an input point.
        out_channels: The dimension of an output point.
        kernel_size: The size of a window.
        stride: The step between windows.
        padding: The positions added at each end, or "same" or "valid".
        dilation: The step between a window's positions.
        groups: Into how many separate points the channels are split.
        activation: "none", "relu" or "tanh".
        bias: Whether to add a learned bias. By default there is one.
        curvature: A ``Curvature`` to share with other layers, or a number for a fixed c = -K.
        device: Where the parameters are made.
        dtype: Their floating-point type.

    Shape:
        (..., in_channels, length) -> (..., out_channels, new length), as for ``torch.nn.Conv1d``.

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> conv = nn.LorentzConv1d(4, 16, kernel_size=3, padding=1)
        >>> conv(torch.randn(2, 4, 50)).shape
        torch.Size([2, 16, 50])
    """

    _axes = 1


class LorentzConv2d(Conv, LorentzMaps):
    """The Lorentz convolution in 2D: ``LorentzLinear`` on every window.

    A point is the vector of channels at one position, and padding is the origin. A window's points are concatenated.

    Args:
        in_channels: The dimension of an input point.
        out_channels: The dimension of an output point.
        kernel_size: The size of a window.
        stride: The step between windows.
        padding: The positions added at each end, or "same" or "valid".
        dilation: The step between a window's positions.
        groups: Into how many separate points the channels are split.
        activation: "none", "relu" or "tanh".
        bias: Whether to add a learned bias. By default there is one.
        curvature: A ``Curvature`` to share with other layers, or a number for a fixed c = -K.
        device: Where the parameters are made.
        dtype: Their floating-point type.

    Shape:
        (..., in_channels, height, width) -> (..., out_channels, new height, new width), as for ``torch.nn.Conv2d``.

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> conv = nn.LorentzConv2d(4, 16, kernel_size=3, padding=1)
        >>> conv(torch.randn(2, 4, 10, 10)).shape
        torch.Size([2, 16, 10, 10])
    """

    _axes = 2


class EuclideanConv1d(nn.Conv1d):
    """An ordinary convolution that keeps the length, and keeps a channels-last input in that faster layout.

    It has the internal methods of the hyperbolic convolutions, so that a network can use either.
    """

    training_dtype: torch.dtype | None = None
    bias: Tensor

    def __init__(self, in_channels: int, out_channels: int, kernel_size: int) -> None:
        super().__init__(in_channels, out_channels, kernel_size, padding=kernel_size // 2)

    def forward(self, input: Tensor) -> Tensor:
        """(batch, in_channels, length) -> (batch, out_channels, length)."""
        steps = self.stride, self.padding, self.dilation, self.groups
        if self.training and (half := self.training_dtype):
            return convolve(input.to(half), self.weight.to(half), self.bias.to(half), *steps).to(input.dtype)
        return convolve(input, self.weight, self.bias, *steps)

    def forward_pooled(self, x: Tensor, pooling: Pooling) -> Tensor:
        return pooling(self(x))

    def forward_codes(self, codes: Tensor, lengths: Tensor | None, pool: int, size: Tensor) -> Tensor:
        ones = self.weight.new_ones(self.kernel_size[0] + 1)
        return kernels.pooled_conv(codes, lengths, self.weight, size * ones, ones, self.bias, pool).mT

    def filters(self) -> Tensor:
        return self.weight


def is_centred(conv: Conv | EuclideanConv1d) -> bool:
    """Whether a 1-d convolution has one dense window centred on each position, as the fused kernels assume."""
    width = conv.kernel_size[0]
    dense = (conv.stride, conv.dilation, conv.groups) == ((1,), (1,), 1)
    return dense and width % 2 == 1 and conv.padding in ("same", (width // 2,))
