"""What the PV MLR, FC and convolution share: one hyperplane (z_k, r_k) for each output."""

import torch
from torch import Tensor, nn

from pvgenome import geometry
from pvgenome.geometry._numerics import asinh, cap, norm, unit
from pvgenome.nn._activation import Nonlinearity, activate
from pvgenome.nn._curvature import Curvature, CurvedLayer, empty_parameter


class Hyperplanes(CurvedLayer):
    """Hyperplane k passes through Exp0(r_k unit(z_k)), at right angles to the ray from the origin."""

    def __init__(
        self,
        shape: tuple[int, ...],
        curvature: Curvature | float,
        device: torch.device | str | None,
        dtype: torch.dtype | None,
        *,
        bias: bool = False,
    ) -> None:
        super().__init__(curvature, device, dtype)
        self.z = empty_parameter(*shape, device=device, dtype=dtype)
        self.r = empty_parameter(shape[0], device=device, dtype=dtype)
        self.bias = empty_parameter(shape[0], device=device, dtype=dtype) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Rows of length about 1, which keep the scale of the signal, and planes through the origin."""
        nn.init.normal_(self.z, std=self.z[0].numel() ** -0.5)
        nn.init.zeros_(self.r)
        if self.bias is not None:
            nn.init.zeros_(self.bias)

    def _normals(self, c: Tensor) -> tuple[Tensor, Tensor]:
        """(space, time) such that sinh(s d_k(x)) = <x, space_k> - time_k g(x), for the signed distance d_k."""
        s = c.sqrt()
        shift = cap(s * self.r)
        space = (s * torch.cosh(shift)).unsqueeze(-1) * unit(self.z.flatten(1))
        return space.view(self.z.shape), torch.sinh(shift)

    def _sinh_distances(self, x: Tensor, c: Tensor) -> Tensor:
        """sinh(s d_k(x)): (..., in) -> (..., out)."""
        space, time = self._normals(c)
        return x @ space.T - time * geometry.lorentz_factor(x, c)

    def _logits(self, sinh_distances: Tensor, c: Tensor) -> Tensor:
        """v_k = |z_k| d_k, along the last axis."""
        return norm(self.z.flatten(1)).squeeze(-1) / c.sqrt() * asinh(sinh_distances)

    def _points(self, sinh_distances: Tensor, activation: Nonlinearity, c: Tensor) -> Tensor:
        """y_k = sinh(s act(v_k)) / s along the last axis, and then y (+) Exp0(bias)."""
        s = c.sqrt()
        y = torch.sinh(cap(s * activate(activation, self._logits(sinh_distances, c)))) / s
        return y if self.bias is None else geometry.add(y, geometry.exp0(self.bias, c), c)
