"""Finds a genome's families: each stretch that no family explains yet, and that has copies, seeds a new one.

Seeds are worked on in batches of one size, so the result does not depend on the number of threads.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pvgenome.align import Aligner
from pvgenome.jit import Array, in_threads
from pvgenome.library._family import DEPTH, FEWEST_COPIES, SHORTEST, Family, chosen
from pvgenome.library._library import Library
from pvgenome.sequence import UNKNOWN, Codes, covered, outside, runs_of, union, within
from pvgenome.structure import without_simple_repeats

_POOL_SIZE, _POOL_MARGIN = 48_000_000, 200
_LONGEST_SEED, _BATCH, _SCREENED_AT_ONCE = 3000, 48, 32
_SAME_FAMILY = 0.17  # of divergence. Further from a family, a stretch may be of a relative of it
_NEARER = 0.04  # than to that family, it must then be to its own copies
_SHORTEST_REST, _SHORTEST_OF_RELATIVE = 150, 300  # as seeds. Shorter ones are mostly decayed parts of known copies
_ROUNDS, _GROWTH = 4, 1.2  # a consensus that grew by so much looks for copies again
_UNEXPLAINED = 0.2  # of a consensus, from which it is a new family
_MOST_EXPLAINED = 0.7  # of an element that is a family by itself
_TRIAL_DEPTH, _KERNEL = 5, 128
_MOST_TRIES = 4  # on what is left of a seed
_SPENT_STEP = 16  # bases, for the record of the copies that have been used
_NEIGHBOURHOOD = 2500  # two seeds whose copies lie so near each other's may be of one family


class _Seed(NamedTuple):
    start: int
    end: int
    limit: float = 1.0  # of its copies' divergence
    tries: int = 0


class _Known:
    """The families so far, in a few indexes that are merged as they grow."""

    def __init__(self, genome: Codes, threads: int) -> None:
        self._genome, self._threads = genome, threads
        self._spent = np.zeros(len(genome) // _SPENT_STEP + 1, np.bool_)
        self._levels: list[tuple[list[Codes], Aligner]] = []

    def add(self, sequences: list[Codes]) -> None:
        while sequences and self._levels and 8 * sum(map(len, sequences)) >= self._levels[-1][1].size:
            sequences = self._levels.pop()[0] + sequences
        if sequences:
            self._levels.append((sequences, Library.unnamed(sequences).aligner))

    def spend(self, spans: Array) -> None:
        """They seed no family any more."""
        for start, end in (spans // _SPENT_STEP).tolist():
            self._spent[start : end + 1] = True

    def explained(self, codes: Codes) -> Array:
        """Which of its bases are of a known family."""
        return self._divergences(codes, np.ones(len(codes), np.float32)) <= _SAME_FAMILY

    def unexplained(self, seeds: Sequence[_Seed]) -> list[list[_Seed]]:
        """The parts of each seed that are of no known family."""
        groups = [seeds[first : first + _SCREENED_AT_ONCE] for first in range(0, len(seeds), _SCREENED_AT_ONCE)]
        return [parts for group in in_threads(self._unexplained, groups, self._threads) for parts in group]

    def _unexplained(self, seeds: Sequence[_Seed]) -> list[list[_Seed]]:
        pieces = [self._genome[seed.start : seed.end + 1] for seed in seeds]
        query, ends = np.concatenate(pieces), np.cumsum(list(map(len, pieces)))
        divergences = np.ones(len(query), np.float32)
        places = np.arange(len(query)) + np.repeat([seed.end + 1 for seed in seeds] - ends, list(map(len, pieces)))
        divergences[self._spent[places // _SPENT_STEP]] = divergences[ends - 1] = 0
        self._divergences(query, divergences)
        runs = np.r_[runs_of(divergences == 1), runs_of((divergences > _SAME_FAMILY) & (divergences < 1))]
        parts: list[list[_Seed]] = [[] for _ in seeds]
        for start, end in runs[runs[:, 1] - runs[:, 0] >= SHORTEST].tolist():
            nearest, first = float(divergences[start:end].min()), int(places[start])
            limit = 1.0 if nearest == 1 else min(nearest - _NEARER, _SAME_FAMILY)
            seed = seeds[owner := ends.searchsorted(start)]
            if end - start >= (min(_SHORTEST_REST, seed.end - seed.start) if nearest == 1 else _SHORTEST_OF_RELATIVE):
                parts[owner].append(_Seed(first, first + end - start, limit, seed.tries))
        return parts

    def _divergences(self, query: Codes, divergences: Array) -> Array:
        """Lower each base's to that from its nearest family."""
        masked = without_simple_repeats(query)
        for _, aligner in self._levels:
            masked[divergences <= _SAME_FAMILY] = UNKNOWN
            for hit in aligner.align(query, masked, depth=1):
                own = divergences[hit.start : hit.end]
                np.minimum(own, hit.divergence, out=own)
        return divergences


