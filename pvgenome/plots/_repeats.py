"""The report of ``annotate``: how much each class takes, when it spread, where it lies, and its families."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pvgenome.labels import UNKNOWN_LABEL, is_element_order
from pvgenome.plots._class_colours import class_colour
from pvgenome.plots._html import framed_table, html_download, html_findings, html_page, html_scripts
from pvgenome.plots._repeats_data import Densities, density_panels, family_columns, histogram, percent_text

_MOST_LISTED_CONTIGS, _OLDEST = 150_000, 60

_TERMS = """<p><b>LTR</b>, <b>LINE</b> and <b>SINE</b> elements copy themselves through RNA. <b>DNA</b> transposons and
<b>RC</b>, the rolling-circle Helitrons, move as DNA. <b>Unknown</b> is a repeat of no sure class. No base counts twice,
and an element that another has split counts once for each piece. Old, decayed copies are often missed, so the totals
tend to be too low.</p>"""
_LANDSCAPE = """<p>A copy drifts from its family's consensus as it ages, so a peak on the left is a recent burst. The
chart holds the {}% of the genome that is aligned to a family. A lone copy that is its own family is left out,
and any beyond {}% count there.</p>"""
_AGES = """<p>The two LTRs of an element are equal when it inserts, so their divergence dates it. These are the {:,}
intact elements. The ages are only as right as the mutation rate, which is under Methods.</p>"""
_FAMILIES = """<p>Click a heading to sort, and a family to open it. A sound family has even coverage, some full-length
copies, and the structure of its class. A step in the coverage may be a chimera, an LTR with solo copies, or a LINE's
cut 5' ends. <i>Evidence</i> is what gave the class: <i>composition</i> and <i>copies</i> are the weakest.</p>"""
_NO_FAMILIES = "<p>Divergence, ages and families need a run without <code>--fast</code>.</p>"


class FamilyTables(NamedTuple):
    """``families``, ``landscape`` and ``ltr_elements`` as in their files, and ``fragments`` for ``family_columns``."""

    families: pd.DataFrame
    fragments: pd.DataFrame
    landscape: pd.DataFrame
    ltr_elements: pd.DataFrame


class Methods(NamedTuple):
    """The ``genome``'s name, the ``command``, a ``paragraph`` for a paper, and what was ``inferred``."""

    genome: str
    command: str
    paragraph: str
    inferred: Sequence[str]


def repeats_page(
    summary: pd.DataFrame, contigs: pd.DataFrame, densities: Densities, tables: FamilyTables | None, methods: Methods
) -> str:
    """The page's HTML. ``contigs`` has the ``length`` and the ``masked`` bases of each name.

    ``densities`` takes some of their lengths and a window's size.
    """
    summary, size, known = summary.set_index(_names(summary)), int(contigs.length.sum()), contigs[contigs.length > 0]
    data: dict[str, Any] = {"size": size, "classes": summary.bases.to_dict()}
    parts, classes = [html_findings(_findings(summary, contigs.length))], summary.index.tolist()
    if classes:
        link = html_download(summary, "summary.tsv", "Save the table as TSV")
        parts += ["<h2>How much is each class?</h2>", _class_table(summary), f"<p>{link}</p>", _slot("classes"), _TERMS]
        parts.append("<h2>When did each class spread?</h2>")
        parts += _history(tables, classes, data) if tables else [_NO_FAMILIES]
        orders = summary.order.unique().tolist()
        data["density"] = {"orders": orders, "panels": density_panels(known.length, densities, orders)}
        listed = known.nlargest(_MOST_LISTED_CONTIGS, "length") if len(known) > _MOST_LISTED_CONTIGS else known
        data["contigs"] = listed.rename_axis("name").reset_index().to_dict("list")
        part = f"<p>The table has the {len(listed):,} longest contigs.</p>" * (len(listed) < len(known))
        densest = escape(_densest(known, data["density"]["panels"]))
        parts += ["<h2>Where are they?</h2>", f"<p>{densest}</p>", _slot("density"), part, _slot("contigs")]
    if tables and len(tables.families):
        data["families"] = family_columns(tables.families, tables.fragments)
        parts += ["<h2>Which families matter?</h2>", _FAMILIES, _slot("families")]
        classes += [*tables.families["class"], *tables.ltr_elements["class"], *_names(tables.landscape)]
    data["colours"] = {name: class_colour(name) for own in dict.fromkeys(classes) for name in (own, own.split("/")[0])}
    parts += [
        "<h2>Methods</h2>",
        f'<p id="methods">{escape(methods.paragraph)}</p>',
        f"<pre>{escape(methods.command)}</pre>",
    ]
    parts += ["<h2>The assembly</h2>", *(f"<p>{escape(sentence)}</p>" for sentence in methods.inferred)]
    scripts = html_scripts(data, "_charts.js", "_tables.js", "_repeats.js")
    return html_page(f"The repeats of {methods.genome}", [*parts, scripts])


