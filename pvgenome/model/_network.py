"""The network: ordinary modules from DNA to logits. ``Network.forward`` is the whole pass."""

import math
from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor, nn

from pvgenome import geometry
from pvgenome import nn as pvnn
from pvgenome._errors import InputError
from pvgenome.config import ModelConfig
from pvgenome.datasets import NO_DIGESTS
from pvgenome.labels import LabelScheme
from pvgenome.model._blocks import Block, Body, TrackBlock, exact_codes
from pvgenome.model._evidence_search import EvidenceSearch, Tracks
from pvgenome.model._familiarity import Familiarity
from pvgenome.model._layers import AnyConv, Layers
from pvgenome.model._rows import before_end, reverse_complement
from pvgenome.model._spectrum import Spectrum
from pvgenome.model._unmatched import Unmatched
from pvgenome.nn import is_unmodified

# A batch's bounds, with padding: its bases, and the values that one strand makes in the largest layer.
_CPU_BATCH = 2**16, 2**21
_GPU_BATCH = 2**20, 2**27


class Network(Body):
    """Blocks of convolution, max-pooling, norm and activation; a readout; an FC layer; a head.

    Inputs are (batch, 4, length) with channels A, C, G, T, or their uint8 codes (batch, length). ``lengths`` (batch)
    says where each row's padding starts; in evaluation, a row's result depends neither on its padding nor on the
    other rows. There, the logits are divided by ``temperature``, which calibrates them.

    With ``config.evidence``, the FC layer also reads tracks from look-up tables, for a tree of ``num_labels`` nodes.
    A regression has one output, which is scaled to the mean and standard deviation of its ``target``.
    """

    temperature = 1.0
    target: tuple[float, float] | None = None
    _log_odds: tuple[float, ...] = ()
    familiarity: Familiarity | None = None  # applied to whole records when they are scored, not in this pass
    unmatched: Unmatched | None = None  # likewise
    learned = NO_DIGESTS  # of the records that its weights or tables have seen

    def __init__(self, config: ModelConfig, num_classes: int, num_labels: int = 0) -> None:
        layers = Layers(config)
        super().__init__(config, layers)
        if config.window is None:
            raise ValueError("the config's window must be set")
        self.window, self.num_classes = config.window, num_classes
        self._positions = math.ceil(config.window / math.prod(config.pools))
        both = config.strand == "both"
        self.spectrum = Spectrum(config.spectrum, config.norm_scale, both_strands=both) if config.spectrum else None
        features = config.widths[-1] * (2 if config.readout == "pool" else self._positions)
        self.evidence = EvidenceSearch(config.evidence, num_labels, gapped=config.gapped) if config.evidence else None
        self.track_block = TrackBlock(self.evidence.width, config.evidence_width, layers) if self.evidence else None
        features += 2 * config.evidence_width if self.evidence else 0
        self.dropout = nn.Dropout(config.dropout)
        self.fc_lift = layers.lift("fc", config.conv, config.fc)
        self.fc = layers.fc(features + (self.spectrum.width if self.spectrum else 0))
        self.head_lift = layers.lift("head", config.fc, config.head)
        self.head = layers.head(config.fc_width, num_classes)
        self._curvatures = layers.curvatures
        self._head_curvature = [layer for layer in self.head.modules() if isinstance(layer, pvnn.Curvature)]
        for name, weight in self.named_parameters():
            if config.weight_std and name.endswith(".z") and not weight.is_meta:
                nn.init.normal_(weight, std=config.weight_std)
        self.fused = True

    def forward(self, x: Tensor, lengths: Tensor | None = None, *, tracks: Tracks | None = None) -> Tensor:
        """Logits (batch, classes)."""
        with _kernel_choice(x):
            logits: Tensor = self.head(self.embed(x, lengths, tracks=tracks))
        return self._calibrated(logits)

    def embed(
        self,
        x: Tensor,
        lengths: Tensor | None = None,
        *,
        kmer_features: Tensor | None = None,
        tracks: Tracks | None = None,
        pooled: Tensor | None = None,
    ) -> Tensor:
        """The points (batch, fc_width) that the head classifies.

        ``kmer_features`` replaces the spectrum of x, ``tracks`` the search for its evidence, and ``pooled`` the first
        block's convolution and pooling, of x and then of its reverse complement.
        """
        if lengths is not None and pvnn.runs_eagerly_on_cpu(x) and bool((lengths >= x.shape[-1]).all()):
            lengths = None  # there is no padding to mask
        with _kernel_choice(x):
            y, y_lengths = self._with_reverse_complements(x, lengths) if self.config.strand == "both" else (x, lengths)
            for index, block in enumerate(self.blocks):
                if pooled is not None and index == 0 and isinstance(block, Block):
                    y, y_lengths = block.after_pooling(pooled, y, y_lengths)
                else:
                    y, y_lengths = block(y, y_lengths)
            features = self._readout(y, y_lengths)
            if self.config.strand == "both":  # each feature takes the strand on which it is stronger
                features = torch.maximum(*features.unflatten(0, (2, -1)))
            if self.spectrum:
                kmer_features = self.spectrum(x, lengths) if kmer_features is None else kmer_features
                features = torch.cat([features, kmer_features], dim=-1)
            if self.evidence and self.track_block:
                values, bins = self.evidence(x, lengths, tracks)
                features = torch.cat([features, self.track_block(values.to(features.dtype), bins)], dim=-1)
            features = self.fc_lift(self.dropout(features))
            if radius := self.config.fc_radius:
                features = radius * geometry.unit(features)
            points: Tensor = self.head_lift(self._resized(self.fc(features)))
        return points

    def classify(self, points: Tensor) -> Tensor:
        """The logits (batch, classes) of points that ``embed`` gave."""
        with _kernel_choice(points):
            logits: Tensor = self.head(points)
        return self._calibrated(logits)

    def points_and_logits(self, x: Tensor, lengths: Tensor | None, tracks: Tracks | None) -> tuple[Tensor, Tensor]:
        """Both, in one pass."""
        return (points := self.embed(x, lengths, tracks=tracks)), self.classify(points)

    def calibrate_for(self, scheme: LabelScheme) -> None:
        """From now on, apply ``config.class_odds`` and ``config.unmatched_temperature`` to the scheme's classes."""
        if odds := self.config.class_odds:
            self._log_odds = tuple(math.log(odds.get(name, 1)) for name in scheme.classes)
        if self.evidence and self.config.unmatched_temperature > 1:
            self.unmatched = Unmatched(scheme, self.config.unmatched_temperature)

    def forget_calibration(self) -> None:
        """For a new run: undo all that the last one added to its weights."""
        self.temperature, self.target, self._log_odds, self.familiarity, self.unmatched = 1.0, None, (), None, None

    def _resized(self, x: Tensor) -> Tensor:
        if clip := self.config.head_clip:
            x = x * (clip / geometry.norm(x).clamp_min(clip))
        return x if self.config.head_scale == 1 else self.config.head_scale * x

    def _calibrated(self, logits: Tensor) -> Tensor:
        if self.target:
            return self.target[0] + self.target[1] * logits
        if self.training:
            return logits
        logits = logits / self.temperature
        return logits + logits.new_tensor(self._log_odds) if self._log_odds else logits

    def _with_reverse_complements(self, x: Tensor, lengths: Tensor | None) -> tuple[Tensor, Tensor | None]:
        """A batch of twice the rows, with channels last in memory: x, and then its reverse complement."""
        first = self.blocks[0]
        if (
            x.dim() == 3
            and is_unmodified(first, Block)
            and first.uses_look_up()
            and (codes := exact_codes(x)) is not None
        ):
            x = codes  # the block would make them anyway, and they are cheaper to reverse
        strands = torch.cat([x.movedim(-1, 1), reverse_complement(x, lengths).movedim(-1, 1)]).movedim(1, -1)
        return strands, None if lengths is None else lengths.repeat(2)

    def _readout(self, x: Tensor, lengths: Tensor | None) -> Tensor:
        """(batch, channels, length) -> (batch, features): each channel's maximum and mean, or all the values."""
        if self.config.readout == "pool":
            if x.shape[-1] == 1:
                return torch.cat([x.squeeze(-1)] * 2, dim=-1)
            if lengths is None:
                return torch.cat([x.amax(-1), x.mean(-1)], dim=-1)
            largest = x.masked_fill(~before_end(x, lengths), -math.inf).amax(-1)
            return torch.cat([largest, x.sum(-1) / lengths.unsqueeze(-1)], dim=-1)
        if x.shape[-1] > self._positions and (lengths is None or int(lengths.max()) > self._positions):
            raise ValueError(f"a network with the flatten readout takes {self.window} bases at most")
        missing = self._positions - x.shape[-1]
        return (nn.functional.pad(x, (0, missing)) if missing else x).flatten(1)

    def embedding_c(self) -> float:
        """c of the space in which the head reads the points: 0 for a Euclidean one."""
        return head_curvature(self, self.head, self._head_curvature)

    def first_filters(self) -> Tensor:
        """(filters, 4, width). The max-pooling takes the windows whose products with these are largest."""
        if isinstance(block := self.blocks[0], Block) and not block.reads_bases:
            bases = block.points_of_bases(torch.eye(4, device=self.device).unsqueeze(0), None)[0]
            return torch.einsum("fcw,cb->fbw", block.conv.filters(), bases)
        conv = next(layer for layer in self.modules() if isinstance(layer, AnyConv))
        return conv.filters()

    def curvatures(self) -> dict[str, float]:
        """K now, for each curvature by name. A Euclidean network has none."""
        names = {curvature: name for name, curvature in self._curvatures.items()}
        held = {layer: f"curvature_{name}" for name, layer in self.named_modules() if isinstance(layer, pvnn.Curvature)}
        return {name: layer.K for layer, name in (names | held | names).items() if layer in held}

    def rows_at_once(self, length: int) -> int:
        """How many rows of that length to score in one batch: enough to keep the device busy, in bounded memory."""
        positions = self.window if self.config.readout == "flatten" else length
        largest = max(self.config.fc_width, self.num_classes, 4**self.config.spectrum, self.config.stem * length)
        for block, width, pool in zip(self.blocks, self.config.widths, self.config.pools, strict=True):
            pooled = math.ceil(positions / pool)
            only_pooled = isinstance(block, Block) and block.uses_look_up()
            largest = max(largest, width * (pooled if only_pooled else positions))
            positions = pooled
        bases, values = _CPU_BATCH if self.device.type == "cpu" else _GPU_BATCH
        return max(1, min(bases // length, values // largest))

    def train_convolutions_in(self, dtype: torch.dtype) -> None:
        """Set the precision of the convolutions' products in training mode. All else stays in float32."""
        for layer in self.modules():
            if isinstance(layer, AnyConv):
                layer.training_dtype = dtype


def head_curvature(network: nn.Module, head: nn.Module, otherwise: list[pvnn.Curvature]) -> float:
    """The c that the network states as ``embedding_curvature``, or that its head holds, or else ``otherwise``."""
    if (stated := getattr(network, "embedding_curvature", None)) is not None:
        return -stated.K if isinstance(stated, pvnn.Curvature) else float(stated)
    held = [layer for layer in head.modules() if isinstance(layer, pvnn.Curvature)]
    values = {-layer.K for layer in held or otherwise}
    if len(values) > 1 or any(isinstance(layer, pvnn.Exp0) for layer in head.modules()):
        raise InputError(
            "The curvature of the points that this head reads is unclear. "
            "Set the network's embedding_curvature to their Curvature or their c, which is 0 for ordinary vectors."
        )
    return max(values, default=0.0)


def _kernel_choice(x: Tensor) -> AbstractContextManager[None]:
    """Plain PyTorch under autocast, and for an input that needs a gradient: the kernels have no second derivative."""
    plain = pvnn.runs_eagerly_on_cpu(x) and (x.requires_grad or geometry.autocasting(x))
    return pvnn.without_kernels() if plain else nullcontext()
