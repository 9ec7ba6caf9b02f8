"""Scores a network on a labelled split."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np

from pvgenome._errors import InputError, quoted
from pvgenome.datasets._dataset import Dataset
from pvgenome.inference._metrics import Counts, confusion_matrix, summary
from pvgenome.inference._score import score
from pvgenome.model._header import Header
from pvgenome.model._network import Network
from pvgenome.sequence._alphabet import Codes
from pvgenome.sequence._record import UNCLASSIFIED
from pvgenome.sequence._store import Sequences

_log = logging.getLogger(__name__)

_CHUNK_RECORDS = 4096


@dataclass(frozen=True)
class Exam:
    """Sequences with their true classes, as indices of ``names``.

    The names are a model's classes, then those that it does not know, and last the call of an unscored record.
    """

    sequences: Sequences
    truth: Counts
    names: list[str]

    def starts(self) -> range:
        """Where each chunk starts. A chunk's probabilities fit in memory."""
        return range(0, len(self.truth), _CHUNK_RECORDS)

    def chunk(self, start: int) -> tuple[list[Codes], Counts]:
        """The sequences and classes of one chunk."""
        truth = self.truth[start : start + _CHUNK_RECORDS]
        return [self.sequences[start + offset] for offset in range(len(truth))], truth


def make_exam(dataset: Dataset, split: str, classes: dict[str, str]) -> Exam:
    """The split for a model whose classes, in order, are the values of ``classes``, keyed by the data set's label."""
    rows = dataset.splits[split]
    named = {label: classes.get(label, dataset.class_name(label)) for label in rows.distinct_labels()}
    known = dict.fromkeys([*classes.values(), *named.values()])
    names = [*(name for name in known if name != UNCLASSIFIED), UNCLASSIFIED]
    index = {name: position for position, name in enumerate(names)}
    truth = np.array([index[named[label]] for label in rows.labels.categories], dtype=np.int64)[rows.labels.codes]
    return Exam(rows.sequences, truth, names)


def match_classes(header: Header, dataset: Dataset, split: str) -> dict[str, str]:
    """The model's classes by the data set's label: matched by name if any do, else as the training files wrote them."""
    labels = dataset.splits[split].distinct_labels()
    by_name = {dataset.class_name(label): label for label in labels}
    if len(set(labels) & set(header.labels)) > len(set(by_name) & set(header.classes)):
        classes = dict(zip(header.labels, header.classes, strict=True))
        pairs = [(dataset.class_name(label), classes[label]) for label in labels if label in classes]
        _log.info("Reading %s.", ", ".join(f"{quoted(a)} as the model's {quoted(b)}" for a, b in pairs if a != b))
    else:
        # A class that the split lacks gets a key that no label can be.
        classes = {by_name.get(name, f"\0{name}"): name for name in header.classes}

    strangers = [quoted(dataset.class_name(label)) for label in labels if label not in classes]
    if len(strangers) == len(labels):
        known = ", ".join(map(quoted, header.classes[:5]))
        raise InputError(
            f"The model knows none of the labels of {dataset.name} (such as {', '.join(strangers[:5])}); "
            f"its classes include {known}. Choose a model that was trained on these classes."
        )
    if strangers:
        message = "The model does not know %d of the %s labels (such as %s), so their rows count as errors."
        _log.warning(message, len(strangers), split, ", ".join(strangers[:5]))
    return classes


def sit(network: Network, exam: Exam, baseline_mcc: float | None) -> dict[str, Any]:
    """The scores of the network. A record that cannot be scored counts as an error."""
    size = len(exam.names)
    calls = np.concatenate([score(network, exam.chunk(start)[0]).calls() for start in exam.starts()])
    confusion = confusion_matrix(exam.truth, calls % size, size)
    used = size if confusion[:, -1].any() or confusion[-1].any() else size - 1
    return summary(confusion[:used, :used], exam.names[:used], baseline_mcc)
