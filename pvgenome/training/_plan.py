"""Everything about a run that can be settled, or refused, before torch loads."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pvgenome._errors import InputError
from pvgenome.config._resolve import differences, resolve
from pvgenome.config._schema import Config, TrainingConfig
from pvgenome.datasets._audit import audit
from pvgenome.datasets._dataset import Dataset
from pvgenome.datasets._locate import locate
from pvgenome.datasets._open import open_dataset
from pvgenome.sequence._record import why_unscorable
from pvgenome.training._folder import CONFIG_FILE, newest_unfinished, refuse_if_taken
from pvgenome.training._ranks import Ranks

_log = logging.getLogger(__name__)

_LONGEST_AUTOMATIC_WINDOW = 2048
_FEWEST_STEPS = 48
_FULL_BATCH, _FULL_RATE = 128, 0.015


@dataclass(frozen=True)
class Plan:
    """A checked config and data set. ``folder`` is None if the run is to get a new one."""

    config: Config
    dataset: Dataset
    folder: Path | None
    resume: bool
    ranks: Ranks

    @property
    def classes(self) -> dict[str, str]:
        """The class names by label, in the order of the logits."""
        return {label: self.dataset.class_name(label) for label in self.dataset.splits["train"].distinct_labels()}


def make_plan(
    dataset: str | Path,
    data_dir: str | Path | None,
    preset: str | Path | None,
    overrides: Mapping[str, object],
    out: str | Path | None,
    ranks: Ranks,
    *,
    resume: bool,
) -> Plan:
    """Check the names, the config, the folder and then the data. A resumed run's own config is its default."""
    if ranks.rank:
        logging.getLogger("pvgenome").setLevel(logging.ERROR)
    source = locate(dataset, data_dir)
    if "train" not in source.files:
        raise InputError(f"{dataset} is one file. Training needs a folder with train.csv, valid.csv and test.csv.")
    folder = Path(out) if out is not None else newest_unfinished(source.name) if resume else None
    stored = folder / CONFIG_FILE if folder and resume and (folder / CONFIG_FILE).exists() else None
    config = resolve(preset or stored or "default", overrides)
    if folder and not ranks.rank:
        refuse_if_taken(folder, resume=resume)

    data = open_dataset(source)
    for warning in audit(data):
        _log.warning("%s", warning)
    config = _fitted_to(config, data)
    if ranks.size > 1:
        _refuse_idle_ranks(config, data, ranks)
    if stored:
        refuse_other_config(stored.parent, resolve(stored, {}), config)
    return Plan(config, data, folder, resume, ranks)


def refuse_other_config(folder: Path, old: Config, new: Config) -> None:
    """A run goes on only under the settings that it began with."""
    if changes := differences(old, new):
        raise InputError(
            f"{folder} cannot be resumed with another config: {'; '.join(changes)}. "
            "Use the run's own settings and data, or start a new run with another --out."
        )


def steps_per_epoch(rows: int, config: TrainingConfig) -> int:
    """How many batches, of nearly equal size, the rows make. A norm needs two rows in each."""
    assert config.batch_size is not None
    return min(math.ceil(rows / config.batch_size), rows // 2)


def _refuse_idle_ranks(config: Config, dataset: Dataset, ranks: Ranks) -> None:
    usable = sum(not why_unscorable(row.tobytes()) for row in dataset.splits["train"].sequences)
    if ranks.size > (rows := usable // steps_per_epoch(usable, config.training)):
        raise InputError(
            f"The {ranks.size} processes share each batch, which has only {rows} rows. "
            "Raise training.batch_size, or use fewer --devices."
        )


def _fitted_to(config: Config, dataset: Dataset) -> Config:
    """Settle what is not set: a window of the longest training record and, for a small set, many gentle steps."""
    lengths = dataset.splits["train"].sequences.lengths
    window = config.model.window or min(int(lengths.max()), _LONGEST_AUTOMATIC_WINDOW)
    if longer := int((lengths > window).sum()):
        _log.warning(
            f"{longer:,} of {len(lengths):,} training records are longer than the window of {window:,} bases, so each "
            "epoch sees a random window of each. Set model.window to change that."
        )
    batch_size = config.training.batch_size or min(max(len(lengths) // _FEWEST_STEPS, 8), _FULL_BATCH)
    rate = config.training.learning_rate or _FULL_RATE * min(batch_size / _FULL_BATCH, 1) ** 0.5
    return resolve(config, {"model.window": window, "training.batch_size": batch_size, "training.learning_rate": rate})
