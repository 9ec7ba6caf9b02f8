"""The look-up tables of one model."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pvgenome.align import BOUNDARY, FRAME_EDGE, STATES, ProfileIndex, profile_index, profile_starts
from pvgenome.features._kmers import K, chance_rates, largest_label
from pvgenome.jit import Array, in_huge_pages

_TYPES = {
    "kmers": np.int16,
    "states": np.uint8,
    "scores": np.int8,
    "votes": np.uint8,
    "tops": np.int64,
    "kmer_strands": np.uint8,
    "kmer_bits": np.float32,
    "senses": np.int8,
    "tailed": np.bool_,
    "domain_states": np.uint8,
    "domain_labels": np.int64,
    "domain_names": np.uint8,
}


@dataclass(frozen=True)
class Tables:
    """What a model knows of its training records. A *label* is the index of a node in its tree of labels.

    Attributes:
        kmers: (slots), the hashed table of DNA k-mers.
        states: (columns), the protein profiles end to end.
        scores: (states, 16), the score of each residue group in each state.
        votes: (profiles, labels), the fraction of each profile's members that have each label, out of 255.
        tops: (labels), each label's top-level ancestor.
        kmer_strands: (slots / 4), two bits for each slot. It may be empty.
        kmer_bits: (K + 1, labels), what a k-mer with each number of G and C adds to a match of each label.
        senses: (profiles), 1 if the profile is read from its elements' sense strand, -1 if from the other, or 0.
        tailed: (labels), whether a poly-A tail tells the strand of such an element.
        domain_states: (columns), the profiles of named domains, end to end.
        domain_labels: (domain profiles), the label of each.
        domain_names: A line of UTF-8 for each, such as ``RT`` or ``RT/Tekay``.
    """

    kmers: Array
    states: Array
    scores: Array
    votes: Array
    tops: Array
    kmer_strands: Array
    kmer_bits: Array
    senses: Array
    tailed: Array
    domain_states: Array
    domain_labels: Array
    domain_names: Array

    @cached_property
    def index(self) -> ProfileIndex:
        """The seed index of the profiles, which is made on first use and never stored."""
        return profile_index(self.states, self.scores)

    @cached_property
    def starts(self) -> Array:
        """The column before each profile."""
        return profile_starts(self.states)

    @cached_property
    def domain_index(self) -> ProfileIndex:
        """As ``index``, for the domains."""
        return profile_index(self.domain_states, self.scores)

    @cached_property
    def domains(self) -> list[str]:
        """The name of each domain profile."""
        return str(self.domain_names.tobytes(), "utf-8").split()

    @cached_property
    def chance_rates(self) -> Array:
        """(K + 1, labels), the fraction of random k-mers with each number of G and C that get each label."""
        return chance_rates(self.kmers, len(self.tops))

    def arrays(self) -> dict[str, Array]:
        """The arrays to store, in types that safetensors has."""
        return {name: getattr(self, name).view(kind) for name, kind in _TYPES.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], labels: int) -> Self:
        """The inverse of ``arrays``. Compiled loops check no bounds, so whatever they rely on is checked here."""
        if {name: array.dtype for name, array in arrays.items()} != _TYPES:
            raise ValueError("a table is missing, or has the wrong type")
        tables = cls(**{**arrays, "kmers": in_huge_pages(arrays["kmers"].view(np.uint16))})
        if not (
            tables.kmers.ndim == tables.states.ndim == tables.domain_states.ndim == 1
            and 0 < len(tables.kmers) < 2**31
            and 0 < len(tables.states) < 2**30
            and tables.scores.shape == (STATES, 16)
            and tables.votes.shape == (len(tables.starts), labels)
            and tables.tops.shape == tables.tailed.shape == (labels,)
            and tables.kmer_strands.shape in ((0,), (-(-len(tables.kmers) // 4),))
            and tables.kmer_bits.shape == (K + 1, labels)
            and tables.senses.shape == tables.starts.shape
            and 0 < len(tables.domain_states) < 2**30
            and tables.domain_labels.shape == profile_starts(tables.domain_states).shape == (len(tables.domains),)
        ):
            raise ValueError("its tables have the wrong shapes")
        stops = np.r_[tables.scores[BOUNDARY], tables.scores[:, FRAME_EDGE]] == -128
        ends = np.r_[tables.states[[0, -1]], tables.domain_states[[0, -1]]] == BOUNDARY
        if not (stops.all() and ends.all()):
            raise ValueError("its profiles have no ends")
        named = np.r_[tables.tops, tables.domain_labels]
        if largest_label(tables.kmers) >= labels or not np.isin(named, range(labels)).all():
            raise ValueError("its tables name labels that it does not have")
        return tables
