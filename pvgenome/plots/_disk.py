"""Projected points in the Poincaré disk or, for a Euclidean model, in the plane."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from pvgenome._errors import InputError
from pvgenome.analysis import Floats, Projection, radii
from pvgenome.labels import repeat_order
from pvgenome.plots._class_colours import class_colour, is_repeat_class
from pvgenome.plots._style import GREY, PLAIN, STYLES, Style, canvas, short

OTHER = "(other classes)"
_COLOUR_SEPARATION = 1 - np.cos(np.radians(25))
_FARTHEST_RING = 4.0  # sqrt(c) times the distance beyond which a ring would merge with the rim
_RING_GAP = 0.12
_SECTORS, MOST_NAMES = 72, 90
_NAME_SIZE = 9  # in points, for the most or the longest names
NO_NAMES = 1.03  # the reach of a disk that has no names on its rim


class Group(NamedTuple):
    """One class's rows, its style, and the angles at which its points cluster, the largest cluster first."""

    name: str
    rows: NDArray[np.intp]
    angles: list[float]
    colour: str
    marker: str
    hollow: bool = False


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
    (figure, ax), xy, reach = canvas(ax, 9, 11), projection.disk, NO_NAMES
    if values is not None:
        (x, y), size = xy.T, _point_size(len(xy))
        dots = ax.scatter(x, y, c=np.asarray(values, dtype=float), s=size, linewidths=0, cmap="viridis")
        figure.colorbar(dots, ax=ax, shrink=0.6).set_label(short(getattr(values, "name", None) or "value"), **PLAIN)
    else:
        classes = groups(xy, np.full(len(xy), "") if labels is None else labels)
        draw_classes(ax, xy, classes)
        if labels is not None:
            entries, names = _rim_entries(classes), [group.name for group in classes]
            longest = max(len(short(name)) for name in names)
            size = max(min(_text_size(ax), 17 * _text_size(ax) / max(longest, 1), 800 / len(entries)), _NAME_SIZE)
            name_on_rim(ax, entries, rim_radius(projection), size)
            reach = reach_of_names(names, size)
    draw_frame(ax, projection, reach, title)
    return figure


def draw_classes(ax: Axes, xy: Floats, classes: list[Group]) -> None:
    """Draw each class's points in its style."""
    for group in classes:
        (x, y), size = xy[group.rows].T, _point_size(len(xy))
        ax.scatter(x, y, size, group.colour, marker=group.marker, linewidths=0, alpha=0.8)


def _text_size(ax: Axes) -> float:
    """In points. It follows the axes' width, so that a picture can still be read when it is shrunk to a phone's."""
    return float(np.clip(2.4 * ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi, _NAME_SIZE, 17))


def _point_size(count: int) -> float:
    return float(np.clip(25_000 / count, 4, 40))


def draw_frame(ax: Axes, projection: Projection, reach: float, title: str) -> None:
    """Draw the rim, the rings, the title and the caption. The axes extend to ``reach`` times the rim's radius."""
    rim, size = rim_radius(projection), _text_size(ax)
    backing = {"boxstyle": "round,pad=0.1", "facecolor": "white", "edgecolor": "none", "alpha": 0.85}
    ax.add_patch(Circle((0, 0), rim, fill=False, color="black" if projection.c else GREY, linewidth=1))
    for distance, radius in rings(projection):
        ax.add_patch(Circle((0, 0), radius, fill=False, color="#CCCCCC", linewidth=0.6, zorder=0.9))
        ax.text(0, -radius, f"{distance:g}", size=size, ha="center", va="center", zorder=4, bbox=backing)
    ax.set(xlim=(-reach * rim, reach * rim), ylim=(-reach * rim, reach * rim), aspect="equal", xticks=[], yticks=[])
    ax.set_frame_on(False)
    ax.set_title(textwrap.fill(short(title, 90), 56), size=1.1 * size, **PLAIN)
    ax.set_xlabel(textwrap.fill(" ".join(caption(projection)), 66), size=size)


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
    found = [(0.0, -np.inf)]
    for tick in ticks:  # towards the rim they crowd, and their labels would cover each other
        radius = float(np.tanh(s * tick / 2)) if s else tick
        found += [(tick, radius)] * (radius - found[-1][1] >= _RING_GAP * rim_radius(projection))
    return found[1:]


