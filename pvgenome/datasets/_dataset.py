"""A labelled data set in memory."""

import hashlib
import json
import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pvgenome._errors import InputError, quoted
from pvgenome.datasets._locate import Source
from pvgenome.labels import BACKGROUND, LabelScheme
from pvgenome.sequence import Codes, Record, Sequences, decode

_log = logging.getLogger(__name__)

Origin = Literal["teb", "bundled", "local"]

_PROVENANCE = re.compile(r"\b(clade|species|weight|reliability|oriented|protein_domain)=(\S+)")


def is_protein(record: Record) -> bool:
    """Whether its description makes it a known protein, which only teaches the protein profiles."""
    return "protein_domain" in dict(_PROVENANCE.findall(record.description))


@dataclass(frozen=True)
class Split:
    """Sequences, and their labels as the file wrote them.

    A record that has no id has its number in ``ids``. A split of one file also has each record's similarity group,
    and the description in its FASTA header. A regression's records have one label, and their ``values``.
    """

    sequences: Sequences
    labels: "pd.Categorical[str]"
    groups: Sequence[int] = ()
    descriptions: Sequence[str] = ()
    ids: Sequence[str] = ()
    values: Sequence[float] = ()

    @classmethod
    def of(cls, records: list[Record], groups: Sequence[int] = ()) -> "Split":
        """The split that holds these records."""
        sequences, labels = Sequences(record.codes for record in records), [record.label for record in records]
        descriptions, ids = [record.description for record in records], [record.id for record in records]
        values = [record.value for record in records if record.value is not None]
        return cls(sequences, pd.Categorical(labels), groups, descriptions, ids, values)

    def provenance(self) -> pd.DataFrame:
        """Each record's ``label`` and ``group``, and what its description says of it, as in ``clade=fish weight=0.5``.

        ``clade`` defaults to the ``species`` or else to ``any``, ``weight`` and ``reliability`` to 1, ``oriented`` to
        0, and ``protein_domain`` to an empty string.
        """
        rows = range(len(self.labels))
        pairs = self.stated_provenance() or [{} for _ in rows]
        table = pd.DataFrame({"label": list(self.labels), "group": list(self.groups or rows)})
        table["clade"] = [values.get("clade", values.get("species", "any")) for values in pairs]
        table["protein_domain"] = [values.get("protein_domain", "") for values in pairs]
        for key, default, low, high in (("weight", 1, 0, 1000), ("reliability", 1, 0, 1), ("oriented", 0, 0, 1)):
            texts = pd.Series([values.get(key, str(default)) for values in pairs])
            table[key] = pd.to_numeric(texts, errors="coerce").astype(float)
            if len(wrong := texts[~table[key].between(low, high)]):
                raise InputError(f"A header has {key}={quoted(wrong.iloc[0])}. Give a number from {low} to {high}.")
        return table

    def stated_provenance(self) -> list[dict[str, str]]:
        """The keys that ``provenance`` reads, as each description has them."""
        return [dict(_PROVENANCE.findall(text)) for text in self.descriptions]

    def subset(self, rows: NDArray[np.int64]) -> "Split":
        """The records with those indices."""

        def taken(values: Any) -> list[Any]:
            return [values[row] for row in rows.tolist()] if len(values) else []

        labels = pd.Categorical(taken(np.asarray(self.labels)))
        columns = self.groups, self.descriptions, self.ids, self.values
        return Split(Sequences(taken(self.sequences)), labels, *map(taken, columns))

    def distinct_labels(self) -> list[str]:
        """The labels that occur: integers in order of size, then the others in order of text."""
        labels: list[str] = self.labels.categories.tolist()
        return sorted(
            labels, key=lambda text: (0, int(text), text) if re.fullmatch(r"-?\d{1,18}", text) else (1, 0, text)
        )


@dataclass(frozen=True)
class Dataset:
    """Splits by name. ``meanings`` gives class names to labels that are only numbers.

    ``background`` is known bases that hold no element. A set that was split from one file has that file's
    fingerprint in ``file``, and each record's id, label, group and split in ``assignment``.
    """

    name: str
    origin: Origin
    splits: dict[str, Split]
    meanings: dict[str, str]
    background: Codes | None = None
    assignment: pd.DataFrame | None = None
    file: str | None = None

    @property
    def has_background(self) -> bool:
        """Whether background is a class of the training split."""
        return BACKGROUND in map(self.class_name, self.splits["train"].distinct_labels())

    def class_name(self, label: str) -> str:
        """The class name for a label as the files write it."""
        return self.meanings.get(label, label)

    def within(self, scheme: LabelScheme) -> "Dataset":
        """With each label standing for the nearest of the scheme's classes, if it has one."""
        labels = {label for split in self.splits.values() for label in split.distinct_labels()}
        return replace(self, meanings={label: scheme.nearest_class(self.class_name(label)) for label in labels})

    def keeping(self, masks: Mapping[str, NDArray[np.bool_]]) -> "Dataset":
        """With only the marked rows of the named splits. In the ``assignment``, the others have the split ``none``."""
        splits, assignment = dict(self.splits), None if self.assignment is None else self.assignment.copy()
        for name, mask in masks.items():
            if not mask.all():
                splits[name] = splits[name].subset(np.flatnonzero(mask))
                if assignment is not None:
                    rows = assignment.index[assignment.split == name]  # which lack the rows of a background file
                    assignment.loc[rows[~mask[: len(rows)]], "split"] = "none"
        return replace(self, splits=splits, assignment=assignment)

    def table(self, split: str) -> pd.DataFrame:
        """The split's sequences as text, and their class names or values."""
        rows = self.splits[split]
        labels: Sequence[object] = rows.values or [self.class_name(label) for label in rows.labels]
        return pd.DataFrame({"sequence": map(decode, rows.sequences), "label": labels})

    def fingerprint(self, *, provenance: bool = False) -> str:
        """A hash of the bases and labels in order, which does not depend on how the files were saved.

        With ``provenance``, it covers that and the records' groups too.
        """
        digest = hashlib.sha256()
        for name, split in self.splits.items():
            digest.update(json.dumps([name, split.labels.categories.tolist()]).encode())
            digest.update(split.labels.codes.astype("<i8").data)
            digest.update(split.sequences.lengths.astype("<i8").data)
            digest.update(split.sequences.codes.data)
            digest.update(np.array(split.values, "<f8").data)
            if provenance:
                digest.update(np.array(split.groups, "<i8").data)
                stated = {row: pairs for row, pairs in enumerate(split.stated_provenance()) if pairs}
                digest.update(json.dumps(stated, sort_keys=True).encode() if stated else b"")
        return digest.hexdigest()


def describe(name: str, origin: Origin) -> str:
    """How messages and reports name a data set. Only TEB's own files are called TEB."""
    return {
        "teb": f"TEB {name}",
        "bundled": f"the bundled {name} set (not TEB)",
        "local": f"the local files of {name}",
    }[origin]


def announce(dataset: Dataset, source: Source) -> Dataset:
    """Log one line that says what the data set is, and return the data set."""
    rows = ", ".join(f"{len(split.labels):,} {name}" for name, split in dataset.splits.items())
    folder = next(iter(source.files.values())).parent
    where = "" if source.place == "bundled" else f" in {folder}"
    caveat = ""
    if source.entry and dataset.origin == "local":
        caveat = f" This is not TEB, whose row counts are {', '.join(f'{n:,}' for n in source.entry.rows)}."
    _log.info("Data: %s%s; rows: %s.%s", describe(dataset.name, dataset.origin), where, rows, caveat)
    return dataset
