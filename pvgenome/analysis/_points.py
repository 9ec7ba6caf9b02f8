"""Converts points between arrays, coordinate systems (charts) and the columns of a table of embeddings."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from pvgenome import geometry
from pvgenome._errors import InputError

Floats = NDArray[np.float64]
_Map = Callable[[Tensor, float], Tensor]

# From PV coordinates, and back.
_MAPS: dict[str, tuple[_Map, _Map]] = {
    "pv": (lambda x, c: x, lambda x, c: x),
    "poincare": (geometry.to_poincare, geometry.from_poincare),
    "hyperboloid": (geometry.to_lorentz, geometry.from_lorentz),
    "tangent": (geometry.log0, geometry.exp0),
}


def checked_points(x: ArrayLike, c: float) -> Floats:
    """Validate the points and c, and return the points as a float64 array (points, dimensions)."""
    array = np.array(x, dtype=np.float64, ndmin=2)
    if array.ndim != 2 or not array.size:
        raise InputError(f"Points are the rows of a matrix, and there must be some. These have shape {array.shape}.")
    if not np.isfinite(array).all():
        raise InputError(
            "Some points are not finite. Leave out unclassified records: table.dropna(subset='probability')."
        )
    if not 0 <= c < np.inf:
        raise InputError(f"c is -K, so it is 0 or more, not {c}.")
    return array


def to_chart(chart: str, x: Floats, c: float) -> Floats:
    """PV points in another chart."""
    if not c and chart in ("poincare", "hyperboloid"):
        raise InputError(f"This model is Euclidean, so its points have no {chart} coordinates. Use the chart 'pv'.")
    return _MAPS[chart][0](torch.tensor(x), c).numpy()


def from_chart(chart: str, x: Floats, c: float) -> Floats:
    """The inverse of ``to_chart``."""
    return _MAPS[chart][1](torch.tensor(x), c).numpy()


def point_columns(chart: str, x: Floats, c: float) -> pd.DataFrame:
    """PV points as columns that name their chart and count from 1. The hyperboloid's time is column 0."""
    values = to_chart(chart, x, c)
    first = 1 + x.shape[1] - values.shape[1]
    return pd.DataFrame(values, columns=[f"{chart}_{axis}" for axis in range(first, x.shape[1] + 1)])


def points(table: pd.DataFrame) -> tuple[Floats, float]:
    """Take the points and the curvature from a table of embeddings, in the form that the other functions need.

    Args:
        table: A table from `Model.embed` or `pvgenome embed`, in any chart, from one model.

    Returns:
        The points in PV coordinates, shape (rows, dimensions), and c, which is minus the curvature. An unclassified
            record gives a row of NaN; drop those first with `table.dropna(subset="probability")`.

    Example:
        >>> import pandas as pd
        >>> from pvgenome import analysis
        >>> table = pd.DataFrame({"curvature": [-1.0], "poincare_1": [0.5], "poincare_2": [0.0]})
        >>> x, c = analysis.points(table)
        >>> x.round(3), c
        (array([[1.333, 0.   ]]), 1.0)
    """
    charts = [chart for chart in _MAPS if f"{chart}_1" in table]
    if len(charts) != 1 or "curvature" not in table or table["curvature"].nunique() != 1:
        raise InputError("Give a table from `embed` with one or more rows, all from one model and in one chart.")
    c = abs(float(table["curvature"].iloc[0]))
    return from_chart(charts[0], table.filter(regex=rf"^{charts[0]}_\d+$").to_numpy(np.float64), c), c
