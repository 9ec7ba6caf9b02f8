"""The disk as an interactive HTML page that works offline."""

from html import escape
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pvgenome.analysis import Projection, radii
from pvgenome.plots._disk import caption, groups, rim_radius, rings
from pvgenome.plots._style import short

_CONFIG = {
    "scrollZoom": True,
    "displayModeBar": True,
    "displaylogo": False,
    "showSendToCloud": False,  # a button that would upload the points
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d"],
}

_PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title><link rel="icon" href="data:,">
<style>body {{ font-family: sans-serif; margin: 0 1em }} h1 {{ font-size: 1.2em }} p {{ margin: 0 }}</style></head>
<body><h1>{title}</h1><p>{caption} Scroll to zoom, drag to move, and double-click to go back.</p>{plot}</body></html>
"""


def disk_page(projection: Projection, table: pd.DataFrame, labels: ArrayLike | None = None, *, title: str = "") -> str:
    """Make an interactive HTML page of the `disk`, with hover and zoom, that works offline.

    Its buttons colour the points by class, by length or by GC content.

    Args:
        projection: The result of `analysis.project` on the table's points.
        table: The table from `Model.embed`, with one row for each projected point.
        labels: The class of each point, shape (points,). By default, the predicted labels.
        title: The page's title.

    Returns:
        The page's HTML.

    Example:
        >>> import pvgenome
        >>> from pvgenome import analysis, plots
        >>> table = pvgenome.load("SINE-families-2d").embed(["ACGT" * 20, "GGCA" * 20])
        >>> plots.disk_page(analysis.project(*analysis.points(table)), table)[:15]
        '<!DOCTYPE html>'
    """
    from plotly import graph_objects

    xy, rim, marks = projection.disk, rim_radius(projection), rings(projection)
    hovers = np.array(list(map(_hover, table.to_dict("records"), radii(projection.points, projection.c))), dtype=object)

    def trace(name: str, rows: Any, **marker: Any) -> dict[str, Any]:
        x, y = xy[rows].T.tolist()
        about = {"name": _text(name), "text": hovers[rows].tolist(), "hoverinfo": "text", "mode": "markers"}
        return {"type": "scatter", "x": x, "y": y, "marker": {"size": 7, "opacity": 0.8, **marker}, **about}

    classes = groups(xy, table["label"] if labels is None else labels)
    traces = [trace(group.name, group.rows, color=group.colour, symbol=group.symbol) for group in classes]
    views = ["class"] * len(traces) + ["length", "GC"]
    for name, values in (("length (bases)", table["length"]), ("GC fraction", table["gc"])):
        low, high = values.quantile([0.01, 0.99]).tolist()  # so that one outlier does not take up the scale
        shading = {"color": values.tolist(), "colorscale": "Viridis", "colorbar": {"title": name, "len": 0.7}}
        traces.append(
            trace(name, slice(None), cmin=low, cmax=high, **shading) | {"visible": False, "showlegend": False}
        )

    buttons = [
        {"label": f"by {view}", "method": "restyle", "args": [{"visible": [other == view for other in views]}]}
        for view in dict.fromkeys(views)
    ]
    axis = {"visible": False, "range": [-1.03 * rim, 1.03 * rim]}
    layout = {
        "template": "simple_white",
        "xaxis": axis,
        "yaxis": axis | {"scaleanchor": "x"},
        "shapes": [_circle(rim, "black"), *(_circle(radius, "#CCCCCC") for _, radius in marks)],
        "annotations": [{"x": 0, "y": -r, "text": f"{d:g}", "showarrow": False} for d, r in marks],
        "updatemenus": [{"type": "buttons", "buttons": buttons, "x": 0, "xanchor": "left"}],
        "legend": {"font": {"size": 11}, "y": 0.95},
        "showlegend": True,
        "dragmode": "pan",
        "hovermode": "closest",
        "margin": dict.fromkeys("lrtb", 10),
    }
    figure = graph_objects.Figure(traces, layout)
    plot = figure.to_html(_CONFIG, full_html=False, div_id="disk", default_height="85vh")
    return _PAGE.format(title=escape(title or "Embeddings"), caption=escape(" ".join(caption(projection))), plot=plot)


def _hover(row: dict[Any, Any], radius: float) -> str:
    given = [f"given as {_text(row['given'])}"] if isinstance(row["given"], str) and row["given"] else []
    lines = [f"<b>{_text(row['id'])}</b>", f"called {_text(row['label'])} ({row['probability']:.2f})", *given]
    return "<br>".join([*lines, f"{row['length']:,} bases, GC {row['gc']:.0%}", f"{radius:.2f} from the centre"])


def _text(text: object) -> str:
    """Escape text for plotly, which interprets tags and entities. It reads formulas only if MathJax is loaded."""
    return escape(short(text, 80), quote=False)


def _circle(radius: float, colour: str) -> dict[str, Any]:
    corners = {"x0": -radius, "y0": -radius, "x1": radius, "y1": radius}
    look = {"line": {"color": colour, "width": 1}, "fillcolor": "rgba(0,0,0,0)", "opacity": 1, "layer": "below"}
    return {"type": "circle", **corners, **look}
