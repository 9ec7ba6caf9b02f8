"""Finds the sense strand of the training records. A program's library holds its families either way round."""

from typing import NamedTuple, Self

import numpy as np

from pvgenome.align import STOP, base_span, profile_starts, translate
from pvgenome.features._profile_learning import Members
from pvgenome.jit import Array, compiled
from pvgenome.sequence import Sequences
from pvgenome.structure import tail_strand

_AGREEMENT = 0.9
_SHORTEST_FRAME, _FRAME_LEAD = 150, 1.5  # in codons, and as a multiple of the longest on the other strand
_SHORTEST_SENSE_PROFILE = 115
_TAILED_FRACTION, _FEWEST_TAILS = 0.05, 5


class Orientation(NamedTuple):
    """1 for the sense strand, -1 for the other, and 0 where nothing decides.

    Attributes:
        records: (records), as each is written.
        profiles: (profiles), the strand of its elements from which each is read.
        tailed: The orders whose oriented records often have a poly-A tail, and nearly always at their 3' end.
    """

    records: Array
    profiles: Array
    tailed: Array

    @classmethod
    def of(cls, sequences: Sequences, members: Members, proteins: Array, curated: Array, orders: Array) -> Self:
        """Each record's first evidence of these: a known protein, a curator, one long open reading frame, or a tail.

        ``proteins`` and ``curated`` (records) say which stand for a known protein, and which a curator has oriented.
        """
        records, profiles, scores = members.strands(sequences.lengths)
        count = len(profile_starts(members.founders))
        of_proteins = _agreed(profiles, scores * proteins[records], count)
        known = _agreed(records, scores * of_proteins[profiles], len(sequences))
        known = np.where(known, known, curated | proteins)
        known = np.where(known, known, [_frame_strand(codes) for codes in sequences])

        tails = np.array([tail_strand(codes) for codes in sequences]) * ~proteins
        with_tail, oriented = (np.bincount(orders, abs(known) * mask) for mask in (abs(tails), ~proteins))
        often = with_tail >= np.maximum(_TAILED_FRACTION * oriented, _FEWEST_TAILS)
        tailed = np.flatnonzero(often & (_agreed(orders, tails * known, len(often)) > 0))
        known = np.where(known, known, tails * np.isin(orders, tailed))
        return cls(known.astype(np.int8), _agreed(profiles, scores * known[records], count), tailed)


def without_short_frames(senses: Array, states: Array) -> Array:
    """A short profile may be a chance reading frame, so it gives no strand unless it is known to be reversed."""
    lengths = np.diff(np.r_[profile_starts(states), len(states)])
    return np.where((senses > 0) & (lengths < _SHORTEST_SENSE_PROFILE), np.int8(0), senses)


def _agreed(groups: Array, votes: Array, count: int) -> Array:
    """(count), the sign of nearly all of each group's votes, or 0."""
    lead, total = np.bincount(groups, votes, count), np.bincount(groups, abs(votes), count)
    return (np.sign(lead) * (abs(lead) >= (2 * _AGREEMENT - 1) * total)).astype(np.int8)


@compiled
def _frame_strand(codes: Array) -> int:
    """DNA that is rich in GC has long open reading frames on both strands, which so decide nothing."""
    residues, longest, start = translate(codes), np.zeros(2, np.int64), 0
    for end in range(len(residues)):
        if residues[end] >= STOP:
            if end > start:
                reverse = int(base_span(len(codes), start, end - start)[2] < 0)
                longest[reverse] = max(longest[reverse], end - start)
            start = end + 1
    decided = longest.max() >= max(_SHORTEST_FRAME, _FRAME_LEAD * longest.min())
    return int(np.sign(longest[0] - longest[1]) * decided)
