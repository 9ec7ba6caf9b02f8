"""The scores of a regression, and of its baselines."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pvgenome.datasets import Dataset, Split
from pvgenome.evaluation._baseline import MOST_ROWS, kmer_frequencies, length_and_gc
from pvgenome.model import Network
from pvgenome.prediction import score

Values = NDArray[np.float64]

_RESAMPLES, _CHUNK_RECORDS = 1000, 4096
_PENALTIES = 0.001, 0.01, 0.1, 1, 10


def predicted_values(network: Network, split: Split, rows: slice = slice(None)) -> Values:
    """Those of the ``rows``. A record that cannot be scored gets the mean of the training values."""
    assert network.target is not None
    numbers = range(len(split.sequences))[rows]
    chunks = (numbers[first : first + _CHUNK_RECORDS] for first in range(0, len(numbers), _CHUNK_RECORDS))
    parts = [score(network, [split.sequences[row] for row in chunk]).probabilities[:, 0] for chunk in chunks]
    return np.asarray(np.nan_to_num(np.concatenate([np.zeros(0), *parts]), nan=network.target[0]))


def pearson(first: Values, second: Values) -> float:
    """Pearson's r, and 0 where either side is constant."""
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) and np.ptp(second) else 0.0


def spearman(first: Values, second: Values) -> float:
    """Pearson's r of the ranks. Ties share their mean rank."""
    from scipy.stats import rankdata

    return pearson(rankdata(first), rankdata(second))


def regression_scores(predicted: Values, measured: Sequence[float], baselines: dict[str, float]) -> dict[str, Any]:
    """One split of ``metrics.json``."""
    truth, rng = np.array(measured), np.random.default_rng(0)
    resamples = (rng.integers(len(truth), size=len(truth)) for _ in range(_RESAMPLES))
    interval = np.quantile([pearson(predicted[rows], truth[rows]) for rows in resamples], [0.025, 0.975])
    return {
        "pearson": pearson(predicted, truth),
        "pearson_interval": interval.tolist(),
        "spearman": spearman(predicted, truth),
        "rmse": float(np.sqrt(np.square(predicted - truth).mean())),
        "baseline_pearson": baselines.get("length_gc"),
        "kmer_pearson": baselines.get("kmer"),
        "rows": len(truth),
    }


def regression_baselines(dataset: Dataset, splits: list[str], *, both_strands: bool) -> dict[str, dict[str, float]]:
    """For each of the splits, Pearson's r of each baseline. All are fitted on ``train``, and tuned on ``valid``."""
    from sklearn.linear_model import LinearRegression, Ridge

    def kmers(split: Split, rows: NDArray[np.int64]) -> Any:
        return kmer_frequencies(split, rows, both_strands=both_strands)

    train, found = dataset.splits["train"], {name: dict[str, float]() for name in splits}
    sample = np.random.default_rng(0).permutation(len(train.values))[:MOST_ROWS]
    jobs = {"length_gc": (length_and_gc, [LinearRegression()]), "kmer": (kmers, list(map(Ridge, _PENALTIES)))}
    for key, (features, models) in jobs.items():
        with warnings.catch_warnings(action="ignore"):  # that an optimiser was cut short
            training = features(train, sample)
            fitted = [model.fit(training, np.array(train.values)[sample]) for model in models]
        scores = {}
        for name in dict.fromkeys(["valid", *splits]):
            table = features(split := dataset.splits[name], np.arange(len(split.values)))
            scores[name] = [pearson(model.predict(table), np.array(split.values)) for model in fitted]
        for name in splits:
            found[name][key] = scores[name][np.argmax(scores["valid"])]
    return found


def regression_verdict(scores: dict[str, Any]) -> str:
    """A sentence if the model is no better than chance or than a baseline, or else an empty string."""
    if scores["pearson_interval"][0] <= 0:
        return f"The model may be no better than chance on these {scores['rows']:,} rows."
    best = max(scores["kmer_pearson"] or 0, scores["baseline_pearson"] or 0)
    verdict = f"A baseline beats the network (r {best:.3f} against {scores['pearson']:.3f}), so it adds nothing here."
    return verdict if best > scores["pearson"] else ""
