"""A sample of a genome's k-mers that is the same on both strands and in every copy, as it goes by their hashes."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from pvgenome.genome._assembly import Assembly
from pvgenome.jit import Array, compiled
from pvgenome.sequence import UNKNOWN, Codes
from pvgenome.structure import without_simple_repeats

LONGEST_KMER = 64
REVERSED = np.uint64(1 << 16)  # the one bit of a hash that differs between the strands

_BASES_PER_SAMPLING_STEP, _SPARSEST_SAMPLING = 64_000_000, 8


def sampling(size: int) -> int:
    """One k-mer in so many is counted, in a genome of that size."""
    return min(max(math.ceil(size / _BASES_PER_SAMPLING_STEP), 2), _SPARSEST_SAMPLING)


def stretches(assembly: Assembly) -> Iterator[tuple[Codes, int, int]]:
    """Each part without its simple repeats, where that begins in the row, and how many bases are of the part before."""
    for part in map(assembly.part, assembly.parts()):
        before = min(part.start, LONGEST_KMER)
        codes = part.codes[part.start - part.origin - before : part.end - part.origin]
        yield without_simple_repeats(codes), part.start - before, before


@compiled
def mark(base: int, width: int) -> int:
    """What makes a k-mer's composition: 1 for G or C if a base has two bits, and for a pyrimidine if it has one."""
    return (base ^ base >> 1 & width >> 1) & 1


@compiled
def sampled_kmers(codes: Array, width: int, span: int, limits: Array) -> tuple[Array, Array]:
    """The last base and the hash of each sampled k-mer of ``span`` bases, which have ``width`` bits each.

    A k-mer is sampled if its hash ends in 16 bits below the one of the ``limits`` for its number of ``mark``s.
    """
    ends, hashes = np.empty(len(codes) + 1, np.int32), np.empty(len(codes) + 1, np.uint64)
    digit, bits = (1 << width) - 1, span * width
    forward, reverse, known, count, marks = 0, 0, 0, 0, 0
    for at in range(len(codes)):
        base: Any = np.int64(codes[at])
        known = 0 if base == UNKNOWN else known + 1
        marks += mark(base & digit, width) - mark(forward >> (bits - width), width)
        forward = (forward << width | base & digit) & ((1 << bits) - 1)
        reverse = reverse >> width | (~base & digit) << (bits - width)
        mixed = np.uint64(min(forward, reverse) + 1) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
        hashed = (mixed ^ mixed >> np.uint64(32)) & ~REVERSED | REVERSED * np.uint64(forward > reverse)
        ends[np.uint64(count)], hashes[np.uint64(count)] = at, hashed
        count += (known >= span) & (np.int64(hashed & np.uint64(0xFFFF)) < limits[np.uint64(marks)])
    return ends[:count], hashes[:count]
