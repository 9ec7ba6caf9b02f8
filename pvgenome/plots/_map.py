"""The disk as an interactive page. This file gathers the data, and ``_map.js`` draws it."""

import json
from functools import cache
from string import Template
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.markers import MarkerStyle
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike, NDArray

from pvgenome.analysis import Floats, Projection, radii
from pvgenome.labels import is_within, known_part, order_and_superfamily
from pvgenome.plots._disk import caption, groups, rim_radius, rings
from pvgenome.plots._html import asset, html_download, html_page
from pvgenome.plots._style import HOLLOW_STYLES, STYLES, short

_MEASURES = {"probability": "probability of the call", "length": "length (bases)", "gc": "GC fraction"}
_SHADES = 32


def disk_page(projection: Projection, table: pd.DataFrame, labels: ArrayLike | None = None, *, title: str = "") -> str:
    """Make an interactive HTML page of the `disk`, which works offline.

    On the page, one can zoom, find a record by its id, show some classes alone, colour the points by probability,
    length or GC content, and download the picture. If the table has `given` labels, one can also show and download
    the calls that contradict them.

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
    xy, rim = projection.disk, rim_radius(projection)
    classes, members = _classes(xy, table["label"] if labels is None else labels)
    points = table[["id", "given", "label", *_MEASURES]].fillna({"given": ""}).astype({"given": str, "label": str})
    wrong = np.array(list(map(cache(_contradict), points["given"], points["label"])), dtype=bool)
    columns = points.astype({"id": str}).assign(distance=radii(projection.points, projection.c)).round(4)
    columns[["x", "y"]] = (xy / rim).round(7)
    data = {
        "points": columns.assign(member=members, wrong=wrong.astype(int)).to_dict("list"),
        "classes": classes,
        "labelled": any(map(known_part, points["given"].unique())),
        # The scales leave out the extremes, so that one outlier does not take them up.
        "measures": {
            column: {"title": name, "range": points[column].quantile([0.01, 0.99]).tolist()}
            for column, name in _MEASURES.items()
        },
        "shades": [to_hex(colormaps["viridis"](step / (_SHADES - 1))) for step in range(_SHADES)],
        "rings": [(f"{distance:g}", radius / rim) for distance, radius in rings(projection)],
        "caption": caption(projection),
    }
    body = Template(asset("_map.html")).substitute(
        download=html_download(points[wrong], "wrong-calls.csv", "Download them"),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),  # so that no id can end the script
        script=asset("_map.js"),
    )
    return html_page(title or "Embeddings", [body])


def _contradict(given: str, called: str) -> bool:
    """Whether the two labels cannot both be true. One that is only less precise, or unknown, contradicts nothing."""
    given, called = known_part(given), known_part(called)
    return bool(given and called) and not (is_within(given, called) or is_within(called, given))


def _classes(xy: Floats, labels: ArrayLike) -> tuple[list[dict[str, Any]], NDArray[np.intp]]:
    """Every class with its mark, and each point's index among them."""
    styles = np.empty(len(xy), dtype=object)
    for group in groups(xy, labels, STYLES + HOLLOW_STYLES):
        styles[group.rows] = {"colour": group.colour, "outline": _outline(group.marker), "hollow": group.hollow}
    texts = list(map(str, np.asarray(labels, dtype=object)))
    names, first, members = np.unique(texts, return_index=True, return_inverse=True)
    classes = [
        {"name": short(name, 80), "parent": short(order_and_superfamily(name)[0], 80), **style}
        for name, style in zip(names, styles[first], strict=True)
    ]
    return classes, members


@cache
def _outline(marker: str) -> str:
    """One of matplotlib's markers as an SVG path, about one unit wide."""
    style = MarkerStyle(marker)
    (corners,) = style.get_path().to_polygons(style.get_transform() + Affine2D().scale(100, -100))  # finer curves
    return f"M{' '.join(f'{x:.2f},{y:.2f}' for x, y in np.asarray(corners) / 100)}Z"
