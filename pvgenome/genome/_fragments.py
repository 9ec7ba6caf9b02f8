"""Settles what each base is: a family's copy, else part of an intact LTR element, else what the segmenter found.

The result is a table of *fragments* in the assembly's row, which do not overlap. Those of one insertion have one
``copy``. A fragment without an alignment has the ``target`` -1.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pvgenome.align import PIECE
from pvgenome.genome._classification import LTR
from pvgenome.genome._context import Context
from pvgenome.genome._rows import new_rows, spans_of
from pvgenome.jit import Array
from pvgenome.labels import UNKNOWN_LABEL, repeat_order
from pvgenome.sequence import outside, union

_SHORTEST_REST, _REST_PROBABILITY, _SHORTEST_TANDEM = 250, 0.75, 20
_LONGEST_FILLED, _AT_AN_END = 50, 50
_SHORTEST_NESTED, _MOST_OF_NESTED, _ALL_OF_NESTED = 1000, 0.5, 0.9


def unexplained(pieces: Array, context: Context) -> Array:
    """What the pieces and the intact elements leave of the segmenter's rows. Their edges are rough, so not slivers."""
    rows, bins, intact = context.rows, context.bins, outside(spans_of(context.nested), spans_of(context.intact))[1]
    owners, spans = outside(union(np.r_[spans_of(pieces), intact]), spans_of(rows))
    rest, lengths = rows[owners], spans[:, 1] - spans[:, 0]
    is_whole = lengths == rest["end"] - rest["start"]
    is_sure = (lengths >= _SHORTEST_REST) & (bins.means(spans).probability >= _REST_PROBABILITY)
    rest["start"], rest["end"] = spans.T
    return rest[is_whole | np.where(context.elements[rest["label"]], is_sure, lengths >= _SHORTEST_TANDEM)]


def fragments(
    pieces: Array, copies: Array, families: Sequence[str], rows: Array, labels: Sequence[str]
) -> pd.DataFrame:
    """The pieces with their ``copies`` and their ``families``' labels, and the rows, whose codes are of ``labels``."""
    aligned = pd.DataFrame(pieces).assign(
        label=np.array(families, dtype=object)[pieces["target"]], probability=1.0, period=0, copy=copies
    )
    return _in_order(aligned, _unaligned(rows, labels, len(pieces) + np.arange(len(rows))))


def with_ltr_elements(
    table: pd.DataFrame, elements: Array, lengths: Array, labels: Sequence[str]
) -> tuple[pd.DataFrame, Array]:
    """The fragments with each element as one copy from end to end, but for what is nested in it; and those copies.

    ``lengths`` has that of each family.
    """
    starts, ends, copies = (table[name].to_numpy(copy=True) for name in ("start", "end", "copy"))
    is_aligned, sizes = table.target.to_numpy() >= 0, (table.target_end - table.target_start).groupby(table["copy"])
    share = sizes.transform("sum").to_numpy() / np.append(lengths, 1)[table.target]
    is_alike = table.label.map({label: _may_be_ltr(label) for label in table.label.unique()}).to_numpy(bool)
    is_other = ~is_alike & (
        (share >= _MOST_OF_NESTED) | ((ends - starts >= _SHORTEST_NESTED) & (table.period.to_numpy() == 0))
    )
    numbers, first_number = copies.max(initial=0) + 1 + np.arange(len(elements)), copies.max(initial=0) + 1
    firsts = elements["start"].copy()
    gaps: list[tuple[int, int, int]] = []
    for index in reversed(range(len(elements))):  # so that a nested one comes before its host
        start, inner_start, inner_end, end = elements[index].item()[:4]
        own = np.arange(*starts.searchsorted([start, end]))
        marks = np.array([start, inner_start, inner_end, end])
        at_mark = (abs(np.c_[starts[own], ends[own]][..., None] - marks) <= _AT_AN_END).any((1, 2))
        is_nested = is_other[own] | (is_aligned[own] & (share[own] >= _ALL_OF_NESTED))
        is_nested &= ~np.isin(copies[own], copies[own][at_mark])
        copies[own[~is_nested & (copies[own] < first_number)]] = numbers[index]
        inner = elements[index + 1 : firsts.searchsorted(end)]
        taken = np.r_[np.c_[starts[own], ends[own]], spans_of(inner)]
        members = own[copies[own] == numbers[index]]
        for low, high in outside(union(taken), marks[None, ::3])[1].tolist():
            before, after = members[ends[members] == low], members[starts[members] == high]
            if high - low > _LONGEST_FILLED or not len(before) + len(after):
                gaps.append((low, high, index))
            elif len(before):
                ends[before] = high
            else:
                starts[after] = low
    spans = np.array(gaps, np.int64).reshape(-1, 3)
    filling = new_rows(spans, elements["label"][spans[:, 2]], 1.0)
    filling["strand"] = elements["strand"][spans[:, 2]]
    table = table.assign(start=starts, end=ends, copy=copies)
    return _in_order(table, _unaligned(filling, labels, numbers[spans[:, 2]])), numbers


def _may_be_ltr(label: str) -> bool:
    return label == UNKNOWN_LABEL or repeat_order(label) == LTR


def _unaligned(rows: Array, labels: Sequence[str], copies: Array) -> pd.DataFrame:
    own = {name: rows[name] for name in ("start", "end", "strand", "period")}
    label = np.array(labels, dtype=object)[rows["label"]]
    return pd.DataFrame(np.zeros(len(rows), PIECE)).assign(
        **own, target=-1, label=label, probability=rows["score"], copy=copies
    )


def _in_order(*tables: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([table.astype({"label": object}) for table in tables]).sort_values("start", ignore_index=True)
