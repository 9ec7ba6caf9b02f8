"""The text reports of scores, which ``train`` and ``evaluate`` print."""

import heapq
import math
from typing import TYPE_CHECKING, Any

from pvgenome.cli._terminal import table

if TYPE_CHECKING:
    import pandas as pd

_WIDEST_MATRIX = 10
_CONFUSIONS_SHOWN = 10
_HEADINGS = {"mcc": "MCC", "auroc": "AUROC", "average_precision": "average precision", "kmer_mcc": "MCC of k-mers"}
_HEADINGS |= {"pearson": "Pearson", "spearman": "Spearman", "rmse": "RMSE", "kmer_pearson": "Pearson of k-mers"}


def report(split: str, scores: dict[str, Any]) -> str:
    """MCC with its interval and baseline, precision and recall by class, and the confusion matrix."""
    from pvgenome.evaluation import baseline_verdict

    if "pearson" in scores:
        return _regression_report(split, scores)
    low, high = scores["mcc_interval"]
    interval = f"95% bootstrap interval {low:.3f} to {high:.3f}"
    lines = [f"{split.capitalize()} MCC {scores['mcc']:.3f} ({interval}; {scores['rows']:,} rows)"]
    if scores["auroc"] is not None:
        lines.append(f"AUROC {scores['auroc']:.3f}, average precision {scores['average_precision']:.3f} (class means)")
    if scores["baseline_mcc"] is not None:
        lines.append(f"Baseline from length and GC alone: MCC {scores['baseline_mcc']:.3f}")
    if scores["kmer_mcc"] is not None:
        lines.append(f"Baseline from k-mers (6-mer regression): MCC {scores['kmer_mcc']:.3f}")
    if verdict := baseline_verdict(scores):
        lines.append(verdict)
    if top := scores.get("top_level"):
        lines.append(
            f"At the top level of the labels: MCC {top['mcc']:.3f} (k-mer baseline {_decimal(top['kmer_mcc'])}). "
            f"At threshold 0.7, the fraction classified is {top['classified']:.3f}, "
            f"with precision {_decimal(top['right'])}."
        )
    classes = [
        (name, _decimal(counts["precision"]), _decimal(counts["recall"]), f"{counts['rows']:,}")
        for name, counts in scores["classes"].items()
    ]
    by_class = table([("class", "precision", "recall", "rows"), *classes])
    return "\n".join([*lines, "", by_class, "", _confusion(list(scores["classes"]), scores["confusion"])])


def _regression_report(split: str, scores: dict[str, Any]) -> str:
    from pvgenome.evaluation import regression_verdict

    low, high = scores["pearson_interval"]
    interval = f"95% bootstrap interval {low:.3f} to {high:.3f}"
    baselines = {"baseline_pearson": "length and GC alone", "kmer_pearson": "k-mers (6-mer ridge regression)"}
    lines = [
        f"{split.capitalize()} Pearson r {scores['pearson']:.3f} ({interval}; {scores['rows']:,} rows)",
        f"Spearman {scores['spearman']:.3f}, root mean squared error {scores['rmse']:.3g}",
        *(f"Baseline from {name}: r {scores[key]:.3f}" for key, name in baselines.items() if scores[key] is not None),
        regression_verdict(scores),
    ]
    return "\n".join(filter(None, lines))


def comparison(split: str, scores: dict[str, Any]) -> str:
    """The result of ``Model.compare``."""
    low, high = scores["difference_interval"]
    verdict = "is better" if low > 0 else "is worse" if high < 0 else "is neither clearly better nor clearly worse"
    return (
        f"{split.capitalize()} MCC {scores['mcc']:.3f} against {scores['other_mcc']:.3f}, "
        f"on the same {scores['rows']:,} rows\n"
        f"Difference {scores['difference']:+.3f} (95% paired bootstrap interval {low:+.3f} to {high:+.3f})\n"
        f"Rows that only one gets right: {scores['only_this_right']:,} against {scores['only_other_right']:,}\n"
        f"The first model {verdict} on these rows."
    )


def folds_report(scores: "pd.DataFrame") -> str:
    """Each fold's scores, and their mean and standard deviation."""
    values = scores.drop(columns=["fold", "rows"])
    rows = list(zip(scores.fold, map("{:,}".format, scores.rows), values.to_numpy(), strict=True))
    rows += [("mean", "", values.mean().to_numpy()), ("standard deviation", "", values.std().to_numpy())]
    header = "fold", "rows", *(_HEADINGS.get(key, key) for key in values.columns.tolist())
    return table([header, *((name, size, *map(_decimal, own)) for name, size, own in rows)])


def _decimal(value: float | None) -> str:
    return "-" if value is None or math.isnan(value) else f"{value:.3f}"


def _confusion(names: list[str], matrix: list[list[int]]) -> str:
    rows = list(zip(names, matrix, strict=True))
    if len(names) <= _WIDEST_MATRIX:
        grid = table([("", *names), *((name, *counts) for name, counts in rows)])
        return f"Confusion matrix (rows are true, columns predicted)\n{grid}"
    cells = ((true, predicted, n) for true, counts in rows for predicted, n in zip(names, counts, strict=True) if n)
    errors = heapq.nlargest(_CONFUSIONS_SHOWN, (cell for cell in cells if cell[0] != cell[1]), key=lambda cell: cell[2])
    title = "Confusion matrix, largest errors (the full matrix is in metrics.json and evaluate --json)"
    return f"{title}\n{table([('true', 'predicted', 'rows'), *errors], left=2)}"
