"""What most layers share: one unit for each output, which reads a point through one inner product.

A layer is a form (head, FC or convolution), which says what is read, crossed with a family, which says how.
"""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

import torch
from torch import Tensor, nn

from pvgenome import geometry
from pvgenome.geometry import cap, excess
from pvgenome.nn._activation import Nonlinearity, activate
from pvgenome.nn._curvature import Curvature, CurvedLayer, empty_parameter

NewParameter = Callable[..., nn.Parameter]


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
        return y if self.bias is None else geometry.add(y, geometry.exp0(self.bias, c), c)
