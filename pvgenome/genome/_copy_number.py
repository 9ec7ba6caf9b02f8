"""How often each k-mer occurs in one haplotype of a genome, without its duplications.

There are two kinds of k-mer. One is exact. The other is twice as long and tells only purines from pyrimidines, so it
survives transitions, which are most of the mutations in an old copy.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np
import torch

from pvgenome.genome._assembly import Assembly, read_assembly
from pvgenome.genome._sampling import rounded_up, sampled_kmers, sampling
from pvgenome.genome._stages import Advance
from pvgenome.genome._survey import Survey, survey
from pvgenome.jit import Array, compiled, in_threads, prefetch
from pvgenome.sequence import Codes, Record, within

_BITS_PER_BASE = 2, 1
_SLOTS_PER_BUCKET, _LOAD = 8, 0.5
_COUNT_BITS = 7  # of a slot's 16. The others check the hash
_MOST = 2**_COUNT_BITS - 1
_LEVELS = np.array([1.0, 3.0, 8.0, 24.0])  # numbers of other copies, each of which has a track
_AHEAD = 24  # k-mers, by which a bucket is fetched before it is needed
_MOST_BITS = 62
_MEAN_CHANCE_COPIES, _MOST_CHANCE_COPIES = 0.03, 0.1  # of all k-mers, and of any that is sampled
_CLIPPED_COPIES = 0.5  # in that mean, so that a few extreme k-mers do not lengthen all
_TRAINING_SIZE = 30_000_000

COPY_TRACKS = len(_BITS_PER_BASE) * len(_LEVELS)


@dataclass(frozen=True)
class KmerCounts:
    """The counts of a sample of a genome's k-mers, the same on both strands.

    Attributes:
        tables: (2, slots), a hashed table for each kind of k-mer.
        size: The genome's number of known bases outside duplications.
        spans: (2), the length of each kind.
        limits: (2, longest + 1), for ``sampled_kmers``. They leave out the k-mers that recur by their composition.
    """

    tables: Array
    size: int
    spans: Array
    limits: Array

    @classmethod
    def empty(cls, size: int, compositions: Array) -> Self:
        """Tables for a genome of that size and those ``Survey.compositions``.

        They take 4 bytes a base at 100 Mb, and 1 from 500 Mb on.
        """
        buckets = math.ceil(rounded_up(size) / sampling(size) / _LOAD / _SLOTS_PER_BUCKET) + 1
        tables, limits = np.zeros((2, buckets * _SLOTS_PER_BUCKET), np.uint16), np.zeros((2, _MOST_BITS + 1), np.int64)
        spans = np.zeros(2, np.int64)
        for kind, width in enumerate(_BITS_PER_BASE):
            spans[kind], copies = _span_and_chance_copies(max(size, 2**18), compositions[kind], width)
            limits[kind, : len(copies)] = 2**16 // sampling(size) * (copies <= _MOST_CHANCE_COPIES)
        return cls(tables, size, spans, limits)

    def add(self, codes: Codes, skipped: Array, threads: int) -> None:
        """Count the k-mers that end outside the spans ``skipped``. Each table has one thread, so the order is fixed."""

        def count(kind: int) -> None:
            ends, hashes = self._sample(codes, kind)
            _count(self.tables[kind], hashes[~within(skipped, ends)])

        in_threads(count, range(len(self.tables)), threads)

    def tracks(self, codes: Codes, bin_size: int, out: Array) -> None:
        """Fill (bins, ``COPY_TRACKS``) with about the fraction of k-mers that have each level of other copies.

        A larger genome has more copies of its genes too, so the levels rise with its size.
        """
        others = np.arange(-1, _MOST).clip(0)[:, None] / max(1, self.size / _TRAINING_SIZE) ** (1 / 3)
        values = ((others / _LEVELS).clip(max=1) ** 2 * sampling(self.size) / bin_size).astype(np.float32)
        for kind, columns in enumerate(np.split(out, len(self.tables), axis=1)):
            ends, hashes = self._sample(codes, kind)
            bins = (ends - self.spans[kind] // 2) // bin_size
            _add_rows(columns, bins, values, _look_up(self.tables[kind], hashes))

    def _sample(self, codes: Codes, kind: int) -> tuple[Array, Array]:
        return sampled_kmers(codes, _BITS_PER_BASE[kind], self.spans[kind], self.limits[kind])


def count_kmers(assembly: Assembly, surveyed: Survey, advance: Advance) -> KmerCounts:
    """Those of the whole genome, without its simple repeats and duplicates. ``advance`` counts bases."""
    counts, duplicates = KmerCounts.empty(surveyed.unique, surveyed.compositions), surveyed.duplicates
    for codes, origin, before in assembly.stretches():
        own = duplicates[(duplicates[:, 1] > origin) & (duplicates[:, 0] < origin + len(codes))] - origin
        counts.add(codes, np.r_[[[0, before]], own.clip(before)], torch.get_num_threads())
        advance(len(codes) - before)
    return counts


def count_kmers_of(codes: Codes) -> KmerCounts:
    """As ``annotate`` would count them in a genome of that one contig."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "bases")
        assembly = Assembly(path, read_assembly([Record("", codes)], path, int))
        return count_kmers(assembly, survey(assembly, int), int)


def _span_and_chance_copies(size: int, windows: Array, width: int) -> tuple[int, Array]:
    """The length at which few k-mers have another copy by chance, and the copies of one with each number of marks.

    Chance is a genome of independent bases whose composition varies as that of the ``windows`` does.
    """
    marked, weights = (np.arange(len(windows)) + 0.5) / len(windows), windows / max(windows.sum(), 1)
    span = 2 * math.ceil(math.log2(size) / 2 + 4) // width
    while True:
        marks = np.arange(span + 1)
        each = weights @ (marked[:, None] ** marks * (1 - marked[:, None]) ** (span - marks))
        copies = 2 * size * each / width**span
        fractions = each * [math.comb(span, count) for count in marks]
        if fractions @ copies.clip(max=_CLIPPED_COPIES) <= _MEAN_CHANCE_COPIES or span == _MOST_BITS // width:
            return span, copies if width == 2 else (copies + copies[::-1]) / 2
        span += 1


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
