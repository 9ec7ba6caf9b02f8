"""The report of a finished run: one HTML page that works offline."""

import base64
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from pvgenome.analysis import project
from pvgenome.config import Config, to_yaml
from pvgenome.evaluation import LabelledSequences, baseline_verdict
from pvgenome.model import Network, TrainingData
from pvgenome.plots import Figure, confusion, disk, learning_curves, picture, probability_curves
from pvgenome.prediction import embed

_PLOTTED_ROWS = 5000
_STYLE = """
body { font-family: sans-serif; max-width: 70em; margin: 1em auto; padding: 0 1em; overflow-wrap: anywhere }
img { max-width: 100% }
pre { background: #f4f4f4; padding: 1em; white-space: pre-wrap }
table { border-collapse: collapse }
th, td { padding: 0.2em 0.8em; border-bottom: 1px solid #ddd; text-align: right }
tr > :first-child { text-align: left }
"""


def report_page(
    network: Network, test: LabelledSequences, config: Config, history: pd.DataFrame, metrics: dict[str, Any]
) -> str:
    """The page's HTML. ``metrics`` is the content of ``metrics.json``."""
    data, scores = TrainingData.model_validate(metrics["data"]), metrics["test"]
    title = escape(f"A pvgenome model of {data}")
    kept = f"Epoch {metrics['best_epoch']} of {metrics['epochs']} was kept, for its validation MCC."
    by_class = ((name, row["precision"], row["recall"], row["rows"]) for name, row in scores["classes"].items())
    parts = [
        f'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><title>{title}</title>',
        f'<link rel="icon" href="data:,"><style>{_STYLE}</style></head><body><h1>{title}</h1>',
        f"<p>{kept} The network has {metrics['parameters']:,} parameters.</p>",
        "<h2>Scores and baselines</h2>",
        _table(["", "validation", "test"], _score_rows([metrics["valid"], scores])),
        *([f"<p><strong>{verdict}</strong></p>"] if (verdict := baseline_verdict(scores)) else []),
        "<h2>Learning curves</h2>",
        _image(learning_curves(history, metrics["best_epoch"]), "Loss, MCC and curvature by epoch"),
        "<h2>Confusion matrix of the test split</h2>",
        _image(confusion(np.array(scores["confusion"]), list(scores["classes"])), "Confusion matrix"),
        *_test_pictures(network, test),
        "<h2>Classes of the test split</h2>",
        _table(["class", "precision", "recall", "rows"], by_class),
        "<h2>Data</h2>",
        _table(["split", "rows"], data.rows.items()),
        f"<p>SHA-256 of the sequences and labels: <code>{data.fingerprint}</code></p>",
        f"<h2>Config</h2><pre>{escape(to_yaml(config))}</pre></body></html>\n",
    ]
    return "\n".join(parts)


def _score_rows(splits: list[dict[str, Any]]) -> Iterator[list[object]]:
    yield ["MCC", *(split["mcc"] for split in splits)]
    yield ["its 95% bootstrap interval", *("{:.3f} to {:.3f}".format(*split["mcc_interval"]) for split in splits)]
    for name, key in [
        ("baseline: MCC of 6-mer regression", "kmer_mcc"),
        ("baseline: MCC from length and GC alone", "baseline_mcc"),
        ("accuracy", "accuracy"),
        ("calibration error", "calibration_error"),
    ]:
        yield [name, *(split[key] for split in splits)]


def _test_pictures(network: Network, test: LabelledSequences) -> Iterator[str]:
    rows = np.sort(np.random.default_rng(0).permutation(len(test.truth))[:_PLOTTED_ROWS])
    x, scores = embed(network, [test.sequences[row] for row in rows])
    scored = scores.calls() >= 0
    yield "<h2>Precision-recall and calibration curves</h2>"
    yield f"<p>These and the embedding show {scored.sum():,} of the {len(test.truth):,} test records.</p>"
    if scored.any():
        truth = test.truth[rows[scored]]
        curves = probability_curves(scores.probabilities[scored], truth, test.names)
        yield _image(curves, "Precision-recall and calibration curves")
        yield "<h2>The embedding, by true class</h2>"
        projection = project(x[scored], network.embedding_c())
        yield _image(disk(projection, np.array(test.names, dtype=object)[truth]), "The test records in the disk")


def _image(figure: Figure, description: str) -> str:
    return (
        f'<img alt="{description}" src="data:image/png;base64,{base64.b64encode(picture(figure, dpi=100)).decode()}">'
    )


def _table(header: list[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(_cell(cell))}</{tag}>' for cell in cells)}</tr>"

    return "\n".join(["<table>", line("th", header), *(line("td", row) for row in rows), "</table>"])


def _cell(value: object) -> str:
    match value:
        case None:
            return "-"
        case float():
            return f"{value:.3f}"
        case int():
            return f"{value:,}"
    return str(value)
