"""All that a run has done, in one file that is replaced whole after each epoch.

Lightning's checkpoints are not used: they are pickles, are not written atomically, and forget the best epoch
when their folder is moved.
"""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ValidationError
from torch import Tensor

from pvgenome.config import Config
from pvgenome.model import damaged, read_archive, write_archive

Tensors = dict[str, Tensor]

_KEY = "pvgenome-checkpoint"
_FORMAT = 1
_GROUPS = ("weights", "best_weights", "optimizer")


@dataclass
class Checkpoint:
    """``history`` has a row for each finished epoch; ``optimizer`` is keyed by ``<parameter>/<name of state>``."""

    config: Config
    fingerprint: str
    history: list[dict[str, int | float]] = field(default_factory=list)
    weights: Tensors = field(default_factory=dict)
    best_weights: Tensors = field(default_factory=dict)
    optimizer: Tensors = field(default_factory=dict)

    @property
    def best(self) -> dict[str, int | float]:
        """The epoch with the highest validation MCC; among equals, the one with the lowest validation loss."""
        return max(self.history, key=lambda row: (row["valid_mcc"], -row["valid_loss"]))


class _Document(BaseModel):
    format: int = _FORMAT
    config: Config
    fingerprint: str
    history: list[dict[str, int | float]]


def save_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    """Write it whole."""
    document = _Document(config=checkpoint.config, fingerprint=checkpoint.fingerprint, history=checkpoint.history)
    tensors = {f"{group}/{name}": value for group in _GROUPS for name, value in getattr(checkpoint, group).items()}
    write_archive(path, _KEY, document.model_dump(), tensors)


def load_checkpoint(path: Path) -> Checkpoint:
    """Read it, or refuse it."""
    content, tensors = read_archive(path, _KEY, "checkpoint", _FORMAT)
    try:
        document = _Document.model_validate(content)
    except ValidationError:
        raise damaged(path, "checkpoint", "its header is not valid") from None
    checkpoint = Checkpoint(document.config, document.fingerprint, document.history)
    for key, value in tensors.items():
        group, name = key.split("/", 1)
        getattr(checkpoint, group)[name] = value
    return checkpoint
