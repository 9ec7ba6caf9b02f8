"""A sample of a genome's k-mers that is the same on both strands and in every copy, as it goes by their hashes."""

import math
from typing import Any

import numpy as np

from pvgenome.jit import Array, compiled
from pvgenome.sequence import UNKNOWN, Codes

REVERSED = np.uint64(1 << 16)  # the one bit of a hash that differs between the strands

_BASES_PER_SAMPLING_STEP, _SPARSEST_SAMPLING = 64_000_000, 8
_LANDMARK_SIZE, _LANDMARKS = 31, 32


def sampling(size: int) -> int:
    """One k-mer in so many is counted, in a genome of that size."""
    return min(max(math.ceil(size / _BASES_PER_SAMPLING_STEP), 2), _SPARSEST_SAMPLING)


def rounded_up(size: int) -> int:
    """To five significant bits. In a hashed table of that size, the same k-mers collide after a small change."""
    step = 1 << max(size.bit_length() - 5, 0)
    return -(-size // step) * step


def landmark(codes: Codes) -> tuple[int, bool]:
    """The middle base of the k-mer with the lowest hash of those that occur once, and whether that is reversed.

    It is the same k-mer on either strand of a contig, and nearly always after the contig's ends are trimmed.
    """
    limit = min(2**16 * _LANDMARKS // max(len(codes), 1) + 1, 2**16)
    ends, hashes = sampled_kmers(codes, 2, _LANDMARK_SIZE, np.full(_LANDMARK_SIZE + 1, limit))
    best = _lowest_single(hashes << np.uint64(48) | hashes >> np.uint64(17))  # by the bits that were sampled first
    return (int(ends[best]) - _LANDMARK_SIZE // 2, bool(hashes[best] & REVERSED)) if best >= 0 else (0, False)


@compiled
def _lowest_single(keys: Array) -> int:
    order = np.argsort(keys)
    for rank, own in enumerate(order):
        if (not rank or keys[order[rank - 1]] != keys[own]) and (
            own == order[-1] or keys[order[rank + 1]] != keys[own]
        ):
            return int(own)
    return -1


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
