"""Scores a network on a labelled split."""

import logging
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pvgenome._errors import InputError, quoted
from pvgenome.datasets import Dataset
from pvgenome.evaluation._metrics import (
    Counts,
    calibration_error,
    confusion_matrix,
    mcc,
    paired_mcc_interval,
    ranking_scores,
    summary,
)
from pvgenome.labels import LabelScheme
from pvgenome.model import Network
from pvgenome.prediction import score
from pvgenome.sequence import UNCLASSIFIED, Codes, Sequences
from pvgenome.stored import Header

_log = logging.getLogger(__name__)

_CHUNK_RECORDS = 4096
_MOST_RANKED = 2**24  # rows times classes, above which the ranking scores are those of a sample of the rows


@dataclass(frozen=True)
class LabelledSequences:
    """Sequences with their true classes, as indices of ``names``.

    The names are a model's classes, then those that it does not know, and last the call of an unscored record.
    """

    sequences: Sequences
    truth: Counts
    names: list[str]

    def starts(self) -> range:
        """Where each chunk starts. A chunk's probabilities fit in memory."""
        return range(0, len(self.truth), _CHUNK_RECORDS)

    def sample(self, count: int) -> "LabelledSequences":
        """A fixed random sample of that many rows at most."""
        rows = np.sort(np.random.default_rng(0).permutation(len(self.truth))[:count])
        return replace(self, sequences=Sequences(self.sequences[row] for row in rows), truth=self.truth[rows])

    def chunk(self, start: int) -> tuple[list[Codes], Counts]:
        """The sequences and classes of one chunk."""
        truth = self.truth[start : start + _CHUNK_RECORDS]
        return [self.sequences[start + offset] for offset in range(len(truth))], truth


class Predictions(NamedTuple):
    """Each row's call, as an index of the split's ``names``, and its probability, which is NaN if it was not scored.

    The ``top`` ones are the same at the top level of the labels. ``rankings`` has the AUROC and average precision of
    each of the model's classes.
    """

    calls: Counts
    probabilities: NDArray[np.float64]
    top_calls: Counts
    top_probabilities: NDArray[np.float64]
    rankings: dict[str, dict[str, float | None]]


def labelled_sequences(dataset: Dataset, split: str, classes: dict[str, str]) -> LabelledSequences:
    """The split for a model whose classes, in order, are the values of ``classes``, keyed by the data set's label."""
    rows = dataset.splits[split]
    named = {label: classes.get(label, dataset.class_name(label)) for label in rows.distinct_labels()}
    known = dict.fromkeys([*classes.values(), *named.values()])
    names = [*(name for name in known if name != UNCLASSIFIED), UNCLASSIFIED]
    index = {name: position for position, name in enumerate(names)}
    truth = np.array([index[named[label]] for label in rows.labels.categories], dtype=np.int64)[rows.labels.codes]
    return LabelledSequences(rows.sequences, truth, names)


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

    names = [dataset.class_name(label) for label in labels if label not in classes]
    unmatched = [quoted(name) for name in names if name not in header.classes]
    if len(unmatched) == len(labels):
        known = ", ".join(map(quoted, header.classes[:5]))
        raise InputError(
            f"The model knows none of the labels of {dataset.name} (such as {', '.join(unmatched[:5])}); "
            f"its classes include {known}. Choose a model that was trained on these classes."
        )
    if unmatched:
        message = "The model does not know %d of the %s labels (such as %s), so their rows count as errors."
        _log.warning(message, len(unmatched), split, ", ".join(unmatched[:5]))
    return classes


