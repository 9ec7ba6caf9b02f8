"""The report of a finished run: one HTML page that works offline."""

from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from pvgenome import plots
from pvgenome._errors import InputError
from pvgenome.analysis import Floats, project
from pvgenome.config import to_yaml
from pvgenome.evaluation import LabelledSequences, Predictions, labelled_sequences, regression_verdict
from pvgenome.labels import is_within
from pvgenome.model import Network
from pvgenome.planning import Plan
from pvgenome.plots import Number, html_image, html_table
from pvgenome.prediction import embed, score
from pvgenome.stored import TrainingData
from pvgenome.training._findings import findings

_PLOTTED_ROWS, _LISTED_CONFUSIONS, _LISTED_RECORDS = 5000, 10, 1000
_REGRESSION_SCORES = {
    "pearson": "Pearson's r",
    "spearman": "Spearman's rank correlation",
    "rmse": "root mean squared error",
    "kmer_pearson": "baseline: r of 6-mer ridge regression",
    "baseline_pearson": "baseline: r from length and GC alone",
}

_MCC = """<p><b>MCC</b>, the Matthews correlation coefficient, is 1 if every call is right and 0 for guessing,
however unequal the classes are.</p>"""
_RANKING = """<p><b>AUROC</b> and <b>average precision</b> say how well a class's probability ranks its records
above the others, at any threshold. Both are 1 at best; guessing gives 0.5, and the class's frequency.</p>"""
_CALIBRATION = """<p><b>Calibration</b> is how well the probabilities match the results: of the calls made at 0.9,
90% should be right. Its error is the mean gap, so 0 is best.</p>"""
_CURVATURE = """<p><b>Curvature</b> K is how far the model's space is from flat (0): the more negative, the more
it branches like a tree. It is not a score.</p>"""
_IN_LINE = """<p>{:,} calls are only more or less precise than their labels, as LTR/Gypsy is than LTR. They are not
listed as wrong, though the scores count them as errors.</p>"""
_PRECISION_AND_RECALL = """<p><b>Precision</b> is the fraction of a class's calls that are right, and <b>recall</b>
is the fraction of its test records that are found.</p>"""


def report_page(
    plan: Plan, network: Network, predictions: Predictions, history: pd.DataFrame, metrics: dict[str, Any]
) -> str:
    """The page's HTML. ``predictions`` are those of the test split, and ``metrics`` is that of ``metrics.json``."""
    data, scores = TrainingData.model_validate(metrics["data"]), metrics["test"]
    train, test = (labelled_sequences(plan.dataset, split, plan.classes) for split in ("train", "test"))
    training_rows = Counter(train.names[index] for index in train.truth)
    differing = _wrong_records(test, plan.dataset.splits["test"].ids, predictions)
    pairs = zip(differing.given, differing.label, strict=True)
    wrong = differing[np.array([not (plan.scheme.tree and _lie_in_line(*pair)) for pair in pairs], bool)]
    confusions = wrong.groupby(["given", "label"]).size().sort_values(ascending=False, kind="stable")
    by_class = (
        (
            name,
            *(row[key] for key in ("precision", "recall", "auroc", "average_precision", "rows")),
            training_rows[name],
        )
        for name, row in scores["classes"].items()
    )
    parts = [
        plots.html_findings(findings(scores, confusions, training_rows)),
        "<h2>Scores and baselines</h2>",
        html_table(["", "validation", "test"], _score_rows([metrics["valid"], scores])),
        _MCC,
        _RANKING,
        _CALIBRATION,
        *_errors(wrong, confusions, scores),
        _IN_LINE.format(len(differing) - len(wrong)) * (len(wrong) < len(differing)),
        "<h2>Confusion matrix of the test split</h2>",
        plots.html_confusion(np.array(scores["confusion"]), list(scores["classes"])),
        "<h2>Classes</h2>",
        _PRECISION_AND_RECALL,
        html_table(
            ["class", "precision", "recall", "AUROC", "average precision", "test rows", "training rows"], by_class
        ),
        *_learning(plan, history, metrics, "MCC"),
        *_test_pictures(network, test, predictions),
        *_data_and_config(plan, data),
    ]
    return plots.html_page(f"A pvgenome model of {data}", parts)


def regression_page(plan: Plan, predicted: Floats, history: pd.DataFrame, metrics: dict[str, Any]) -> str:
    """As ``report_page``, from the values ``predicted`` for the test split."""
    data, scores, test = TrainingData.model_validate(metrics["data"]), metrics["test"], plan.dataset.splits["test"]
    low, high = scores["pearson_interval"]
    quality = (
        f"On the {scores['rows']:,} test rows, Pearson's r is {scores['pearson']:.3f} "
        f"(95% interval {low:.3f} to {high:.3f}), and Spearman's is {scores['spearman']:.3f}."
    )
    rows = ([name, metrics["valid"][key], scores[key]] for key, name in _REGRESSION_SCORES.items())
    table = pd.DataFrame({"id": test.ids, "measured": test.values, "value": predicted})
    parts = [
        plots.html_findings([quality, regression_verdict(scores) or "It beats the baselines."]),
        "<h2>Scores and baselines</h2>",
        html_table(["", "validation", "test"], rows),
        "<h2>The test split</h2>",
        html_image(plots.predicted_against_measured(predicted, np.array(test.values)), "Predicted and measured values"),
        f"<p>{plots.html_download(table, 'test-values.csv', f'Download all {len(table):,}')}.</p>",
        *_learning(plan, history, metrics, "r"),
        *_data_and_config(plan, data),
    ]
    return plots.html_page(f"A pvgenome regression on {data}", parts)


