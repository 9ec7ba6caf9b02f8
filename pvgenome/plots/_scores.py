"""The plots in a run's report: learning curves, confusion matrix, precision-recall and calibration."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from pvgenome.analysis import Floats
from pvgenome.evaluation import calibration_bins
from pvgenome.plots._style import COLOURS, GREY, PLAIN, short

_MOST_NAMED, _MOST_COUNTED, _HIGHLIGHTED = 60, 12, 4
_DASHES = ("-", "--", ":", "-.")


def learning_curves(history: pd.DataFrame, best_epoch: int) -> Figure:
    """Loss, validation MCC and, if there is any, curvature by epoch."""
    curvatures = {name: name.removeprefix("curvature").strip("_") for name in history.filter(like="curvature").columns}
    panels: dict[str, dict[str, str]] = {
        "cross-entropy": {"train_loss": "training, with augmentation", "valid_loss": "validation"},
        "validation MCC": {"valid_mcc": ""},
        **({"curvature K (0 is flat)": curvatures} if curvatures else {}),
    }
    figure = Figure((4 * len(panels), 3.3), layout="constrained")
    for ax, (measure, columns) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        for index, (column, name) in enumerate(columns.items()):
            look = {"color": COLOURS[index % len(COLOURS)], "linestyle": _DASHES[index % len(_DASHES)]}
            ax.plot(history["epoch"], history[column], marker=".", label=name, **look)
        ax.axvline(best_epoch, color=GREY, linewidth=1, label="epoch kept")
        ax.set(xlabel="epoch", ylabel=measure, ylim=(None, 0 if columns is curvatures else None))
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        ax.legend(fontsize=8)
    return figure


def confusion(counts: NDArray[np.int64], names: list[str]) -> Figure:
    """The confusion matrix, normalised by true class. Of many classes, those with the most errors are shown."""
    errors = counts.sum(0) + counts.sum(1) - 2 * counts.diagonal()
    shown = np.sort(np.argsort(-errors, kind="stable")[:_MOST_NAMED])
    fractions = (counts / counts.sum(1, keepdims=True).clip(min=1))[np.ix_(shown, shown)]
    labels = [short(names[index]) for index in shown]
    side = 2.4 + 0.06 * max(map(len, labels)) + 0.15 * len(shown) + 0.25 * min(len(shown), _MOST_COUNTED)
    figure = Figure((min(side, 11) + 1, min(side, 11)), layout="constrained")
    ax = figure.subplots()
    # A square-root scale keeps rare errors visible.
    cells = ax.imshow(np.sqrt(fractions), cmap="Blues", vmin=0, vmax=1)
    ticks = [0, 0.01, 0.1, 0.25, 0.5, 1]
    bar = figure.colorbar(cells, shrink=0.7, label="fraction of the true class")
    bar.set_ticks(np.sqrt(ticks).tolist(), labels=[f"{tick:.0%}" for tick in ticks])
    for (row, column), fraction in np.ndenumerate(fractions) if len(shown) <= _MOST_COUNTED else ():
        colour = "white" if fraction > 0.4 else "black"
        ax.text(column, row, f"{counts[row, column]:,}", color=colour, size=9, ha="center", va="center")
    ax.set_xticks(range(len(shown)), labels, rotation=90, size=9, **PLAIN)
    ax.set_yticks(range(len(shown)), labels, size=9, **PLAIN)
    title = f"The {len(shown)} of {len(names):,} classes with the most errors" if len(shown) < len(names) else ""
    ax.set(xlabel="predicted class", ylabel="true class", title=title)
    return figure


def probability_curves(probabilities: Floats, truth: NDArray[np.int64], names: list[str]) -> Figure:
    """Precision against recall for each class, and calibration. ``probabilities`` is (rows, classes)."""
    figure = Figure((11, 4.6), layout="constrained")
    left, right = figure.subplots(1, 2)
    _precision_recall(left, probabilities, truth, names)
    _calibration(right, probabilities.max(1), probabilities.argmax(1) == truth)
    return figure


def _precision_recall(ax: Axes, probabilities: Floats, truth: NDArray[np.int64], names: list[str]) -> None:
    from sklearn.metrics import precision_recall_curve

    present = np.unique(truth[truth < probabilities.shape[1]])
    curves = {index: precision_recall_curve(truth == index, probabilities[:, index])[:2] for index in present}
    areas = {index: -np.diff(recall) @ precision[:-1] for index, (precision, recall) in curves.items()}
    lines, texts = [], []
    for place, index in enumerate(sorted(areas, key=lambda index: areas[index])):
        precision, recall = curves[index]
        if place < _HIGHLIGHTED:
            lines += ax.step(recall, precision, where="post", color=COLOURS[place], linestyle=_DASHES[place], zorder=3)
            texts.append(f"{short(names[index])}: {areas[index]:.3f}")
        else:
            ax.step(recall, precision, where="post", color="#CCCCCC", linewidth=0.7)
    title = "average precision" + (f", worst {_HIGHLIGHTED} of {len(areas):,}" if len(areas) > _HIGHLIGHTED else "")
    for text in ax.legend(lines, texts, title=title, loc="lower left", fontsize=9).get_texts():
        text.set(**PLAIN)
    ax.set(xlabel="recall", ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.02), title="Each class against the rest")


def _calibration(ax: Axes, confidences: Floats, correct: NDArray[np.bool_]) -> None:
    bins = pd.DataFrame({"confidence": confidences, "correct": correct}).groupby(calibration_bins(confidences))
    means = bins.mean()
    ax.plot([0, 1], [0, 1], color=GREY, linestyle="--", label="perfect")
    ax.plot(means["confidence"], means["correct"], color=COLOURS[0], marker="o", label="this model (rows in each bin)")
    for confidence, fraction, rows in zip(means["confidence"], means["correct"], bins.size(), strict=True):
        ax.annotate(f"{rows:,}", (confidence, fraction), (0, 6), textcoords="offset points", size=8, ha="center")
    ax.set(xlabel="predicted probability", ylabel="fraction correct", title="Calibration")
    ax.set(xlim=(0, 1.05), ylim=(-0.02, 1.08))
    ax.legend(loc="lower right", fontsize=9)
