"""Spans of a sequence, as the rows of an array that begin with a start and an end."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Spans = NDArray[np.int64]


def union(spans: Spans) -> Spans:
    """(spans, 2), in order and apart."""
    starts, ends = np.sort(spans[:, 0]), np.sort(spans[:, 1])
    breaks = np.flatnonzero(starts[1:] > ends[:-1])
    return np.stack([np.r_[starts[:1], starts[breaks + 1]], np.r_[ends[breaks], ends[-1:]]], axis=1)


def within(spans: Spans, places: NDArray[Any]) -> NDArray[np.bool_]:
    """Which places lie in one of the spans of a ``union``."""
    inside: NDArray[np.bool_] = np.searchsorted(spans.ravel(), places, "right") % 2 == 1
    return inside


def covered(spans: Spans, others: Spans) -> NDArray[np.int64]:
    """How many bases of each of the ``others`` lie in the spans of a ``union``."""
    edges = np.r_[others[:, :2].min(initial=0), spans.ravel()]
    sums = np.r_[0, (np.diff(edges) * (np.arange(len(edges) - 1) % 2)).cumsum()]
    last = np.searchsorted(edges[1:], others[:, :2], "right")
    bases: NDArray[np.int64] = np.diff(sums[last] + (others[:, :2] - edges[last]) * (last % 2))[:, 0]
    return bases


def painted(spans: Spans, length: int) -> NDArray[np.bool_]:
    """Which of so many bases lie in the spans, which are in order and do not overlap."""
    runs = np.diff(np.r_[0, spans[:, :2].ravel().clip(0, length), length])
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs)


def runs_of(mask: NDArray[np.bool_]) -> Spans:
    """The spans in which the mask is true."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def outside(spans: Spans, others: Spans) -> tuple[NDArray[np.int64], Spans]:
    """What the ``others`` have outside the spans of a ``union``: the index of each part's owner, and the parts."""
    gaps = np.r_[np.iinfo(np.int64).min, spans.ravel(), np.iinfo(np.int64).max].reshape(-1, 2)
    first, last = gaps[:, 1].searchsorted(others[:, 0], "right"), gaps[:, 0].searchsorted(others[:, 1])
    owners = np.arange(len(others)).repeat(last - first)
    parts = gaps[np.arange(len(owners)) + (last - (last - first).cumsum())[owners]]
    return owners, parts.clip(others[owners, :1], others[owners, 1:2])
