"""Projected points in the Poincaré disk or, for a Euclidean model, in the plane."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from pvgenome._errors import InputError
from pvgenome.analysis import Floats, Projection, from_chart, radii
from pvgenome.plots._style import GREY, PLAIN, STYLES, Style, canvas, short

_GRID = 400
OTHER = "(other classes)"
_COLOUR_SEPARATION = 1 - np.cos(np.radians(25))
_FARTHEST_RING = 4.0  # sqrt(c) times the distance beyond which a ring would merge with the rim
_SECTORS, _MOST_NAMES = 72, 90


class Group(NamedTuple):
    """One class's rows, its style, and the angles at which its points cluster, the largest cluster first."""

    name: str
    rows: NDArray[np.intp]
    angles: list[float]
    colour: str
    marker: str
    symbol: str


def disk(
    projection: Projection,
    labels: ArrayLike | None = None,
    *,
    values: ArrayLike | None = None,
    title: str = "",
    ax: Axes | None = None,
) -> Figure:
    """Plot projected embeddings in the Poincaré disk or, for a Euclidean model, in the plane.

    The caption says how much the projection distorts distances.

    Args:
        projection: The result of `analysis.project`.
        labels: The class of each point, shape (points,). Each class gets a colour, a marker and its name on the rim.
            Classes beyond the largest 56 are grey.
        values: A number for each point, shape (points,), to colour by instead of the labels.
        title: The plot's title.
        ax: The axes to draw on. By default, a new figure is made.

    Returns:
        The figure.

    Example:
        >>> from pvgenome import analysis, plots
        >>> projection = analysis.project([[0, 1], [2, 0], [3, 1]], c=1.0)
        >>> plots.disk(projection, ["LTR", "SINE", "SINE"])
        <Figure size ... with 1 Axes>
    """
    (figure, ax), xy, rim = canvas(ax, 9, 10), projection.disk, rim_radius(projection)
    size = float(np.clip(25_000 / len(xy), 4, 40))
    ax.add_patch(Circle((0, 0), rim, fill=False, color="black" if projection.c else GREY, linewidth=1))
    for distance, radius in rings(projection):
        ax.add_patch(Circle((0, 0), radius, fill=False, color="#CCCCCC", linewidth=0.6, zorder=0.9))
        ax.text(0, -radius, f"{distance:g}", size=8, color="#555555", ha="center", va="bottom", zorder=4)
    (x, y), reach = xy.T, 1.03
    if values is not None:
        dots = ax.scatter(x, y, c=np.asarray(values, dtype=float), s=size, linewidths=0, cmap="viridis")
        figure.colorbar(dots, ax=ax, shrink=0.6).set_label(short(getattr(values, "name", None) or "value"), **PLAIN)
    else:
        classes = groups(xy, np.full(len(xy), "") if labels is None else labels)
        for group in classes:
            ax.scatter(x[group.rows], y[group.rows], size, group.colour, marker=group.marker, linewidths=0, alpha=0.8)
        reach = reach if labels is None else _name_on_rim(ax, classes, rim)
    ax.set(xlim=(-reach * rim, reach * rim), ylim=(-reach * rim, reach * rim), aspect="equal", xticks=[], yticks=[])
    ax.set_frame_on(False)
    ax.set_title(short(title, 90), **PLAIN)
    ax.set_xlabel("\n".join(caption(projection)), size=9)
    return figure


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

    Each region is shaded by its most probable class. A line marks where a class's logit is 0; for an MLR head, that
    line is a geodesic.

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
    (figure, ax), c, rim = canvas(ax, 9, 10), projection.c, rim_radius(projection)
    u, v = np.meshgrid(*[np.linspace(-rim, rim, _GRID)] * 2)
    inside = np.hypot(u, v) < 0.999 * rim
    places = np.column_stack([u[inside], v[inside]])
    x = torch.tensor(from_chart("poincare", places / c**0.5, c) if c else places, dtype=torch.float32)
    with torch.no_grad():
        logits = classify(x).numpy()

    def on_grid(values: ArrayLike) -> np.ndarray:
        grid = np.full(u.shape, np.nan)
        grid[inside] = values
        return grid

    drawn = {group.name: group.colour for group in groups(projection.disk, labels)}
    colours = [drawn.get(name, GREY) for name in classes]
    shades, extent = ListedColormap(colours), (-rim, rim, -rim, rim)
    predicted = on_grid(logits.argmax(1))
    ax.imshow(
        predicted, shades, vmin=0, vmax=len(classes), alpha=0.13, origin="lower", extent=extent, interpolation="nearest"
    )
    for logit, colour in zip(logits.T, colours, strict=True):
        if logit.min() < 0 < logit.max():
            ax.contour(u, v, on_grid(logit), [0], colors=[colour], linewidths=0.6, alpha=0.6, zorder=0.95)
    disk(projection, labels, title=title, ax=ax)
    ax.set_xlabel(f"{ax.get_xlabel()}\nShading shows the most probable class. Lines show where a logit is 0.")
    return figure


