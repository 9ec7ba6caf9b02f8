"""The tables and the figure of the studies. Scores are MCC x 100."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure
from pages import markdown_table, show_tables
from scipy.stats import t
from study_plan import Cell, ensemble_of, final_runs

_LOOKS = {
    "PV": ("#0072B2", "o"),
    "flat PV": ("#56B4E9", "X"),
    "PV from small weights": ("#D55E00", "v"),
    "Lorentz": ("#E69F00", "^"),
    "Poincaré": ("#009E73", "s"),
    "Busemann": ("#CC79A7", "D"),
}


class Outcome(NamedTuple):
    """A finished cell, with a row of results for each seed, and the result of their ensemble if it has one."""

    cell: Cell
    choice: str
    rows: pd.DataFrame
    ensemble: dict[Any, Any]

    @property
    def scores(self) -> "pd.Series[float]":
        """The scores on the test split."""
        return 100 * self.rows["test"]

    @property
    def setting(self) -> str:
        """The setting that this arm has in common with those it is compared with."""
        return ", ".join(filter(None, [self.cell.dataset, self.cell.variant]))


def outcomes(planned: list[Cell], results: pd.DataFrame, study: str) -> Iterator[list[Outcome]]:
    """The finished arms of each setting."""
    finished, by_key = [], results.to_dict("index")
    for cell in planned:
        if cell.study == study and (runs := final_runs(cell, results)) and all(run.key in by_key for run in runs):
            rows = results.loc[[run.key for run in runs]].reset_index()
            finished.append(Outcome(cell, runs[0].choice, rows, by_key.get(ensemble_of(runs).key, {})))
    return (list(arms) for _, arms in groupby(finished, lambda outcome: outcome.setting))


def paired(arm: Outcome, reference: Outcome) -> tuple[float, float]:
    """The mean difference by seed, and half of its 95% t interval. A seed sets the batches, and so pairs two runs."""
    differences = arm.scores - reference.scores
    count = len(differences)
    return differences.mean(), float(t.ppf(0.975, count - 1) * differences.std() / count**0.5)


def study_table(planned: list[Cell], results: pd.DataFrame, name: str, study: dict[str, Any]) -> str:
    """Markdown. Arms stand beside published figures if the study has any, and otherwise against the first arm."""
    rows = []
    for arms in outcomes(planned, results, name):
        for arm in arms:
            doubt = " (other row counts than TEB's)" * (name == "teb" and set(arm.rows["origin"]) != {"teb"})
            row = {"data": f"{arm.setting}{doubt}" if arm is arms[0] else "", "network": arm.cell.arm}
            row["test"] = f"{arm.scores.mean():.1f}" + f" ± {arm.scores.std():.1f}" * (len(arm.rows) > 1)
            if "published" in study:
                row |= _beside(arm, study["published"].get(arm.cell.dataset, {}), first=arm is arms[0])
            elif arm is not arms[0] and len(arm.rows) > 1:
                row[f"against {arms[0].cell.arm}"] = _difference(*paired(arm, arms[0]))
            rows.append(row | _particulars(arm))
    if not rows:
        return "Not run."
    fullest = max(rows, key=len)
    table = pd.DataFrame(rows, columns=list(fullest)).fillna("")
    table = table.loc[:, (table != "").any() & ((table.columns != "network") | (len(study["arms"]) > 1))]
    return markdown_table(table.columns.tolist(), table.to_numpy().tolist())


def _beside(arm: Outcome, published: dict[str, float], *, first: bool) -> dict[str, str]:
    figures = "; ".join(f"{by} {figure:.2f}" for by, figure in published.items())

    def gap(score: float) -> str:
        return f"{score - max(published.values()):+.1f}" if published else ""

    together = 100 * arm.ensemble.get("test", 0)
    return {
        "against the best": gap(arm.scores.mean()),
        "ensemble": f"{together:.1f}" * bool(arm.ensemble),
        "ensemble against the best": gap(together) * bool(arm.ensemble),
        "published": figures * first,
        "6-mers": f"{100 * arm.rows['kmer'].mean():.1f}" * first,
    }


def _difference(mean: float, half: float) -> str:
    text = f"{mean:+.1f} ({mean - half:+.1f} to {mean + half:+.1f})"
    return f"**{text}**" if abs(mean) > half else text


def _particulars(arm: Outcome) -> dict[str, str]:
    def median(column: str, form: str) -> str:
        values = arm.rows[column].dropna()
        return format(values.median(), form) if len(values) else ""

    return {
        "validation": f"{100 * arm.rows['valid'].mean():.1f}",
        "chosen": arm.choice.replace("learning_rate=", "rate ").replace("config=", ""),
        "K": median("K", ".2f").replace("-0.00", "0.00"),
        "parameters": median("parameters", ",.0f"),
        "CPU s": median("seconds", ",.0f"),
        "diverged": str(arm.rows["diverged"].count() or ""),
    }


def write_tables(planned: list[Cell], results: pd.DataFrame, studies: dict[str, Any], page: Path | None) -> None:
    """Print each study's table, and put it between its marks in the page."""
    show_tables({name: study_table(planned, results, name, studies[name]) for name in studies}, page)


def write_figure(planned: list[Cell], results: pd.DataFrame, studies: dict[str, Any], path: Path) -> None:
    """Each geometry against the Euclidean network, in a panel for each study that has a ``panel`` title."""
    panels = {
        study["panel"]: list(outcomes(planned, results, name)) for name, study in studies.items() if "panel" in study
    }
    panels = {title: settings for title, settings in panels.items() if settings}
    heights = [len(settings) for settings in panels.values()] or [1]
    figure = Figure((9, 0.8 + 0.62 * sum(heights) + 0.6 * len(heights)), layout="constrained")
    axes, marks = figure.subplots(len(heights), height_ratios=heights, squeeze=False).flat, {}
    for ax, (title, settings) in zip(axes, panels.items(), strict=False):
        for row, (reference, *arms) in enumerate(settings):
            for place, arm in enumerate(arms):
                (mean, half), (colour, marker) = paired(arm, reference), _LOOKS.get(arm.cell.arm, ("black", "o"))
                y = row + 0.18 * (place - (len(arms) - 1) / 2)
                marks[arm.cell.arm] = ax.errorbar(mean, y, xerr=half, color=colour, marker=marker, markersize=5)
        names = [f"{arms[0].setting}\n(Euclidean: {arms[0].scores.mean():.1f})" for arms in settings]
        ax.set_yticks(range(len(settings)), names, size=9)
        ax.axvline(0, color="black", linewidth=1)
        ax.set(ylim=(len(settings) - 0.5, -0.5))
        ax.set_title(title, loc="left", size=11)
    figure.supxlabel(
        "test MCC x 100, less that of the Euclidean network (mean and 95% interval, paired by seed)", size=10
    )
    figure.legend(marks.values(), marks.keys(), loc="outside upper center", ncols=max(len(marks), 1), frameon=False)
    figure.savefig(path, dpi=110)
