"""The decision regions of a model whose embedding has two dimensions."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patheffects import withStroke
from matplotlib.textpath import text_to_path
from numpy.typing import ArrayLike, NDArray

from pvgenome._errors import InputError
from pvgenome.analysis import Floats, Projection, from_chart
from pvgenome.plots._disk import (
    MOST_NAMES,
    Group,
    draw_classes,
    draw_frame,
    groups,
    name_on_rim,
    reach_of_names,
    rim_radius,
)
from pvgenome.plots._style import GREY, PLAIN, canvas, short

_GRID, _OUTSIDE = 400, -1
_MOST_WITH_LINES = 5  # classes; more of their lines of logit 0 would hide the regions
_TURNS = np.radians([0, 30, -30, 60, -60, 90, 15, -15, 45, -45, 75, -75])  # of a name, in order of preference
_LEAST_INSIDE = 0.85  # the fraction of a name that must lie in its own region


class _Spot(NamedTuple):
    """A place in the grid as column + i row, and the angle of the name written there, or None if it does not fit."""

    centre: complex
    turn: float | None


def boundaries(
    projection: Projection,
    labels: ArrayLike,
    classify: Callable[[torch.Tensor], torch.Tensor],
    classes: Sequence[str],
    *,
    title: str = "",
    ax: Axes | None = None,
) -> Figure:
    """Draw the `disk` with the classifier's decision regions, for a model with a two-dimensional embedding.

    Each region is outlined, shaded and named by its most probable class. A name that does not fit in its region
    stands on the rim, with a dotted line to it. With up to five classes, a dashed line marks where a class's logit
    is 0; for an MLR head, that line is a geodesic.

    Args:
        projection: The result of `analysis.project` on two-dimensional points.
        labels: The label of each point, shape (points,).
        classify: A function from float32 PV points (n, 2) on the CPU to logits (n, classes), such as
            `model.network.classify`.
        classes: The class names, in the order of the logits.
        title: The plot's title.
        ax: The axes to draw on. By default, a new figure is made.

    Returns:
        The figure.

    Example:
        >>> from pvgenome import analysis, nn, plots
        >>> projection = analysis.project([[0, 1], [2, 0], [3, 1]], c=1.0)
        >>> plots.boundaries(projection, ["LTR", "SINE", "SINE"], nn.PVMLR(2, 2), ["LTR", "SINE"])
        <Figure size ... with 1 Axes>
    """
    if projection.method != "exact":
        raise InputError("Boundaries can be drawn only for an embedding of two dimensions. Train with fc_width=2.")
    (figure, ax), c, rim = canvas(ax, 10, 12), projection.c, rim_radius(projection)
    u, v = np.meshgrid(*[np.linspace(-rim, rim, _GRID)] * 2)
    inside = np.hypot(u, v) < 0.999 * rim
    places = np.column_stack([u[inside], v[inside]])
    x = torch.tensor(from_chart("poincare", places / c**0.5, c) if c else places, dtype=torch.float32)
    with torch.no_grad():
        logits = classify(x).numpy()

    def on_grid(values: ArrayLike) -> Floats:
        grid = np.full(u.shape, np.nan)
        grid[inside] = values
        return grid

    drawn = {group.name: group for group in groups(projection.disk, labels)}
    styled = [drawn.get(name, Group(name, np.zeros(0, np.intp), [], GREY, ".")) for name in map(str, classes)]
    winners, (second, first) = logits.argmax(1), np.sort(logits)[:, [-min(2, len(classes)), -1]].T
    shades, extent = ListedColormap([group.colour for group in styled]), (-rim, rim, -rim, rim)
    shaded = ax.imshow(on_grid(winners), shades, alpha=0.15, origin="lower", extent=extent, interpolation="nearest")
    shaded.set_clim(0, len(classes))
    for index in np.unique(winners)[:-1]:  # the last region's neighbours have outlined it
        lead = on_grid(logits[:, index] - np.where(winners == index, second, first))
        ax.contour(u, v, lead, [0], colors=["#555555"], linewidths=0.6, zorder=0.95)
    notes = ["Each region is named by its most probable class."]
    if len(classes) <= _MOST_WITH_LINES:
        notes.append("Dashed lines show where a logit is 0.")
        for logit, group in zip(logits.T, styled, strict=True):
            if logit.min() < 0 < logit.max():
                ax.contour(u, v, on_grid(logit), [0], colors=[group.colour], linewidths=0.8, linestyles="--")
    draw_classes(ax, projection.disk, list(drawn.values()))
    draw_frame(ax, projection, reach_of_names([*drawn, *classes]), title)
    ax.set_xlabel(f"{ax.get_xlabel()}\n{' '.join(notes)}")
    regions = np.nan_to_num(on_grid(winners), nan=_OUTSIDE).astype(np.intp)
    middles = _name_regions(ax, regions, styled, rim)
    _name_the_rest(ax, middles, {group.name: group for group in styled} | drawn, rim)
    return figure


def _name_regions(ax: Axes, regions: NDArray[np.intp], classes: list[Group], rim: float) -> dict[str, complex | None]:
    """Write the names that fit in their regions. Returns the middle of each region, or None if it has its name."""
    step = 2 * rim / (_GRID - 1)
    width = min(ax.get_window_extent().size) * 72 / ax.figure.dpi  # in points; the layout can only widen it
    cells_per_point = 2 * ax.get_xlim()[1] / width / step
    size = float(np.clip(40 / len(classes) ** 0.5, 8, 13))  # of the font
    taken, middles = np.zeros(regions.shape, bool), dict[str, complex | None]()
    indices, areas = np.unique(regions[regions != _OUTSIDE], return_counts=True)
    for index in indices[np.argsort(-areas, kind="stable")]:
        group = classes[index]
        name = short(group.name)
        length = text_to_path.get_text_width_height_descent(name, FontProperties(size=size), ismath=False)[0]
        half = cells_per_point * complex(length / 2 + 5, size / 2)
        spot = _best_spot(regions == index, taken, half)
        middle = middles[group.name] = spot.centre * step - complex(rim, rim)
        if spot.turn is not None:
            start = middle - (half.real - 3 * cells_per_point) * step * np.exp(1j * spot.turn)
            _write(ax, start, spot.turn, size, name, group)
            taken[_cells(spot.centre + _box(half, 1) * np.exp(1j * spot.turn))] = True
            middles[group.name] = None
    return middles


def _best_spot(region: NDArray[np.bool_], taken: NDArray[np.bool_], half: complex) -> _Spot:
    """Where a box of twice that width + i height lies best in the region, clear of the cells that are taken."""
    from scipy.ndimage import distance_transform_edt

    rows, columns = region.nonzero()
    depths = distance_transform_edt(region)
    deepest = np.argsort(-depths[region], kind="stable")[:: 1 + len(rows) // 500]
    centres = (columns + 1j * rows)[deepest]
    covered = _cells(centres[:, None] + _box(half, 3) * np.exp(1j * _TURNS)[:, None, None])
    fits = np.where(taken[covered].any(-1), 0, region[covered].mean(-1))  # (turns, centres)
    turn, place = np.unravel_index((fits - 0.01 * np.arange(len(_TURNS))[:, None]).argmax(), fits.shape)
    if fits[turn, place] < _LEAST_INSIDE:
        return _Spot(centres[0], None)
    return _Spot(complex(centres[place]), float(_TURNS[turn]))


def _box(half: complex, spacing: float) -> NDArray[np.complex128]:
    """Points that fill a box around 0, at most that far apart."""
    x, y = (np.linspace(-size, size, int(2 * size / spacing) + 2) for size in (half.real, half.imag))
    return (x[:, None] + 1j * y).ravel()


def _cells(places: NDArray[np.complex128]) -> tuple[NDArray[np.intp], ...]:
    """The rows and columns of the nearest cells of the grid."""
    return tuple(part.round().astype(np.intp).clip(0, _GRID - 1) for part in (places.imag, places.real))


def _write(ax: Axes, start: complex, turn: float, size: float, name: str, group: Group) -> None:
    """Write the class's marker at ``start``, and its name after it."""
    place, halo = (start.real, start.imag), [withStroke(linewidth=2.5, foreground="white")]
    ax.scatter(*place, s=30, color=group.colour, marker=group.marker, linewidths=0, path_effects=halo, zorder=5)
    layout = {"rotation": np.degrees(turn), "rotation_mode": "anchor", "va": "center", "textcoords": "offset points"}
    gap = (5 * np.cos(turn), 5 * np.sin(turn))
    ax.annotate(name, place, gap, size=size, path_effects=halo, zorder=5, **layout, **PLAIN)


def _name_the_rest(ax: Axes, middles: dict[str, complex | None], classes: dict[str, Group], rim: float) -> None:
    """Name on the rim the small regions, with a dotted line to each, and the classes that have points but no region."""
    small = {name: middle for name, middle in middles.items() if middle is not None}
    entries = [(float(np.angle(middle) % (2 * np.pi)), classes[name]) for name, middle in small.items()]
    entries += [(group.angles[0], group) for name, group in classes.items() if group.angles and name not in middles]
    for name, (x, y) in name_on_rim(ax, entries[:MOST_NAMES], rim).items():
        if name in small:
            ends = [small[name].real, x], [small[name].imag, y]
            ax.plot(*ends, "o:", color="black", linewidth=0.7, markersize=2.5, markevery=[0], zorder=4)
