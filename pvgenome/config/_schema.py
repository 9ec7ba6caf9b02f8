"""Every setting of a network and of its training. Model files store these, so a key's meaning never changes."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

DATA_VERSION = 3  # of the rules by which a new run reads, splits and fingerprints its data
MAX_CLASSES = 2_000
MAX_EVIDENCE_LABELS = 127  # nodes in the tree of a model with evidence: what a slot of its k-mer table can name

# The most values that one window may make in one layer, which bounds the memory that a model file can ask for.
_MAX_ACTIVATIONS = 2**24

_Size = Annotated[int, Field(ge=1, le=4096)]
_Sizes = Annotated[list[_Size], Field(min_length=1, max_length=32)]
_Fraction = Annotated[float, Field(ge=0, lt=1)]
_Positive = Annotated[float, Field(gt=0)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class ModelConfig(_Section):
    """The network: blocks of convolution, pooling, norm and activation; a readout; an FC layer; a head."""

    regression: bool = False
    module: str | None = None
    lift: bool | Literal["head"] = False
    unknown_channel: bool = False
    stem: Annotated[int, Field(ge=0, le=4096)] = 0
    conv: Literal["pv", "lorentz", "poincare", "busemann", "euclidean"]
    widths: _Sizes
    kernels: _Sizes
    pools: _Sizes
    norm: Literal["gyro", "lorentz", "tangent", "batch", "none"]
    statistics: Literal["centroid", "frechet", "tangent", "euclidean"]
    frechet_steps: Annotated[int, Field(ge=0, le=100)]
    norm_scale: _Positive
    activation: Literal["direct", "tangent", "inner"]
    nonlinearity: Literal["relu", "tanh"]
    residual: Literal["none", "sum", "gyro"] = "none"
    second_conv: bool = False
    gyro_bias: bool = False
    weight_std: _Positive | None = None
    bare_last_conv: bool
    readout: Literal["pool", "flatten"]
    spectrum: Annotated[int, Field(ge=0, le=7)] = 0
    evidence: list[Literal["dna", "protein", "structure"]] = []
    evidence_width: _Size = 96
    gapped: bool = False
    strand: Literal["both", "forward"]
    dropout: _Fraction
    fc: Literal["pv", "tangent", "mobius", "klein", "poincare", "lorentz", "lorentz_gated", "busemann", "euclidean"]
    fc_radius: Annotated[float, Field(ge=0, le=100)] | None = 0.0
    fc_width: _Size
    fc_activation: Literal["none", "relu", "tanh"]
    head: Literal["pv", "lorentz", "ganea", "shimizu", "pseudo_busemann", "busemann", "euclidean"]
    head_clip: _Positive | None = None
    head_scale: _Positive = 1.0
    curvature: Literal["shared", "per_block", "per_layer", "fixed"]
    K: Annotated[float, Field(ge=-100, le=-1e-6)]
    window: Annotated[int, Field(ge=20, le=100_000)] | None
    library: bool | None = False
    class_odds: dict[str, Annotated[float, Field(ge=1e-6, le=1e6)]] = {}
    unmatched_temperature: Annotated[float, Field(ge=1, le=100)] = 1.0
    relatives: Annotated[float, Field(ge=0, le=1)] = 0.0
    label_tree: bool | None = None

    @model_validator(mode="after")
    def _blocks_agree(self) -> Self:
        if not len(self.widths) == len(self.kernels) == len(self.pools):
            raise ValueError("widths, kernels and pools need one entry for each block, so they must be equally long")
        if any(kernel % 2 == 0 or kernel > 255 for kernel in self.kernels):
            raise ValueError("kernels must be odd, so that each window has a centre, and 255 at most")
        if (self.window or 0) * max(self.stem, *self.widths) > _MAX_ACTIVATIONS:
            raise ValueError(f"window times the largest width must not pass {_MAX_ACTIVATIONS:,}")
        return self

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.lift and {self.conv, self.fc, self.head} == {"euclidean"}:
            raise ValueError("lift needs a hyperbolic conv, fc or head to lift into. Choose one, or set lift=false")
        if self.conv == "euclidean" and (self.norm == "lorentz" or self.residual == "gyro"):
            part, plain = (
                ("norm=lorentz", "norm=batch") if self.norm == "lorentz" else ("residual=gyro", "residual=sum")
            )
            raise ValueError(f"{part} needs the points of a hyperbolic conv. Choose one, or set {plain}")
        if self.conv == "euclidean" and self.activation == "inner":
            raise ValueError("activation=inner lies inside a hyperbolic conv. Choose one, or set activation=direct")
        if (self.second_conv or self.residual != "none") and self.bare_last_conv:
            raise ValueError("a block of two convolutions has a norm inside it, so set bare_last_conv=false")
        if self.gyro_bias and self.conv in ("euclidean", "lorentz"):
            raise ValueError(f"conv={self.conv} has an ordinary bias, so set gyro_bias=false")
        if self.evidence and (self.strand, self.readout) != ("both", "pool"):
            raise ValueError(
                "evidence is the same on both strands and at any position, so set strand=both and readout=pool"
            )
        if self.regression and (self.evidence or self.library or self.class_odds):
            raise ValueError("evidence, library and class_odds are about classes, so a regression cannot have them")
        if self.fc == "lorentz_gated" and self.fc_width == 1:
            raise ValueError("fc=lorentz_gated learns a direction, so it needs an fc_width of 2 or more")
        return self


class TrainingConfig(_Section):
    """The optimiser, its schedule, and the changes made to training sequences."""

    seed: Annotated[int, Field(ge=0, lt=2**32)]
    epochs: Annotated[int, Field(ge=1)]
    patience: Annotated[int, Field(ge=1)] | None = None
    monitor: Literal["valid_mcc", "valid_loss"] = "valid_mcc"
    init: str | None = None
    freeze: list[str] = []
    batch_size: Annotated[int, Field(ge=2)] | None
    initial_scale: _Positive = 1.0
    optimizer: Literal["adamw", "adam"]
    learning_rate: _Positive | None
    weight_decay: Annotated[float, Field(ge=0)]
    schedule: Literal["one_cycle", "steps"]
    milestones: list[_Fraction]
    clip_norm: _Positive | None
    label_smoothing: _Fraction
    label_noise: _Fraction = 0.0
    substitutions: Annotated[float, Field(ge=0, le=0.5)]
    indels: Annotated[float, Field(ge=0, le=0.25)]
    crop: Annotated[float, Field(ge=0, lt=0.5)]
    uncropped: _Fraction = 0.0
    recombination: Annotated[float, Field(ge=0, le=1)] = 0.0
    decoys: _Fraction
    reshuffle: bool = False
    balance: Annotated[float, Field(ge=0, le=1)] | None = None
    unfamiliar: Annotated[float, Field(ge=0, lt=0.5)] = 0.0
    translate: bool = False
    literal_labels: bool = False
    data_version: Annotated[int, Field(ge=1, le=DATA_VERSION)] | None = 1  # a stored file without the key has version 1
    splits_as_given: bool = True
    refit_tables: bool = False
    temperature: Annotated[float, Field(ge=0.01, le=100)] | None = None
    locator_steps: Annotated[int, Field(ge=0)] | None = None
    conv_precision: Literal["float32", "bfloat16"] = "float32"
    compile: bool = False


class Config(_Section):
    """All that defines a run, apart from its data."""

    model: ModelConfig
    training: TrainingConfig
