"""The disk as an interactive page. This file gathers the data, and ``_map.js`` draws it."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.markers import MarkerStyle
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike, NDArray

from pvgenome._errors import InputError
from pvgenome.analysis import Floats, Projection, radii
from pvgenome.labels import contradict, is_within, known_part, order_and_superfamily
from pvgenome.plots._disk import caption, groups, rim_radius, rings
from pvgenome.plots._html import asset, html_page, html_scripts
from pvgenome.plots._style import HOLLOW_STYLES, STYLES, short

_MEASURES = {"probability": "probability of the call", "length": "length (bases)", "gc": "GC fraction"}
_SHADES, _MOST_SIBLINGS = 32, 500


def disk_page(projection: Projection, table: pd.DataFrame, labels: ArrayLike | None = None, *, title: str = "") -> str:
    """Make an interactive HTML page of the `disk`, which works offline.

    On the page, one can zoom, find a record by its id, show some classes alone, colour the points by class,
    probability, length or GC content, and download the picture or the records shown. If the table has `given` labels,
    one can also colour by those, and pick out the calls that contradict them.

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
    points = table[["id", "given", "label", *_MEASURES]].fillna({"given": ""}).astype({"given": str, "label": str})
    shown = list(map(str, np.asarray(table["label"] if labels is None else labels, dtype=object)))
    classes, (members, given, called) = _classes(xy, [shown, points["given"].tolist(), points["label"].tolist()])
    wrong = np.array(list(map(cache(contradict), points["given"], points["label"])), dtype=bool)
    columns = points.astype({"id": str}).assign(distance=radii(projection.points, projection.c)).round(4)
    columns[["x", "y"]] = (xy / rim).round(7)
    data = {
        "points": columns.astype(object).where(columns.notna(), None).assign(wrong=wrong.astype(int)).to_dict("list"),
        "members": {"class": members.tolist(), "given": given.tolist(), "called": called.tolist()},
        "classes": classes,
        "labelled": any(map(known_part, points["given"].unique())),
        # The scales leave out the extremes, so that one outlier does not take them up.
        "measures": {
            column: {"title": name, "range": points[column].quantile([0.01, 0.99]).tolist()}
            for column, name in _MEASURES.items()
            if points[column].notna().any()
        },
        "shades": [to_hex(colormaps["viridis"](step / (_SHADES - 1))) for step in range(_SHADES)],
        "rings": [(f"{distance:g}", radius / rim) for distance, radius in rings(projection)],
        "caption": caption(projection),
    }
    return html_page(title or "Embeddings", [asset("_map.html"), html_scripts(data, "_map.js")])


def _classes(xy: Floats, labellings: list[list[str]]) -> tuple[list[dict[str, Any]], NDArray[np.intp]]:
    """Every class of any labelling with its mark, and each point's index among them in each: (labellings, points).

    A class lies where the first labelling that has it puts it.
    """
    if len(labellings[0]) != len(xy):
        raise InputError(f"Give one label for each of the {len(xy):,} points, not {len(labellings[0]):,}.")
    texts = np.concatenate(labellings)
    names, first, members = np.unique(texts, return_index=True, return_inverse=True)
    rows = np.flatnonzero(np.arange(len(texts)) // len(xy) == first[members] // len(xy))
    styles = np.empty(len(texts), dtype=object)
    for group in groups(xy[rows % len(xy)], texts[rows], STYLES + HOLLOW_STYLES):
        styles[rows[group.rows]] = {"colour": group.colour, "outline": _outline(group.marker), "hollow": group.hollow}
    parents = [order_and_superfamily(name)[0] for name in names.tolist()]
    siblings = pd.Series(names).groupby(parents).indices
    classes = [
        {
            "name": short(name, 80) or "(no label)",
            "parent": short(parent, 80),
            "within": [int(at) for at in siblings[parent][:_MOST_SIBLINGS] if is_within(names[at], name)],
            **style,
        }
        for name, parent, style in zip(names.tolist(), parents, styles[first], strict=True)
    ]
    return classes, members.reshape(len(labellings), -1)


@cache
def _outline(marker: str) -> str:
    """One of matplotlib's markers as an SVG path, about one unit wide."""
    style = MarkerStyle(marker)
    (corners,) = style.get_path().to_polygons(style.get_transform() + Affine2D().scale(100, -100))  # finer curves
    return f"M{' '.join(f'{x:.2f},{y:.2f}' for x, y in np.asarray(corners) / 100)}Z"
