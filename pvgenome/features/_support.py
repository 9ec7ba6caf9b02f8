"""Which match in a record speaks most strongly for a label."""

from typing import NamedTuple

import numpy as np

from pvgenome.features._record_search import BITS, DNA, END, PROTEIN, START, STRAND
from pvgenome.jit import Array

# Below these scores, random DNA of a few kilobases often has a match.
_SIGNIFICANT_BITS = np.array([28, 38])


class Support(NamedTuple):
    """For each record, the strongest significant match. Where there is none, ``kind`` is empty.

    Attributes:
        kind: ``DNA`` or ``protein``.
        start: The match's first base, counted from 0.
        end: The base after its last.
        strand: 1 or -1 where a protein, oriented k-mers or a poly-A tail decide it, and otherwise 0.
    """

    kind: Array
    start: Array
    end: Array
    strand: Array


def strongest_support(matches: Array, labels: Array) -> Support:
    """From ``Found.matches`` (records, 2, labels, 4) and a label for each record."""
    rows = np.arange(len(labels))
    own = matches[rows, :, labels]
    bits = own[..., BITS] * (own[..., BITS] >= _SIGNIFICANT_BITS)
    best = own[rows, bits.argmax(1)].astype(np.int64)
    kind = np.where(bits.any(1), np.where(bits.argmax(1) == DNA, "DNA", "protein"), "")
    lead = own[:, PROTEIN, STRAND] * bits[:, PROTEIN] + own[:, DNA, STRAND] * bits[:, DNA].clip(1)
    return Support(kind, best[:, START], best[:, END], np.sign(lead).astype(int))


def has_protein(matches: Array) -> Array:
    """(records), whether any label has a significant protein match."""
    return matches[:, PROTEIN, :, BITS].max(1) >= _SIGNIFICANT_BITS[PROTEIN]


def best_of_windows(matches: Array, owners: Array, origins: Array, records: int) -> Array:
    """Each record's best matches from those of its windows, (windows, 2, labels, 4).

    ``owners`` gives each window's record. ``origins`` (windows, 3) gives its start and end in that record, and 1 if it
    was searched on the other strand.
    """
    start, end, flipped = origins.T[..., None, None]
    moved = matches.copy()
    moved[..., START] = np.where(flipped, end - matches[..., END], start + matches[..., START])
    moved[..., END] = np.where(flipped, end - matches[..., START], start + matches[..., END])
    moved[..., STRAND] *= 1 - 2 * flipped
    best = np.zeros((records, *matches.shape[1:]), np.float32)
    best[owners] = moved
    for window in np.flatnonzero(np.bincount(owners)[owners] > 1):
        better = moved[window, ..., BITS] > best[owners[window], ..., BITS]
        best[owners[window]][better] = moved[window][better]
    return best