def predict_split(network: Network, scheme: LabelScheme, rows: LabelledSequences) -> Predictions:
    """The likeliest class of each row. A call that lies under a partial label is given as that label."""
    size, to_top = len(rows.names), scheme.membership(_top_levels(scheme, rows)[1].tolist()).T
    sampled = np.random.default_rng(0).random(len(rows.truth)) * len(rows.truth) < _MOST_RANKED / network.num_classes
    parts, kept = [], []
    for start in rows.starts():
        scores = score(network, rows.chunk(start)[0])
        kept.append(scores.known()[sampled[start : start + _CHUNK_RECORDS]])
        summed = scores.probabilities @ to_top
        parts.append((scores.calls() % size, scores.probabilities.max(1), summed.argmax(1), summed.max(1)))
    calls, probabilities, top_calls, top_probabilities = map(np.concatenate, zip(*parts, strict=True))
    rankings = _rankings(scheme, np.concatenate(kept), rows.truth[sampled])
    return Predictions(scheme.credited(calls, rows.truth), probabilities, top_calls, top_probabilities, rankings)


def _rankings(
    scheme: LabelScheme, probabilities: NDArray[np.float64], truth: Counts
) -> dict[str, dict[str, float | None]]:
    """A partial label takes in the classes under it, and its own rows count neither for nor against those."""
    classes, found = len(scheme.classes), {}
    under = np.pad(scheme.membership(scheme.classes) if scheme.partial_labels else np.eye(classes), (0, 1)) > 0
    for index, name in enumerate(scheme.classes):
        members = under[index, truth.clip(max=classes)]
        counted = members | ~under[truth.clip(max=classes), index]
        found[name] = ranking_scores(probabilities[:, under[index, :-1]].sum(1)[counted], members[counted])
    return found


def _top_levels(scheme: LabelScheme, rows: LabelledSequences) -> "tuple[NDArray[np.intp], pd.Index[str]]":
    return pd.factorize(pd.Series([scheme.top_level(name) for name in rows.names]))


def split_scores(
    predictions: Predictions, scheme: LabelScheme, rows: LabelledSequences, baselines: dict[str, float]
) -> dict[str, Any]:
    """One split of ``metrics.json``. A record that cannot be scored counts as an error."""
    size, (calls, probabilities, top_calls, top_probabilities, rankings) = len(rows.names), predictions
    confusion, scored = confusion_matrix(rows.truth, calls, size), ~np.isnan(probabilities)
    used = size if confusion[:, -1].any() or confusion[-1].any() else size - 1
    result = summary(confusion[:used, :used], rows.names[:used], baselines)
    result["calibration_error"] = calibration_error(probabilities[scored], (calls == rows.truth)[scored])
    for key in ("auroc", "average_precision"):
        for name, of_class in result["classes"].items():
            of_class[key] = rankings.get(name, {}).get(key)
        defined = [of_class[key] for of_class in result["classes"].values() if of_class[key] is not None]
        result[key] = float(np.mean(defined)) if defined else None
    if scheme.tree:
        tops, top_names = _top_levels(scheme, rows)
        top_calls, truth = np.where(scored, top_calls, tops[-1]), tops[rows.truth]
        unknown = top_names.isin(list(scheme.reported_as_unknown))[top_calls]
        classified = (top_probabilities >= scheme.threshold) & ~unknown
        result["top_level"] = {
            "mcc": mcc(confusion_matrix(truth, top_calls, len(top_names))),
            "kmer_mcc": baselines.get("top_kmer", baselines.get("kmer")),
            "classified": float(classified.mean()),
            "right": float((top_calls == truth)[classified].mean()) if classified.any() else None,
        }
    return result


def compared(truth: Counts, calls: Counts, other_truth: Counts, other_calls: Counts) -> dict[str, Any]:
    """Two models' scores on the same rows. Each numbers the classes in its own way."""
    rows = np.stack([truth, calls, other_truth, other_calls])
    mccs = [mcc(confusion_matrix(pair[0], pair[1], rows.max() + 1)) for pair in (rows[:2], rows[2:])]
    right, other_right = calls == truth, other_calls == other_truth
    return {
        "mcc": mccs[0],
        "other_mcc": mccs[1],
        "difference": mccs[0] - mccs[1],
        "difference_interval": paired_mcc_interval(rows),
        "only_this_right": int((right & ~other_right).sum()),
        "only_other_right": int((other_right & ~right).sum()),
        "rows": len(truth),
    }
