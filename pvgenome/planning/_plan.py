"""The plan of a run: its config and data, checked before torch loads."""

import logging
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pvgenome._errors import InputError, listed
from pvgenome.config import (
    DATA_VERSION,
    MAX_EVIDENCE_LABELS,
    Config,
    TrainingConfig,
    differences,
    read_stored,
    resolve,
    resumed,
)
from pvgenome.datasets import (
    BACKGROUND_FILE,
    NO_DIGESTS,
    Dataset,
    Digests,
    Source,
    announce,
    audit,
    check_labels,
    locate,
    read_dataset,
    with_background,
    without_leaks,
)
from pvgenome.labels import BACKGROUND, SIMPLE_REPEAT, LabelRules, LabelScheme, known_part
from pvgenome.planning._pretrained import OwnModule, Pretrained
from pvgenome.planning._ranks import Ranks
from pvgenome.sequence import why_unscorable
from pvgenome.stored import CONFIG_FILE, data_fingerprint, file_reader, newest_unfinished, refuse_if_taken

_log = logging.getLogger(__name__)

_LONGEST_AUTOMATIC_WINDOW = 2048
_FEWEST_STEPS = 48
_FULL_BATCH, _FULL_RATE, _FINE_TUNING_RATE = 128, 0.015, 0.005


@dataclass(frozen=True)
class Plan:
    """A checked config and data set. ``folder`` is None if the run is to get a new one."""

    config: Config
    dataset: Dataset
    folder: Path | None
    resume: bool
    ranks: Ranks
    label_rules: LabelRules
    pretrained: Pretrained | None = None
    own: OwnModule | None = None

    @property
    def classes(self) -> dict[str, str]:
        """The class names by label, in the order of the logits."""
        if self.pretrained and self.pretrained.keeps_classes:
            return {name: name for name in self.pretrained.scheme.classes}
        classes = {label: self.dataset.class_name(label) for label in self.dataset.splits["train"].distinct_labels()}
        simulated = [SIMPLE_REPEAT, BACKGROUND] if self.config.model.evidence else [BACKGROUND]
        from_decoys = [name for name in simulated if self.config.model.library and name not in classes.values()]
        return classes | {name: name for name in from_decoys}

    @property
    def keeps_head(self) -> bool:
        """Whether there is an initial model with a head of the same family."""
        return self.pretrained is not None and self.pretrained.config.model.head == self.config.model.head

    @property
    def kept_classes(self) -> list[str]:
        """Those whose rows of the initial model's head stay. A head of another family keeps none."""
        if not self.pretrained or not self.keeps_head:
            return []
        return [name for name in self.classes.values() if name in self.pretrained.scheme.classes]

    @property
    def fingerprint(self) -> str:
        """A hash of all that the run reads from its data."""
        return data_fingerprint(self.dataset, self.config.training)

    @property
    def inherited(self) -> Digests:
        """The digests of the records that the initial model has learned."""
        return _learned(self.pretrained, self.own)

    def with_splits(self, dataset: Dataset, folder: Path) -> "Plan":
        """The plan of a run on another division of the same rows."""
        dataset = without_leaks(dataset, self.config.training, self.inherited)
        return replace(self, dataset=dataset, folder=folder)

    @property
    def scheme(self) -> LabelScheme:
        """What the classes mean."""
        if self.pretrained and self.pretrained.keeps_classes:
            return self.pretrained.scheme
        scheme = self.label_rules.scheme(list(self.classes.values()), library=bool(self.config.model.library))
        return scheme.model_copy(update={"partial_labels": scheme.tree and bool(self.config.model.evidence)})


