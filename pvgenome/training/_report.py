"""The report of a finished run: one HTML page that works offline."""

from collections.abc import Iterator
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from pvgenome.analysis import project
from pvgenome.config import Config, to_yaml
from pvgenome.evaluation import LabelledSequences, baseline_verdict
from pvgenome.model import Network, TrainingData
from pvgenome.plots import confusion, disk, html_image, html_page, html_table, learning_curves, probability_curves
from pvgenome.prediction import embed

_PLOTTED_ROWS = 5000


def report_page(
    network: Network, test: LabelledSequences, config: Config, history: pd.DataFrame, metrics: dict[str, Any]
) -> str:
    """The page's HTML. ``metrics`` is the content of ``metrics.json``."""
    data, scores = TrainingData.model_validate(metrics["data"]), metrics["test"]
    kept = f"Epoch {metrics['best_epoch']} of {metrics['epochs']} was kept, for its validation MCC."
    by_class = ((name, row["precision"], row["recall"], row["rows"]) for name, row in scores["classes"].items())
    parts = [
        f"<p>{kept} The network has {metrics['parameters']:,} parameters.</p>",
        "<h2>Scores and baselines</h2>",
        html_table(["", "validation", "test"], _score_rows([metrics["valid"], scores])),
        *([f"<p><strong>{verdict}</strong></p>"] if (verdict := baseline_verdict(scores)) else []),
        "<h2>Learning curves</h2>",
        html_image(learning_curves(history, metrics["best_epoch"]), "Loss, MCC and curvature by epoch"),
        "<h2>Confusion matrix of the test split</h2>",
        html_image(confusion(np.array(scores["confusion"]), list(scores["classes"])), "Confusion matrix"),
        *_test_pictures(network, test),
        "<h2>Classes of the test split</h2>",
        html_table(["class", "precision", "recall", "rows"], by_class),
        "<h2>Data</h2>",
        html_table(["split", "rows"], data.rows.items()),
        f"<p>SHA-256 of the sequences and labels: <code>{data.fingerprint}</code></p>",
        f"<h2>Config</h2><pre>{escape(to_yaml(config))}</pre>",
    ]
    return html_page(f"A pvgenome model of {data}", parts)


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
        yield html_image(curves, "Precision-recall and calibration curves")
        yield "<h2>The embedding, by true class</h2>"
        projection = project(x[scored], network.embedding_c())
        yield html_image(disk(projection, np.array(test.names, dtype=object)[truth]), "The test records in the disk")
