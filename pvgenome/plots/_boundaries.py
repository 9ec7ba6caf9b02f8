"""A head's classes in a two-dimensional embedding."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from pvgenome._errors import InputError
from pvgenome.analysis import Projection, from_chart
from pvgenome.plots._disk import disk, groups, rim_radius
from pvgenome.plots._style import GREY, canvas

_GRID = 400


def boundaries(
    projection: Projection,
    labels: ArrayLike,
    classify: Callable[[torch.Tensor], torch.Tensor],
    classes: Sequence[str],
    *,
    title: str = "",
    ax: Axes | None = None,
) -> Figure:
    """``disk``, shaded by the likeliest class, with a line where each class's logit is 0: for an MLR, a geodesic.

    ``classify`` takes float32 PV points (n, 2) on the CPU to the logits of ``classes``, as ``network.classify`` does.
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
    likeliest = on_grid(logits.argmax(1))
    ax.imshow(
        likeliest, shades, vmin=0, vmax=len(classes), alpha=0.13, origin="lower", extent=extent, interpolation="nearest"
    )
    for logit, colour in zip(logits.T, colours, strict=True):
        if logit.min() < 0 < logit.max():
            ax.contour(u, v, on_grid(logit), [0], colors=[colour], linewidths=0.6, alpha=0.6, zorder=0.95)
    disk(projection, labels, title=title, ax=ax)
    ax.set_xlabel(f"{ax.get_xlabel()}\nShading is the likeliest class. A line is where its class's logit is 0.")
    return figure
