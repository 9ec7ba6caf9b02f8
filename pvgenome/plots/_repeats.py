"""The report of ``annotate``: how much of a genome each class takes, and where.

Its charts are SVG with their text in HTML, so that they stretch to any window and stay readable.
"""

from collections.abc import Callable, Iterator, Sequence
from html import escape
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from pvgenome.labels import SATELLITE, SIMPLE_REPEAT, UNKNOWN_LABEL, is_element_order
from pvgenome.plots._html import Number, html_findings, html_page, html_table
from pvgenome.plots._style import COLOURS, GREY, short

Densities = Callable[["pd.Series[int]", int], pd.DataFrame]

_MOST_CONTIGS, _WINDOWS = 50, 200
_LEAST_OF_LONGEST, _LEAST_OF_GENOME = 0.02, 0.003  # for a contig to have its own chart
_TANDEM, _OTHER = "tandem repeats", "other"
# An order has the same colour in every report.
_COLOURS = dict(zip(["LTR", "LINE", "SINE", "DNA", "RC", _OTHER, _TANDEM], COLOURS, strict=True)) | {
    UNKNOWN_LABEL: GREY
}
_GROUPS = {SIMPLE_REPEAT: _TANDEM, SATELLITE: _TANDEM, **{order: order for order in _COLOURS}}

_TERMS = """<p><b>LTR</b>, <b>LINE</b> and <b>SINE</b> elements copy themselves through RNA. <b>DNA</b> transposons and
<b>RC</b>, the rolling-circle Helitrons, move as DNA. <b>Tandem repeats</b> are satellites and simple repeats.
<b>Unknown</b> is a repeat of no sure class.</p>
<p>No base counts twice, and an element that another has split counts once for each piece.</p>"""


class _Track(NamedTuple):
    """One chart. ``percent`` is (windows, groups), indexed by each window's start. ``span`` bases fill the page."""

    name: str
    size: int
    span: int
    percent: pd.DataFrame


def repeats_page(
    summary: pd.DataFrame,
    lengths: "pd.Series[int]",
    densities: Densities,
    inferred: Sequence[str] = (),
    *,
    genome: str,
    library: str,
) -> str:
    """The page's HTML. ``densities`` takes some of the contigs' ``lengths`` and a window's size.

    ``inferred`` is sentences about the assembly.
    """
    orders = summary.groupby("order", sort=False)[["count", "bases", "percent"]].sum()
    names = (
        (summary.order + "/" + summary.superfamily)
        .str.rstrip("/")
        .mask((summary.superfamily == "") & summary.order.duplicated(keep=False), summary.order + ", no superfamily")
    )
    classes, groups = summary.set_index(names), _grouped(orders[["percent"]].T).sum()
    source = f"It used the library {library} too." if library else "It used no library."
    parts = [
        html_findings(_findings(orders, classes, lengths)),
        f"<p>These are the calls of pvgenome's model. {escape(source)} Old, decayed copies are often missed, so the "
        "totals tend to be too low.</p>",
    ]
    if len(summary):
        parts += ["<h2>By order</h2>", _composition(groups), _legend(groups), _totals(orders, "order"), _TERMS]
        parts += ["<h2>By superfamily</h2>", _totals(classes, "class")]
        parts += ["<h2>Along the contigs</h2>", _legend(groups), *_charts(lengths, densities)]
    if inferred:
        parts += ["<h2>The assembly</h2>", *(f"<p>{escape(sentence)}</p>" for sentence in inferred)]
    return html_page(f"The repeats of {genome}", parts)


def _findings(orders: pd.DataFrame, classes: pd.DataFrame, lengths: "pd.Series[int]") -> Iterator[str]:
    genome = f"the {lengths.sum():,} bases in {len(lengths):,} contig{'s' * (len(lengths) != 1)}"
    total = orders.percent.sum()
    yield f"Repeats cover {total:.1f}% of {genome}." if len(orders) else f"No repeat was found in {genome}."
    if len(elements := orders.percent[orders.index.map(is_element_order).astype(bool)]):
        largest = f"The largest order is {elements.idxmax()}, with {elements.max():.1f}%"
        if len(named := classes.percent[classes.order.isin(elements.index) & (classes.superfamily != "")]):
            largest += f", and the largest superfamily is {named.idxmax()}, with {named.max():.1f}%"
        yield f"Transposable elements with a class cover {elements.sum():.1f}% of the genome. {largest}."
    if UNKNOWN_LABEL in orders.index:
        unknown = orders.percent[UNKNOWN_LABEL]
        yield f"Repeats of no sure class cover {unknown:.1f}%, which is {unknown / total:.0%} of all repeats."


