"""What a model file says of itself."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from pvgenome.config._schema import MAX_CLASSES, Config
from pvgenome.datasets._dataset import Origin, describe

FORMAT = 1


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class TrainingData(_Stored):
    """The data set that a model learned from."""

    name: str
    origin: Origin
    fingerprint: str
    rows: dict[str, int]

    def __str__(self) -> str:
        return describe(self.name, self.origin)


class Header(_Stored):
    """``labels`` are the classes as the training files wrote them; ``scores`` is the MCC of each scored split."""

    format: int = FORMAT
    config: Config
    classes: Annotated[list[str], Field(min_length=2, max_length=MAX_CLASSES)]
    labels: list[str]
    data: TrainingData
    epoch: int
    scores: dict[str, float]

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not len(self.classes) == len(set(self.classes)) == len(self.labels):
            raise ValueError("the classes must be distinct, each with one label")
        if self.config.model.window is None:
            raise ValueError("the window must be set")
        return self
