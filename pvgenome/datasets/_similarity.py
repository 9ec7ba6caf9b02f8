"""Groups near-copies, on either strand, by the k-mers that they have in common.

A sample of each sequence's k-mers is indexed, and *all* k-mers of every sequence are looked up in that index. Only
long sequences are sampled, so a short one is compared as precisely in a large set as in a small one.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import scipy  # loads its subpackages on first use
from numpy.typing import NDArray

from pvgenome.sequence import Codes, Sequences, canonical, kmers

_Kmers = NDArray[np.uint32]
_Pairs = NDArray[np.int64]

_K = 14
# Copies that are 90% identical have 0.9^14 = 23% of their k-mers in common, and at 87% identity this fraction.
_LEAST_FRACTION, _FEWEST_KMERS = 0.15, 3
_INDEXED_KMERS, _SMALLEST_SAMPLE = 20_000_000, 128
_MOST_SEQUENCES_PER_KMER = 200  # in the index, which keeps the cost of a large family linear
_ROWS_AT_ONCE, _BASES_AT_ONCE = 1000, 4_000_000
_HASH_MULTIPLIER = 2654435761
# For each period of a simple repeat, how many bases of a k-mer may break it. One substitution breaks two.
_BREAKS_BY_PERIOD = {1: 4, 2: 2, 3: 2, 4: 2, 5: 1, 6: 1}
_SIMPLE_MARGIN = 4  # k-mers beside a simple one, which are mostly the same bases


def similarity_groups(sequences: Sequences, names: Sequence[str] = (), kinds: Sequence[str] = ()) -> NDArray[np.int64]:
    """A group number for each sequence. Near-copies, fragments and equal ``names`` share one, also through a chain.

    Two sequences are near-copies if they have 15% of the shorter one's 14-mers in common. K-mers of simple repeats
    and poly-A tails do not count. Stored runs get their splits back from this, so its results never change.

    Near-copies of different ``kinds`` are not joined, unless they are identical. In a library they are mostly one
    element nested in another, and such links would chain a fifth of a large one into a single group.
    """
    pairs = similar_pairs(sequences)
    if kinds:
        kind = pd.factorize(pd.Series(kinds))[0]
        pairs = pairs[:, kind[pairs[0]] == kind[pairs[1]]]
    return connected_groups(sequences, names, pairs)


def connected_groups(sequences: Sequences, names: Sequence[str], similar: _Pairs) -> NDArray[np.int64]:
    """The groups that the ``similar`` pairs (2, pairs), identical sequences and equal ``names`` form."""
    from scipy.sparse.csgraph import connected_components  # loads slowly

    keys = [pd.factorize(np.array([hash(canonical(row.tobytes())) for row in sequences]))[0]]
    if names:
        keys.append(pd.factorize(pd.Series(names))[0])
    equal = [np.stack([np.arange(len(key)), np.unique(key, return_index=True)[1][key]]) for key in keys]
    pairs = np.concatenate([*equal, similar], axis=1)
    graph = scipy.sparse.coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), shape=(len(sequences),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.int64)


def similar_pairs(sequences: Sequences) -> _Pairs:
    """(2, pairs): the indices of sequences that are near-copies themselves, and not through a chain.

    A pair may occur in one order or in both. In a family of over 200 copies, not every pair is listed.
    """
    pairs = np.concatenate([np.zeros((2, 0), np.int64), *_pairs_by_block(sequences)], axis=1)
    return pairs[:, pairs[0] != pairs[1]]


def _pairs_by_block(sequences: Sequences) -> Iterator[_Pairs]:
    sample_size = _sample_size(sequences.lengths)
    samples = [_sample(row, sample_size) for row in sequences]
    sample_sizes = np.array(list(map(len, samples)))
    indexed, rows = _sorted_with_rows(samples)
    del samples
    if not len(indexed):
        return
    starts = np.flatnonzero(np.r_[True, indexed[1:] != indexed[:-1], True])
    distinct = indexed[starts[:-1]]
    index = capped(
        scipy.sparse.csr_array((np.ones(len(rows), np.int32), rows, starts), (len(distinct), len(sequences)))
    )

    for block in _blocks(sequences.lengths):
        found, rows = _sorted_with_rows([_kmers(sequences[row]) for row in block])
        columns = distinct.searchsorted(found).clip(max=len(distinct) - 1)
        hit = distinct[columns] == found
        hits = scipy.sparse.csr_array(
            (np.ones(hit.sum(), np.int32), (rows[hit], columns[hit])), (len(block), len(distinct))
        )
        common = (hits @ index).tocoo()
        sizes = np.minimum(np.bincount(rows, minlength=len(block))[common.row], sample_sizes[common.col])
        yield np.stack([common.row + block.start, common.col])[:, _are_enough(common.data, sizes)]


def _are_enough(common: NDArray[np.int32], sizes: NDArray[np.int64]) -> NDArray[np.bool_]:
    return np.asarray(common >= np.maximum(_LEAST_FRACTION * sizes, _FEWEST_KMERS))


def _sample_size(lengths: NDArray[np.int64]) -> int:
    """The most k-mers that any one sequence may have in the index, so that all of them fit its budget."""
    size = int(lengths.max())
    while size > _SMALLEST_SAMPLE and lengths.clip(max=size).sum() > _INDEXED_KMERS:
        size = max(size * 7 // 8, _SMALLEST_SAMPLE)
    return size


def _kmers(codes: Codes) -> _Kmers:
    return kmers(codes, _K, both_strands=True).astype(np.uint32)


def _sample(codes: Codes, size: int) -> _Kmers:
    """The distinct k-mers with the lowest hashes, from outside simple repeats."""
    found = _kmers(codes)
    if (simple := _are_simple(found)).any():
        found = found[~scipy.ndimage.maximum_filter1d(simple, 2 * _SIMPLE_MARGIN + 1)]
    # Multiplying by an odd number permutes the 32-bit integers, and its inverse restores them.
    hashes = np.sort(found * np.uint32(_HASH_MULTIPLIER))
    lowest = hashes[np.r_[True, hashes[1:] != hashes[:-1]][: len(hashes)]][:size]
    return np.asarray(lowest * np.uint32(pow(_HASH_MULTIPLIER, -1, 2**32)))


def _are_simple(numbers: _Kmers) -> NDArray[np.bool_]:
    """Whether each k-mer nearly equals itself shifted by a short period."""
    simple = np.zeros(len(numbers), bool)
    for period, allowed in _BREAKS_BY_PERIOD.items():
        difference = numbers ^ (numbers >> 2 * period)
        breaks = (difference | difference >> 1) & (4 ** (_K - period) // 3)  # a bit for each base that differs
        for _ in range(allowed):
            breaks &= breaks - 1  # clears the lowest bit
        simple |= breaks == 0
    return simple


def _sorted_with_rows(rows: list[_Kmers]) -> tuple[_Kmers, NDArray[np.int32]]:
    """Each distinct pair of a k-mer and a row that holds it, sorted by k-mer and then by row."""
    keys = np.concatenate(rows).astype(np.int64) << 32
    keys |= np.arange(len(rows), dtype=np.int32).repeat(list(map(len, rows)))
    keys.sort()
    keys = keys[np.r_[True, keys[1:] != keys[:-1]][: len(keys)]]
    return (keys >> 32).astype(np.uint32), keys.astype(np.int32)


def capped(index: "scipy.sparse.csr_array") -> "scipy.sparse.csr_array":
    """The (k-mers, sequences) index, with only the first sequences of each common k-mer."""
    for kmer in np.flatnonzero(np.diff(index.indptr) > _MOST_SEQUENCES_PER_KMER):
        index.data[index.indptr[kmer] + _MOST_SEQUENCES_PER_KMER : index.indptr[kmer + 1]] = 0
    index.eliminate_zeros()
    return index


def _blocks(lengths: NDArray[np.int64]) -> Iterator[range]:
    start = 0
    while start < len(lengths):
        count = max(int(lengths[start : start + _ROWS_AT_ONCE].cumsum().searchsorted(_BASES_AT_ONCE)), 1)
        yield range(start, start + count)
        start += count
