"""The one record of an alignment."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pvgenome.jit import Array


class Hit(NamedTuple):
    """A local alignment of a query to a target. Positions count from 0 on the plus strands, and ends are left out.

    Attributes:
        start: In the query.
        end: In the query.
        target: The target's index.
        target_start: In that target.
        target_end: In that target.
        strand: 1, or -1 if the query matches the target's reverse complement.
        score: The sum of its pairs' scores, less the costs of its gaps.
        bits: The score by which hits are compared. It allows for composition, and simple repeats add nothing to it.
        evalue: How many hits with as many bits chance would give, for this query and these targets.
        transitions: Among the pairs of known bases.
        transversions: Likewise.
        operations: A code for each column, in the query's order: 0, 1 and 2 for CIGAR's M, I and D.
        by_protein: Whether it was found, and is scored, in translation. It then has no gaps.
    """

    start: int
    end: int
    target: int
    target_start: int
    target_end: int
    strand: int
    score: int
    bits: float
    evalue: float
    transitions: int
    transversions: int
    operations: Array
    by_protein: bool = False

    @property
    def cigar(self) -> str:
        """Along the query's plus strand. I is bases that only the query has, and D bases that only the target has."""
        edges = np.flatnonzero(np.diff(self.operations.astype(np.int8), prepend=-1, append=-1)).tolist()
        return "".join(f"{end - start}{'MID'[self.operations[start]]}" for start, end in pairwise(edges))

    @property
    def pairs(self) -> int:
        """The number of columns without a gap."""
        return len(self.operations) - int(np.count_nonzero(self.operations))

    @property
    def divergence(self) -> float:
        """The fraction of the aligned pairs that are substitutions."""
        return (self.transitions + self.transversions) / self.pairs

    @property
    def identity(self) -> float:
        """The fraction of all columns that match."""
        return (self.pairs - self.transitions - self.transversions) / len(self.operations)
