"""Scores from a confusion matrix, whose rows are the true classes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.int64]

_RESAMPLES = 1000


def confusion_matrix(truth: Counts, calls: Counts, size: int) -> Counts:
    """(size, size) counts of each true class by called class."""
    return np.bincount(truth * size + calls, minlength=size * size).reshape(size, size)


def mcc(confusion: Counts) -> float:
    """Matthews correlation in float64, and 0 where either side is constant.

    torchmetrics' own MCC is not used: it rewards a constant two-class predictor, and sums in float32.
    """
    return _mcc(confusion.trace(), confusion.sum(1), confusion.sum(0))


def mcc_interval(confusion: Counts) -> list[float]:
    """The 95% percentile interval over resamples of the records, drawn as counts of the matrix's cells."""
    truth, calls = confusion.nonzero()
    return _interval(confusion[truth, calls], lambda n: _mcc_of_cells(n, truth, calls))


def paired_mcc_interval(rows: Counts) -> list[float]:
    """The same for one model's MCC less another's. ``rows`` (4, records) has the truth and the calls of each."""
    kinds, cells = np.unique(rows, axis=1, return_counts=True)
    return _interval(cells, lambda n: _mcc_of_cells(n, kinds[0], kinds[1]) - _mcc_of_cells(n, kinds[2], kinds[3]))


def ranking_scores(probabilities: NDArray[np.float64], members: NDArray[np.bool_]) -> dict[str, float | None]:
    """The AUROC and average precision of one class against the rest. They are None if either side has no row."""
    import torch
    from torchmetrics.functional.classification import binary_auroc, binary_average_precision  # which loads slowly

    if members.all() or not members.any():
        return {"auroc": None, "average_precision": None}
    pair = torch.from_numpy(probabilities.clip(0, 1)), torch.from_numpy(members).long()
    return {"auroc": float(binary_auroc(*pair)), "average_precision": float(binary_average_precision(*pair))}


def calibration_bins(probabilities: NDArray[np.float64]) -> Counts:
    """The tenth, from 0 to 9, in which each probability lies."""
    return (10 * probabilities).astype(np.int64).clip(max=9)


def calibration_error(probabilities: NDArray[np.float64], right: NDArray[np.bool_]) -> float:
    """The mean gap between a call's probability and the fraction of right calls, over ten bins of probability."""
    bins = calibration_bins(probabilities)
    return float(np.abs(np.bincount(bins, probabilities - right)).sum() / max(len(probabilities), 1))


def summary(confusion: Counts, names: list[str], baselines: dict[str, float]) -> dict[str, Any]:
    """One split of ``metrics.json``. A precision or recall with nothing to count is None."""
    hits, true, called = (part.tolist() for part in (confusion.diagonal(), confusion.sum(1), confusion.sum(0)))
    return {
        "mcc": mcc(confusion),
        "mcc_interval": mcc_interval(confusion),
        "baseline_mcc": baselines.get("length_gc"),
        "kmer_mcc": baselines.get("kmer"),
        "accuracy": sum(hits) / sum(true),
        "rows": sum(true),
        "classes": {
            name: {"precision": hit / made if made else None, "recall": hit / rows if rows else None, "rows": rows}
            for name, hit, rows, made in zip(names, hits, true, called, strict=True)
        },
        "confusion": confusion.tolist(),
    }


def baseline_verdict(scores: dict[str, Any]) -> str:
    """A sentence that names the best baseline if the network does not beat it, or else an empty string."""
    names = {"kmer_mcc": "The k-mer baseline", "baseline_mcc": "The baseline from length and GC"}
    known = {name: round(scores[key], 3) for key, name in names.items() if scores.get(key) is not None}
    best, own = max(known, key=known.__getitem__, default=None), round(scores["mcc"], 3)
    if best is None or known[best] < own:
        return ""
    verb = "beats" if known[best] > own else "equals"
    return f"{best} {verb} the network (MCC {known[best]:.3f} against {own:.3f}), so the network adds nothing here."


def chance_verdict(scores: dict[str, Any]) -> str:
    """The likely causes if the MCC's interval reaches 0, or else an empty string."""
    if scores["mcc_interval"][0] > 0:
        return ""
    if max(scores.get("kmer_mcc") or 0, scores.get("baseline_mcc") or 0) > max(scores["mcc_interval"][1], 0.1):
        causes = (
            "A baseline does learn, so look at the network: too few epochs, too high a learning_rate, units that "
            "died behind a ReLU, or classes that differ by position or strand (try --config promoter)."
        )
    else:
        causes = (
            "No baseline does clearly better. The labels may not belong to their sequences, there may be too few rows, "
            "or the classes may differ by position or strand alone (try --config promoter)."
        )
    constant = " It gives every row the same class." * int(np.any(scores["confusion"], axis=0).sum() == 1)
    verb = "is" if scores["mcc"] < 0.2 else "may be"
    return f"The model {verb} no better than chance on the {scores['rows']:,} test rows.{constant} {causes}"


def _interval(cells: Counts, statistic: Callable[[Counts], float]) -> list[float]:
    rng = np.random.default_rng(0)
    scores = [statistic(rng.multinomial(cells.sum(), cells / cells.sum())) for _ in range(_RESAMPLES)]
    return [float(bound) for bound in np.quantile(scores, [0.025, 0.975])]


def _mcc_of_cells(counts: Counts, truth: NDArray[Any], calls: NDArray[Any]) -> float:
    size = 1 + max(truth.max(), calls.max())
    return _mcc(counts[truth == calls].sum(), np.bincount(truth, counts, size), np.bincount(calls, counts, size))


def _mcc(hits: float, true: NDArray[Any], called: NDArray[Any]) -> float:
    true, called = true.astype(np.float64), called.astype(np.float64)
    total = true.sum()
    variances = (true @ (total - true)) * (called @ (total - called))
    return float((hits * total - true @ called) / variances**0.5) if variances else 0.0