def groups(xy: Floats, labels: ArrayLike, styles: Sequence[Style] = STYLES) -> list[Group]:
    """The classes in their order round the circle. If the styles run out, the smallest classes are one grey group."""
    names = pd.Series(np.asarray(labels, dtype=object)).map(str)
    if len(names) != len(xy):
        raise InputError(f"Give one label for each of the {len(xy):,} points, not {len(names):,}.")
    named = names.isin(names.value_counts().index[: len(styles)])
    angles = np.arctan2(xy[:, 1], xy[:, 0])
    members = {name: np.flatnonzero(names == name) for name in names[named].unique()}
    places = {name: _cluster_angles(angles[rows]) for name, rows in members.items()}
    ordered = sorted(members, key=lambda name: (places[name][0], name))
    chosen = _styles({name: places[name] for name in ordered}, styles[: max(len(ordered), len(STYLES))])
    found = [Group(name, members[name], places[name], *chosen[name]) for name in ordered]
    return found if named.all() else [Group(OTHER, np.flatnonzero(~named), [0.0], GREY, "."), *found]


def _styles(places: dict[str, list[float]], styles: Sequence[Style]) -> dict[str, Style]:
    """Give each class its own style, in a colour that no nearby class has. A class of repeats has its fixed colour."""
    chosen, shapes = dict[str, Style](), list(dict.fromkeys(style[1:] for style in styles))
    for name in sorted(filter(is_repeat_class, places), key=lambda name: (repeat_order(name), name)):
        chosen[name] = Style(class_colour(name), *shapes[len(chosen) % len(shapes)])
    free = [style for style in styles if (style.colour.lower(), *style[1:]) not in chosen.values()]
    places = {name: angles for name, angles in places.items() if name not in chosen}
    spots: dict[str, list[float]] = {style.colour: [] for style in styles}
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


def _rim_entries(classes: list[Group]) -> list[tuple[float, Group]]:
    """Each class at the angle of each of its clusters or, if that would crowd the rim, of its largest."""
    entries = [(angle, group) for group in classes for angle in group.angles]
    if len(entries) > MOST_NAMES or len(classes) < 5:
        entries = [(group.angles[0], group) for group in classes]
    return entries


def name_on_rim(
    ax: Axes, entries: list[tuple[float, Group]], rim: float, size: float = _NAME_SIZE
) -> dict[str, tuple[float, float]]:
    """Write each class's name and marker outside the rim, near its angle. Returns the places of the markers."""
    entries, places = sorted(entries, key=lambda entry: entry[0]), {}
    for angle, (_, group) in zip(_spread(np.array([angle for angle, _ in entries]), size), entries, strict=True):
        x, y = rim * np.cos(angle), rim * np.sin(angle)
        places[group.name] = (1.04 * x, 1.04 * y)
        ax.scatter(*places[group.name], s=4 * size, color=group.colour, marker=group.marker, linewidths=0)
        turn, side = (np.degrees(angle), "left") if x >= 0 else (np.degrees(angle) + 180, "right")
        layout = {"rotation": turn, "rotation_mode": "anchor", "ha": side, "va": "center"}
        ax.text(1.08 * x, 1.08 * y, short(group.name), size=size, **layout, **PLAIN)
    return places


def reach_of_names(names: Sequence[str], size: float = _NAME_SIZE) -> float:
    """The radius that the names on the rim need, relative to the rim's."""
    return 1.1 / (1 - 0.00175 * size * max(len(short(name)) for name in names))


def _spread(angles: Floats, size: float) -> Floats:
    """Move the sorted angles apart until names written at them do not overlap."""
    least = 2 * np.pi / (MOST_NAMES + 20) * size / _NAME_SIZE
    for _ in range(500):
        overlap = (least - np.diff(angles, append=angles[:1] + 2 * np.pi)).clip(min=0)
        angles = angles + (np.roll(overlap, 1) - overlap) / 2
    return angles
