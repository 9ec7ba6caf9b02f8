"""The report of ``annotate``: how much of a genome each class takes, and where."""

from collections.abc import Callable, Iterator
from html import escape

import numpy as np
import pandas as pd
from matplotlib.patches import Patch

from pvgenome.labels import UNKNOWN_LABEL, is_element_order
from pvgenome.plots._html import html_image, html_page, html_table
from pvgenome.plots._style import COLOURS, GREY, PLAIN, Figure, short

Densities = Callable[["pd.Series[int]", int], pd.DataFrame]

_MOST_CONTIGS, _WINDOWS = 24, 400
_SHORTEST_SHOWN = 0.02  # of the longest contig
_TANDEM, _OTHER = "tandem repeats", "other"
# An order has the same colour in every report.
_COLOURS = dict(zip(["LTR", "LINE", "SINE", "DNA", "RC", _OTHER, _TANDEM], COLOURS, strict=True)) | {
    UNKNOWN_LABEL: GREY
}
_GROUPS = {"Simple_repeat": _TANDEM, "Satellite": _TANDEM, **{order: order for order in _COLOURS}}


def repeats_page(
    summary: pd.DataFrame, lengths: "pd.Series[int]", densities: Densities, *, genome: str, library: str
) -> str:
    """The page's HTML. ``densities`` takes some of the contigs' ``lengths`` and a window's size."""
    orders = summary.groupby("order", sort=False)[["count", "bases", "percent"]].sum()
    names = (
        (summary.order + "/" + summary.superfamily)
        .str.rstrip("/")
        .mask((summary.superfamily == "") & summary.order.duplicated(keep=False), summary.order + ", no superfamily")
    )
    window = int(np.ceil(max(lengths.max(), 1) / _WINDOWS / 100)) * 100
    source = f"It used the library {library} too." if library else "It used no library."
    parts = [
        f"<p>{escape(' '.join(_findings(orders, lengths)))}</p>",
        f"<p>These are the calls of pvgenome's model. {escape(source)} Old, decayed copies are often missed, so the "
        "totals tend to be too low. <i>Unknown</i> is a repeat of no sure class. No base counts twice, and an element "
        "that another has split counts once for each piece.</p>",
        "<h2>By order</h2>",
        _totals(orders, "order"),
        "<h2>Along the contigs</h2>",
        f"<p>The percentage of each window of {window:,} bases that each order covers.</p>",
        html_image(_density_figure(lengths, densities, window), "The density of each order along the contigs"),
        "<h2>By superfamily</h2>",
        _totals(summary.set_index(names), "class"),
    ]
    return html_page(f"The repeats of {genome}", parts)


def _findings(orders: pd.DataFrame, lengths: "pd.Series[int]") -> Iterator[str]:
    contigs = f"{len(lengths):,} contig{'s' * (len(lengths) != 1)}"
    yield f"Repeats cover {orders.percent.sum():.1f}% of the {lengths.sum():,} bases in {contigs}."
    if len(elements := orders.percent[list(map(is_element_order, orders.index))]):
        most = f"{elements.idxmax()} has the most, {elements.max():.1f}%"
        yield f"Transposable elements with a class cover {elements.sum():.1f}%, and of their orders {most}."
    if UNKNOWN_LABEL in orders.index:
        yield f"Repeats of no sure class cover {orders.percent[UNKNOWN_LABEL]:.1f}%."


def _totals(table: pd.DataFrame, name: str) -> str:
    rows = list(zip(table.index, table["count"].tolist(), table.bases.tolist(), table.percent, strict=True))
    rows.append(("all repeats", int(table["count"].sum()), int(table.bases.sum()), table.percent.sum()))
    return html_table([name, "count", "bases", "% of the genome"], [(*row[:3], f"{row[3]:.2f}") for row in rows])


def _density_figure(lengths: "pd.Series[int]", densities: Densities, window: int) -> Figure:
    """A row for each long contig, in the file's order, and one for all others end to end."""
    lengths = lengths[lengths > 0]
    longest = lengths.nlargest(_MOST_CONTIGS)
    shown = lengths.index.isin(longest.index[longest >= _SHORTEST_SHOWN * longest.max()])
    rows = [(short(name), lengths[[name]]) for name in lengths.index[shown]]
    if rest := int((~shown).sum()):
        rows.append((f"{rest:,} shorter contig{'s, end to end' * (rest > 1)}", lengths[~shown]))
    figure = Figure((11, 1.3 + (2.2 if len(rows) < 3 else 0.75) * len(rows)), layout="constrained")
    unit, scale = ("Mb", 1e6) if longest.max() >= 2e6 else ("kb", 1e3)
    present, highest = set(), 5.0
    for ax, (name, part) in zip(figure.subplots(max(len(rows), 1), squeeze=False)[:, 0], rows, strict=False):
        size = int(part.sum())
        table = densities(part, max(window, size // _WINDOWS))
        edges, below = np.append(table.index, size) / scale, np.zeros(len(table))
        for group, colour in _COLOURS.items():
            if members := [order for order in table if _GROUPS.get(str(order), _OTHER) == group]:
                above = below + 100 * table[members].sum(axis=1).to_numpy()
                ax.stairs(above, edges, baseline=below, fill=True, color=colour, linewidth=0)
                below, highest = above, max(highest, above.max())
                present.add(group)
        ax.set_xlim(0, max(size, longest.max()) / scale)
        ax.set_ylabel(name.replace(", ", ",\n"), rotation=0, ha="right", va="center", size=9, **PLAIN)
        ax.tick_params(labelsize=8)
        ax.spines[["top", "right"]].set_visible(False)
    for ax in figure.axes:
        ax.set_ylim(0, highest)
    figure.axes[-1].set_xlabel(f"position ({unit})")
    patches = [Patch(color=colour, label=group) for group, colour in _COLOURS.items() if group in present]
    figure.legend(handles=patches, loc="outside upper center", ncols=len(_COLOURS), frameon=False)
    return figure
