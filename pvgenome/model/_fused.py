"""Runs the network's layers through the fused CPU kernels where there are any. It keeps no weights of its own."""

import torch
from torch import Tensor, nn

from pvgenome.kernels._look_up import pooled_conv
from pvgenome.model import _fused_layers as layers
from pvgenome.model._eager import Eager
from pvgenome.model._layers import AnyConv, EuclideanConv
from pvgenome.model._rows import as_codes
from pvgenome.nn import PVMLR, Exp0, GyroBatchNorm, PVConv1d, PVLinear, TangentActivation, TangentBatchNorm
from pvgenome.nn._activation import activate
from pvgenome.nn._flat_norm import MaskedBatchNorm


class Fused(Eager):
    """For float32 on a CPU. The first convolution of every family is a table look-up."""

    def prepared(self, x: Tensor, lengths: Tensor | None, dtype: torch.dtype) -> tuple[Tensor, Tensor | None]:
        codes = x if x.dtype == torch.uint8 else as_codes(x)
        padded = lengths is not None and bool((lengths < x.shape[-1]).any())
        return x if codes is None else codes, lengths if padded else None

    def run(self, layer: nn.Module, x: Tensor, mask: Tensor | None = None) -> Tensor:
        if _watched(layer):
            return super().run(layer, x, mask)
        match layer:
            case PVLinear():
                return layers.linear(layer, x, layer.activation)
            case PVMLR():
                return layers.linear(layer, x, "logits")
            case GyroBatchNorm():
                return layers.gyro_norm(layer, x, mask)
            case Exp0():
                return layers.exp0(x, layer.dim, layer.curvature())
            case TangentBatchNorm():
                return _in_tangent_space(layer, None, x, mask)
            case TangentActivation():
                return _in_tangent_space(None, layer, x, mask)
        return super().run(layer, x, mask)

    def convolve(self, conv: AnyConv, x: Tensor, lengths: Tensor | None, pool: int, lift: nn.Module | None) -> Tensor:
        if x.dtype == torch.uint8:
            assert lift is not None
            return _first_conv(conv, x, lengths, pool, lift(torch.ones(1, 1, 1, dtype=torch.float32)))
        if isinstance(conv, PVConv1d) and lift is None:
            return layers.conv(conv, x, lengths, pool)
        return super().convolve(conv, x, lengths, pool, lift)

    def stage(
        self,
        conv: AnyConv,
        norm: nn.Module | None,
        activation: nn.Module | None,
        x: Tensor,
        lengths: Tensor | None,
        pool: int = 1,
        lift: nn.Module | None = None,
    ) -> Tensor:
        foldable = isinstance(conv, EuclideanConv) and isinstance(norm, MaskedBatchNorm) and pool == 1
        if not foldable or conv.training or (lift is not None and x.dtype != torch.uint8):
            return super().stage(conv, norm, activation, x, lengths, pool, lift)
        assert isinstance(conv, EuclideanConv)
        assert isinstance(norm, MaskedBatchNorm)
        assert conv.bias is not None
        scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
        weight, bias = conv.weight * scale.view(-1, 1, 1), (conv.bias - norm.running_mean) * scale + norm.bias
        y = conv.convolve(x, weight, bias) if lift is None else _look_up(x, lengths, weight, bias, 1)
        return self.normalise(None, activation, y, None)

    def normalise(self, norm: nn.Module | None, activation: nn.Module | None, x: Tensor, mask: Tensor | None) -> Tensor:
        if isinstance(norm, TangentBatchNorm) and isinstance(activation, TangentActivation):
            return _in_tangent_space(norm, activation, x, mask)
        return super().normalise(norm, activation, x, mask)


def _watched(layer: nn.Module) -> bool:
    """Whether someone waits for the layer's own ``forward``."""
    return bool(layer._forward_hooks or layer._forward_pre_hooks)


def _in_tangent_space(
    norm: TangentBatchNorm | None, activation: TangentActivation | None, x: Tensor, mask: Tensor | None
) -> Tensor:
    """Between the two layers, Exp0 and Log0 cancel."""
    layer = norm or activation
    assert layer is not None
    c = layer.curvature()
    v = layers.log0(x, layer.dim, c).movedim(layer.dim, -1)
    v = v if norm is None else norm.norm(v, mask)
    v = v if activation is None else activate(activation.activation, v)
    return layers.exp0(v, -1, c).movedim(-1, layer.dim)


def _first_conv(conv: AnyConv, codes: Tensor, lengths: Tensor | None, pool: int, base: Tensor) -> Tensor:
    """A known base is a point of the length ``base``, so a window's length follows from how many it holds."""
    if isinstance(conv, EuclideanConv):
        assert conv.bias is not None
        return _look_up(codes, lengths, conv.weight, conv.bias, pool)
    c = conv.curvature()
    entry = conv._entries(base, c).view(())
    stretch, rise = conv._window(c * entry.square() * torch.arange(conv.kernel_size[0] + 1))
    factors = (entry.expand_as(rise) if stretch is None else entry * stretch), conv._gain(rise)
    if not isinstance(conv, PVConv1d):
        return conv._second_half(_look_up(codes, lengths, *conv._weights(c), pool, factors))
    planes = layers.ConvPlanes(conv, c)
    return planes.points(_look_up(codes, lengths, *planes.weights(), pool, factors))


def _look_up(
    codes: Tensor,
    lengths: Tensor | None,
    weight: Tensor,
    offset: Tensor,
    pool: int,
    factors: tuple[Tensor, Tensor] | None = None,
) -> Tensor:
    scale, gain = factors or weight.new_ones(2, weight.shape[-1] + 1)
    lengths = torch.full(codes.shape[:1], codes.shape[1]) if lengths is None else lengths.long()
    return pooled_conv(codes, lengths, weight, scale, gain, offset, pool).mT
