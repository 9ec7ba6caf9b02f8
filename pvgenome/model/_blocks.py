"""The blocks of convolution that all networks are made of. ``Block.forward`` is one's whole pass."""

from functools import partial

import torch
from torch import Tensor, nn

from pvgenome import geometry, kernels
from pvgenome import nn as pvnn
from pvgenome._track_layout import BIN_SIZE, LONGEST_COPY
from pvgenome.config import ModelConfig
from pvgenome.model._layers import CONV_CLASSES, Layers
from pvgenome.model._rows import before_end, max_pool, one_hot, pooled_lengths, zero_padding
from pvgenome.nn import is_unmodified


class Block(pvnn.Fusable):
    """Convolution, max-pooling, norm and activation.

    A residual block goes on with a second convolution and norm, adds its pooled input if that has its width,
    and ends with the activation again. With ``second_conv`` alone, that comes between the norm and the activation.
    The first block may begin with a ``stem``: a convolution of one base.

    With ``fused`` on, neighbouring steps that are faster together are merged. A layer that has a hook, or is of
    another class than the config names, is never merged: it is called, and sees its true input and output.
    """

    def __init__(self, config: ModelConfig, index: int, layers: Layers) -> None:
        super().__init__()
        place, width, kernel = f"block{index + 1}", config.widths[index], config.kernels[index]
        bare = config.bare_last_conv and index == len(config.widths) - 1
        self.lift = None if index else layers.lift(place, None, config.conv, dim=1)
        self.unknown_channel, channels = config.unknown_channel and not index, 4 + config.unknown_channel
        self.stem = layers.conv(place, channels, config.stem, 1, bare=True) if config.stem and not index else None
        self.conv = layers.conv(place, [config.stem or channels, *config.widths][index], width, kernel, bare=bare)
        self.pool = config.pools[index]
        self.norm = None if bare else layers.norm(place, width)
        self.activation = None if bare else layers.activation(place)
        residual = config.residual != "none"
        self.second_conv = layers.conv(place, width, width, kernel) if residual or config.second_conv else None
        self.second_norm = layers.norm(place, width) if residual else None
        self._activates_twice = residual
        self.join = config.residual if index > 0 and config.widths[index - 1] == width else "none"

    def forward(self, x: Tensor, lengths: Tensor | None = None) -> tuple[Tensor, Tensor | None]:
        """(batch, channels, length) -> (batch, width, pooled length) with zeros in the padding, and the new lengths.

        The first block also takes uint8 codes (batch, length).
        """
        return self.after_pooling(self.conv_and_pool(x, lengths, self.pool), x, lengths)

    def after_pooling(self, y: Tensor, x: Tensor, lengths: Tensor | None) -> tuple[Tensor, Tensor | None]:
        """The second half of ``forward``, from what ``conv_and_pool`` made of x."""
        new_lengths = pooled_lengths(lengths, self.pool)
        mask = None if new_lengths is None else before_end(y, new_lengths).squeeze(1)
        is_activated = self.second_conv is None or self._activates_twice
        y = self._norm_and_activation(y, mask) if is_activated else _normalise(self.norm, y, mask)
        y = zero_padding(y, new_lengths)
        if self.second_conv is not None:
            y = _normalise(self.second_norm, self.second_conv(y), mask)
            if self.join == "sum":
                y = max_pool(x, lengths, self.pool) + y
            elif self.join == "gyro":
                assert isinstance(self.conv, pvnn.CurvedLayer)
                y = geometry.add(max_pool(x, lengths, self.pool).mT, y.mT, self.conv.curvature()).mT
            y = zero_padding(y if self.activation is None else self.activation(y), new_lengths)
        return y, new_lengths

    def conv_and_pool(self, x: Tensor, lengths: Tensor | None, pool: int) -> Tensor:
        """The first half of ``forward``, with pools of that size."""
        if self.lift is not None:  # the first block, whose input is DNA with anything in its padding
            if self.uses_look_up() and (codes := exact_codes(x)) is not None:
                size = self.lift(torch.ones(1, 1, 1, dtype=torch.float32)).view(())
                return self.conv.forward_codes(codes, lengths, pool, size)
            x = one_hot(x, next(self.conv.parameters()).dtype) if x.dtype == torch.uint8 else x
            x = self.points_of_bases(x, lengths)

        pooling = partial(max_pool, lengths=lengths, pool=pool)
        if pool > 1 and self._can_merge_pooling():
            return self.conv.forward_pooled(x, pooling)
        if pool > 1 and isinstance(self.conv, pvnn.PoincareConv1d):
            # A pool takes the window that matches the filter best. Under a negative `length`, its output is lowest.
            sign = torch.where(self.conv.length < 0, -1, 1).unsqueeze(-1)
            return sign * pooling(sign * self.conv(x))
        return pooling(self.conv(x))

    def points_of_bases(self, x: Tensor, lengths: Tensor | None) -> Tensor:
        """What the first block's convolution reads for one-hot DNA, with zeros in the padding."""
        assert self.lift is not None
        if self.unknown_channel:
            x = torch.cat([x.mT, 1 - x.mT.sum(-1, keepdim=True)], dim=-1).mT
        x = self.lift(zero_padding(x, lengths))
        return x if self.stem is None else zero_padding(self.stem(x), lengths)

    @property
    def reads_bases(self) -> bool:
        """Whether the convolution reads the four channels themselves, so that an unknown base is as padding."""
        return self.stem is None and not self.unknown_channel

    def _norm_and_activation(self, x: Tensor, mask: Tensor | None) -> Tensor:
        norm, activation = self.norm, self.activation
        if (
            self.fused
            and is_unmodified(norm, pvnn.TangentBatchNorm)
            and is_unmodified(activation, pvnn.TangentActivation)
            and norm.curvature is activation.curvature
            and norm.dim == activation.dim
        ):
            return norm.forward_activated(x, mask, activation.activation)
        x = _normalise(norm, x, mask)
        unshared = is_unmodified(norm, pvnn.GyroBatchNorm, pvnn.MaskedBatchNorm) and not torch.is_grad_enabled()
        if unshared and self._can_fuse(x) and is_unmodified(activation, pvnn.DirectActivation):
            return pvnn.activate(activation.activation, x, inplace=True)  # fresh memory costs as much as this pass
        return x if activation is None else activation(x)

    def _can_merge_pooling(self) -> bool:
        """Pooling may come before the convolution's last map, unless a gyro bias mixes the channels there."""
        if not (self.fused and is_unmodified(self.conv, *CONV_CLASSES)):
            return False
        return self.conv.bias is None or isinstance(self.conv, pvnn.LorentzConv1d | pvnn.EuclideanConv1d)

    def uses_look_up(self) -> bool:
        """Whether lift, convolution and pooling of DNA would now run as one table look-up."""
        return (
            self._can_fuse(*self.conv.parameters())
            and self._can_merge_pooling()
            and is_unmodified(self.lift, nn.Identity, pvnn.Exp0)
            and pvnn.is_centred(self.conv)
            and self.conv.in_channels == 4
            and self.reads_bases
        )


