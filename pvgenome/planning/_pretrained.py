"""The model or the user's module that a run starts from, and the settings and classes that follow from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pvgenome._errors import InputError, listed
from pvgenome.config import Config, resolve
from pvgenome.datasets import Dataset, Digests
from pvgenome.labels import LabelScheme

# What described the model's own data and run, and is chosen anew.
_OF_ITS_RUN = "seed", "patience", "batch_size", "learning_rate", "literal_labels", "splits_as_given", "locator_steps"
_OF_ITS_WEIGHTS = "temperature", "freeze"
_OF_ITS_CLASSES = "library", "label_tree", "class_odds", "translate", "reshuffle"
_WITH_EVIDENCE = {"epochs": 3, "batch_size": 64, "learning_rate": 0.001, "refit_tables": False}


@dataclass(frozen=True)
class OwnModule:
    """The user's ``module``, in any form that ``train`` takes, and its ``name``.

    If it holds a trained network, ``learned`` has the digests of that one's records. If it is one, ``settings`` has
    those of its layers.
    """

    module: Any
    name: str
    learned: Digests
    settings: Mapping[str, object]


@dataclass(frozen=True)
class Pretrained:
    """A model's ``name``, its settings and classes, the digests of the records that it learned, and its ``network``."""

    name: str
    config: Config
    scheme: LabelScheme
    learned: Digests
    network: Any

    @property
    def keeps_classes(self) -> bool:
        """Whether it has look-up tables. They speak of its own classes, so all of those stay."""
        return bool(self.config.model.evidence)

    def preset(self) -> Config:
        """The settings to fine-tune it with, unless the user names others."""
        defaults = resolve("default", {})
        values = defaults.model.model_dump() | defaults.training.model_dump()
        anew = {key: values[key] for key in _OF_ITS_RUN + _OF_ITS_WEIGHTS}
        if self.keeps_classes:
            return resolve(self.config, anew | _WITH_EVIDENCE)
        any_length = {"window": None} if self.config.model.readout == "pool" else {}
        return resolve(self.config, anew | {key: values[key] for key in _OF_ITS_CLASSES} | any_length)

    def in_its_classes(self, dataset: Dataset) -> Dataset:
        """The data set with each label read as the model's nearest class, if the model keeps its classes."""
        if not self.keeps_classes:
            return dataset
        dataset = dataset.within(self.scheme)
        if unknown := sorted(set(dataset.meanings.values()) - set(self.scheme.classes)):
            raise InputError(
                f"A model with look-up tables keeps its classes, and has none for {listed(unknown)}. "
                "Rename those labels or leave their records out, or train without --init."
            )
        return dataset