def _learning(plan: Plan, history: pd.DataFrame, metrics: dict[str, Any], score_name: str) -> Iterator[str]:
    criterion = "loss" if plan.config.training.monitor == "valid_loss" else score_name
    yield "<h2>Learning curves</h2>"
    yield (
        f"<p>Epoch {metrics['best_epoch']} of {metrics['epochs']} was kept, for its validation {criterion}. "
        f"The network has {metrics['parameters']:,} parameters.</p>"
    )
    yield from (html_image(*curves) for curves in plots.learning_curves(history, metrics["best_epoch"]))
    yield _CURVATURE if metrics["curvature"] else ""


def _data_and_config(plan: Plan, data: TrainingData) -> Iterator[str]:
    yield "<h2>Data</h2>"
    yield html_table(["split", "rows"], data.rows.items())
    yield f"<p>SHA-256 of the data: <code>{data.fingerprint}</code></p>"
    yield f"<h2>Config</h2><pre>{escape(to_yaml(plan.config))}</pre>"


def _score_rows(splits: list[dict[str, Any]]) -> Iterator[list[object]]:
    yield ["MCC", *(split["mcc"] for split in splits)]
    intervals = (split["mcc_interval"] for split in splits)
    yield ["its 95% bootstrap interval", *(Number(f"{low:.3f} to {high:.3f}") for low, high in intervals)]
    if "top_level" in splits[0]:
        yield ["MCC at the top level of the labels", *(split["top_level"]["mcc"] for split in splits)]
    for name, key in [
        ("baseline: MCC of 6-mer regression", "kmer_mcc"),
        ("baseline: MCC from length and GC alone", "baseline_mcc"),
        ("accuracy", "accuracy"),
        ("AUROC, mean over the classes", "auroc"),
        ("average precision, mean over the classes", "average_precision"),
        ("calibration error", "calibration_error"),
    ]:
        yield [name, *(split[key] for split in splits)]


def _wrong_records(test: LabelledSequences, ids: Sequence[str], predictions: Predictions) -> pd.DataFrame:
    """The test records that are called wrongly, the surest first, with the column names of ``embed``."""
    names = np.array(test.names, dtype=object)
    columns = {"id": ids, "given": names[test.truth], "label": names[predictions.calls]}
    table = pd.DataFrame(columns).assign(probability=predictions.probabilities, length=test.sequences.lengths)
    wrong = table.iloc[np.flatnonzero(predictions.calls != test.truth)]
    return wrong.sort_values("probability", ascending=False, kind="stable")


def _lie_in_line(given: str, called: str) -> bool:
    return is_within(called, given) or is_within(given, called)


def _errors(wrong: pd.DataFrame, confusions: "pd.Series[int]", scores: dict[str, Any]) -> Iterator[str]:
    if wrong.empty:
        return
    largest = confusions[:_LISTED_CONFUSIONS].reset_index().to_numpy().tolist()
    rows = ((true, called, n, Number(f"{n / scores['classes'][true]['rows']:.1%}")) for true, called, n in largest)
    yield "<h2>The largest confusions</h2>"
    yield html_table(["true class", "called", "records", "of the true class"], rows)
    link = plots.html_download(wrong, "wrong-calls.csv", f"Download all {len(wrong):,}")
    yield "<h2>The wrong records</h2>"
    part = f" The first {_LISTED_RECORDS:,} are listed." * (len(wrong) > _LISTED_RECORDS)
    yield f"<p>The surest calls come first, because those can point to a wrong label.{part} {link}.</p>"
    listed = (
        (plots.short(id_, 80), true, called, None if np.isnan(probability) else probability)
        for id_, true, called, probability, _ in wrong[:_LISTED_RECORDS].to_numpy().tolist()
    )
    yield html_table(["id or number", "true class", "called", "probability"], listed)


def _test_pictures(network: Network, test: LabelledSequences, predictions: Predictions) -> Iterator[str]:
    known, right = ~np.isnan(predictions.probabilities), predictions.calls == test.truth
    sample = test.sample(_PLOTTED_ROWS)
    try:
        (x, scores), why_not = embed(network, list(sample.sequences)), ""
    except InputError as error:  # the user's module need not have an embedding
        scores, why_not = score(network, list(sample.sequences)), str(error)
    scored = scores.calls() >= 0
    yield "<h2>Precision-recall and calibration curves</h2>"
    yield f"<p>Precision-recall and the embedding show {scored.sum():,} of the {len(test.truth):,} test records.</p>"
    if scored.any():
        truth, probabilities = sample.truth[scored], scores.probabilities[scored]
        yield html_image(plots.precision_recall_curves(probabilities, truth, test.names), "Precision-recall curves")
        yield html_image(plots.calibration_curve(predictions.probabilities[known], right[known]), "Calibration")
        yield "<h2>The embedding, by true class</h2>"
        if why_not:
            yield f"<p>{escape(why_not)}</p>"
            return
        projection, labels = project(x[scored], network.embedding_c()), np.array(test.names, dtype=object)[truth]
        yield html_image(plots.disk(projection, labels), "The test records in the disk")
