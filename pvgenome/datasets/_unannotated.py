"""What lies outside an annotation, and background rows drawn from it."""

import logging
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pvgenome._errors import InputError
from pvgenome.datasets._catalogue import SPLITS
from pvgenome.datasets._splitting import SPLIT_FRACTIONS
from pvgenome.formats import Genome
from pvgenome.labels import BACKGROUND
from pvgenome.sequence import MIN_KNOWN_BASES

_log = logging.getLogger(__name__)

_LONGEST_STRETCH, _FEWEST_STRETCHES = 100_000, 12
_TRIES, _GC_TOLERANCE = 200, 0.01


def merged(intervals: pd.DataFrame) -> tuple[NDArray[np.int64], pd.DataFrame]:
    """The locus of each interval, and the loci (contig, start, end): overlapping intervals make one."""
    rows = intervals.sort_values(["contig", "start"])
    reach = rows.groupby("contig").end.cummax().groupby(rows.contig).shift()
    locus = (~(rows.start < reach)).cumsum() - 1
    loci = rows.groupby(locus).agg(contig=("contig", "first"), start=("start", "min"), end=("end", "max"))
    return np.asarray(locus.loc[intervals.index], np.int64), loci


class Unannotated:
    """The stretches between the intervals. Each belongs to one split, so that no base is in two."""

    def __init__(self, genome: Genome, intervals: pd.DataFrame, rng: np.random.Generator) -> None:
        self._genome, self._rng = genome, rng
        taken = {
            name: rows[["start", "end"]].to_numpy().ravel() for name, rows in merged(intervals)[1].groupby("contig")
        }
        edges = {name: np.r_[0, taken.get(name, []), length].astype(int) for name, length in genome.lengths.items()}
        free = sum(int((ends[1::2] - ends[::2]).sum()) for ends in edges.values())
        longest = min(max(free // _FEWEST_STRETCHES, MIN_KNOWN_BASES), _LONGEST_STRETCH)
        pieces = [
            (name, at, min(at + longest, end))
            for name, ends in edges.items()
            for start, end in ends.reshape(-1, 2).tolist()
            for at in range(start, end - MIN_KNOWN_BASES + 1, longest)
        ]
        # From the longest down, each goes to the split that lags most, so that every split has long ones.
        self._by_split: dict[str, list[tuple[str, int, int]]] = {split: [] for split in SPLITS}
        bases = np.zeros(len(SPLITS))
        for name, start, end in sorted((pieces[i] for i in rng.permutation(len(pieces))), key=lambda p: p[1] - p[2]):
            split = int((bases / SPLIT_FRACTIONS).argmin())
            bases[split] += end - start
            self._by_split[SPLITS[split]].append((name, start, end))
        if not bases.all():
            raise InputError(f"Nearly all of {genome.source} is annotated, so it has no background. Annotate less.")

    def stretches(self, split: str) -> Iterator[tuple[str, str]]:
        """The place and bases of the split's stretches, in random order."""
        for index in self._rng.permutation(len(self._by_split[split])):
            name, start, end = self._by_split[split][index]
            yield f"{name}:{start + 1}-{end}", self._genome.fetch(name, start, end)

    def matching(self, elements: pd.DataFrame) -> pd.DataFrame:
        """For each element, a window from its split with its length and, as near as can be found, its GC content."""
        rows, cut = [], 0
        for split, pieces in self._by_split.items():
            sizes = np.array([end - start for _, start, end in pieces])
            totals = sizes.cumsum()
            for text in elements.sequence[elements.split == split]:
                length = min(len(text), int(sizes[0]))
                cut += length < len(text)
                long_enough = np.searchsorted(-sizes, -length, side="right")
                chosen = totals.searchsorted(self._rng.integers(totals[long_enough - 1], size=_TRIES), side="right")
                shifts = self._rng.integers(sizes[chosen] - length + 1)
                places = (
                    (pieces[index][0], pieces[index][1] + shift) for index, shift in zip(chosen, shifts, strict=True)
                )
                if window := self._nearest(places, length, _gc_fraction(text)):
                    rows.append((*window, BACKGROUND, split))
        if not rows:
            raise InputError(f"Outside the annotation, {self._genome.source} is only N. Give the unmasked genome.")
        if cut:
            _log.warning(f"{cut:,} element(s) are longer than any unannotated stretch, and get a shorter background.")
        return pd.DataFrame(rows, columns=["contig", "start", "end", "sequence", "label", "split"])

    def _nearest(self, places: Iterator[tuple[str, int]], length: int, gc: float) -> tuple[str, int, int, str] | None:
        best, least = None, np.inf
        for name, start in places:
            text = self._genome.fetch(name, start, start + length)
            unknown = text.count("N") / length
            if unknown < 0.1 and (error := abs(_gc_fraction(text) - gc) + unknown) < least:
                best, least = (name, start, start + length, text), error
            if least <= _GC_TOLERANCE:
                break
        return best


def _gc_fraction(text: str) -> float:
    return (text.count("G") + text.count("C")) / max(len(text) - text.count("N"), 1)