def _names(table: pd.DataFrame) -> "pd.Series[str]":
    return (table.order + "/" + table.superfamily).str.rstrip("/")


def _slot(name: str) -> str:
    """Where the script puts a chart or a table."""
    return f'<div id="{name}"></div>'


def _findings(classes: pd.DataFrame, lengths: "pd.Series[int]") -> Iterator[str]:
    genome = f"the {lengths.sum():,} bases in {len(lengths):,} contig{'s' * (len(lengths) != 1)}"
    orders, total = classes.groupby("order", sort=False).percent.sum(), classes.percent.sum()
    yield f"Repeats cover {percent_text(total)}% of {genome}." if len(orders) else f"No repeat was found in {genome}."
    if len(elements := orders[orders.index.map(is_element_order).astype(bool)]):
        largest = f"The largest order is {elements.idxmax()}, with {percent_text(elements.max())}%"
        if len(named := classes.percent[classes.order.isin(elements.index) & (classes.superfamily != "")]):
            largest += f", and the largest superfamily is {named.idxmax()}, with {percent_text(named.max())}%"
        yield f"Transposable elements with a class cover {percent_text(elements.sum())}% of the genome. {largest}."
    if unknown := orders.get(UNKNOWN_LABEL):
        yield f"Repeats of no sure class cover {percent_text(unknown)}%, which is {unknown / total:.1%} of all repeats."


def _class_table(classes: pd.DataFrame) -> str:
    """Each order's total, and under it its superfamilies."""

    def line(kind: str, name: str, label: str, rows: pd.DataFrame) -> str:
        swatch = f'<span class="swatch" style="background: {class_colour(label)}"></span>' * bool(label)
        numbers = f"{rows['count'].sum():,}", f"{rows.bases.sum():,}", percent_text(rows.percent.sum())
        cells = "".join(f'<td class="number">{number}</td>' for number in numbers)
        return f'<tr class="{kind}"><td>{swatch}{escape(name)}</td>{cells}</tr>'

    lines = []
    for order, rows in classes.groupby("order", sort=False):
        lines.append(line("order", str(order), str(order), rows))
        for label, name in rows.superfamily.items() if rows.superfamily.ne("").any() else ():
            lines.append(line("superfamily", name or "no superfamily", str(label), rows.loc[[label]]))
    header = "".join(f'<th class="number">{name}</th>' for name in ("count", "bases", "% of the genome"))
    return framed_table(f"<tr><th>class</th>{header}</tr>", [*lines, line("order", "all repeats", "", classes)])


def _history(tables: FamilyTables, classes: list[str], data: dict[str, Any]) -> Iterator[str]:
    """The text around the landscape and the ages, whose numbers are added to the ``data``."""
    landscape, intact = tables.landscape, tables.ltr_elements
    data["landscape"] = histogram(
        _names(landscape), landscape.divergence.clip(upper=_OLDEST), landscape.bases, classes, 1
    )
    data["ages"] = histogram(intact["class"], intact.age / 1e6, pd.Series(1, intact.index), classes, 0.01)
    aligned = percent_text(100 * landscape.bases.sum() / data["size"])
    yield (
        _LANDSCAPE.format(aligned, _OLDEST) + _slot("landscape")
        if len(landscape)
        else "<p>No copy has a consensus to date it.</p>"
    )
    yield _AGES.format(len(intact)) + _slot("ages") if len(intact) else "<p>No intact LTR element was found.</p>"


def _densest(contigs: pd.DataFrame, panels: list[dict[str, Any]]) -> str:
    """The densest of the contigs that are not tiny, and the densest whole window of one."""
    least = min(contigs.length.median(), contigs.length.max() // 100)
    shares = 100 * (contigs.masked / contigs.length)[contigs.length >= least]
    among = f" of {least:,.0f} bases or more" * (len(shares) < len(contigs))
    text = f"The densest contig{among} is {shares.idxmax()}, with {percent_text(shares.max())}% repeats. " * (
        len(contigs) > 1
    )
    windows = (
        (total, panel["name"], start, end)
        for panel in panels
        for total, start, end in zip(np.sum(panel["values"], 0), panel["edges"], panel["edges"][1:], strict=False)
        if "holds" not in panel and end - start == panel["edges"][1] and panel["span"] == panels[0]["span"]
    )
    if densest := max(windows, key=lambda window: window[0], default=None):
        total, name, start, end = densest
        text += f"The densest window is {name}:{start + 1:,}-{end:,}, with {percent_text(min(total, 100))}%."
    return text
