"""One labelled file, a library or a table, as a data set."""

import logging
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from pvgenome._errors import InputError, listed
from pvgenome.datasets._catalogue import SPLITS
from pvgenome.datasets._dataset import Dataset, Split, checked_records
from pvgenome.datasets._splitting import assign_splits, folded, tidy_label
from pvgenome.labels import lineage, split_id
from pvgenome.sequence import Record, Sequences

_log = logging.getLogger(__name__)

# The terminal repeat and the inside of one LTR element: Os12_LTR and Os12_INT, Gypsy-1-LTR and Gypsy-1-I.
_PART = re.compile(r"[_-](?:LTR|INT|I)(?:[_-].*)?$", re.IGNORECASE)


@dataclass(frozen=True)
class LabelledFile:
    """Its records, with their labels as written."""

    path: Path
    records: list[Record]

    @classmethod
    def read(cls, path: Path) -> "LabelledFile":
        """A table with a label column, or FASTA with ``name#label`` ids."""
        return cls(path, list(checked_records(path)))

    @property
    def is_library(self) -> bool:
        """Whether the labels are part of the ids."""
        return all(record.label == split_id(record.id)[1] for record in self.records)

    def whole(self) -> Dataset:
        """All of it as a test split."""
        return Dataset(self.path.name, "local", {"test": _split_of(self.records)}, {})

    def known(self, *, translate: bool) -> "LabelledFile":
        """The records that have a class, with tidy labels."""
        tidy = (record._replace(label=tidy_label(record.label, translate=translate)) for record in self.records)
        records = [record for record in tidy if record.label]
        if not records:
            raise InputError(
                f"{self.path} has no labelled record. Write FASTA headers as >name#Class/Superfamily, "
                "or give a table with the columns 'sequence' and 'label'."
            )
        if left := len(self.records) - len(records):
            _log.warning(f"{left:,} of {len(self.records):,} records are Unknown or have no class, and are left out.")
        return replace(self, records=records)

    def within(self, classes: Collection[str]) -> "LabelledFile":
        """With each label replaced by its nearest ancestor among the classes, if it has one."""

        def nearest(label: str) -> str:
            return next((node for node in reversed(lineage(label)) if node in classes), label)

        return replace(self, records=[record._replace(label=nearest(record.label)) for record in self.records])

    def split(self, *, translate: bool) -> Dataset:
        """Split by the ``group`` column if there is one, and otherwise by similarity."""
        records = self.known(translate=translate).records
        labels = folded([record.label for record in records])
        records = [record._replace(label=label) for record, label in zip(records, labels, strict=True)]
        if by_column := any(record.group for record in records):
            if blank := [record.id for record in records if not record.group]:
                raise InputError(
                    f"{self.path}: record {listed(blank)} has an empty group. Give every row one, or none."
                )
            groups = pd.factorize(pd.Series([record.group for record in records]))[0]
        else:
            from pvgenome.datasets._similarity import similarity_groups  # SciPy loads slowly

            stems = [_PART.sub("", split_id(record.id)[0]) for record in records] if self.is_library else []
            groups = similarity_groups(Sequences(record.codes for record in records), stems)
        splits, sizes = assign_splits(labels, groups), np.bincount(groups)
        how = "the group column" if by_column else "similarity over both strands"
        if set(splits) != set(SPLITS):
            raise InputError(
                f"By {how}, the {len(records):,} records of {self.path} form only {len(sizes)} group(s), and the three "
                "splits need one each. Add distinct records, or name more groups in a table's 'group' column."
            )
        _log.info(f"Split by {how}: {len(sizes):,} groups, the largest of {sizes.max():,} records.")
        parts = {name: _split_of([records[index] for index in np.flatnonzero(splits == name)]) for name in SPLITS}
        names = [record.group for record in records] if by_column else groups + 1
        table = pd.DataFrame(
            {"id": [record.id for record in records], "label": labels, "group": names, "split": splits}
        )
        return Dataset(self.path.name, "local", parts, {}, assignment=table, file=self.whole().fingerprint())


def _split_of(records: list[Record]) -> Split:
    return Split(Sequences(record.codes for record in records), pd.Categorical([record.label for record in records]))
