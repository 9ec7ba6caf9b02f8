"""Reads the files of a data set."""

import logging
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from pvgenome._errors import InputError, quoted
from pvgenome.config import MAX_CLASSES
from pvgenome.datasets._dataset import Dataset, Origin, Split
from pvgenome.datasets._label_checks import with_values
from pvgenome.datasets._locate import Source
from pvgenome.datasets._splitting import groups_by_column, validation_rows
from pvgenome.formats import class_folder_records, read_records, with_pipe_labels
from pvgenome.labels import BACKGROUND, LabelRules
from pvgenome.sequence import Codes, Record, Sequences

_log = logging.getLogger(__name__)

_LONGEST_LABEL = 500


def read_dataset(source: Source) -> Dataset:
    """Read every split. The set is TEB only if it lies in the data folder and has TEB's row counts."""
    paths, splits = dict(source.files), {}
    if "train" in paths and "valid" not in paths:
        splits = _train_and_valid(paths.pop("train"), measured=source.measured)
    splits |= {
        name: read_split(path, held_out=name != "train" and not source.is_one_file, measured=source.measured)
        for name, path in paths.items()
    }
    entry, rows = source.entry, [len(split.labels) for split in splits.values()]
    origin: Origin = "local"
    if source.place == "bundled":
        origin = "bundled"
    elif entry and rows == entry.rows:
        origin = "teb"
    binary = all(set(split.distinct_labels()) <= {"0", "1"} for split in splits.values())
    meanings = {"0": BACKGROUND, "1": entry.element} if entry and entry.element and binary else {}
    return Dataset(source.name, origin, splits, meanings)


def read_split(path: Path, *, held_out: bool = False, measured: bool = False) -> Split:
    """One labelled table, FASTA file or folder of classes. The options are as for ``checked_records``."""
    labels: list[str] = []
    ids: list[str] = []
    values: list[float] = []

    def rows() -> Iterator[Codes]:
        for record in _labelled_records(path, held_out=held_out, measured=measured):
            labels.append(sys.intern(record.label))
            ids.append(record.id)
            if record.value is not None:
                values.append(record.value)
            yield record.codes

    return Split(Sequences(rows()), pd.Categorical(labels), ids=ids, values=values)


def _train_and_valid(path: Path, *, measured: bool) -> dict[str, Split]:
    records = list(_labelled_records(path, measured=measured))
    whole, groups = Split.of(records), groups_by_column(path, records)
    chosen = validation_rows(whole.sequences, list(whole.labels), groups)
    if not chosen.any():
        raise InputError(
            f"{path} is too small, or has too few groups, to give up a validation split. Add a valid file."
        )
    _log.info(
        f"There is no validation split, so valid is taken from train: {chosen.sum():,} of {len(records):,} records."
    )
    parts = {"train": ~chosen, "valid": chosen}
    return {name: Split.of([records[row] for row in np.flatnonzero(rows)]) for name, rows in parts.items()}


def _labelled_records(path: Path, *, held_out: bool = False, measured: bool) -> Iterator[Record]:
    for record in checked_records(path, held_out=held_out, measured=measured):
        if not record.label:
            cure = (
                "Write headers as >name|label or >name#label, or give a table with the columns 'sequence' and 'label'."
            )
            raise InputError(f"{path} is FASTA, and record {quoted(record.id)} has no label. {cure}")
        yield record


def checked_records(
    path: Path, rules: type[LabelRules] = LabelRules, *, held_out: bool = False, measured: bool = False
) -> Iterator[Record]:
    """The records of a labelled file or a folder of classes, within the limits on labels.

    A ``held_out`` split is known to have labels, even if it is too small for them to recur. ``measured`` records get
    their values.
    """
    if path.is_dir():
        records = class_folder_records(path)
    else:
        records = read_records(path, labelled=True, positional=True, rules=rules)
        records = with_pipe_labels(str(path), records, expected=held_out or measured)
    distinct: set[str] = set()
    for record in with_values(str(path), records) if measured else records:
        distinct.add(record.label)
        if len(distinct) > MAX_CLASSES:
            cure = "Check that the label column holds classes and not ids. For measurements, add --regression."
            raise InputError(f"{path} has more labels than the limit of {MAX_CLASSES:,} classes. {cure}")
        if len(record.label) > _LONGEST_LABEL:
            limit = f"is longer than the limit of {_LONGEST_LABEL} characters"
            raise InputError(f"{path}: the label of record {quoted(record.id)} {limit}. Shorten it.")
        yield record
