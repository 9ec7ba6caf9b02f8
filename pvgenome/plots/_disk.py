"""Projected points in the Poincaré disk or, for a Euclidean model, in the plane."""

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
from pvgenome.plots._style import GREY, PLAIN, STYLES, Style, canvas, short

OTHER = "(other classes)"
_ROOM = 1 - np.cos(np.radians(25))
_FARTHEST_RING = 4.0  # s times the distance, past which a ring would merge with the rim
_SECTORS, _MOST_NAMES = 72, 90


class Group(NamedTuple):
    """One class's rows, and the angles at which they gather, the main one first."""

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
    """The points by class, with the names on the rim, or shaded by ``values``. The caption gives the distortion."""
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


def caption(projection: Projection) -> list[str]:
    """Lines that say what the picture is, and how far to trust it."""
    space = f"Poincaré disk, K = {-projection.c:.2g}" if projection.c else "Euclidean plane"
    return [f"{space}; {len(projection.points):,} records. Rings mark the distance from the centre.", str(projection)]


def rim_radius(projection: Projection) -> float:
    """The disk's edge, or a circle round all Euclidean points."""
    return 1.0 if projection.c else 1.05 * float(np.linalg.norm(projection.points, axis=1).max() or 1)


def rings(projection: Projection) -> list[tuple[float, float]]:
    """Round distances from the origin, each with the radius at which it is drawn."""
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
    places = {name: _gatherings(angles[rows]) for name, rows in members.items()}
    ordered = sorted(members, key=lambda name: (places[name][0], name))
    looks = _styles({name: places[name] for name in ordered})
    found = [Group(name, members[name], places[name], *looks[name]) for name in ordered]
    return found if named.all() else [Group(OTHER, np.flatnonzero(~named), [0.0], GREY, ".", "circle"), *found]


def _styles(places: dict[str, list[float]]) -> dict[str, Style]:
    """A style of its own for each class, in a colour that no class close by has."""
    free, chosen = list(STYLES), {}
    spots: dict[str, list[float]] = {style.colour: [] for style in STYLES}
    for name in sorted(places, key=lambda name: -len(places[name])):
        room = {
            colour: 1 - np.cos(np.subtract.outer(places[name], taken)).max(initial=-2)
            for colour, taken in spots.items()
        }
        chosen[name] = next((style for style in free if room[style.colour] > _ROOM), free[0])
        free.remove(chosen[name])
        spots[chosen[name].colour] += places[name]
    return chosen


def _gatherings(angles: Floats) -> list[float]:
    """The middle of each unbroken arc that holds a good part of the angles, from 0 to 2 pi."""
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
    """Write each name with its mark beside its points, and give the radius that this needs, in rims."""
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
    """The sorted angles, pushed apart until names at them do not touch."""
    least = 2 * np.pi / (_MOST_NAMES + 20)
    for _ in range(500):
        overlap = (least - np.diff(angles, append=angles[0] + 2 * np.pi)).clip(min=0)
        angles = angles + (np.roll(overlap, 1) - overlap) / 2
    return angles
