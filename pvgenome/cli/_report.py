"""The text report of one split's scores, which ``train`` and ``evaluate`` print."""

import heapq
from typing import Any

from pvgenome.cli._terminal import table

_WIDEST_MATRIX = 10
_CONFUSIONS_SHOWN = 10


def report(split: str, scores: dict[str, Any]) -> str:
    """MCC with its interval and baseline, precision and recall by class, and the confusion matrix."""
    from pvgenome.evaluation import baseline_verdict

    low, high = scores["mcc_interval"]
    interval = f"95% bootstrap interval {low:.3f} to {high:.3f}"
    lines = [f"{split.capitalize()} MCC {scores['mcc']:.3f} ({interval}; {scores['rows']:,} rows)"]
    if scores["baseline_mcc"] is not None:
        lines.append(f"Baseline from length and GC alone: MCC {scores['baseline_mcc']:.3f}")
    if scores.get("kmer_mcc") is not None:  # a run of format 1 has none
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


def _decimal(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def _confusion(names: list[str], matrix: list[list[int]]) -> str:
    rows = list(zip(names, matrix, strict=True))
    if len(names) <= _WIDEST_MATRIX:
        grid = table([("", *names), *((name, *counts) for name, counts in rows)])
        return f"Confusion matrix (rows are true, columns predicted)\n{grid}"
    cells = ((true, predicted, n) for true, counts in rows for predicted, n in zip(names, counts, strict=True) if n)
    errors = heapq.nlargest(_CONFUSIONS_SHOWN, (cell for cell in cells if cell[0] != cell[1]), key=lambda cell: cell[2])
    title = "Confusion matrix, largest errors (the full matrix is in metrics.json and evaluate --json)"
    return f"{title}\n{table([('true', 'predicted', 'rows'), *errors], left=2)}"
