"""A hashed table from long DNA k-mers to labels, which finds the near relatives of the training records.

A slot holds one k-mer, as a few bits of its hash and a label. K-mers compete for the slots: those of many records, of
short records, and of places that no protein profile describes, win.
"""

from collections.abc import Callable

import numpy as np

from pvgenome.jit import Array, compiled, prefetch
from pvgenome.sequence import UNKNOWN, Sequences

K = 16
NO_KMER = -1

_CHECK_BITS = 9
_AHEAD = 32  # bases, by which a slot is fetched before it is needed
_AGREEMENT = 0.75
_CODING_PRIORITY = 0.25
# A factor on each k-mer's priority, drawn by its hash, which leaves even a long record some of its k-mers.
_RANDOM_FACTORS = (-np.log((np.arange(256) + 0.5) / 256)) ** -0.5


@compiled
def kmer_hashes(codes: Array) -> Array:
    """A 32-bit hash of the k-mer that ends at each base, the same on both strands; NO_KMER if it is incomplete."""
    hashes, forward, reverse, known = np.empty(len(codes), np.int64), 0, 0, 0
    for at in range(len(codes)):
        base = np.int64(codes[at])
        known = 0 if base == UNKNOWN else known + 1
        forward = (forward << 2 | base & 3) & 0xFFFFFFFF
        reverse = reverse >> 2 | (3 - base & 3) << 30
        mixed = min(forward, reverse) * 0x2C1B3C6D & 0xFFFFFFFF  # each step is reversible, so no two k-mers collide
        mixed = (mixed ^ mixed >> 15) * 0x297A2D39 & 0xFFFFFFFF
        hashes[at] = mixed ^ mixed >> 16 if known >= K else NO_KMER
    return hashes


@compiled
def look_up(table: Array, codes: Array) -> Array:
    """The label of the k-mer that ends at each base, or NO_KMER."""
    found = kmer_hashes(codes)
    for at in range(len(found)):
        prefetch(table, found[min(at + _AHEAD, len(found) - 1)] * len(table) >> 32)
        hashed = max(found[at], 0)
        entry = np.int64(table[np.uint64(hashed * len(table) >> 32)])
        match = (found[at] >= 0) & ((entry ^ hashed) & (2**_CHECK_BITS - 1) == 0)
        found[at] = (entry >> _CHECK_BITS) - 1 if match else NO_KMER
    return found


def chance_rates(table: Array, labels: int) -> Array:
    """(labels), how often a random k-mer gets each label: because it is in the table, or passes the check by chance."""
    sample = table[: 2**20] >> _CHECK_BITS
    fractions = np.bincount(sample, minlength=labels + 1)[1:] / len(sample)
    return fractions * (len(table) / (4**K / 2) + 2**-_CHECK_BITS)


def largest_label(table: Array) -> int:
    """The highest label in a table."""
    return int(table.max() >> _CHECK_BITS) - 1


def sorted_kmers(sequences: Sequences, coding: Callable[[int, int], Array], masked: Callable[[Array], Array]) -> Array:
    """Every k-mer's hash, record and whether it is coding, as one sorted number each."""
    entries, count = np.empty(len(sequences.codes), np.uint64), 0
    for record, codes in enumerate(sequences):
        count = _append(entries, count, kmer_hashes(masked(codes)), record, coding(record, len(codes)))
    entries = entries[:count]
    entries.sort()
    return entries


@compiled
def _append(entries: Array, count: int, hashes: Array, record: int, coding: Array) -> int:
    for at in range(len(hashes)):
        if hashes[at] != NO_KMER:
            entries[count] = np.uint64(hashes[at]) << np.uint64(32) | np.uint64(2 * record + coding[at])
            count += 1
    return count


@compiled
def fill_table(entries: Array, slots: int, weights: Array, lengths: Array, labels: Array, tops: Array) -> Array:
    """The table of the records with a weight above 0. ``tops`` gives each label's top-level ancestor."""
    table, votes = np.zeros(slots, np.uint16), np.zeros((2, len(tops)), np.float32)
    claims = (weights / np.sqrt(lengths.clip(200))).astype(np.float32)
    start, slot, strongest = 0, -1, 0.0
    while start < len(entries):
        hashed, end, priority, previous = np.int64(entries[start] >> np.uint64(32)), start, 0.0, -1
        while end < len(entries) and np.int64(entries[end] >> np.uint64(32)) == hashed:
            record, coding = divmod(np.int64(entries[end] & np.uint64(0xFFFFFFFF)), 2)
            priority += claims[record] * (record != previous) * (_CODING_PRIORITY if coding else 1)
            previous, end = record, end + 1
        if hashed * slots >> 32 != slot:
            slot, strongest = hashed * slots >> 32, 0.0
        priority *= _RANDOM_FACTORS[hashed * 0x9E3779B1 >> 24 & 0xFF]
        if priority > strongest:
            label = (
                labels[previous] if end == start + 1 else _consensus(entries[start:end], weights, labels, tops, votes)
            )
            if label != NO_KMER:
                table[slot], strongest = (label + 1) << _CHECK_BITS | hashed & (2**_CHECK_BITS - 1), priority
        start = end
    return table


@compiled
def _consensus(entries: Array, weights: Array, labels: Array, tops: Array, votes: Array) -> int:
    """The label on which most holders agree, or else its top-level ancestor if they agree on that, or NO_KMER."""
    total, best = 0.0, labels[np.int64(entries[0] & np.uint64(0xFFFFFFFF)) >> 1]
    for entry in entries:
        record = np.int64(entry & np.uint64(0xFFFFFFFF)) >> 1
        label, weight = labels[record], weights[record]
        votes[0, label] += weight * (label != tops[label])
        votes[1, tops[label]] += weight
        total += weight
        if (votes[1, tops[label]], votes[0, label]) > (votes[1, tops[best]], votes[0, best]):
            best = label
    specific, agreeing = 0.0, votes[1, tops[best]]
    own = votes[0, best]
    for entry in entries:
        label = labels[np.int64(entry & np.uint64(0xFFFFFFFF)) >> 1]
        specific += votes[0, label] * (tops[label] == tops[best])
        votes[0, label], votes[1, tops[label]] = 0, 0
    if agreeing < _AGREEMENT * total:
        return NO_KMER
    return best if own > 0 and own >= _AGREEMENT * specific else tops[best]
