"""Runs the network's layers through the fused CPU kernels where there are any. It keeps no weights of its own."""

import torch
from torch import Tensor, nn

from pvgenome.kernels import as_codes, pooled_conv
from pvgenome.model import _fused_layers as layers
from pvgenome.model._eager import Eager
from pvgenome.model._layers import AnyConv, EuclideanConv
from pvgenome.nn import (
    PVMLR,
    DirectActivation,
    GyroBatchNorm,
    MaskedBatchNorm,
    PVConv1d,
    PVLinear,
    TangentActivation,
    TangentBatchNorm,
    activate,
)

# glibc hands freed memory back to the system unless it has freed a larger block before, and each batch would then
# pay for fresh pages. This one is never touched.
torch.empty(31 * 2**20, dtype=torch.uint8, device="cpu")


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
        scale, shift = _folded(norm)
        weight, bias = conv.weight * scale.view(-1, 1, 1), conv.bias * scale + shift
        y = conv.convolve(x, weight, bias) if lift is None else _look_up(x, lengths, weight, bias, 1)
        return self.normalise(None, activation, y, None)

    def normalise(self, norm: nn.Module | None, activation: nn.Module | None, x: Tensor, mask: Tensor | None) -> Tensor:
        """Without gradients, x is overwritten: fresh memory costs as much as a pass over it."""
        if _watched(norm) or _watched(activation):
            return super().normalise(norm, activation, x, mask)
        tangent = [layer for layer in (norm, activation) if isinstance(layer, TangentBatchNorm | TangentActivation)]
        if norm is not None and not isinstance(norm, TangentBatchNorm):
            x = self.run(norm, x, mask)
        if tangent:
            # Between two tangent layers, Exp0 and Log0 cancel.
            c = tangent[0].curvature()
            v = layers.log0(x.mT, c)
            v = _flat_norm(norm.norm, v, mask) if isinstance(norm, TangentBatchNorm) else v
            x = layers.exp0(_activated(activation, v) if isinstance(activation, TangentActivation) else v, c).mT
        return _activated(activation, x) if isinstance(activation, DirectActivation) else x


def _watched(layer: nn.Module | None) -> bool:
    """Whether someone waits for the layer's own ``forward``."""
    return layer is not None and bool(layer._forward_hooks or layer._forward_pre_hooks)


def _folded(norm: MaskedBatchNorm) -> tuple[Tensor, Tensor]:
    """The scale and shift that the norm is in evaluation."""
    scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
    return scale, norm.bias - scale * norm.running_mean


def _flat_norm(norm: MaskedBatchNorm, v: Tensor, mask: Tensor | None) -> Tensor:
    if norm.training or torch.is_grad_enabled():
        return norm.forward(v, mask)
    scale, shift = _folded(norm)
    return torch.addcmul(shift, v, scale, out=v)


def _activated(layer: DirectActivation | TangentActivation, v: Tensor) -> Tensor:
    if torch.is_grad_enabled():
        return activate(layer.activation, v)
    return v.relu_() if layer.activation == "relu" else v.tanh_()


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
