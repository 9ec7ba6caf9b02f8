"""The header of a model file."""

import math
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from pvgenome.config import MAX_CLASSES, Config, ModelConfig
from pvgenome.datasets import Origin, describe
from pvgenome.labels import LabelScheme

FORMAT = 4


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class TrainingData(_Stored):
    """The data set that a model learned from."""

    name: str
    origin: Origin
    fingerprint: str
    rows: dict[str, int]
    file: str | None = None

    def __str__(self) -> str:
        return describe(self.name, self.origin)


class FamiliarityScale(_Stored):
    """The size of the stored training k-mers, and the similarity below which a record is unlike the training data."""

    k: Annotated[int, Field(ge=10, le=16)]
    similarity: Annotated[float, Field(gt=0, le=1)]


class Header(_Stored):
    """Everything in a model file but the weights.

    ``labels`` are the classes as the training files wrote them, and ``scores`` is the MCC of each scored split.
    A regression has one class, Pearson's r as its score, and the mean and standard deviation of its ``target``.
    """

    format: int = FORMAT
    config: Config
    classes: Annotated[list[str], Field(min_length=1, max_length=MAX_CLASSES + 2)]  # training may add two
    labels: list[str]
    scheme: LabelScheme
    data: TrainingData
    epoch: int
    scores: dict[str, float]
    temperature: Annotated[float, Field(ge=0.01, le=100)] = 1.0
    target: tuple[float, float] | None = None
    locator: ModelConfig | None = None
    familiarity: FamiliarityScale | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not len(self.classes) == len(set(self.classes)) == len(self.labels):
            raise ValueError("the classes must be distinct, each with one label")
        if not self.config.model.regression == (len(self.classes) == 1) == (self.target is not None):
            raise ValueError("a classifier needs two classes, and a regression one and the scale of its target")
        if self.scheme.classes != self.classes:
            raise ValueError("the label scheme must have the model's classes")
        if self.config.model.window is None:
            raise ValueError("the window must be set")
        if self.locator and (self.scheme.background is None or not _is_bounded(self.locator)):
            raise ValueError("a locator needs the class background, and a bounded size")
        return self


def _is_bounded(locator: ModelConfig) -> bool:
    """So that a header can never make a scan allocate without limit."""
    simple = (
        locator.residual == "none"
        and not (locator.stem or locator.second_conv)
        and max(locator.widths) <= 64 * locator.pools[0]
    )
    return simple and math.prod(locator.pools) * sum(locator.kernels) <= 2**14