def make_plan(
    dataset: str | Path,
    data_dir: str | Path | None,
    background: str | Path | None,
    preset: str | Path | None,
    overrides: Mapping[str, object],
    out: str | Path | None,
    ranks: Ranks,
    *,
    resume: bool,
    read_model: Callable[[str], Pretrained] | None = None,
    own: OwnModule | None = None,
    for_folds: bool = False,
) -> Plan:
    """Check the names, the config, the folder and then the data. A resumed run's own config is its default.

    The setting ``init`` needs ``read_model``. A plan ``for_folds`` has all rows, and ``with_splits`` gives each fold's.
    """
    if ranks.rank:
        logging.getLogger("pvgenome").setLevel(logging.ERROR)
    source = locate(dataset, data_dir)
    folder = Path(out) if out is not None else newest_unfinished(source.name) if resume else None
    stored = read_stored(folder / CONFIG_FILE) if folder and resume and (folder / CONFIG_FILE).exists() else None
    if not stored:
        overrides = _of_a_new_run(
            {**own.settings, **overrides, "module": own.name} if own else overrides, for_folds=for_folds
        )
    config = resumed(stored, preset, overrides) if stored else resolve(preset or "default", overrides)
    pretrained = read_model(config.training.init) if config.training.init and read_model else None
    if pretrained and not (preset or stored):
        config = resolve(pretrained.preset(), overrides)
    elif config.model.regression and not (preset or stored):
        config = resolve("regression", overrides)
    model = config.model
    if model.module and not own:
        raise InputError(f"This run has a network of your own, {model.module}. In Python, give that as network=.")
    if own and not model.module:
        raise InputError(f"{folder} began with pvgenome's own network. Leave out network=, or start a new run.")
    if model.regression and background:
        raise InputError("A background is a class, so a regression takes none.")
    if not stored and (model.conv, model.activation, model.nonlinearity) == ("busemann", "inner", "relu"):
        raise InputError(
            "A Busemann convolution's outputs all start negative, so with a ReLU inside it nothing can be learned. "
            "Set activation=direct, or nonlinearity=tanh."
        )
    if folder and not ranks.rank:
        refuse_if_taken(folder, resume=resume)

    data, rules, is_library = _read(replace(source, measured=model.regression), background, config, is_new=not stored)
    data = pretrained.in_its_classes(data) if pretrained else data
    if is_library and not (preset or stored or pretrained):
        _log.info("This is a repeat library, so the preset is 'library'.")
        config = resolve("library", overrides)
    if not for_folds:
        data = without_leaks(data, config.training, _learned(pretrained, own))
    for warning in audit(data):
        _log.warning("%s", warning)
    config = _fitted_to(config, data, library=bool(stored.model.library) if stored else is_library)
    if ranks.size > 1:
        _refuse_idle_ranks(config, data, ranks)
    if folder and stored:
        refuse_other_config(folder, stored, config)
    if (background or config.training.locator_steps) and (reason := why_no_locator(config, data)):
        raise InputError(f"This run cannot learn to scan, as {reason}.")
    plan = Plan(config, data, folder, resume, ranks, rules, pretrained, own)
    if config.model.evidence and (labels := len(plan.scheme.nodes)) > MAX_EVIDENCE_LABELS:
        raise InputError(
            f"{data.name} has {labels:,} labels, counting their parents, and the look-up tables hold up to "
            f"{MAX_EVIDENCE_LABELS}. Merge some classes (--translate merges spellings), or use --config library."
        )
    return plan


def _learned(*origins: Pretrained | OwnModule | None) -> Digests:
    return np.unique(np.concatenate([NO_DIGESTS, *(origin.learned for origin in origins if origin)]))


def why_no_locator(config: Config, dataset: Dataset) -> str:
    """Why the run cannot learn to scan, and how to change that; or an empty string if it can."""
    if config.model.evidence:
        return "its network reads evidence for whole records. Use --config library"
    if not dataset.has_background:
        return "it has no background. Give --background FASTA, or name one class 'background'"
    if (config.model.readout, config.model.strand) != ("pool", "both"):
        return "its network is bound to a position or strand. Set readout=pool and strand=both"
    return ""


def _of_a_new_run(overrides: Mapping[str, object], *, for_folds: bool) -> dict[str, object]:
    """The overrides, with the settings that no preset or file decides."""
    if any(key.rpartition(".")[2] == "data_version" for key in overrides):
        raise InputError("A new run reads its data by the newest rules. Leave out data_version.")
    return {**overrides, "training.data_version": DATA_VERSION} | ({"refit_tables": False} if for_folds else {})


