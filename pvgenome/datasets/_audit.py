"""Checks a data set before training: what makes it unusable, and what would spoil its scores."""

from collections.abc import Iterator

import pandas as pd

from pvgenome._errors import InputError, quoted
from pvgenome.datasets._dataset import Dataset
from pvgenome.datasets._leakage import digests
from pvgenome.sequence import MIN_KNOWN_BASES, UNCLASSIFIED, why_unscorable


def audit(dataset: Dataset) -> list[str]:
    """Refuse a set that cannot be trained on; otherwise give a warning, with counts, for each flaw."""
    classes = dataset.splits["train"].distinct_labels()
    if values := dataset.splits["train"].values:
        if min(values) == max(values):
            raise InputError(
                f"All training records of {dataset.name} have the value {values[0]:g}: none can be learned."
            )
        return list(_unscorable(dataset))
    if len(classes) < 2:
        raise InputError(
            f"The train split of {dataset.name} has a single class, {quoted(classes[0])}. "
            "Training needs two or more: add rows of another class, or give --background FASTA."
        )
    if UNCLASSIFIED in classes:
        raise InputError(f"{dataset.name} has a class {UNCLASSIFIED!r}, the label of unscored records. Rename it.")
    if not set(classes) & set(dataset.splits["valid"].distinct_labels()):
        raise InputError(
            f"The train and valid splits of {dataset.name} share no label. Spell the labels alike in both."
        )
    return [*_unscorable(dataset), *_missing_classes(dataset), *_conflicts(dataset)]


def _unscorable(dataset: Dataset) -> Iterator[str]:
    for name, split in dataset.splits.items():
        count, rows = sum(bool(why_unscorable(row.tobytes())) for row in split.sequences), len(split.labels)
        problem = f"{count:,} of {rows:,} {name} rows are too short to judge or mostly N"
        if rows - count < (2 if name == "train" else 1):
            need = f"A row needs {MIN_KNOWN_BASES} known bases, and half of its length."
            raise InputError(f"{problem} in {dataset.name}. {need}")
        if count:
            yield f"{problem}; they {'are left out' if name == 'train' else 'count as errors'}."


def _missing_classes(dataset: Dataset) -> Iterator[str]:
    everywhere = dict.fromkeys(label for split in dataset.splits.values() for label in split.distinct_labels())
    for name, split in dataset.splits.items():
        if missing := [label for label in everywhere if label not in split.labels.categories]:
            names = ", ".join(quoted(dataset.class_name(label)) for label in missing[:5])
            effect = "so rows of them count as errors" if name == "train" else "so its score says nothing of them"
            count, more = f"{len(missing):,} of {len(everywhere):,}", ", ..." * (len(missing) > 5)
            yield f"{count} classes are missing from the {name} split ({names}{more}), {effect}."
    spellings = pd.Series(list(everywhere))
    if alike := spellings[spellings.str.casefold().duplicated(keep=False)].tolist():
        names = ", ".join(map(quoted, alike[:6]))
        yield f"{len(alike):,} labels differ from another only in letter case ({names}), and are separate classes."


def _conflicts(dataset: Dataset) -> Iterator[str]:
    keys = {
        name: pd.DataFrame({"digest": digests(split.sequences), "label": split.labels})
        for name, split in dataset.splits.items()
    }
    rows = pd.concat(keys, names=["split", "row"])
    rows = rows[rows["digest"].duplicated(keep=False)]
    rows = rows[rows.groupby("digest")["label"].transform("nunique") > 1]
    if len(rows):
        split, row = rows.index[0]
        yield (
            f"{rows['digest'].nunique():,} sequence(s) appear under two or more labels, counting both strands: "
            f"{len(rows):,} rows, the first being record {row + 1:,} of the {split} split."
        )