def _totals(table: pd.DataFrame, name: str) -> str:
    rows = list(zip(table.index, table["count"].tolist(), table.bases.tolist(), table.percent, strict=True))
    rows.append(("all repeats", int(table["count"].sum()), int(table.bases.sum()), table.percent.sum()))
    cells = [(*row[:3], Number(f"{row[3]:.2f}")) for row in rows]
    return html_table([name, "count", "bases", "% of the genome"], cells)


def _grouped(table: pd.DataFrame) -> pd.DataFrame:
    """From a column for each order, a column for each colour that occurs."""
    sums = table.T.groupby(lambda order: _GROUPS.get(order, _OTHER)).sum().T
    return sums[[group for group in _COLOURS if group in sums]]


def _composition(groups: "pd.Series[float]") -> str:
    bars = (
        f'<span title="{group}" style="width: {percent:.3f}%; background: {_COLOURS[str(group)]}"></span>'
        for group, percent in groups.items()
    )
    return f'<p>The bar is the whole genome.</p><div class="composition">{"".join(bars)}</div>'


def _legend(groups: "pd.Series[float]") -> str:
    keys = (f'<span style="border-color: {_COLOURS[group]}">{group}</span>' for group in groups.index)
    return f'<div class="keys">{"".join(keys)}</div>'


def _charts(lengths: "pd.Series[int]", densities: Densities) -> Iterator[str]:
    """A chart for each long contig, in the file's order and to one scale, and one for all others end to end."""

    def track(name: str, part: "pd.Series[int]", span: int) -> _Track:
        return _Track(short(name, 60), int(part.sum()), span, 100 * _grouped(densities(part, _window(span))))

    lengths = lengths[lengths > 0]
    longest = lengths.nlargest(_MOST_CONTIGS)
    least = max(_LEAST_OF_LONGEST * longest.max(), _LEAST_OF_GENOME * lengths.sum())
    shown = lengths.index.isin(longest.index[longest >= least])
    tracks = [track(name, lengths[[name]], int(longest.max())) for name in lengths.index[shown]]
    if len(rest := lengths[~shown].sort_values(ascending=False, kind="stable")):
        name = f"{len(rest):,} short contigs, end to end from the longest" if len(rest) > 1 else rest.index[0]
        tracks.append(track(name, rest, int(rest.sum())))
    top = min(100, 10 * int(max(track.percent.sum(axis=1).max() for track in tracks) // 10 + 1))
    yield f"<p>Each chart stacks how much of a window the orders cover. Its height stands for {top}%.</p>"
    yield from (_chart(track, top) for track in tracks)


def _chart(track: _Track, top: int) -> str:
    edges = np.append(track.percent.index, track.size)
    shapes = []
    for group, heights in reversed(list(track.percent.cumsum(axis=1).items())):  # each covers the foot of the last
        steps = "".join(f"V{top - y:.1f}H{x:.4g}" for x, y in zip(100 * edges[1:] / track.size, heights, strict=True))
        shapes.append(f'<path fill="{_COLOURS[str(group)]}" d="M0,{top}{steps}V{top}Z"><title>{group}</title></path>')
    ticks = "".join(
        f'<span style="left: {tick / track.size:.2%}">{_bases(tick)}</span>'
        for tick in MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, track.span)
        if tick < min(track.size, 0.87 * track.span)  # the last label must fit on the page
    )
    covered = np.average(track.percent.sum(axis=1), weights=np.diff(edges))
    about = f"{_bases(track.size)}, {covered:.1f}% repeats, in windows of {_bases(_window(track.span))}"
    return (
        f'<div class="track"><b>{escape(track.name)}</b> <small>{about}</small>'
        f'<div style="width: {track.size / track.span:.2%}">'
        f'<svg viewBox="0 0 100 {top}" preserveAspectRatio="none">{"".join(shapes)}</svg>{ticks}</div></div>'
    )


def _window(span: int) -> int:
    """A round size that cuts the span into about ``_WINDOWS``."""
    return int(float(f"{max(span / _WINDOWS, 100):.1g}"))


def _bases(count: float) -> str:
    scale, unit = next(pair for pair in [(1e9, "Gb"), (1e6, "Mb"), (1e3, "kb"), (0, "bp")] if count >= pair[0])
    return f"{count / (scale or 1):.4g} {unit}" if count else "0"
