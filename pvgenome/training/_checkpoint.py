"""The state of a task's training, in one file that is replaced whole after each epoch.

Lightning's checkpoints are not used: they are pickles, are not written atomically, and forget the best epoch
when their folder is moved.
"""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ValidationError
from torch import Tensor

from pvgenome.config import Config, differences
from pvgenome.model import damaged, read_archive, write_archive

Tensors = dict[str, Tensor]
History = list[dict[str, int | float]]

_KEY = "pvgenome-checkpoint"
_FORMAT = 1
_GROUPS = ("weights", "best_weights", "optimizer", "task")


@dataclass
class Checkpoint:
    """All that is needed to go on training after an epoch.

    Attributes:
        config: The run's settings.
        fingerprint: A hash of the training data.
        history: A row for each finished epoch.
        weights: The network's ``state_dict`` after the last epoch.
        best_weights: The same after the best epoch.
        optimizer: The optimiser's state, keyed by ``<parameter>/<name of state>``.
        task: The task's own state.
    """

    config: Config
    fingerprint: str
    history: History = field(default_factory=list)
    weights: Tensors = field(default_factory=dict)
    best_weights: Tensors = field(default_factory=dict)
    optimizer: Tensors = field(default_factory=dict)
    task: Tensors = field(default_factory=dict)

    @property
    def best(self) -> dict[str, int | float]:
        """The epoch with the highest validation score; among equals, the one with the lowest validation loss.

        With ``monitor=valid_loss``, only the loss counts. For a task without validation it is the last epoch.
        """
        if "valid_loss" not in self.history[-1]:
            return self.history[-1]
        if self.config.training.monitor == "valid_loss":
            return min(self.history, key=lambda row: row["valid_loss"])
        return max(self.history, key=lambda row: (row[self.score_name], -row["valid_loss"]))

    @property
    def score_name(self) -> str:
        """The history's column of the validation score."""
        return "valid_pearson" if self.config.model.regression else "valid_mcc"

    @property
    def has_stalled(self) -> bool:
        """Whether the best epoch lies ``patience`` epochs back."""
        patience = self.config.training.patience
        return bool(patience and self.history and len(self.history) - self.best["epoch"] >= patience)

    def describes(self, config: Config, fingerprint: str) -> bool:
        """Whether it belongs to training with those settings and data."""
        return self.fingerprint == fingerprint and not differences(self.config, config)


class _Document(BaseModel):
    format: int = _FORMAT
    config: Config
    fingerprint: str
    history: History


def save_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    """Replace the file in one step."""
    document = _Document(config=checkpoint.config, fingerprint=checkpoint.fingerprint, history=checkpoint.history)
    tensors = {f"{group}/{name}": value for group in _GROUPS for name, value in getattr(checkpoint, group).items()}
    write_archive(path, _KEY, document.model_dump(), tensors)


def load_checkpoint(path: Path) -> Checkpoint:
    """Read the file. One that is damaged, or of a newer format, is an ``InputError``."""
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
