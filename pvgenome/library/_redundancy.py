"""Takes out of each consensus the elements that are nested in it, and leaves one of a family, by the 80-80-80 rule."""

from collections.abc import Sequence

import numpy as np

from pvgenome.align import Hit
from pvgenome.jit import Array, in_threads
from pvgenome.library._family import SHORTEST, Family
from pvgenome.library._library import Library
from pvgenome.sequence import Codes, painted, union
from pvgenome.structure import without_simple_repeats

_IDENTITY, _COVERAGE = 0.77, 0.77  # a little under the rule's, so that another aligner agrees
_LEAST_ENDS = 8  # independent ones on both sides, of a family that is an element by itself
_DEEPER, _OLDER, _DEPTH = 2.5, 0.02, 24


def non_redundant(families: Sequence[Family], known: Sequence[Codes], threads: int) -> dict[int, Codes]:
    """The consensuses that are left, by index. The ``known`` ones stay as they are, and are not among them."""
    elements = [family for family in families if min(family.independent_ends) >= _LEAST_ENDS]
    whole = [*known, *(own.consensus for own in elements)]
    ages, ranks = (
        np.r_[np.zeros(len(known)), [getattr(own, key) for own in elements]] for key in ("divergence", "rank")
    )
    numbers, consensuses, depths, found = [], [], [], _hits([family.consensus for family in families], whole, threads)
    for number, (family, hits) in enumerate(zip(families, found, strict=True)):
        size, is_whole = len(family.consensus), min(family.independent_ends) >= _LEAST_ENDS
        # What lies in a whole family, was built after it and is older, is a decayed part of it.
        is_part = is_whole & (ranks > family.rank) & (ages > family.divergence + _OLDER)
        own_hits = [hit for hit in hits if not is_part[hit.target]]
        nested = [hit for hit in own_hits if _COVERAGE * len(whole[hit.target]) <= hit.target_end - hit.target_start]
        rest = family.consensus[~painted(_spans([h for h in nested if len(whole[h.target]) < _COVERAGE * size]), size)]
        if len(rest) >= max(SHORTEST, (1 - _COVERAGE) * size):
            numbers.append(number)
            consensuses.append(rest)
            depths.append(max(float(np.quantile(family.depths, 0.25)), 1))
    return {numbers[own]: consensuses[own] for own in _distinct(consensuses, depths, known, threads)}


def _distinct(consensuses: list[Codes], depths: list[float], known: Sequence[Codes], threads: int) -> list[int]:
    """Longest first, each that lies in another is dropped. Of two that are alike, one with far more copies stays."""
    of_known, of_others = _hits(consensuses, known, threads), _hits(consensuses, consensuses, threads)
    kept: set[int] = set()
    for own in sorted(range(len(consensuses)), key=lambda at: -len(consensuses[at])):
        least, hits = _COVERAGE * len(consensuses[own]), of_others[own]
        larger = {
            other
            for other in kept & {hit.target for hit in hits}
            if np.diff(_spans([hit for hit in hits if hit.target == other])).sum() >= least
        }
        # The longer of two single copies is likely to have something nested in it.
        replaces = (
            (len(consensuses[own]) >= _COVERAGE * len(consensuses[other]) and depths[own] >= _DEEPER * depths[other])
            or (depths[other] == 1 and own < other and 2 * len(consensuses[own]) >= len(consensuses[other]))
            for other in larger
        )
        if np.diff(_spans(of_known[own])).sum() < least and all(replaces):
            kept = kept - larger | {own}
    return sorted(kept)


def _hits(queries: Sequence[Codes], targets: Sequence[Codes], threads: int) -> list[list[Hit]]:
    aligner = Library.unnamed(targets).aligner
    found = in_threads(
        lambda codes: aligner.align(codes, without_simple_repeats(codes), depth=_DEPTH), queries, threads
    )
    return [[hit for hit in hits if hit.identity >= _IDENTITY] for hits in found]


def _spans(hits: list[Hit]) -> Array:
    return union(np.array([hit[:2] for hit in hits], np.int64).reshape(-1, 2))
