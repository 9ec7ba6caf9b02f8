"""Baselines: the scores of simple models on a data set, which a network has to beat."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pvgenome.datasets import Dataset, Split
from pvgenome.evaluation._discriminant import discriminants
from pvgenome.evaluation._metrics import confusion_matrix, mcc
from pvgenome.labels import LabelScheme
from pvgenome.sequence import gc_fraction, kmers

_LEAVES = (8, 32, 128, 512)
_K, _PENALTIES = 6, (1, 10, 100)
_MOST_KMERS = 100_000_000  # times classes, in the regression's training rows: that bounds its time
MOST_ROWS, _MOST_DISCRIMINANT_ROWS = 20_000, 100_000
_FEW_CLASSES = 20
_FEWEST_ROWS = 5  # for each class, or the regression is not worth fitting
_ROWS_AT_ONCE = 2048

Rows = NDArray[np.int64]
Scores = dict[str, float]

_cache: dict[tuple[object, ...], dict[str, Scores]] = {}  # so that a sweep over seeds fits each baseline once


class _Baseline(NamedTuple):
    features: Callable[[Split, Rows], Any]
    candidates: list[Any]
    training_rows: Rows
    discriminant_columns: Rows | None = None  # if set, discriminants of these features are candidates too


def baselines(dataset: Dataset, scheme: LabelScheme, splits: list[str], *, both_strands: bool) -> dict[str, Scores]:
    """For each of the splits, the MCC of each baseline. All are fitted on ``train``, and tuned on ``valid``."""
    key = dataset.fingerprint(), scheme.tree, both_strands, *splits
    if key not in _cache:
        _cache[key] = _fitted(dataset, scheme, splits, both_strands=both_strands)
    return _cache[key]


def _fitted(dataset: Dataset, scheme: LabelScheme, splits: list[str], *, both_strands: bool) -> dict[str, Scores]:
    jobs: dict[str, tuple[Callable[[str], str], _Baseline]]
    jobs = {"length_gc": (str, _length_gc(dataset)), "kmer": (str, _kmer(dataset, both_strands=both_strands))}
    if any(scheme.top_level(label) != label for label in dataset.splits["train"].distinct_labels()):
        jobs["top_kmer"] = scheme.top_level, _kmer(dataset, both_strands=both_strands)
    scores = {key: _best(dataset, splits, name, baseline) for key, (name, baseline) in jobs.items()}
    return {split: {key: by_split[split] for key, by_split in scores.items()} for split in splits}


def length_and_gc(split: Split, rows: Rows) -> NDArray[np.float64]:
    """(rows, 2)."""
    gc = np.nan_to_num([gc_fraction(split.sequences[row]) for row in rows])
    return np.column_stack([split.sequences.lengths[rows], gc])


def kmer_frequencies(split: Split, rows: Rows, *, both_strands: bool) -> Any:
    """Their square roots, as a sparse array (rows, k-mers)."""
    from scipy import sparse

    found = [np.unique(kmers(split.sequences[row], _K, both_strands=both_strands), return_counts=True) for row in rows]
    values = np.concatenate([np.sqrt(counts / counts.sum(), dtype=np.float32) for _, counts in found])
    columns = np.concatenate([kmer.astype(np.int32) for kmer, _ in found])
    starts = np.cumsum([0, *(len(kmer) for kmer, _ in found)], dtype=np.int32)
    return sparse.csr_array((values, columns, starts), shape=(len(rows), 4**_K))


def _length_gc(dataset: Dataset) -> _Baseline:
    from sklearn.tree import DecisionTreeClassifier

    trees = (DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0) for leaves in _LEAVES)
    return _Baseline(length_and_gc, list(trees), np.arange(len(dataset.splits["train"].labels)))


def _kmer(dataset: Dataset, *, both_strands: bool) -> _Baseline:
    """Logistic regression on the square roots of the k-mer frequencies.

    Its time grows with the classes, so with many it gets few rows of each. Discriminants of all rows then compete.
    """
    from sklearn.linear_model import LogisticRegression

    train, features = dataset.splits["train"], partial(kmer_frequencies, both_strands=both_strands)
    order = np.random.default_rng(0).permutation(len(train.labels))[:MOST_ROWS]
    classes = len(train.labels.categories)
    rows = order[
        train.sequences.lengths[order].clip(max=4**_K // 2).cumsum() * max(classes, _FEW_CLASSES) <= _MOST_KMERS
    ]
    models = (LogisticRegression(C=penalty, max_iter=100, tol=1e-3 / penalty) for penalty in _PENALTIES)
    if classes <= _FEW_CLASSES or len(rows) == len(train.labels):
        return _Baseline(features, list(models), rows)
    every = np.indices((4,) * _K, np.uint8).reshape(_K, -1).T
    columns = np.unique([kmers(kmer, _K, both_strands=both_strands) for kmer in every])
    return _Baseline(features, list(models) if len(rows) >= _FEWEST_ROWS * classes else [], rows, columns)


def _pieces(rows: Rows) -> list[Rows]:
    return np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)


def _best(dataset: Dataset, splits: list[str], name: Callable[[str], str], baseline: _Baseline) -> Scores:
    """Fit the candidates, choose one on ``valid``, and score it. ``name`` gives the class of a label."""
    features, models, rows, columns = baseline
    names = {name(label) for split in dataset.splits.values() for label in split.distinct_labels()}
    index = {label: at for at, label in enumerate(sorted(names))}
    truth = {
        key: np.array([index[name(label)] for label in split.labels.categories])[split.labels.codes]
        for key, split in dataset.splits.items()
    }
    if len(set(truth["train"][rows])) < 2:
        return dict.fromkeys(splits, 0.0)
    with warnings.catch_warnings(action="ignore"):  # that an optimiser was cut short
        training = features(dataset.splits["train"], rows)
        fitted = [model.fit(training, truth["train"][rows]) for model in models]
    if columns is not None:
        rows = np.random.default_rng(0).permutation(len(truth["train"]))[:_MOST_DISCRIMINANT_ROWS]
        pieces = ((features(dataset.splits["train"], piece), truth["train"][piece]) for piece in _pieces(rows))
        fitted += discriminants(pieces, columns, len(index))

    def scores(key: str, candidates: list[Any]) -> list[float]:
        tables = (features(dataset.splits[key], piece) for piece in _pieces(np.arange(len(truth[key]))))
        calls = np.concatenate([[model.predict(table) for model in candidates] for table in tables], axis=1)
        return [mcc(confusion_matrix(truth[key], called, len(index))) for called in calls]

    on_valid = scores("valid", fitted)
    best = int(np.argmax(on_valid))
    return {key: on_valid[best] if key == "valid" else scores(key, [fitted[best]])[0] for key in splits}
