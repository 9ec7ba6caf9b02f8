"""Finds near-copies among sequences, on either strand, by the words that they share."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from pvgenome.sequence import Sequences, canonical, kmers

_WORD = 14
# Copies that are 90% identical share 0.9^14 = 23% of their words, and at 87% this much.
_LEAST_SHARE, _LEAST_WORDS = 0.15, 3
_MOST_WORDS, _THINNEST_SAMPLE = 20_000_000, 8
_MOST_HOLDERS = 200  # that a word is looked up in, which keeps a large family's cost linear
_ROWS_AT_ONCE = 1000


def similarity_groups(sequences: Sequences, names: Sequence[str] = ()) -> NDArray[np.int64]:
    """A group for each sequence, such that near-copies, fragments and equal ``names`` share one, also by a chain."""
    equal = [pd.factorize(np.array([hash(canonical(row.tobytes())) for row in sequences]))[0]]
    if names:
        equal.append(pd.factorize(pd.Series(names))[0])
    links = [np.stack([np.arange(len(key)), np.unique(key, return_index=True)[1][key]]) for key in equal]

    holds = _word_sets(sequences)
    sizes, holders = np.diff(holds.indptr), holds.T.tocsr()
    holders.data[np.arange(holders.nnz) - holders.indptr[:-1].repeat(np.diff(holders.indptr)) >= _MOST_HOLDERS] = 0
    holders.eliminate_zeros()
    for start in range(0, len(sequences), _ROWS_AT_ONCE):
        shared = (holds[start : start + _ROWS_AT_ONCE] @ holders).tocoo()
        pairs = np.stack([shared.row + start, shared.col])
        links.append(pairs[:, shared.data >= np.maximum(_LEAST_SHARE * sizes[pairs].min(0), _LEAST_WORDS)])
    ends = np.concatenate(links, axis=1)
    graph = sparse.coo_array((np.ones(ends.shape[1], bool), tuple(ends)), shape=(len(sequences),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.int64)


def _word_sets(sequences: Sequences) -> sparse.csr_array:
    """(sequences, words), 1 where one holds the other. A very large set keeps a sample, the same words in all."""
    thinning = min(math.ceil(len(sequences.codes) / _MOST_WORDS), _THINNEST_SAMPLE)
    sets = []
    for row in sequences:
        found = np.unique(kmers(row, _WORD, both_strands=True))
        sets.append(found[(found * 2654435761 >> 16) % thinning == 0].astype(np.int32))
    columns, distinct = pd.factorize(np.concatenate(sets))
    starts = np.cumsum([0, *map(len, sets)])
    return sparse.csr_array((np.ones(len(columns), np.int32), columns, starts), shape=(len(sets), len(distinct) + 1))