class _Pool:
    """Stretches of the genome, among which copies are looked for."""

    def __init__(self, genome: Codes, spans: Array, library: _Known, threads: int) -> None:
        self._library, self._threads = library, threads
        self._genome, self._spans = genome, union((spans + np.array([-1, 1]) * _POOL_MARGIN).clip(0, len(genome)))
        self._aligner = Library.unnamed([genome[start:end] for start, end in self._spans.tolist()]).aligner

    def next_families(self, queue: deque[_Seed]) -> list[Family]:
        """Those of a batch of seeds from the queue, which become known. Seeds with something left go back."""
        library, batch, new = self._library, list[_Seed](), []
        while queue and len(batch) < _BATCH:
            taken = [queue.popleft() for _ in range(min(len(queue), 2 * _SCREENED_AT_ONCE))]
            batch += [seed for parts in library.unexplained(taken) for seed in parts]
        seeded, again = _apart(batch, in_threads(self._seeded, batch, self._threads))
        built = in_threads(self._built, [*seeded.values()], self._threads)
        for seed, (family, core) in zip(seeded, built, strict=True):
            library.spend(np.r_[core, family.spans])
            if family.is_supported and not family.is_tandem:
                new.append(family)
            if seed.tries < _MOST_TRIES and (family.is_supported or covered(union(core), np.array([seed[:2]]))):
                again.append(seed._replace(tries=seed.tries + 1))
        queue.extendleft(reversed(again))
        library.add([family.consensus for family in new])
        return new

    def _seeded(self, seed: _Seed) -> Family:
        """The seed with its copies."""
        consensus = self._genome[seed.start : seed.end].copy()
        copies = self._copies(consensus, seed.limit, _TRIAL_DEPTH)
        copies = self._copies(consensus, seed.limit) if len(copies) >= FEWEST_COPIES else copies
        return Family(self._genome, consensus, copies, limit=seed.limit)

    def _built(self, family: Family) -> tuple[Family, Array]:
        """The whole family of a seed's best part, and the copies of that part."""
        core = family.polished()
        if len(core.consensus) > 2 * _KERNEL and core.depths.max() >= DEPTH:
            core = self._kernel(core)
        family = core
        if np.count_nonzero(~self._library.explained(core.consensus)) <= _UNEXPLAINED * len(core.consensus):
            return replace(core, copies=core.copies[:0]), core.spans
        for turn in range(_ROUNDS):
            if not family.is_supported or family.is_tandem:
                return family, core.spans
            before, family = len(family.consensus), family.grown(self._library.explained)
            if not family.is_supported or (turn and len(family.consensus) < _GROWTH * before):
                break
            family = replace(
                family, copies=np.r_[self._copies(family.consensus, family.limit), family.copies]
            ).polished()
        return family.finished() if family.is_supported else family, core.spans

    def _kernel(self, family: Family) -> Family:
        """Its most common stretch, with that stretch's own copies.

        Among thousands of copies, the best have the seed's neighbours by chance, and would make a chimera.
        """
        depths = self._aligner.anchor_depths(without_simple_repeats(family.consensus))
        start = sliding_window_view(depths, _KERNEL).min(1).argmax()
        kernel = family.consensus[start : start + _KERNEL].copy()
        return Family(self._genome, kernel, self._copies(kernel, family.limit), limit=family.limit).polished()

    def _copies(self, consensus: Codes, limit: float, depth: int = DEPTH + 5) -> Array:
        hits = self._aligner.align(consensus, without_simple_repeats(consensus), depth=depth)
        table = np.array([hit[:6] for hit in hits], np.int64).reshape(-1, 6)
        spans = self._spans[table[:, 2], :1] + table[:, 3:5]
        copies = np.c_[np.where(table[:, 5:] > 0, spans, -spans[:, ::-1]), table[:, :2]]
        return copies[chosen(copies, hits, limit)]