def caption(projection: Projection) -> list[str]:
    """Lines that describe the space and the distortion of the projection."""
    space = f"Poincaré disk, K = {-projection.c:.2g}" if projection.c else "Euclidean plane"
    return [f"{space}; {len(projection.points):,} records. Rings mark the distance from the centre.", str(projection)]


def rim_radius(projection: Projection) -> float:
    """The radius of the disk's edge, or of a circle around all Euclidean points."""
    return 1.0 if projection.c else 1.05 * float(np.linalg.norm(projection.points, axis=1).max() or 1)


def rings(projection: Projection) -> list[tuple[float, float]]:
    """The distances from the origin to mark with rings, each with the radius at which it is drawn."""
    farthest, s = float(radii(projection.points, projection.c).max() or 1), projection.c**0.5
    farthest = min(farthest, _FARTHEST_RING / s) if s else farthest
    ticks = [float(tick) for tick in MaxNLocator(4).tick_values(0, farthest) if 0 < tick <= farthest]
    return [(tick, float(np.tanh(s * tick / 2)) if s else tick) for tick in ticks]


def groups(xy: Floats, labels: ArrayLike) -> list[Group]:
    """The classes in their order round the circle. Those past the largest 56 are one grey group."""
    names = pd.Series(np.asarray(labels, dtype=object)).map(str)
    if len(names) != len(xy):
        raise InputError(f"Give one label for each of the {len(xy):,} points, not {len(names):,}.")
    named = names.isin(names.value_counts().index[: len(STYLES)])
    angles = np.arctan2(xy[:, 1], xy[:, 0])
    members = {name: np.flatnonzero(names == name) for name in names[named].unique()}
    places = {name: _cluster_angles(angles[rows]) for name, rows in members.items()}
    ordered = sorted(members, key=lambda name: (places[name][0], name))
    styles = _styles({name: places[name] for name in ordered})
    found = [Group(name, members[name], places[name], *styles[name]) for name in ordered]
    return found if named.all() else [Group(OTHER, np.flatnonzero(~named), [0.0], GREY, ".", "circle"), *found]


def _styles(places: dict[str, list[float]]) -> dict[str, Style]:
    """Give each class its own style, in a colour that no nearby class has."""
    free, chosen = list(STYLES), {}
    spots: dict[str, list[float]] = {style.colour: [] for style in STYLES}
    for name in sorted(places, key=lambda name: -len(places[name])):
        room = {
            colour: 1 - np.cos(np.subtract.outer(places[name], taken)).max(initial=-2)
            for colour, taken in spots.items()
        }
        chosen[name] = next((style for style in free if room[style.colour] > _COLOUR_SEPARATION), free[0])
        free.remove(chosen[name])
        spots[chosen[name].colour] += places[name]
    return chosen


def _cluster_angles(angles: Floats) -> list[float]:
    """The median angle, from 0 to 2 pi, of each unbroken arc in which many of the angles lie."""
    turns = angles / (2 * np.pi) % 1
    sectors = (turns * _SECTORS).astype(int) % _SECTORS
    counts = np.bincount(sectors, minlength=_SECTORS)
    start = int(counts.argmin())
    filled = np.roll(counts, -start) > 0.1 * counts.max()
    arcs = np.roll(np.where(filled, (~filled).cumsum(), -1), start)[sectors]
    sizes = pd.Series(arcs[arcs >= 0]).value_counts()
    unwrapped = (turns - start / _SECTORS) % 1 + start / _SECTORS
    large = sizes.index[: max(((sizes > sizes.max() / 10) & (sizes >= 10)).sum(), 1)]
    return [2 * np.pi * (float(np.median(unwrapped[arcs == arc])) % 1) for arc in large]


def _name_on_rim(ax: Axes, classes: list[Group], rim: float) -> float:
    """Write each class's name and marker beside its points. Returns the radius needed, relative to the rim's."""
    entries = [(angle, group) for group in classes for angle in group.angles]
    if len(entries) > _MOST_NAMES or len(classes) < 5:
        entries = [(group.angles[0], group) for group in classes]
    entries.sort(key=lambda entry: entry[0])
    for angle, (_, group) in zip(_spread(np.array([angle for angle, _ in entries])), entries, strict=True):
        x, y = rim * np.cos(angle), rim * np.sin(angle)
        ax.scatter(1.04 * x, 1.04 * y, s=36, color=group.colour, marker=group.marker, linewidths=0)
        turn, side = (np.degrees(angle), "left") if x >= 0 else (np.degrees(angle) + 180, "right")
        layout = {"rotation": turn, "rotation_mode": "anchor", "ha": side, "va": "center"}
        ax.text(1.08 * x, 1.08 * y, short(group.name), size=9, **layout, **PLAIN)
    return 1.12 + 0.024 * max(len(short(group.name)) for group in classes)


def _spread(angles: Floats) -> Floats:
    """Move the sorted angles apart until names written at them do not overlap."""
    least = 2 * np.pi / (_MOST_NAMES + 20)
    for _ in range(500):
        overlap = (least - np.diff(angles, append=angles[0] + 2 * np.pi)).clip(min=0)
        angles = angles + (np.roll(overlap, 1) - overlap) / 2
    return angles
