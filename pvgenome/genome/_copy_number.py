"""How often each k-mer occurs in a genome.

There are two kinds of k-mer. One is exact. The other is twice as long and tells only purines from pyrimidines, so it
survives transitions, which are most of the mutations in an old copy.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from pvgenome.genome._assembly import Assembly
from pvgenome.genome._stages import Advance
from pvgenome.jit import Array, compiled, in_threads, prefetch
from pvgenome.sequence import UNKNOWN, Codes
from pvgenome.structure import without_simple_repeats

_BITS_PER_BASE = 2, 1
_SLOTS_PER_BUCKET, _LOAD = 8, 0.5
_COUNT_BITS = 7  # of a slot's 16. The others check the hash
_MOST = 2**_COUNT_BITS - 1
_BASES_PER_SAMPLING_STEP, _SPARSEST_SAMPLING = 64_000_000, 8
_LEVELS = np.array([1.0, 3.0, 8.0, 24.0])  # numbers of other copies, each of which has a track
_AHEAD = 24  # k-mers, by which a bucket is fetched before it is needed
_LONGEST_KMER = 64
_TRAINING_SIZE = 30_000_000

COPY_TRACKS = len(_BITS_PER_BASE) * len(_LEVELS)


@dataclass(frozen=True)
class KmerCounts:
    """The counts of a sample of a genome's k-mers, the same on both strands.

    Attributes:
        tables: (2, slots), a hashed table for each kind of k-mer.
        size: The genome's number of known bases, which sets the length of the k-mers and the sampling.
    """

    tables: Array
    size: int

    @classmethod
    def empty(cls, size: int) -> Self:
        """Tables for a genome of that size. They take 4 bytes a base at 100 Mb, and 1 from 500 Mb on."""
        buckets = math.ceil(size / _sampling(size) / _LOAD / _SLOTS_PER_BUCKET) + 1
        return cls(np.zeros((len(_BITS_PER_BASE), buckets * _SLOTS_PER_BUCKET), np.uint16), size)

    def add(self, codes: Codes, first: int, threads: int) -> None:
        """Count the k-mers that end at ``first`` or later. Each table has one thread, so the order is fixed."""

        def count(kind: int) -> None:
            ends, hashes = self._sample(codes, kind)
            _count(self.tables[kind], hashes[np.searchsorted(ends, first) :])

        in_threads(count, range(len(self.tables)), threads)

    def tracks(self, codes: Codes, bin_size: int, out: Array) -> None:
        """Fill (bins, ``COPY_TRACKS``) with about the fraction of k-mers that have each level of other copies.

        A larger genome has more copies of its genes too, so the levels rise with its size.
        """
        others = np.arange(-1, _MOST).clip(0)[:, None] / max(1, self.size / _TRAINING_SIZE) ** (1 / 3)
        values = ((others / _LEVELS).clip(max=1) ** 2 * _sampling(self.size) / bin_size).astype(np.float32)
        for kind, columns in enumerate(np.split(out, len(self.tables), axis=1)):
            ends, hashes = self._sample(codes, kind)
            bins = (ends - self._bits // _BITS_PER_BASE[kind] // 2) // bin_size
            _add_rows(columns, bins, values, _look_up(self.tables[kind], hashes))

    @property
    def _bits(self) -> int:
        """So many that under one k-mer in a hundred has another copy by chance."""
        return 2 * math.ceil(math.log2(max(self.size, 2**18)) / 2 + 4)

    def _sample(self, codes: Codes, kind: int) -> tuple[Array, Array]:
        return _sampled_kmers(codes, _BITS_PER_BASE[kind], self._bits, 2**16 // _sampling(self.size))


def count_kmers(assembly: Assembly, advance: Advance) -> KmerCounts:
    """Those of the whole genome, without its simple repeats. ``advance`` counts bases."""
    counts = KmerCounts.empty(int(assembly.contigs.known.sum()))
    for part in map(assembly.part, assembly.parts()):
        before = min(part.start, _LONGEST_KMER)
        codes = part.codes[part.start - part.origin - before : part.end - part.origin]
        counts.add(without_simple_repeats(codes), before, torch.get_num_threads())
        advance(len(codes))
    return counts


def _sampling(size: int) -> int:
    """One k-mer in so many is counted."""
    return min(max(math.ceil(size / _BASES_PER_SAMPLING_STEP), 2), _SPARSEST_SAMPLING)


@compiled
def _sampled_kmers(codes: Array, width: int, bits: int, limit: int) -> tuple[Array, Array]:
    """The last base and the hash of each k-mer whose hash ends in 16 bits below ``limit``. A base is ``width`` bits."""
    ends, hashes = np.empty(len(codes) + 1, np.int32), np.empty(len(codes) + 1, np.uint64)
    digit, mask, span = (1 << width) - 1, (1 << bits) - 1, bits // width
    forward, reverse, known, count = 0, 0, 0, 0
    for at in range(len(codes)):
        base = np.int64(codes[at])
        known = 0 if base == UNKNOWN else known + 1
        forward = (forward << width | base & digit) & mask
        reverse = reverse >> width | (~base & digit) << (bits - width)
        mixed = np.uint64(min(forward, reverse) + 1) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
        ends[np.uint64(count)], hashes[np.uint64(count)] = at, mixed ^ mixed >> np.uint64(32)
        count += (known >= span) & (np.int64(hashes[np.uint64(count)] & np.uint64(0xFFFF)) < limit)
    return ends[:count], hashes[:count]


@compiled
def _place(table: Array, hashed: np.uint64) -> tuple[np.uint64, np.uint16]:
    """The first slot of the k-mer's bucket, and the bits that tell it from the others there."""
    bucket = (hashed >> np.uint64(32)) * np.uint64(len(table) // _SLOTS_PER_BUCKET) >> np.uint64(32)
    return bucket * np.uint64(_SLOTS_PER_BUCKET), np.uint16(hashed >> np.uint64(16) & np.uint64(0xFFFF - _MOST))


@compiled
def _count(table: Array, hashes: Array) -> None:
    """A k-mer whose bucket is full is not counted."""
    for index, hashed in enumerate(hashes):
        prefetch(table, np.int64(_place(table, hashes[min(index + _AHEAD, len(hashes) - 1)])[0]))
        first, check = _place(table, hashed)
        for slot in range(first, first + np.uint64(_SLOTS_PER_BUCKET)):
            if not table[slot] or table[slot] ^ check <= _MOST:
                table[slot] = check | min((table[slot] & _MOST) + 1, _MOST)
                break


@compiled
def _look_up(table: Array, hashes: Array) -> Array:
    counts = np.zeros(len(hashes), np.uint8)
    for index, hashed in enumerate(hashes):
        prefetch(table, np.int64(_place(table, hashes[min(index + _AHEAD, len(hashes) - 1)])[0]))
        (first, check), count = _place(table, hashed), 0
        for offset in range(_SLOTS_PER_BUCKET):
            entry = table[first + np.uint64(offset)]
            count += (entry & _MOST) * (entry ^ check <= _MOST)
        counts[index] = count
    return counts


@compiled
def _add_rows(out: Array, bins: Array, values: Array, counts: Array) -> None:
    for index in range(len(bins)):
        if counts[index] > 1:
            for level in range(values.shape[1]):
                out[bins[index], level] += values[counts[index], level]
