"""The plots in a run's report: learning curves, confusion matrix, precision-recall and calibration."""

from collections.abc import Iterator
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from pvgenome.analysis import Floats
from pvgenome.evaluation import calibration_bins
from pvgenome.plots._class_colours import class_colour, is_repeat_class
from pvgenome.plots._html import framed_table
from pvgenome.plots._style import COLOURS, GREY, PLAIN, canvas, short

_LARGEST_MATRIX, _SMALL_MATRIX, _HIGHLIGHTED = 60, 6, 4
_DASHES = ("-", "--", ":", "-.")


def learning_curves(history: pd.DataFrame, best_epoch: int) -> Iterator[tuple[Figure, str]]:
    """A figure and its description for the loss, the validation score and, if there is any, the curvature by epoch."""
    curvatures = {name: name.removeprefix("curvature").strip("_") for name in history.filter(like="curvature").columns}
    is_mcc, correlations = "valid_mcc" in history, {"valid_pearson": "Pearson", "valid_spearman": "Spearman"}
    losses = {"train_loss": "training, with augmentation", "valid_loss": "validation"}
    panels: dict[str, dict[str, str]] = {
        "Cross-entropy" if is_mcc else "Squared error / variance": losses,
        **({"Validation MCC": {"valid_mcc": ""}} if is_mcc else {"Validation correlation": correlations}),
        **({"Curvature K (0 is flat)": curvatures} if curvatures else {}),
    }
    for measure, columns in panels.items():
        figure, ax = canvas(None, 3.8, 3.8)
        for index, (column, name) in enumerate(columns.items()):
            colour, dashes = COLOURS[index % len(COLOURS)], _DASHES[index % len(_DASHES)]
            ax.plot(history["epoch"], history[column], marker=".", label=name, color=colour, linestyle=dashes)
        ax.axvline(best_epoch, color=GREY, linewidth=1, label="epoch kept")
        ax.set(xlabel="epoch", title=measure, ylim=(None, 0 if columns is curvatures else None))
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        _legend_below(ax, ncols=2)
        yield figure, f"{measure} by epoch"


def html_confusion(counts: NDArray[np.int64], names: list[str]) -> str:
    """The confusion matrix as a shaded table. Of many classes, those with the most errors are shown."""
    errors = counts.sum(0) + counts.sum(1) - 2 * counts.diagonal()
    shown = np.sort(np.argsort(-errors, kind="stable")[:_LARGEST_MATRIX])
    labels, totals = {index: escape(short(names[index])) for index in shown}, counts.sum(1)

    def cell(true: int, called: int) -> str:
        if not (count := counts[true, called]):
            return "<td></td>"
        depth = 0.35 + 0.6 * (count / totals[true]) ** 0.5  # so that one error among thousands can be seen
        shade = to_hex(colormaps["Blues" if true == called else "Oranges"](depth))
        about = escape(f"{count:,} of {totals[true]:,} {names[true]} called {names[called]}")
        return f'<td title="{about}" style="background: {shade}{"; color: white" * int(depth > 0.7)}">{count:,}</td>'

    header = f"<tr><th>true \\ called</th>{''.join(f'<th><span>{label}</span></th>' for label in labels.values())}</tr>"
    rows = (f"<tr><th>{labels[true]}</th>{''.join(cell(true, called) for called in shown)}</tr>" for true in shown)
    table = framed_table(header, rows, "matrix" if len(shown) <= _SMALL_MATRIX else "matrix large")
    if len(shown) < len(names):
        return f"<p>These are the {len(shown)} of the {len(names):,} classes with the most errors.</p>{table}"
    return table


def precision_recall_curves(probabilities: Floats, truth: NDArray[np.int64], names: list[str]) -> Figure:
    """Precision against recall for each class. ``probabilities`` is (rows, classes)."""
    from sklearn.metrics import precision_recall_curve

    (figure, ax), present = canvas(None, 5, 5.5), np.unique(truth[truth < probabilities.shape[1]])
    curves = {index: precision_recall_curve(truth == index, probabilities[:, index])[:2] for index in present}
    areas = {index: -np.diff(recall) @ precision[:-1] for index, (precision, recall) in curves.items()}
    lines, texts = [], []
    for place, index in enumerate(sorted(areas, key=lambda index: areas[index])):
        precision, recall = curves[index]
        if place < _HIGHLIGHTED:
            colour = class_colour(names[index]) if is_repeat_class(names[index]) else COLOURS[place]
            lines += ax.step(recall, precision, where="post", color=colour, linestyle=_DASHES[place], zorder=3)
            texts.append(f"{short(names[index], 40)}: {areas[index]:.3f}")
        else:
            ax.step(recall, precision, where="post", color="#CCCCCC", linewidth=0.7)
    title = "average precision" + (f", worst {_HIGHLIGHTED} of {len(areas):,}" if len(areas) > _HIGHLIGHTED else "")
    _legend_below(ax, handles=lines, labels=texts, title=title)
    ax.set(xlabel="recall", ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.02), title="Each class against the rest")
    return figure


def calibration_curve(confidences: Floats, correct: NDArray[np.bool_]) -> Figure:
    """The fraction of right calls against their probability, in ten bins."""
    figure, ax = canvas(None, 5, 5)
    bins = pd.DataFrame({"confidence": confidences, "correct": correct}).groupby(calibration_bins(confidences))
    means = bins.mean()
    ax.plot([0, 1], [0, 1], color=GREY, linestyle="--", label="perfect")
    ax.plot(means["confidence"], means["correct"], color=COLOURS[0], marker="o", label="this model (rows in each bin)")
    for confidence, fraction, rows in zip(means["confidence"], means["correct"], bins.size(), strict=True):
        ax.annotate(f"{rows:,}", (confidence, fraction), (-2, 6), textcoords="offset points", size=8, ha="right")
    ax.set(xlabel="predicted probability", ylabel="fraction correct", title="Calibration")
    ax.set(xlim=(0, 1.05), ylim=(-0.02, 1.08))
    _legend_below(ax, ncols=2)
    return figure


def predicted_against_measured(predicted: Floats, measured: Floats) -> Figure:
    """A point for each record of a regression."""
    figure, ax = canvas(None, 5, 5)
    ax.scatter(measured, predicted, s=8, color=COLOURS[0], alpha=0.5, linewidths=0)
    ax.axline((measured.mean(), measured.mean()), slope=1, color=GREY, linestyle="--", label="perfect")
    ax.set(xlabel="measured", ylabel="predicted")
    _legend_below(ax)
    return figure


def _legend_below(ax: Axes, **options: Any) -> None:
    """The legend goes under the axes, where it can cover no curve."""
    legend = ax.legend(loc="upper center", bbox_to_anchor=(0.45, -0.17), fontsize=9, frameon=False, **options)
    for text in legend.get_texts():
        text.set(**PLAIN)
