"""Builds one family from a stretch and its copies: a consensus that goes on as far as the copies agree.

A place on the genome's other strand is negative, so that every copy runs as the consensus does: the span from -9 to -4
is the reverse complement of that from 4 to 9.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pvgenome.align import EDGE, Aligner, Hit, Pileup, go_on_alike
from pvgenome.jit import Array, compiled
from pvgenome.sequence import UNKNOWN, Codes, count_known, other_strand, runs_of, union
from pvgenome.structure import (
    DUPLICATION_SHIFT,
    LONGEST_DUPLICATION,
    tandem_arrays,
    tandem_repeats,
    target_site_duplication,
    terminal_repeats,
    without_simple_repeats,
)

START, END, FIRST, LAST = range(4)  # of a copy: its span in the genome, and in the consensus
DEPTH = 30  # the most copies that call one base
FEWEST_COPIES, SHORTEST = 3, 80

_IN_CONSENSUS = np.array([0, 0, 1, 1])
_LONGEST = 25_000
_MARGIN, _FARTHEST = 60, 3000  # read beside a copy: always, and at most where it lacks a part of the consensus
_SPAN = 25  # a copy spans a place if it is aligned so far on both sides
_WIDE_SPAN, _BRIDGED_FRACTION = 75, 0.25
_KEPT_FRACTION, _EXTENDED_FRACTION = 0.2, 0.34  # of the copies at a place, that must go on beyond it
_OPEN, _TIP, _TRIAL, _TEMPLATES, _STEPS = 30, 150, 160, 8, (300, 1000, *[2500] * 10)
_SLACK, _COMPARED = 12, 12
_NEAREST, _OUTLIER = 7, 0.08  # a copy may have that divergence beyond twice that of so many of the best
_TANDEM_FRACTION, _LONG_STEP = 0.7, 700
_CHANCE_AGREEMENT = 0.3


@dataclass(frozen=True)
class Family:
    """A ``consensus``, the ``copies`` (copies, 4) in the ``genome`` that called it, and their mean ``divergence``.

    Attributes:
        limit: The divergence beyond which a copy is of another family.
        home: A column that is never cut off, if any. Or else a family would drift into its more common neighbour.
        independent_ends: Once it is ``finished``: at each end, how many of a dozen copies have a flank of their own.
        rank: How many families were known when it was built.
    """

    genome: Codes
    consensus: Codes
    copies: Array
    divergence: float = 0.0
    limit: float = 1.0
    home: int = -_SPAN
    independent_ends: tuple[int, int] = (0, 0)
    rank: int = 0

    @classmethod
    def of_one_copy(cls, genome: Codes, spans: Array) -> Self:
        """Its spans end to end."""
        codes = np.concatenate([genome[start:end] for start, end in spans])
        return cls(genome, codes, np.array([[spans[0, 0], spans[-1, 1], 0, len(codes)]]))

    @property
    def is_supported(self) -> bool:
        """Whether it is long enough, and has enough copies."""
        return len(self.consensus) >= SHORTEST and len(self.copies) >= FEWEST_COPIES

    @property
    def spans(self) -> Array:
        """(copies, 2), on the genome's own strand."""
        return np.sort(abs(self.copies[:, :2]))

    @property
    def depths(self) -> Array:
        """The number of copies at each base."""
        firsts, lasts = (
            np.bincount(edges, minlength=len(self.consensus)) for edges in self.copies[:, FIRST:].T.clip(0)
        )
        return firsts[: len(self.consensus)].cumsum() - lasts[: len(self.consensus)].cumsum()

    @property
    def _lacking(self) -> Array:
        """(copies, 2): what to add to each copy's span to reach the ends of the consensus."""
        return np.c_[-self.copies[:, FIRST], len(self.consensus) - self.copies[:, LAST]]

    def structure(self) -> tuple[str, int, str]:
        """The kind and length of its terminal repeats, and the target-site duplication of its whole copies."""
        edges = (self.copies[:, :2] + self._lacking)[(abs(self._lacking) <= _SLACK).all(1)][:DEPTH]
        reach = np.array([-DUPLICATION_SHIFT - LONGEST_DUPLICATION, DUPLICATION_SHIFT])
        before, after = _rows(self.genome, edges[:, 0], *reach), _rows(self.genome, edges[:, 1], *-reach[::-1])
        kind, length = terminal_repeats(self.consensus)
        return kind, length, target_site_duplication(before, after, has_inverted_ends=kind == "TIR")

    @property
    def is_tandem(self) -> bool:
        """Whether most of it is a tandem array."""
        repeats = tandem_repeats(self.consensus)
        arrays = union(np.r_[tandem_arrays(repeats, True), tandem_arrays(repeats, False)])
        return bool(np.diff(arrays).sum() > _TANDEM_FRACTION * len(self.consensus))

    def grown(self, known: Callable[[Codes], Array]) -> Self:
        """From end to end. One side is done first, as an LTR goes on into its element at both.

        It stops where a long stretch begins that is ``known``, which says of each base whether it is another family's.
        """
        family = self
        for _ in range(2):
            family = family._extended(known)._reversed() if family.is_supported else family
        return family

    def polished(self) -> Self:
        """With the copies aligned anew, and cut to a part of it that they span. That splits a chimera."""
        query, hits, shifts = self.aligned()
        spans = np.array([(hit.target_start, hit.target_end) for hit in hits], np.int64).reshape(-1, 2)
        start, end = _best_part(spans, len(self.consensus), self.home)
        inside = np.flatnonzero(np.diff(spans.clip(start, end))[:, 0] >= 2 * _SPAN)
        hits, spans = [hits[index] for index in inside], spans[inside].clip(start, end)
        pileup = Pileup(self.consensus, query, hits)
        consensus, columns = pileup.consensus(start, end)
        copies = np.c_[np.take_along_axis(pileup.places, spans, 1) + shifts[inside, None], columns[spans]]
        divergence = sum(hit.divergence for hit in hits) / max(len(hits), 1)
        home = columns[self.home if start <= self.home < end else (start + end) // 2]
        return replace(self, consensus=consensus, copies=copies, divergence=divergence, home=int(home))

    def aligned(self) -> tuple[Codes, list[Hit], Array]:
        """The copies with their flanks as one query, its hits, and what to add to each to get the genome's places."""
        windows = union(self.copies[:, :2] + self._lacking.clip(-_FARTHEST, _FARTHEST) + [-_MARGIN, _MARGIN])
        query, offsets = _joined(self.genome, windows)
        aligner = Aligner([self.consensus], [without_simple_repeats(self.consensus)], both_strands=False)
        hits = aligner.align(query, without_simple_repeats(query), depth=1)
        shifts = (windows[:, 0] - offsets)[offsets.searchsorted([hit.start for hit in hits], "right") - 1]
        copies = np.array([(hit.start, hit.end, hit.target_start, hit.target_end) for hit in hits], np.int64)
        kept = chosen(copies.reshape(-1, 4) + shifts[:, None] * (1 - _IN_CONSENSUS), hits, self.limit)
        return query, [hits[index] for index in kept], shifts[kept]

    def finished(self) -> Self:
        """With each end where the copies' bases, read without gaps, stop agreeing, and with its independent ends."""
        family = self._with_exact_end()._reversed()._with_exact_end()._reversed()
        return replace(
            family, independent_ends=(family._reversed()._independent_flanks(), family._independent_flanks())
        )

    def _independent_flanks(self) -> int:
        flanks = self._flanks(_SLACK, _SLACK + _TRIAL)[:DEPTH]
        flanks = flanks[[2 * count_known(without_simple_repeats(own).tobytes()) > _TRIAL for own in flanks]]
        return sum(not go_on_alike(own, flanks[:at]).any() for at, own in enumerate(flanks[:_COMPARED]))

    def _with_exact_end(self) -> Self:
        flanks = self._flanks(-_OPEN, _OPEN)
        if len(flanks) < FEWEST_COPIES:
            return self
        counts = (flanks[..., None] == np.arange(UNKNOWN)).sum(0)
        agreement = (counts * (counts - 1)).sum(1) / len(flanks) / (len(flanks) - 1)
        inside = min(agreement[: _OPEN // 2].mean(), (1 - self.divergence) ** 2)
        gain = int(np.cumsum(agreement - (inside + _CHANCE_AGREEMENT) / 2).argmax()) + 1 - _OPEN
        added = counts.argmax(1)[_OPEN:].astype(np.uint8)
        return replace(self, consensus=np.r_[self.consensus, added][: len(self.consensus) + gain])

    def _extended(self, known: Callable[[Codes], Array]) -> Self:
        """To the right, each time by the flank of a copy with which enough others agree. Only the tip is aligned."""
        family = self
        for step in _STEPS:
            if (flank := family._agreed_flank(step)) is None:
                break
            size, copies = len(family.consensus), family.copies.copy()
            kept, is_open = max(size - _TIP, 0), copies[:, LAST] >= size - _OPEN
            own = copies[is_open] - kept * _IN_CONSENSUS
            own[:, START] = np.where(own[:, FIRST] < 0, own[:, END] - own[:, LAST], own[:, START])
            own[:, FIRST] = own[:, FIRST].clip(0)
            tip = replace(
                family, consensus=np.r_[family.consensus[kept:], flank], copies=own, home=size - kept - 2 * _SPAN
            )
            home, tip = kept + tip.home, tip.polished()
            if (gain := home + len(tip.consensus) - tip.home - size) <= 0 or not tip.is_supported:
                break
            if gain >= _LONG_STEP and tip.is_tandem:
                break
            shift = home - tip.home
            consensus = np.r_[family.consensus[:home], tip.consensus[tip.home :]]
            family = replace(family, consensus=consensus, copies=np.r_[copies, tip.copies + shift * _IN_CONSENSUS])
            added = consensus[len(self.consensus) :]
            if len(added) >= _LONG_STEP and len(run := _long_run(known(added))):
                size = len(self.consensus) + run[0]
                return replace(family, consensus=consensus[:size], copies=_cropped(family.copies, size)).polished()
        return family if family is self else family.polished()

    def _agreed_flank(self, length: int) -> Codes | None:
        flanks = self._flanks(0, length)
        trials, best, most = flanks[:, :_TRIAL].copy(), 0, 0
        for template in range(min(len(flanks), _TEMPLATES)):
            if 2 * most <= len(flanks) and (count := go_on_alike(trials[template], trials).sum()) > most:
                best, most = template, count
        is_agreed = most >= max(FEWEST_COPIES, _EXTENDED_FRACTION * len(flanks))
        return flanks[best] if is_agreed and len(self.consensus) < _LONGEST else None

    def _flanks(self, start: int, end: int) -> Array:
        """(copies, bases): those from ``start`` to ``end`` beyond the right end, of each copy that reaches it."""
        lacking = len(self.consensus) - self.copies[:, LAST]
        return _rows(self.genome, (self.copies[:, END] + lacking)[lacking <= _OPEN], start, end)

    def _reversed(self) -> Self:
        size = len(self.consensus)
        copies = size * _IN_CONSENSUS - self.copies[:, [END, START, LAST, FIRST]]
        return replace(self, consensus=other_strand(self.consensus), copies=copies, home=size - 1 - self.home)


def _long_run(mask: Array) -> Array:
    """The span of the first long run in it, if there is one."""
    runs = runs_of(mask)
    return runs[runs[:, 1] - runs[:, 0] >= _LONG_STEP][:1].ravel()


def _cropped(copies: Array, size: int) -> Array:
    """Without what lies beyond so many columns."""
    copies = copies[copies[:, FIRST] < size]
    return copies - (copies[:, LAST:] - size).clip(0) * [0, 1, 0, 1]


def chosen(copies: Array, hits: list[Hit], limit: float) -> Array:
    """Those of the copies, one for each hit, that overlap no better one, are of the family, and fit the ``DEPTH``."""
    if not hits:
        return np.zeros(0, np.int64)
    divergences = np.array([hit.divergence for hit in hits])
    return _within_depth(copies, divergences <= min(2 * np.median(divergences[:_NEAREST]) + _OUTLIER, limit))


@compiled
def _within_depth(copies: Array, allowed: Array) -> Array:
    depths, kept, spans = np.zeros(copies[:, LAST].max(), np.int32), np.zeros(len(copies), np.bool_), [(0, 0)][:0]
    for index, (start, end, first, last) in enumerate(copies):
        low, high, shared = min(abs(start), abs(end)), max(abs(start), abs(end)), 0
        for other_low, other_high in spans:
            shared += max(min(high, other_high) - max(low, other_low), 0)
        if allowed[index] and 2 * shared < high - low and 2 * (depths[first:last] < DEPTH).sum() > last - first:
            kept[index] = True
            depths[first:last] += 1
            spans.append((low, high))
    return np.flatnonzero(kept)


@compiled
def _best_part(spans: Array, length: int, home: int) -> tuple[int, int]:
    """A stretch in which enough of the copies beside each place span it: around ``home``, or with the most bases."""
    depths, spanning, bridging = np.zeros((3, length + _WIDE_SPAN + 1), np.int32)
    for first, last in spans:
        depths[first:last] += 1
        spanning[first + _SPAN : max(last - _SPAN + 1, 0)] += 1
        bridging[first + _WIDE_SPAN : max(last - _WIDE_SPAN + 1, 0)] += 1
    best, start, total = (0, 0, 0), 0, 0
    for column in range(_SPAN, length - _SPAN + 1):
        # Alignments from both sides may overlap in a poly-A tail, though no copy has both sides.
        is_joint = bridging[column] + 1 < _BRIDGED_FRACTION * min(
            depths[column - _WIDE_SPAN], depths[column + _WIDE_SPAN]
        )
        least = max(FEWEST_COPIES, _KEPT_FRACTION * depths[column - _SPAN : column + _SPAN].max())
        if is_joint or spanning[column] < least:
            total = 0
            continue
        start, total = start if total else column, total + spanning[column] + 2**30 * (abs(column - home) < _SPAN)
        if total > best[0]:
            best = total, start - _SPAN, column + _SPAN
    return best[1], best[2]


def _rows(genome: Codes, places: Array, start: int, end: int) -> Array:
    """(places, bases): those from ``start`` to ``end`` beyond each place."""
    return _joined(genome, places[:, None] + [start, end])[0].reshape(-1, end - start + 1)[:, :-1].copy()


@compiled
def _joined(genome: Array, spans: Array) -> tuple[Array, Array]:
    """The bases of the spans, each followed by an edge, and where each begins. Beyond the genome they are unknown."""
    offsets, size = np.empty(len(spans), np.int64), 0
    bases = np.full((spans[:, 1] - spans[:, 0] + 1).sum(), UNKNOWN, np.uint8)
    for index, (start, end) in enumerate(spans):
        offsets[index], size = size, size + end - start + 1
        for place in range(max(start, -len(genome)), min(end, len(genome))):
            base = genome[place if place >= 0 else -1 - place]
            bases[offsets[index] + place - start] = base if place >= 0 or base == UNKNOWN else 3 - base
        bases[size - 1] = EDGE
    return bases, offsets
