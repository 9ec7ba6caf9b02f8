"""What a model file says of itself."""

import math
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from pvgenome.config import MAX_CLASSES, Config, ModelConfig
from pvgenome.datasets import Origin, describe
from pvgenome.labels import BACKGROUND

FORMAT = 2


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


class Header(_Stored):
    """``labels`` are the classes as the training files wrote them; ``scores`` is the MCC of each scored split.

    Format 1 lacks the keys that have defaults.
    """

    format: int = FORMAT
    config: Config
    classes: Annotated[list[str], Field(min_length=2, max_length=MAX_CLASSES)]
    labels: list[str]
    data: TrainingData
    epoch: int
    scores: dict[str, float]
    temperature: Annotated[float, Field(ge=0.01, le=100)] = 1.0
    locator: ModelConfig | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not len(self.classes) == len(set(self.classes)) == len(self.labels):
            raise ValueError("the classes must be distinct, each with one label")
        if self.config.model.window is None:
            raise ValueError("the window must be set")
        if self.locator and not (BACKGROUND in self.classes and _is_bounded(self.locator)):
            raise ValueError("a locator needs the class background, and a bounded size")
        return self


def _is_bounded(locator: ModelConfig) -> bool:
    """So that a header can never make a scan allocate without limit."""
    simple = locator.residual == "none" and max(locator.widths) <= 64 * locator.pools[0]
    return simple and math.prod(locator.pools) * sum(locator.kernels) <= 2**14
