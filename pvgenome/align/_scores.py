"""The scores of DNA alignments, and how likely chance is to reach them."""

import numpy as np

from pvgenome.jit import Array, compiled
from pvgenome.sequence import UNKNOWN, Codes

EDGE = 5  # the code before and after each sequence, which no alignment passes
BARRIER = -128  # its score
MATCH, TRANSITION, TRANSVERSION = 5, -2, -7
GAP_OPEN, GAP_EXTEND = 20, 2  # a gap of n bases costs GAP_OPEN + n * GAP_EXTEND

# Karlin and Altschul's statistics: lambda without gaps, and lambda and K as fitted to Smith-Waterman on random DNA.
_UNGAPPED_LAMBDA, _LAMBDA, _K = 0.2126, 0.2, 0.14
_PSEUDOCOUNT = 1.0


def score_matrix(match: int, transition: int, transversion: int, unknown: int) -> Array:
    """(6, 6), int8: for each pair of the four bases, UNKNOWN and EDGE."""
    scores = np.full((EDGE + 1, EDGE + 1), unknown, np.int8)
    scores[:UNKNOWN, :UNKNOWN] = np.array([match, transversion, transition, transversion])[np.c_[:4] ^ np.r_[:4]]
    scores[EDGE], scores[:, EDGE] = BARRIER, BARRIER
    return scores


# About the log-odds of copies that are 75% identical to their family, with more transitions than transversions.
SCORES = score_matrix(MATCH, TRANSITION, TRANSVERSION, -3)
_ODDS = np.exp(_UNGAPPED_LAMBDA * SCORES)


@compiled
def with_edges(codes: Codes) -> Array:
    """A copy with an EDGE at each end, in which every position is higher by one."""
    padded = np.full(len(codes) + 2, EDGE, np.uint8)
    padded[1:-1] = codes
    return padded


@compiled
def gap_cost(length: int) -> int:
    """Nothing for no gap."""
    return (GAP_OPEN + GAP_EXTEND * length) * (length > 0)


@compiled
def bit_score(score: float) -> float:
    """The score in bits. The E-value is 2^-bits for each pair of a query's base and a target's."""
    return (_LAMBDA * score - np.log(_K)) / np.log(2)


@compiled
def composition_bias(query_counts: Array, target_counts: Array) -> float:
    """What to take off the score of each pair, in stretches with so many of each base.

    Stretches that share a bias, such as AT-rich ones, match more often by chance. Less this, exp(lambda score) has the
    mean 1 over their pairs, as it has in unbiased DNA, so the same statistics hold.
    """
    query, target, mean = query_counts[:UNKNOWN] + _PSEUDOCOUNT, target_counts[:UNKNOWN] + _PSEUDOCOUNT, 0.0
    for base in range(UNKNOWN):
        for other in range(UNKNOWN):
            mean += query[base] * target[other] * _ODDS[base, other]
    return max(np.log(mean / query.sum() / target.sum()) / _UNGAPPED_LAMBDA, 0.0)


@compiled
def bias_of_stretches(query: Array, target: Array) -> int:
    """What to take off the whole score of these two."""
    counts = np.zeros((2, EDGE + 1), np.int64)
    for base in query:
        counts[0, base] += 1
    for base in target:
        counts[1, base] += 1
    return int(composition_bias(counts[0], counts[1]) * min(len(query), len(target)))
