"""A hashed table from long DNA k-mers to labels, which finds the near relatives of the training records.

A slot holds one k-mer, as a few bits of its hash and a label. K-mers compete for the slots: those of many records, of
short records, and of places that no protein profile describes, win. Two more bits for each slot, kept apart,
say on which strand of its elements the k-mer lies.
"""

from collections.abc import Callable

import numpy as np

from pvgenome.jit import Array, compiled, prefetch
from pvgenome.sequence import UNKNOWN, Sequences

K = 16
NO_KMER = -1

_CHECK_BITS = 9
_MOST_BITS = 9
_CODING, _REVERSED = 1, 2  # the flags of a k-mer in a record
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


@compiled
def _direction(codes: Array, end: int) -> int:
    """1 if the k-mer that ends there comes before its reverse complement in the alphabet, -1 if after, or else 0."""
    for offset in range(K // 2):
        difference = 3 - np.int64(codes[end - offset]) - np.int64(codes[end + 1 - K + offset])
        if difference:
            return np.sign(difference)
    return 0


@compiled
def kmer_strands(strands: Array, slots: int, codes: Array, found: Array) -> Array:
    """For each k-mer that ``look_up`` found: 1 if it lies as on its elements' sense strand, -1 if reversed, or 0."""
    out = np.zeros(len(codes), np.int8)
    if len(strands):
        for at, hashed in enumerate(kmer_hashes(codes)):
            if found[at] != NO_KMER:
                slot = hashed * slots >> 32
                out[at] = _direction(codes, at) * (((strands[slot // 4] >> 2 * (slot % 4)) + 1 & 3) - 1)
    return out


@compiled
def gc_counts(codes: Array) -> Array:
    """How many G and C the k-mer has that ends at each base."""
    counts, count = np.empty(len(codes), np.uint8), 0
    for at in range(len(codes)):
        count += (0 < codes[at] < 3) - (at >= K and 0 < codes[at - K] < 3)
        counts[at] = count
    return counts


def chance_rates(table: Array, labels: int) -> Array:
    """(K + 1, labels), how often a random k-mer with each number of G and C gets each label.

    The corpus is far from even in its composition: a k-mer of A and T alone is found ten times as often as most.
    """
    rng, size = np.random.default_rng(0), 2**20
    strong = rng.random(size, np.float32) < np.linspace(-0.05, 1.05, size, dtype=np.float32)
    codes = (3 * rng.integers(2, size=size, dtype=np.uint8)) ^ strong
    cells = gc_counts(codes).astype(np.int64) * (labels + 1) + look_up(table, codes) + 1
    counts = np.bincount(cells, minlength=(K + 1) * (labels + 1)).reshape(K + 1, -1)
    return counts[:, 1:] / counts.sum(1, keepdims=True)


def with_descendants(rates: Array, tops: Array) -> Array:
    """``chance_rates`` in which those of an order include its superfamilies'."""
    return np.where(tops == np.arange(len(tops)), rates @ np.eye(len(tops))[tops], rates)


def kmer_bits(table: Array, tops: Array) -> Array:
    """(K + 1, labels), how surprising each k-mer is. A rare label gains nothing, as k-mers are not independent."""
    rates = with_descendants(chance_rates(table, len(tops)), tops)
    return (-np.log2(rates.clip(2**-_MOST_BITS))).astype(np.float32)


def largest_label(table: Array) -> int:
    """The highest label in a table."""
    return int(table.max() >> _CHECK_BITS) - 1


def sorted_kmers(
    sequences: Sequences, rows: Array, coding: Callable[[int, int], Array], masked: Callable[[Array], Array]
) -> Array:
    """Every k-mer of those records: its hash, record, direction and whether it is coding, as one sorted number."""
    entries, count = np.empty(len(sequences.codes), np.uint64), 0
    for record in rows.tolist():
        codes = sequences[record]
        count = _append(entries, count, masked(codes), record, coding(record, len(codes)))
    entries = entries[:count]
    entries.sort()
    return entries


@compiled
def _append(entries: Array, count: int, codes: Array, record: int, coding: Array) -> int:
    for at, hashed in enumerate(kmer_hashes(codes)):
        if hashed != NO_KMER:
            flags = _REVERSED * (_direction(codes, at) < 0) + _CODING * coding[at]
            entries[count] = np.uint64(hashed) << np.uint64(32) | np.uint64(record << 2 | flags)
            count += 1
    return count


@compiled
def _holder(entry: np.uint64) -> tuple[int, int]:
    """The record and the flags."""
    return divmod(np.int64(entry & np.uint64(0xFFFFFFFF)), 4)


@compiled
def fill_table(
    entries: Array, slots: int, weights: Array, lengths: Array, orientations: Array, labels: Array, tops: Array
) -> tuple[Array, Array]:
    """The table of the records with a weight above 0, and its strands. ``tops`` is as in ``Tables``."""
    table, strands = np.zeros(slots, np.uint16), np.zeros(-(-slots // 4), np.uint8)
    claims, votes = (weights / np.sqrt(lengths.clip(200))).astype(np.float32), np.zeros((2, len(tops)), np.float32)
    start, slot, strongest = 0, -1, 0.0
    while start < len(entries):
        hashed, end, priority, previous = np.int64(entries[start] >> np.uint64(32)), start, 0.0, -1
        while end < len(entries) and np.int64(entries[end] >> np.uint64(32)) == hashed:
            record, flags = _holder(entries[end])
            priority += claims[record] * (record != previous) * (_CODING_PRIORITY if flags & _CODING else 1)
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
                strand, shift = _agreed_strand(entries[start:end], weights, orientations), 2 * (slot % 4)
                strands[slot // 4] = strands[slot // 4] & ~(3 << shift) | (strand & 3) << shift
        start = end
    return table, strands


@compiled
def _agreed_strand(entries: Array, weights: Array, orientations: Array) -> int:
    """The k-mer's direction on the sense strand of most holders whose orientation is known, or 0."""
    lead = total = 0.0
    for entry in entries:
        record, flags = _holder(entry)
        vote = weights[record] * orientations[record] * (-1 if flags & _REVERSED else 1)
        lead, total = lead + vote, total + abs(vote)
    return int(np.sign(lead)) if abs(lead) >= (2 * _AGREEMENT - 1) * total else 0


@compiled
def _consensus(entries: Array, weights: Array, labels: Array, tops: Array, votes: Array) -> int:
    """The label on which most holders agree, or else its top-level ancestor if they agree on that, or NO_KMER."""
    total, best = 0.0, labels[_holder(entries[0])[0]]
    for entry in entries:
        record = _holder(entry)[0]
        label, weight = labels[record], weights[record]
        votes[0, label] += weight * (label != tops[label])
        votes[1, tops[label]] += weight
        total += weight
        if (votes[1, tops[label]], votes[0, label]) > (votes[1, tops[best]], votes[0, best]):
            best = label
    specific, agreeing = 0.0, votes[1, tops[best]]
    own = votes[0, best]
    for entry in entries:
        label = labels[_holder(entry)[0]]
        specific += votes[0, label] * (tops[label] == tops[best])
        votes[0, label], votes[1, tops[label]] = 0, 0
    if agreeing < _AGREEMENT * total:
        return NO_KMER
    return best if own > 0 and own >= _AGREEMENT * specific else tops[best]
