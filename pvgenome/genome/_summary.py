"""What a table of repeats adds up to: masks, totals by class, and densities along the contigs."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pvgenome.labels import order_and_superfamily
from pvgenome.sequence import painted


def masks(repeats: pd.DataFrame, lengths: "pd.Series[int]") -> Iterator[NDArray[np.bool_]]:
    """For each contig of ``lengths``, which is indexed by name, the bases that lie in a repeat."""
    edges, rows = repeats[["start", "end"]].to_numpy(), repeats.groupby("contig", sort=False).indices
    for name, length in lengths.items():
        yield painted(edges[rows.get(name, [])], length)


def with_orders(repeats: pd.DataFrame) -> pd.DataFrame:
    """The repeats with their ``order``, ``superfamily`` and number of ``bases``."""
    parts = {label: order_and_superfamily(label) for label in repeats.label.unique()}
    orders, superfamilies = (
        repeats.label.map({label: parts[label][level] for label in parts}).astype(str) for level in (0, 1)
    )
    return repeats.assign(order=orders, superfamily=superfamilies, bases=repeats.end - repeats.start)


def summary(repeats: pd.DataFrame, size: int) -> pd.DataFrame:
    """A row for each class of ``with_orders``, with the largest order first, and its largest superfamily."""
    table = repeats.groupby(["order", "superfamily"]).bases.agg(count="size", bases="sum").reset_index()
    ranked = table.assign(total=table.groupby("order").bases.transform("sum"))
    ranked = ranked.sort_values(["total", "order", "bases"], ascending=[False, True, False], kind="stable")
    return table.loc[ranked.index].assign(percent=100 * table.bases / max(size, 1)).reset_index(drop=True)


def densities(repeats: pd.DataFrame, lengths: "pd.Series[int]", window: int) -> pd.DataFrame:
    """The fraction of each window that each order covers, with the contigs end to end in the order of ``lengths``.

    The index is each window's start, and there is a column for each order.
    """
    offsets, size = lengths.cumsum() - lengths, int(lengths.sum())
    edges, columns = np.append(np.arange(0, size, window), size), {}
    placed = repeats.assign(first=repeats.start + repeats.contig.map(offsets)).dropna(subset="first")
    for order, rows in placed.sort_values("first").groupby("order"):
        total = rows.bases.cumsum()
        places, covered = np.c_[rows["first"], rows["first"] + rows.bases], np.c_[total - rows.bases, total]
        columns[order] = np.diff(np.interp(edges, places.ravel(), covered.ravel())) / np.diff(edges)
    return pd.DataFrame(columns, index=edges[:-1])