def discover_families(
    genome: Codes,
    candidates: Array,
    elements: Sequence[Array],
    known: Sequence[Codes],
    threads: int,
    advance: Callable[[int], object],
) -> list[Family]:
    """The families that have three copies among the ``candidates`` (spans, 2), and are not ``known``.

    The candidates are tried in their order, and ``advance`` counts them. Then each of the ``elements`` that no family
    explains is one by itself: its spans end to end. Some of the families may be redundant.
    """
    library, families = _Known(genome, threads), list[Family]()
    library.add(list(known))
    for numbers in _pools(candidates, library, advance):
        pool, queue = _Pool(genome, candidates[numbers], library, threads), deque(_seeds(candidates[numbers]))
        counted = len(numbers)
        while queue:
            families += [replace(family, rank=len(families)) for family in pool.next_families(queue)]
            advance(max(counted - len(queue), 0))
            counted = min(counted, len(queue))
    for first in range(0, len(elements), _BATCH):
        spans = elements[first : first + _BATCH]
        wholes = [Family.of_one_copy(genome, own) for own in spans]
        explained = in_threads(library.explained, [family.consensus for family in wholes], threads)
        single = [family for family, own in zip(wholes, explained, strict=True) if own.mean() < _MOST_EXPLAINED]
        families += single
        library.add([family.consensus for family in single])
    return families


def lone_copies(genome: Codes, spans: Array, known: Sequence[Codes], shortest: int, threads: int) -> list[Family]:
    """The long stretches of the spans that align to no ``known`` family, each as a family. The longest come first."""
    aligner = Library.unnamed(known).aligner

    def rests(span: Array) -> Array:
        hits = aligner.align(codes := genome[span[0] : span[1]], without_simple_repeats(codes), depth=1)
        taken = union(np.array([hit[:2] for hit in hits], np.int64).reshape(-1, 2) + span[0])
        return outside(taken, span[None])[1]

    found = np.concatenate([np.zeros((0, 2), np.int64), *in_threads(rests, list(spans), threads)])
    found = found[np.argsort(found[:, 0] - found[:, 1], kind="stable")]
    return [Family.of_one_copy(genome, own[None]) for own in found[found[:, 1] - found[:, 0] >= shortest]]


def _seeds(spans: Array) -> Iterator[_Seed]:
    for start, end in spans.tolist():
        count = -((start - end) // _LONGEST_SEED)
        for piece in range(count):
            yield _Seed(start + (end - start) * piece // count, start + (end - start) * (piece + 1) // count)


def _pools(candidates: Array, library: _Known, advance: Callable[[int], object]) -> Iterator[Array]:
    """The numbers of the candidates in each pool. Those of a large genome are samples of what is still unexplained."""
    sizes = candidates[:, 1] - candidates[:, 0] + 2 * _POOL_MARGIN
    order, numbers, size = np.random.default_rng(0).permutation(len(candidates)), list[int](), 0
    for group in np.split(order, range(32 * _SCREENED_AT_ONCE, len(order), 32 * _SCREENED_AT_ONCE)):
        parts = library.unexplained([_Seed(*span) for span in candidates[group].tolist()])
        wanted = group[np.array(list(map(bool, parts)), bool)]
        advance(len(group) - len(wanted))
        numbers, size = numbers + wanted.tolist(), size + sizes[wanted].sum()
        if size >= _POOL_SIZE:
            yield np.sort(numbers)
            numbers, size = [], 0
    if numbers:
        yield np.sort(numbers)


def _apart(seeds: list[_Seed], families: list[Family]) -> tuple[dict[_Seed, Family], list[_Seed]]:
    """The seeds with enough copies, and those that must wait because an earlier one has copies in the same place."""
    seeded, waiting, taken = {}, [], np.zeros((0, 2), np.int64)
    for seed, family in zip(seeds, families, strict=True):
        spans = family.spans
        if len(spans) < FEWEST_COPIES:
            continue
        if within(taken, spans.sum(1) // 2).mean() > 0.5:
            waiting.append(seed)
        else:
            seeded[seed], taken = family, union(np.r_[taken, spans + np.array([-1, 1]) * _NEIGHBOURHOOD])
    return seeded, waiting