class TrackBlock(nn.Module):
    """Convolution over three bins, norm and activation of the tracks of evidence; then each row's maximum and sum."""

    def __init__(self, tracks: int, width: int, layers: Layers) -> None:
        super().__init__()
        self.conv = layers.conv("evidence", tracks, width, 3)
        self.norm, self.activation = layers.norm("evidence", width), layers.activation("evidence")

    def forward(self, tracks: Tensor, bins: Tensor) -> Tensor:
        """(bins of all rows, tracks) and each row's number of bins -> (rows, 2 width).

        Records differ in length a thousandfold, so they are not padded. They lie end to end with an empty bin between.
        """
        owners = torch.repeat_interleave(bins, output_size=len(tracks))
        places = torch.arange(len(tracks), device=tracks.device) + owners
        row = tracks.new_zeros(len(tracks) + len(bins), tracks.shape[1]).index_copy(0, places, tracks)
        y = _normalise(self.norm, self.conv(row.T.unsqueeze(0)), None)
        y = (y if self.activation is None else self.activation(y))[0].T[places]
        sums = y.new_zeros(len(bins), y.shape[1]).index_add(0, owners, y)
        scales = bins.clamp_max(LONGEST_COPY // BIN_SIZE).to(y.dtype).sqrt() / bins  # between a mean and a sum
        return torch.cat([torch.segment_reduce(y, "max", lengths=bins, unsafe=True), sums * scales.unsqueeze(1)], dim=1)


class Body(nn.Module):
    """The blocks that a config describes. ``Network`` and ``Locator`` put their own layers on top."""

    def __init__(self, config: ModelConfig, layers: Layers) -> None:
        super().__init__()
        self.config = config
        self.blocks = nn.ModuleList(Block(config, index, layers) for index in range(len(config.widths)))

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return next(self.parameters()).device

    @property
    def fused(self) -> bool:
        """Whether the fast paths are on. Set it to False, and every layer is called and runs in plain PyTorch."""
        return any(layer.fused for layer in self.modules() if isinstance(layer, pvnn.Fusable))

    @fused.setter
    def fused(self, fused: bool) -> None:
        pvnn.set_fused(self, fused)


def exact_codes(x: Tensor) -> Tensor | None:
    """The codes of x, unless it is not one-hot or needs a gradient."""
    if not pvnn.runs_eagerly_on_cpu(x) or x.requires_grad:
        return None
    return x if x.dtype == torch.uint8 else kernels.as_codes(x)


def _normalise(norm: nn.Module | None, x: Tensor, mask: Tensor | None) -> Tensor:
    if norm is None:
        return x
    y: Tensor = norm(x) if mask is None else norm(x, mask)
    return y
