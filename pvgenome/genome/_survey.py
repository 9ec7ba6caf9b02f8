"""What must be known of the whole assembly before its k-mers are counted: its composition, and its duplications."""

from dataclasses import dataclass

import numpy as np

from pvgenome.genome._assembly import Assembly
from pvgenome.genome._duplications import DuplicationFinder
from pvgenome.genome._sampling import mark
from pvgenome.genome._stages import Advance
from pvgenome.jit import Array, compiled
from pvgenome.sequence import UNKNOWN, painted

_WINDOW = 128


@dataclass(frozen=True)
class Survey:
    """Places are in the assembly's row.

    Attributes:
        compositions: (2, window + 1): how many windows have each number of G and C, and of pyrimidines. Simple repeats
            are left out.
        duplicates: (spans, 2), each of which repeats an earlier stretch: of another haplotype, say.
        arrays: (spans, 2), the tandem arrays, whose units may be tens of kilobases long.
        known: The number of known bases.
        unique: The number of those outside the duplicates, which is about the size of one haplotype.
        gc: The fraction of known bases that are G or C.
    """

    compositions: Array
    duplicates: Array
    arrays: Array
    known: int
    unique: int
    gc: float

    @property
    def depth(self) -> float:
        """How often the assembly holds a single-copy sequence: 1 if it is haploid, and 2 with both haplotypes."""
        return max(self.known, 1) / max(self.unique, 1)


def survey(assembly: Assembly, advance: Advance) -> Survey:
    """``advance`` counts bases."""
    known, compositions = int(assembly.contigs.known.sum()), np.zeros((2, _WINDOW + 1), np.int64)
    finder = DuplicationFinder(known)
    for codes, origin, before in assembly.stretches():
        finder.add(codes, origin, before)
        _count_windows(codes[before:], compositions)
        advance(len(codes) - before)
    duplicates, arrays = finder.spans()
    gc, unique = np.int64(0), np.int64(0)
    for part in map(assembly.part, assembly.parts()):
        own = part.codes[part.start - part.origin : part.end - part.origin]
        gc += np.count_nonzero(own - np.uint8(1) < 2)
        unique += np.count_nonzero((own != UNKNOWN) & ~painted(duplicates - part.start, len(own)))
    return Survey(compositions, duplicates, arrays, known, int(unique), float(gc / max(known, 1)))


@compiled
def _count_windows(codes: Array, compositions: Array) -> None:
    gc = pyrimidines = known = 0
    for base in codes:
        if base != UNKNOWN:
            gc, pyrimidines, known = gc + mark(base, 2), pyrimidines + mark(base, 1), known + 1
        if known == _WINDOW:
            compositions[0, gc] += 1
            compositions[1, pyrimidines] += 1
            gc = pyrimidines = known = 0
