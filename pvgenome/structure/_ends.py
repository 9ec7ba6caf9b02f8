"""The terminal repeats of a consensus, and the target-site duplication of its copies."""

import numpy as np

from pvgenome.align import Aligner, extend_without_gaps, with_edges
from pvgenome.jit import Array, compiled
from pvgenome.sequence import UNKNOWN, Codes, decode, other_strand
from pvgenome.structure._tandem import SELF_SCORES, SELF_X_DROP, without_simple_repeats

DUPLICATION_SHIFT, LONGEST_DUPLICATION = 4, 12

_AT_THE_END, _SHORTEST_LTR, _LEAST_IDENTITY = 20, 80, 0.8
_LEAST_INVERTED_SCORE, _MOST_SKIPPED = 10, 5
_FEWEST_COPIES, _LEAST_FRACTION, _LEAST_BITS = 3, 0.4, 22
_TARGETS = "TA", "TTAA", "TAA", "TTA"  # into which some superfamilies always insert


def terminal_repeats(codes: Codes) -> tuple[str, int]:
    """``LTR`` or ``TIR`` and its length, or an empty string and 0.

    Example:
        >>> from pvgenome.sequence import encode
        >>> terminal_repeats(encode("CAGGGTTCGATACC" + "A" * 99 + "GGTATCGAACCCTG"))
        ('TIR', 14)
    """
    half = len(codes) // 2
    first, second = codes[:half].copy(), codes[half:].copy()
    for hit in Aligner([first], [without_simple_repeats(first)]).align(second, without_simple_repeats(second)):
        length = hit.target_end - hit.target_start
        is_ltr = _SHORTEST_LTR <= length <= half - _SHORTEST_LTR / 2 and hit.identity >= _LEAST_IDENTITY
        if max(hit.target_start, len(second) - hit.end) <= _AT_THE_END and (hit.strand < 0 or is_ltr):
            return "LTR" if hit.strand > 0 else "TIR", length
    score, length = _inverted_ends(with_edges(first), with_edges(other_strand(second)))
    return ("TIR", length) if score >= _LEAST_INVERTED_SCORE else ("", 0)


@compiled
def _inverted_ends(start: Array, end: Array) -> tuple[int, int]:
    best = 0, 0
    for at in range(1, min(_MOST_SKIPPED + 2, len(start))):
        for place in range(1, min(_MOST_SKIPPED + 2, len(end))):
            score, length = extend_without_gaps(start, end, SELF_SCORES, at, place, 1, SELF_X_DROP)
            if score > best[0]:
                best = score, length
    return best


def target_site_duplication(before: Array, after: Array, *, has_inverted_ends: bool) -> str:
    """Its consensus, with N where the copies differ; or an empty string. One of varying length is not found.

    ``before`` and ``after`` (copies, bases) lie around each copy's start and end, and reach ``DUPLICATION_SHIFT`` bases
    into it, as a consensus may be off by so many.
    """
    best, text = 0.0, ""
    for left, right, length, count in _duplications(before, after) if len(before) >= _FEWEST_COPIES else ():
        sites = after[:, right : right + length]
        sites = sites[(sites == before[:, left - length : left]).all(1)]
        shares = (sites[..., None] == np.arange(UNKNOWN)).mean(0)
        own = decode(np.where(shares.max(1) >= 0.9, shares.argmax(1), UNKNOWN).astype(np.uint8))
        # Bases that all copies share may be the element's own, and alike by chance.
        bits = 2 * count * own.count("N") - 2 * (len(before) - count)
        bits += (_LEAST_BITS + length) * (has_inverted_ends and own in _TARGETS and 2 * count > len(before))
        if bits >= _LEAST_BITS and bits + length / 10 > best:
            best, text = bits + length / 10, own
    return text


@compiled
def _duplications(before: Array, after: Array) -> list[tuple[int, int, int, int]]:
    """Its end in ``before``, its start in ``after``, its length and the copies that have it, wherever many do."""
    found = []
    for left in range(before.shape[1] - 2 * DUPLICATION_SHIFT, before.shape[1] + 1):
        for right in range(2 * DUPLICATION_SHIFT + 1):
            for length in range(2, LONGEST_DUPLICATION + 1):
                count = 0
                for copy in range(len(before)):
                    same = 0
                    while same < length and before[copy, left - length + same] == after[copy, right + same] < UNKNOWN:
                        same += 1
                    count += same == length
                if count >= max(_LEAST_FRACTION * len(before), _FEWEST_COPIES):
                    found.append((left, right, length, count))
    return found
