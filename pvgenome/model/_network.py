"""The one network class: an ordinary module from one-hot DNA to logits."""

import math

import torch
from torch import Tensor, nn

from pvgenome.config import ModelConfig
from pvgenome.geometry import autocasting
from pvgenome.model._block import Block
from pvgenome.model._eager import Eager
from pvgenome.model._layers import AnyConv, EuclideanConv, Layers
from pvgenome.model._rows import before_end, reverse_complement
from pvgenome.model._spectrum import Spectrum
from pvgenome.nn import CurvedLayer

# A batch's bounds, with padding: its bases, and the values that one strand makes in the largest layer.
_CPU_BATCH = 2**16, 2**21
_GPU_BATCH = 2**20, 2**27


class Body(nn.Module):
    """The blocks, and the choice of the engine that runs them. With ``fused`` False, every step is plain PyTorch."""

    fused = True

    def __init__(self, config: ModelConfig, layers: Layers) -> None:
        super().__init__()
        self.config = config
        self.blocks = nn.ModuleList(Block(config, index, layers) for index in range(len(config.widths)))

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return next(self.parameters()).device

    def _can_fuse(self) -> bool:
        weights = next(self.parameters())
        return self.fused and weights.is_cpu and weights.dtype == torch.float32

    def _engine(self, x: Tensor) -> Eager:
        """The fused kernels have one derivative, and cannot be traced. Who asks for the input's may want more."""
        if torch.compiler.is_compiling() or torch._C._is_tracing() or torch._C._are_functorch_transforms_active():
            return Eager()
        if not (self._can_fuse() and x.numel()) or x.requires_grad or autocasting(x):
            return Eager()
        from pvgenome.model._fused import Fused  # numba loads slowly

        return Fused()


class Network(Body):
    """Blocks of convolution, max-pooling, norm and activation; a readout; an FC layer; a head.

    Inputs are (batch, 4, length) with channels A, C, G, T, or their uint8 codes (batch, length). ``lengths`` (batch)
    says where each row's padding starts; in evaluation, a row's result depends neither on its padding nor on the
    other rows. The logits are divided by ``temperature``, which calibrates them.
    """

    temperature = 1.0

    def __init__(self, config: ModelConfig, num_classes: int) -> None:
        layers = Layers(config)
        super().__init__(config, layers)
        if config.window is None:
            raise ValueError("the config's window must be set")
        self.window, self.num_classes = config.window, num_classes
        self._positions = math.ceil(config.window / math.prod(config.pools))
        both = config.strand == "both"
        self.spectrum = Spectrum(config.spectrum, config.norm_scale, both_strands=both) if config.spectrum else None
        features = config.widths[-1] * (2 if config.readout == "pool" else self._positions)
        self.dropout = nn.Dropout(config.dropout)
        self.fc_lift = layers.lift("fc", config.conv, config.fc)
        self.fc = layers.fc(features + (self.spectrum.width if self.spectrum else 0))
        self.head_lift = layers.lift("head", config.fc, config.head)
        self.head = layers.head(config.fc_width, num_classes)
        self._curvatures = layers.curvatures

    def forward(self, x: Tensor, lengths: Tensor | None = None) -> Tensor:
        """Logits (batch, classes)."""
        engine = self._engine(x)
        return engine.run(self.head, self._embed(engine, x, lengths)) / self.temperature

    def embed(self, x: Tensor, lengths: Tensor | None = None) -> Tensor:
        """The points (batch, fc_width) that the head classifies."""
        return self._embed(self._engine(x), x, lengths)

    def classify(self, points: Tensor) -> Tensor:
        """The logits (batch, classes) of such points."""
        return self._engine(points).run(self.head, points) / self.temperature

    def embed_with_words(self, x: Tensor, words: Tensor) -> Tensor:
        """``embed``, with ``words`` in the place of the spectrum of x."""
        return self._embed(self._engine(x), x, None, words)

    def embedding_c(self) -> float:
        """c of the space in which the head reads the points: 0 for a Euclidean head."""
        return -self.head.curvature.K if isinstance(self.head, CurvedLayer) else 0.0

    def first_filters(self) -> Tensor:
        """(filters, 4, width). The max-pooling takes the windows whose products with these are largest."""
        conv = next(layer for layer in self.modules() if isinstance(layer, AnyConv))
        return conv.weight if isinstance(conv, EuclideanConv) else conv._weights(conv.curvature())[0]

    def curvatures(self) -> dict[str, float]:
        """K now, for each curvature by name. A Euclidean network has none."""
        return {name: curvature.K for name, curvature in self._curvatures.items()}

    def rows_at_once(self, length: int) -> int:
        """How many rows of that length to score in one batch: enough to keep the device busy, in bounded memory."""
        positions = self.window if self.config.readout == "flatten" else length
        largest = max(self.config.fc_width, self.num_classes, 4**self.config.spectrum)
        for index, (width, pool) in enumerate(zip(self.config.widths, self.config.pools, strict=True)):
            pooled = math.ceil(positions / pool)
            largest = max(largest, width * (pooled if index == 0 and self._can_fuse() else positions))
            positions = pooled
        bases, values = _CPU_BATCH if self.device.type == "cpu" else _GPU_BATCH
        return max(1, min(bases // length, values // largest))

    def train_convolutions_in(self, dtype: torch.dtype) -> None:
        """Set the precision of the convolutions' products in training mode. All else stays in float32."""
        for layer in self.modules():
            if isinstance(layer, AnyConv):
                layer._training_dtype = dtype

    def _embed(self, engine: Eager, x: Tensor, lengths: Tensor | None, words: Tensor | None = None) -> Tensor:
        x, lengths = engine.prepared(x, lengths, next(self.parameters()).dtype)
        if self.config.strand == "forward":
            features = self._features(engine, x, lengths)
        else:
            # Both strands share the filters, and each feature takes the strand on which it is stronger.
            strands = torch.cat([x.movedim(-1, 1), reverse_complement(x, lengths).movedim(-1, 1)]).movedim(1, -1)
            features = self._features(engine, strands, None if lengths is None else lengths.repeat(2))
            features = torch.maximum(*features.unflatten(0, (2, -1)))
        if self.spectrum:
            features = torch.cat([features, self.spectrum(x, lengths) if words is None else words], dim=-1)
        points = engine.run(self.fc, engine.run(self.fc_lift, self.dropout(features)))
        return engine.run(self.head_lift, points)

    def _features(self, engine: Eager, x: Tensor, lengths: Tensor | None) -> Tensor:
        for block in self.blocks:
            x, lengths = block(x, lengths, engine)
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
