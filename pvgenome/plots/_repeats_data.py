"""The numbers of the annotation's charts, as its script reads them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from pvgenome.plots._style import short

Densities = Callable[["pd.Series[int]", int], pd.DataFrame]

_MOST_PANELS, _WINDOWS = 50, 200
_LEAST_OF_LONGEST, _LEAST_OF_GENOME = 0.02, 0.003  # for a contig to have its own panel
_COVERAGE_BINS = 80
_MOST_FRAGMENTS, _FRAGMENTS_IN_ALL = 1000, 450_000  # of one family, and of the page, which so stays under 15 MB
_BARS = 50


def percent_text(value: float) -> str:
    """With two decimals, or as many more as show two digits of a small one."""
    return f"{value:.{max(2, 1 - int(np.floor(np.log10(value)))) if value else 2}f}"


def bases_text(count: float) -> str:
    """Such as ``1.5 Mb``."""
    scale, unit = next(pair for pair in [(1e9, "Gb"), (1e6, "Mb"), (1e3, "kb"), (0, "bp")] if count >= pair[0])
    return f"{count / (scale or 1):.4g} {unit}"


def histogram(
    labels: "pd.Series[str]", values: "pd.Series[Any]", weights: "pd.Series[int]", classes: Sequence[str], least: float
) -> dict[str, Any] | None:
    """The ``step``, which is ``least`` or more, and each class's weight in each bar. They are in the classes' order."""
    if labels.empty:
        return None
    step = max(
        float(np.diff(MaxNLocator(_BARS + 20, steps=[1, 2, 5, 10]).tick_values(0, values.max() or least))[0]), least
    )
    bars = (values / step + 1e-9).astype(int)
    table = weights.groupby([labels, bars]).sum().unstack(fill_value=0).reindex(columns=range(max(bars.max() + 1, 10)))
    table = table.loc[[name for name in dict.fromkeys([*classes, *table.index]) if name in table.index]].fillna(0)
    return {"step": step, "values": dict(zip(table.index, table.astype(int).to_numpy().tolist(), strict=True))}


def density_panels(lengths: "pd.Series[int]", densities: Densities, orders: list[str]) -> list[dict[str, Any]]:
    """A panel for each long contig, in the file's order and to one scale, and one for all others end to end."""

    def panel(name: str, part: "pd.Series[int]", span: int) -> dict[str, Any]:
        window = int(float(f"{max(span / _WINDOWS, 100):.1g}"))
        table = 100 * densities(part, window).reindex(columns=orders, fill_value=0.0)
        edges = np.append(table.index, part.sum())
        covered = np.average(table.sum(axis=1), weights=np.diff(edges))
        title = f"{short(name, 60)}: {percent_text(covered)}% of {bases_text(edges[-1])}, by {bases_text(window)}"
        values = table.round(3).T.to_numpy().tolist()
        own = {"name": name, "title": title, "span": span, "edges": edges.tolist(), "values": values}
        if len(part) > 1:
            firsts, lasts = part.cumsum().searchsorted(edges[:-1], "right"), part.cumsum().searchsorted(edges[1:])
            own["holds"] = [_contigs_text(part[first : last + 1]) for first, last in zip(firsts, lasts, strict=True)]
        return own

    longest = lengths.nlargest(_MOST_PANELS)
    least = max(_LEAST_OF_LONGEST * longest.max(), _LEAST_OF_GENOME * lengths.sum())
    shown = lengths.index.isin(longest.index[longest >= least])
    panels = [panel(name, lengths[[name]], int(longest.max())) for name in lengths.index[shown]]
    if len(rest := lengths[~shown].sort_values(ascending=False, kind="stable")):
        name = f"{len(rest):,} short contigs, longest first" if len(rest) > 1 else rest.index[0]
        panels.append(panel(name, rest, int(rest.sum())))
    return panels


def _contigs_text(lengths: "pd.Series[int]") -> str:
    more = f" and {len(lengths) - 1:,} more" * (len(lengths) > 1)
    return f"{short(lengths.index[0], 60)} ({bases_text(lengths.iloc[0])}){more}"


def family_columns(families: pd.DataFrame, fragments: pd.DataFrame) -> dict[str, list[Any]]:
    """Those of ``families.tsv``, and for each family its coverage, a sample of its fragments, and its structure.

    ``fragments`` has the ``family``, as an index of ``families``, its ``start`` and ``end`` there, and ``divergence``.
    """
    table = families.assign(divergence=families.divergence.round(1))
    columns: dict[str, list[Any]] = {
        str(name): column.astype(object).where(column.notna(), None).tolist() for name, column in table.items()
    }
    numbers = np.c_[fragments.start, fragments.end, 10 * fragments.divergence + 0.5].astype(np.int64)
    indices, rng = fragments.groupby("family").indices, np.random.default_rng(0)
    rows = [numbers[indices.get(family, [])] for family in families.index]
    sizes = np.array(list(map(len, rows)))
    most = next((n for n in range(_MOST_FRAGMENTS, 0, -10) if sizes.clip(max=n).sum() <= _FRAGMENTS_IN_ALL), 1)
    samples = (own[np.sort(rng.choice(len(own), min(len(own), most), replace=False))] for own in rows)
    marks = list(map(_marks, table.length, table.terminal_repeats, table.domains))
    return columns | {
        "coverage": list(map(_coverage, rows, table.length)),
        "fragments": [own.ravel().tolist() for own in samples],
        "fragment_count": sizes.tolist(),
        "marks": marks,
        "domain_names": [
            " ".join(dict.fromkeys(name for name, *_, is_repeat in own if not is_repeat)) for own in marks
        ],
    }


def _coverage(fragments: np.ndarray, length: int) -> list[float]:
    """The mean number of fragments over the bases of each bin."""
    bins = min(_COVERAGE_BINS, length)
    edges, changes = (
        np.arange(bins + 1) * length // bins,
        [np.bincount(own, minlength=length + 1) for own in fragments.T[:2]],
    )
    means = np.add.reduceat((changes[0] - changes[1]).cumsum()[:length], edges[:-1]) / np.diff(edges)
    return [round(mean) if mean >= 10 or mean.is_integer() else round(mean, 1) for mean in means.tolist()]


def _marks(length: int, terminal_repeats: str, domains: str) -> list[tuple[str, int, int, bool]]:
    """Each feature's name, start and end, and whether it is a terminal repeat."""
    kind, _, size = terminal_repeats.partition(":")
    marks = [(kind, start, start + int(size), True) for start in (0, length - int(size))] if size else []
    for name, _, span in (domain.rpartition(":") for domain in domains.split()):
        start, end = map(int, span.split("-"))
        marks.append((name, start - 1, end, False))
    return marks
