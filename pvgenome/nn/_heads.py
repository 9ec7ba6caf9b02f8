"""Classifiers of points."""

import torch
from torch import Tensor

from pvgenome import geometry
from pvgenome.geometry import asinh, asinhc, dot, excess, norm, unit
from pvgenome.nn._base import full_precision
from pvgenome.nn._charts import Chart, checked_chart, from_chart
from pvgenome.nn._curvature import Curvature
from pvgenome.nn._families import BallHyperplanes, FusedHyperplanes, Horospheres, NewParameter, Units, horospheric_bound


class _Head(Units):
    def __init__(
        self,
        in_features: int,
        num_classes: int,
        *,
        chart: Chart = "pv",
        curvature: Curvature | float = 1.0,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__((num_classes, in_features), curvature, device, dtype)
        self.in_features, self.num_classes, self.chart = in_features, num_classes, checked_chart(chart)

    @full_precision
    def forward(self, x: Tensor) -> Tensor:
        """Points (..., in_features) in the layer's ``chart`` -> logits (..., num_classes)."""
        c = self.curvature()
        return self._classify(from_chart(self.chart, x, c), c)

    def _classify(self, x: Tensor, c: Tensor) -> Tensor:
        return self._logits(self._read(x, c), c)

    def extra_repr(self) -> str:
        return f"in_features={self.in_features}, num_classes={self.num_classes}, chart={self.chart}"


class PVMLR(_Head, FusedHyperplanes):
    """The PV classifier (multinomial logistic regression), which takes the place of a last ``torch.nn.Linear``.

    Each class has a hyperplane, with the direction z_k and the distance r_k from the origin. Its logit is |z_k| times
    the signed distance from the point to that plane:

        v_k(x) = (|z_k|/s) asinh(cosh(s r_k) s<x, z_k/|z_k|> - sinh(s r_k) g(x))

    Args:
        in_features: The dimension of an input point.
        num_classes: The number of logits.
        chart: The coordinates of the points: "pv", "poincare", "klein" or "lorentz", which has one more, the time,
            first.
        curvature: A ``Curvature`` to share with other layers, or a number for a fixed c = -K.
        device: Where the parameters are made.
        dtype: Their floating-point type.

    Shape:
        Points (..., in_features) -> logits (..., num_classes).

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> head = nn.PVMLR(8, 3)
        >>> head(torch.randn(5, 8)).shape
        torch.Size([5, 3])
    """

    def _classify(self, x: Tensor, c: Tensor) -> Tensor:
        if self._can_fuse(x, self.z, c):
            return self._fused_map(x, c, "logits")
        return super()._classify(x, c)


class LorentzMLR(PVMLR):
    """The Lorentz classifier: the function of ``PVMLR``, with other initial values.

    z and r start uniform within 1/sqrt(in_features).

    Args:
        in_features: The dimension of an input point.
        num_classes: The number of logits.
        chart: The coordinates of the points: "pv", "poincare", "klein" or "lorentz", which has one more, the time,
            first.
        curvature: A ``Curvature`` to share with other layers, or a number for a fixed c = -K.
        device: Where the parameters are made.
        dtype: Their floating-point type.

    Shape:
        Points (..., in_features) -> logits (..., num_classes).

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> head = nn.LorentzMLR(8, 3)
        >>> head(torch.randn(5, 8)).shape
        torch.Size([5, 3])
    """

    def _initialise(self) -> None:
        bound = self.z.shape[1] ** -0.5
        self.z.uniform_(-bound, bound)
        self.r.uniform_(-bound, bound)


class ShimizuMLR(_Head, BallHyperplanes):
    """The Poincaré ball's classifier of Shimizu et al.

    It is ``PVMLR`` with 2 length z/|z| for z and 2r for r, where ``length`` is a parameter of its own.

    Args:
        in_features: The dimension of an input point.
        num_classes: The number of logits.
        chart: The coordinates of the points: "pv", "poincare", "klein" or "lorentz", which has one more, the time,
            first.
        curvature: A ``Curvature`` to share with other layers, or a number for a fixed c = -K.
        device: Where the parameters are made.
        dtype: Their floating-point type.

    Shape:
        Points (..., in_features) -> logits (..., num_classes).

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> head = nn.ShimizuMLR(8, 3)
        >>> head(torch.randn(5, 8)).shape
        torch.Size([5, 3])
    """

    def _spread(self) -> Tensor:
        c: Tensor = self.curvature()
        return (self.z.shape[1] * c).rsqrt()


class BusemannMLR(_Head, Horospheres):
    """The Busemann classifier (BMLR), which separates classes by horospheres instead of hyperplanes.

    Logit k is b_k - alpha_k B_(v_k)(x), where B is ``geometry.busemann``: alpha_k times a signed distance.

    Args:
        in_features: The dimension of an input point.
        num_classes: The number of logits.
        chart: The coordinates of the points: "pv", "poincare", "klein" or "lorentz", which has one more, the time,
            first.
        curvature: A ``Curvature`` to share with other layers, or a number for a fixed c = -K.
        device: Where the parameters are made.
        dtype: Their floating-point type.

    Shape:
        Points (..., in_features) -> logits (..., num_classes).

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> head = nn.BusemannMLR(8, 3)
        >>> head(torch.randn(5, 8)).shape
        torch.Size([5, 3])
    """

    def _spread(self) -> float:
        return float(self.v.shape[1] ** -0.5)


class _AnchoredHead(_Head):
    """Class k has a point Q_k, which is the ball's Exp0 of ``anchor``, and a direction a_k there."""

    def _create(self, new: NewParameter, shape: tuple[int, ...]) -> None:
        self.anchor, self.a = new(*shape), new(*shape)

    def _initialise(self) -> None:
        self.anchor.normal_(std=0.001)
        self.a.normal_(std=0.001)

    def _anchors(self, c: Tensor) -> Tensor:
        return geometry.exp0(2 * self.anchor, c)

    def _weights(self, c: Tensor) -> tuple[Tensor, Tensor]:
        """The reading is s<(-Q_k) (+) x, unit(a_k)>, with no loop over the classes."""
        anchors, scaled = self._anchors(c), c.sqrt() * unit(self.a)
        return geometry.transport0(anchors, scaled, c), -dot(anchors, scaled).squeeze(-1)


class GaneaMLR(_AnchoredHead):
    """The Poincaré ball's classifier of Ganea et al.

    Class k has a point Q_k and a direction a_k there. Its logit is (1 + g(Q_k)) (|a_k|/s) asinh(s<(-Q_k) (+) x,
    a_k/|a_k|>).

    Args:
        in_features: The dimension of an input point.
        num_classes: The number of logits.
        chart: The coordinates of the points: "pv", "poincare", "klein" or "lorentz", which has one more, the time,
            first.
        curvature: A ``Curvature`` to share with other layers, or a number for a fixed c = -K.
        device: Where the parameters are made.
        dtype: Their floating-point type.

    Shape:
        Points (..., in_features) -> logits (..., num_classes).

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> head = nn.GaneaMLR(8, 3)
        >>> head(torch.randn(5, 8)).shape
        torch.Size([5, 3])
    """

    def _logits(self, readings: Tensor, c: Tensor) -> Tensor:
        scale = (1 + geometry.lorentz_factor(self._anchors(c), c)) * norm(self.a) / c.sqrt()
        return scale.squeeze(-1) * asinh(readings)


class PseudoBusemannMLR(_AnchoredHead):
    """The pseudo-Busemann classifier.

    Class k has a point Q_k and a direction a_k there. With w = (-Q_k) (+) x, its logit is -d(x, Q_k) B_(a_k)(w),
    divided by the length of w in the Poincaré ball.

    Args:
        in_features: The dimension of an input point.
        num_classes: The number of logits.
        chart: The coordinates of the points: "pv", "poincare", "klein" or "lorentz", which has one more, the time,
            first.
        curvature: A ``Curvature`` to share with other layers, or a number for a fixed c = -K.
        device: Where the parameters are made.
        dtype: Their floating-point type.

    Shape:
        Points (..., in_features) -> logits (..., num_classes).

    Example:
        >>> import torch
        >>> from pvgenome import nn
        >>> head = nn.PseudoBusemannMLR(8, 3)
        >>> head(torch.randn(5, 8)).shape
        torch.Size([5, 3])
    """

    def _classify(self, x: Tensor, c: Tensor) -> Tensor:
        anchors = self._anchors(c)
        own, theirs = excess(x, c), excess(anchors, c).squeeze(-1)
        # g(w) - 1, from g(w) = g(x) g(Q) - c<x, Q>.
        rise = (own * theirs + own + theirs - c * (x @ anchors.T)).clamp_min(torch.finfo(x.dtype).tiny)
        busemann = torch.log1p(-horospheric_bound(self._read(x, c) - rise, rise)) / c.sqrt()
        logits: Tensor = -asinhc(rise.sqrt() * (2 + rise).sqrt()) * (2 + rise) * busemann
        return logits
