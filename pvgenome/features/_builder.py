"""Builds look-up tables from labelled records, quickly enough to do so for many subsets of them."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from pvgenome.align import BLANK, BOUNDARY, profile_scores
from pvgenome.features._kmers import fill_table, sorted_kmers
from pvgenome.features._profile_learning import Members, column_frequencies, learn_prototypes, quantise
from pvgenome.features._tables import Tables
from pvgenome.jit import Array
from pvgenome.sequence import Sequences
from pvgenome.structure import without_simple_repeats

_MOST_SLOTS = 2**24
_SHORTEST_PROFILE = 30
_LONGEST_GAP = 16  # of blank columns within a profile


class TableBuilder:
    """Does the slow work once: aligning all records to the profiles' founders, and sorting their k-mers.

    Args:
        sequences: The records. The first ``training`` of them are the training split.
        training: See above. Only these found the profiles of tables that leave the other records out.
        labels: (records), each record's label.
        weights: (records), how much each record's vote counts.
        tops: (labels), each label's top-level ancestor.
        threads: How many threads may work at once.
        advance: Called with numbers of bases, which add up to twice the records' length.
    """

    def __init__(
        self,
        sequences: Sequences,
        training: int,
        labels: Array,
        weights: Array,
        tops: Array,
        threads: int,
        advance: Callable[[int], object],
    ) -> None:
        self._sequences, self._training = sequences, training
        self._labels, self._weights, self._tops = labels, weights, tops
        self._members = Members.find(sequences, training, threads, advance)
        self._kmers = sorted_kmers(sequences, self._members.coding, without_simple_repeats)

    def tables(self, included: Array) -> Tables:
        """The tables of the records for which ``included`` (records) is True."""
        weights, lengths = (self._weights * included).astype(np.float32), self._sequences.lengths
        slots = int(np.clip(2 * lengths[: self._training].sum(), 1, _MOST_SLOTS))
        kmers = fill_table(self._kmers, slots, weights, lengths, self._labels, self._tops)
        deep, frequencies, votes = self._columns(weights)
        states, kept = _compact(quantise(self._members.founders, deep, frequencies, self._prototypes))
        return Tables(kmers, states, profile_scores(self._prototypes), _fractions(votes[kept], self._tops), self._tops)

    def _columns(self, weights: Array) -> tuple[Array, Array, Array]:
        counts, depths, votes = self._members.count(self._sequences, weights, self._labels, len(self._tops))
        if not weights[self._training :].any():
            depths[self._members.training_columns :] = 0
        return *column_frequencies(counts, depths), votes

    @cached_property
    def _prototypes(self) -> Array:
        in_training = np.arange(len(self._sequences)) < self._training
        return learn_prototypes(self._columns((self._weights * in_training).astype(np.float32))[1])


def _compact(states: Array) -> tuple[Array, Array]:
    """The states without short profiles and long blank stretches, and which profiles are kept."""
    from scipy.ndimage import maximum_filter1d

    boundaries, informative = states == BOUNDARY, states > BLANK
    owners = np.cumsum(boundaries, dtype=np.int32) - 1
    kept = np.bincount(owners[informative], minlength=owners[-1] + 1) >= _SHORTEST_PROFILE
    needed = kept[owners] & (boundaries | maximum_filter1d(informative, _LONGEST_GAP + 1))
    needed[-1] = True
    return states[needed], kept[:-1]


def _fractions(votes: Array, tops: Array) -> Array:
    """Votes as fractions of 255. A vote for an order alone counts for the order, and hardly against a superfamily."""
    under, is_top = np.eye(len(tops), dtype=np.float32)[tops], tops == np.arange(len(tops))
    by_top, specific = votes @ under, (votes * ~is_top) @ under
    of_top = by_top / votes.sum(1, keepdims=True).clip(1e-9)
    within_top = votes / (specific + 0.1 * by_top)[:, tops].clip(1e-9)
    return np.round(255 * np.where(is_top, of_top, of_top[:, tops] * within_top)).astype(np.uint8)