def _read(
    source: Source, background: str | Path | None, config: Config, *, is_new: bool
) -> tuple[Dataset, LabelRules, bool]:
    """The data set, the rules by which its labels were read, and whether it is a repeat library."""
    checked, reader = is_new and not config.training.literal_labels, file_reader(config.training)
    if source.is_one_file:
        file = reader.read(source.files["test"], measured=source.measured)
        rules = reader.label_rules(file.labels, config)
        if checked:
            check_labels(source.name, file.labels, repeats=rules.repeats)
        data = file.split(rules)
        in_headers = file.has_labels_in_headers
        is_library = rules.is_library(data.splits["train"].distinct_labels(), from_headers=in_headers)
    elif config.training.translate:
        raise InputError(f"translate is for one labelled file. Give --translate to the `data build` of {source.name}.")
    else:
        data, is_library = read_dataset(source), False
        rules, in_headers = reader.label_rules(data.splits["train"].labels.tolist(), config), False
        if checked:
            labels = [label for split in data.splits.values() for label in split.labels.tolist()]
            check_labels(source.name, labels, repeats=rules.repeats)
            _warn_of_uncleaned(sorted(set(labels)), rules)
    if config.model.label_tree is None and not source.measured:
        _say_if_flat(data.splits["train"].distinct_labels(), rules, in_headers=in_headers)
    bundled_background = source.files["test"].parent / BACKGROUND_FILE
    if background or (not source.is_one_file and data.has_background and bundled_background.exists()):
        data = with_background(data, Path(background or bundled_background))
    return announce(data, source), rules, is_library


def _say_if_flat(classes: list[str], rules: LabelRules, *, in_headers: bool) -> None:
    """Labels that are written as in a repeat library, but are not known to be repeats, may still be meant so."""
    if rules.ignores_levels(classes):
        _log.info(
            "The labels are not known classes of repeats, so a slash is part of a name. If they form a tree, "
            "add --set label_tree=true, or --config library for a repeat library."
        )
    elif in_headers and not rules.repeats:
        _log.info("The labels are not known classes of repeats. If this is a repeat library, add --config library.")


def _warn_of_uncleaned(labels: list[str], rules: LabelRules) -> None:
    if rules.repeats and (unknown := [label for label in labels if known_part(label) != label]):
        _log.warning(
            f"The labels of a folder of splits are used as they are, so these are classes too: {listed(unknown)}. "
            "To have them cleaned, train on one file."
        )


def refuse_other_config(folder: Path, old: Config, new: Config) -> None:
    """A run goes on only under the settings that it began with."""
    if changes := differences(old, new):
        raise InputError(
            f"{folder} cannot be resumed with another config: {'; '.join(changes)}. "
            "Leave those settings out, or start a new run with another --out."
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


def _fitted_to(config: Config, dataset: Dataset, *, library: bool) -> Config:
    """Fill in the settings that were left open. A small set gets small batches and a lower learning rate."""
    lengths = dataset.splits["train"].sequences.lengths
    window = config.model.window or min(int(lengths.max()), _LONGEST_AUTOMATIC_WINDOW)
    if longer := int((lengths > window).sum()):
        _log.warning(
            f"{longer:,} of {len(lengths):,} training records are longer than the window of {window:,} bases, so each "
            "epoch sees a random window of each. Set model.window to change that."
        )
    batch_size = config.training.batch_size or min(max(len(lengths) // _FEWEST_STEPS, 8), _FULL_BATCH)
    full_rate = _FINE_TUNING_RATE if config.training.init else _FULL_RATE
    rate = config.training.learning_rate or full_rate * min(batch_size / _FULL_BATCH, 1) ** 0.5
    library = library if config.model.library is None else config.model.library
    radius = float(config.model.fc == "busemann") if config.model.fc_radius is None else config.model.fc_radius
    fitted = {"window": window, "batch_size": batch_size, "learning_rate": rate, "library": library}
    return resolve(config, fitted | {"fc_radius": radius})
