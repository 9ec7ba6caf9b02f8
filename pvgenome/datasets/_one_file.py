"""One labelled file, a library or a table, as a data set."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pvgenome._errors import InputError
from pvgenome.config import Config
from pvgenome.datasets._catalogue import SPLITS
from pvgenome.datasets._dataset import Dataset, Split, is_protein
from pvgenome.datasets._reading import checked_records
from pvgenome.datasets._similarity import similarity_groups
from pvgenome.datasets._splitting import assign_splits, groups_by_column
from pvgenome.labels import LabelRules, LabelScheme, repeat_order
from pvgenome.sequence import Record, Sequences

_log = logging.getLogger(__name__)

# The terminal repeat and the inside of one LTR element: Os12_LTR and Os12_INT, Gypsy-1-LTR and Gypsy-1-I.
_PART = re.compile(r"[_-](?:LTR|INT|I)(?:[_-].*)?$", re.IGNORECASE)


@dataclass(frozen=True)
class LabelledFile:
    """The records of one file, with their labels as written."""

    path: Path
    records: list[Record]

    Rules: ClassVar = LabelRules

    @classmethod
    def read(cls, path: Path, *, measured: bool = False) -> "LabelledFile":
        """A labelled table or FASTA file, or a folder of classes."""
        return cls(path, list(checked_records(path, cls.Rules, measured=measured)))

    @classmethod
    def label_rules(cls, labels: Sequence[str], config: Config) -> LabelRules:
        """How a run with that config reads these records' labels."""
        tree, library, translate = config.model.label_tree, bool(config.model.library), config.training.translate
        return cls.Rules.for_labels(labels, tree=tree, library=library, translate=translate)

    @staticmethod
    def near_copies(sequences: Sequences, names: Sequence[str], orders: Sequence[str]) -> NDArray[np.int64]:
        """The groups that a split keeps whole."""
        return similarity_groups(sequences, names, orders)

    @property
    def name(self) -> str:
        """The name of the file or folder."""
        return (self.path.resolve() if self.path.is_dir() else self.path).name

    @property
    def labels(self) -> list[str]:
        """The label of each record."""
        return [record.label for record in self.records]

    @property
    def has_labels_in_headers(self) -> bool:
        """Whether the labels come from the headers, as in a library, and not from a column."""
        return all(record.label == self._name_and_label(record)[1] for record in self.records)

    def _name_and_label(self, record: Record) -> tuple[str, str]:
        return self.Rules.name_and_label(record.id, record.description)

    def whole(self) -> Dataset:
        """All of it as a test split."""
        return Dataset(self.name, "local", {"test": Split.of(self.records)}, {})

    def known(self, rules: LabelRules) -> "LabelledFile":
        """The records that have a class, with cleaned labels."""
        labels = rules.cleaned(self.labels)
        records = [record._replace(label=label) for record, label in zip(self.records, labels, strict=True) if label]
        if not records:
            raise InputError(
                f"{self.path} has no labelled record. Write FASTA headers as >name#Class/Superfamily or >name|label, "
                "or give a table with the columns 'sequence' and 'label'."
            )
        if left := len(self.records) - len(records):
            _log.warning(f"{left:,} of {len(self.records):,} records are Unknown or have no class, and are left out.")
        return replace(self, records=records)

    def within(self, scheme: LabelScheme) -> "LabelledFile":
        """With each label replaced by its nearest ancestor among the scheme's classes, if it has one."""
        nearest = {label: scheme.nearest_class(label) for label in set(self.labels)}
        return replace(self, records=[record._replace(label=nearest[record.label]) for record in self.records])

    def split(self, rules: LabelRules) -> Dataset:
        """Split by the ``group`` column if there is one, and otherwise by similarity."""
        records = self.known(rules).records
        labels = rules.folded([record.label for record in records])
        records = [record._replace(label=label) for record, label in zip(records, labels, strict=True)]
        groups = groups_by_column(self.path, records)
        by_column = groups is not None
        if groups is None:
            has_parts = rules.repeats and self.has_labels_in_headers
            stems = [_PART.sub("", self._name_and_label(record)[0]) for record in records] if has_parts else []
            orders = list(map(repeat_order, labels)) if has_parts else []
            groups = self.near_copies(Sequences(record.codes for record in records), stems, orders)
        splits, sizes = assign_splits(labels, groups), np.bincount(groups)
        splits[list(map(is_protein, records))] = "train"
        how = "the group column" if by_column else "similarity over both strands"
        if set(splits) != set(SPLITS):
            raise InputError(
                f"By {how}, the {len(records):,} records of {self.path} form only {len(sizes)} group(s), and the three "
                "splits need one each. Add distinct records, or name more groups in a table's 'group' column."
            )
        _log.info(f"Split by {how}: {len(sizes):,} groups, the largest of {sizes.max():,} records.")
        members = {name: np.flatnonzero(splits == name) for name in SPLITS}
        parts = {
            name: Split.of([records[row] for row in rows], groups[rows].tolist()) for name, rows in members.items()
        }
        names = [record.group for record in records] if by_column else groups + 1
        given = [record.label if record.value is None else record.value for record in records]
        table = pd.DataFrame({"id": [record.id for record in records], "label": given, "group": names, "split": splits})
        return Dataset(self.name, "local", parts, {}, assignment=table, file=self.whole().fingerprint())
