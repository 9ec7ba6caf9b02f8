"""PV convolution: the PV FC of every window, as one ordinary convolution plus a box sum."""

from typing import ClassVar

import torch
from torch import Tensor, nn

from pvgenome.nn._activation import Nonlinearity, checked
from pvgenome.nn._curvature import Curvature
from pvgenome.nn._hyperplanes import Hyperplanes

Size = int | tuple[int, ...]


class _PVConv(Hyperplanes):
    _axes: ClassVar[int]

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Size,
        stride: Size = 1,
        padding: Size = 0,
        dilation: Size = 1,
        *,
        activation: Nonlinearity = "none",
        bias: bool = False,
        curvature: Curvature | float = 1.0,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        kernel, *steps = (
            (n,) * self._axes if isinstance(n, int) else tuple(n) for n in (kernel_size, stride, padding, dilation)
        )
        super().__init__((out_channels, in_channels, *kernel), curvature, device, dtype, bias=bias)
        self.in_channels, self.out_channels, self.kernel_size = in_channels, out_channels, kernel
        self.stride, self.padding, self.dilation = steps
        self.activation = checked(activation)

    def forward(self, x: Tensor) -> Tensor:
        """(batch, in_channels, *space) -> (batch, out_channels, *space); the batch axis is optional."""
        return self.to_points(self.sinh_distances(x))

    def sinh_distances(self, x: Tensor) -> Tensor:
        """The first half of ``forward``: sinh(s d) for each window's signed distance d to each hyperplane.

        Without a gyro bias ``to_points`` never decreases, so max-pooling between the halves gives
        the same result as pooling after them, for less work.
        """
        kernel, g, offset = self._terms(x)
        return torch.addcmul(self._convolve(x, kernel), g, offset.view(-1, *(1,) * self._axes))

    def _terms(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """(kernel, g, offset) such that sinh(s d) = conv(x, kernel) + offset g, where g is that of each window."""
        c = self.curvature()
        space, time = self._normals(c)
        squares = c * x.square().sum(-1 - self._axes, keepdim=True)
        return space, (1 + self._convolve(squares, x.new_ones(1, 1, *self.kernel_size))).sqrt(), -time

    def to_points(self, sinh_distances: Tensor) -> Tensor:
        """The second half of ``forward``; it keeps the shape."""
        channels = -1 - self._axes
        points = self._points(sinh_distances.movedim(channels, -1), self.activation, self.curvature())
        return points.movedim(-1, channels)

    def _convolve(self, x: Tensor, kernel: Tensor) -> Tensor:
        raise NotImplementedError

    def extra_repr(self) -> str:
        return (
            f"{self.in_channels}, {self.out_channels}, kernel_size={self.kernel_size}, stride={self.stride}, "
            f"padding={self.padding}, dilation={self.dilation}, activation={self.activation}, "
            f"bias={self.bias is not None}"
        )


class PVConv1d(_PVConv):
    """PV convolution along one axis. A point is the channel vector at a position; padding is the origin."""

    _axes = 1

    def _convolve(self, x: Tensor, kernel: Tensor) -> Tensor:
        # conv1d would copy a channels-last input to channels-first; conv2d keeps that faster layout.
        steps = (1, *self.stride), (0, *self.padding), (1, *self.dilation)
        return nn.functional.conv2d(x.unsqueeze(-2), kernel.unsqueeze(-2), None, *steps).squeeze(-2)


class PVConv2d(_PVConv):
    """PV convolution along two axes. A point is the channel vector at a position; padding is the origin."""

    _axes = 2

    def _convolve(self, x: Tensor, kernel: Tensor) -> Tensor:
        return nn.functional.conv2d(x, kernel, None, self.stride, self.padding, self.dilation)
