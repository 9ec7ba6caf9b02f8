"""Builds look-up tables from labelled records, quickly enough to do so for many subsets of them."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pvgenome.align import profile_scores
from pvgenome.features._domain_learning import learn_domains
from pvgenome.features._kmers import fill_table, kmer_bits, sorted_kmers
from pvgenome.features._orientation import Orientation, without_short_frames
from pvgenome.features._profile_learning import Members, column_frequencies, compacted, learn_prototypes, quantise
from pvgenome.features._tables import Tables
from pvgenome.jit import Array
from pvgenome.sequence import Sequences
from pvgenome.structure import without_simple_repeats

_MOST_SLOTS = 2**24


class Known(NamedTuple):
    """What is known of each record.

    Attributes:
        labels: Its label.
        weights: How much its vote counts.
        oriented: Whether a curator has put it on the sense strand.
        domains: Empty, unless it only stands for a protein: then ``RT``, ``RT/Tekay``, or ``any`` for no one domain.
    """

    labels: Array
    weights: Array
    oriented: Array
    domains: Array


class TableBuilder:
    """Does the slow work once: aligning all records to the profiles' founders, and sorting their k-mers.

    Args:
        sequences: The records. The first ``training`` of them are the training split.
        training: See above. Only these found the profiles of tables that leave the other records out.
        known: What is known of them.
        tops: (labels), each label's top-level ancestor.
        threads: How many threads may work at once.
        advance: Called with numbers of bases, which add up to twice the records' length.
    """

    def __init__(
        self,
        sequences: Sequences,
        training: int,
        known: Known,
        tops: Array,
        threads: int,
        advance: Callable[[int], object],
    ) -> None:
        self._sequences, self._training, self._known, self._tops = sequences, training, known, tops
        self._members, proteins = Members.find(sequences, training, threads, advance), known.domains != ""
        self._kmers = sorted_kmers(sequences, np.flatnonzero(~proteins), self._members.coding, without_simple_repeats)
        self._orientation = Orientation.of(sequences, self._members, proteins, known.oriented, tops[known.labels])

    def tables(self, included: Array) -> Tables:
        """The tables of the records for which ``included`` (records) is True, and of all named domains."""
        labels, tops, orientation = self._known.labels, self._tops, self._orientation
        weights, lengths = (self._known.weights * included).astype(np.float32), self._sequences.lengths
        slots = int(np.clip(2 * lengths[: self._training].sum(), 1, _MOST_SLOTS))
        kmers, strands = fill_table(self._kmers, slots, weights, lengths, orientation.records, labels, tops)
        deep, frequencies, votes = self._columns(weights)
        states, kept = compacted(quantise(self._members.founders, deep, frequencies, self._prototypes))
        scores, votes = profile_scores(self._prototypes), _fractions(votes[kept], tops)
        tailed = np.isin(tops, orientation.tailed)
        bits, senses = kmer_bits(kmers, tops), without_short_frames(orientation.profiles[kept], states)
        return Tables(kmers, states, scores, votes, tops, strands, bits, senses, tailed, *self._domains)

    @cached_property
    def _domains(self) -> tuple[Array, Array, Array]:
        return learn_domains(self._sequences, self._known.labels, self._known.domains, self._prototypes)

    def _columns(self, weights: Array) -> tuple[Array, Array, Array]:
        counts, depths, votes = self._members.count(self._sequences, weights, self._known.labels, len(self._tops))
        if not weights[self._training :].any():
            depths[self._members.training_columns :] = 0
        return *column_frequencies(counts, depths), votes

    @cached_property
    def _prototypes(self) -> Array:
        in_training = np.arange(len(self._sequences)) < self._training
        return learn_prototypes(self._columns((self._known.weights * in_training).astype(np.float32))[1])


def _fractions(votes: Array, tops: Array) -> Array:
    """Votes as fractions of 255. A vote for an order alone counts for the order, and hardly against a superfamily."""
    under, is_top = np.eye(len(tops), dtype=np.float32)[tops], tops == np.arange(len(tops))
    by_top, specific = votes @ under, (votes * ~is_top) @ under
    of_top = by_top / votes.sum(1, keepdims=True).clip(1e-9)
    within_top = votes / (specific + 0.1 * by_top)[:, tops].clip(1e-9)
    return np.round(255 * np.where(is_top, of_top, of_top[:, tops] * within_top)).astype(np.uint8)
