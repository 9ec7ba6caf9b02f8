"""Finds elements in a genome: the locator proposes regions, and the classifier scores and labels each."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pvgenome.genome._locating import Track, tracks
from pvgenome.labels import TREE_THRESHOLD, LabelScheme
from pvgenome.model import Locator, Network
from pvgenome.prediction import score
from pvgenome.sequence import UNKNOWN, Codes, Record, runs_of

_PROPOSED = 0.2  # the locator's value from which a stretch is proposed
_HITS_AT_ONCE = 4096
_BINS_AT_ONCE = 2**18


@dataclass(frozen=True)
class ScanPart:
    """The result of a scan for some whole contigs. Positions count from 0, and ends are left out, as in BED.

    Attributes:
        hits: A table as from ``Model.scan``.

    Example:
        >>> import pvgenome
        >>> part = next(pvgenome.load("SINEs").scan_chunks({"chr1": "GATTACA" * 99}))
        >>> len(part.hits), next(part.track()).columns.tolist()
        (0, ['contig', 'start', 'end', 'value'])
    """

    hits: pd.DataFrame
    _tracks: list[tuple[str, int, Track]]
    _bin: int

    def track(self) -> Iterator[pd.DataFrame]:
        """The locator's value, to two decimals, in runs of equal bins: contig, start, end, value. Gaps have none."""
        pending: list[tuple[str, NDArray[np.int64], NDArray[np.int64], Track]] = []
        for name, length, values in self._tracks:
            for first in range(0, len(values), _BINS_AT_ONCE):
                rounded = np.nan_to_num(values[first : first + _BINS_AT_ONCE].round(2), nan=-1)
                edges = np.r_[0, np.flatnonzero(np.diff(rounded)) + 1, len(rounded)]
                known, places = rounded[edges[:-1]] >= 0, ((first + edges) * self._bin).clip(max=length)
                pending.append((name, places[:-1][known], places[1:][known], rounded[edges[:-1]][known]))
                if len(rounded) == _BINS_AT_ONCE:
                    yield _runs(pending)
                    pending = []
        if pending:
            yield _runs(pending)


def all_hits(parts: Iterable[ScanPart]) -> pd.DataFrame:
    """The parts' hits in one table."""
    return pd.concat([part.hits for part in parts] or [_hit_table([])], ignore_index=True)


def _hit_table(rows: list[tuple[str, int, int, str, float]]) -> pd.DataFrame:
    """The hits as a table, whose columns have their types even if there are none."""
    kinds = {"contig": str, "start": np.int64, "end": np.int64, "label": str, "score": np.float64}
    return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)


def _runs(pieces: list[tuple[str, NDArray[np.int64], NDArray[np.int64], Track]]) -> pd.DataFrame:
    names, starts, ends, values = zip(*pieces, strict=True)
    contigs = np.array(names, dtype=object).repeat(list(map(len, starts)))
    columns = (contigs, *map(np.concatenate, (starts, ends, values)))
    return pd.DataFrame(dict(zip(("contig", "start", "end", "value"), columns, strict=True)))


@dataclass(frozen=True)
class Scanner:
    """A hit's score is the locator's peak in it, times the classifier's probability that it is no background."""

    locator: Locator
    network: Network
    scheme: LabelScheme
    threshold: float

    def parts(self, contigs: Iterable[Record], advance: Callable[[int], object]) -> Iterator[ScanPart]:
        """In the contigs' order. ``advance`` is called with the number of bases newly scanned."""
        return map(self._part, tracks(self.locator, contigs, advance))

    def _part(self, contigs: list[tuple[Record, Track]]) -> ScanPart:
        proposed = [(contig, *found) for contig, track in contigs for found in self._proposals(contig.codes, track)]
        kept_classes, scheme = self.scheme.reportable()
        rows = []
        for first in range(0, len(proposed), _HITS_AT_ONCE):
            batch = proposed[first : first + _HITS_AT_ONCE]
            stretches = [contig.codes[start:end] for contig, start, end, _ in batch]
            scores = score(self.network, stretches, tempered=False)  # tempering would take probability from background
            probabilities = scores.known()[:, kept_classes]
            totals = probabilities.sum(1)
            labels = scheme.calls(probabilities / totals.clip(min=1e-300)[:, None], TREE_THRESHOLD).labels
            for (contig, start, end, peak), label, total in zip(batch, labels, totals, strict=True):
                if total > 0 and peak * total >= self.threshold:
                    rows.append((contig.id, start, end, label, peak * total))
        kept = [(contig.id, len(contig.codes), track) for contig, track in contigs]
        return ScanPart(_hit_table(rows), kept, self.locator.bin)

    def _proposals(self, codes: Codes, track: Track) -> Iterator[tuple[int, int, float]]:
        """(start, end, peak) of each run of high bins. Its edges lie where the track passes half of its peak."""
        if not (high := track >= _PROPOSED).any():
            return
        for first, last in runs_of(high).tolist():
            peak = float(track[first:last].max())
            if peak < self.threshold:
                continue
            inside = first + np.flatnonzero(track[first:last] >= peak / 2)
            start = inside[0] - _overhang(track, inside[0], -1, peak)
            end = inside[-1] + 1 + _overhang(track, inside[-1], 1, peak)
            start, end = max(round(start * self.locator.bin), 0), min(round(end * self.locator.bin), len(codes))
            known = np.flatnonzero(codes[start:end] != UNKNOWN)
            if len(known):
                yield start + int(known[0]), start + int(known[-1]) + 1, peak


def _overhang(track: Track, edge: int, direction: int, peak: float) -> float:
    """How far, in bins, the element reaches beyond an edge bin: between -0.5 and 0.5."""
    beyond = edge + direction
    if not 0 <= beyond < len(track) or np.isnan(track[beyond]):
        return 0.5  # up to the contig's end or the gap, to which the hit is then trimmed
    inner, outer = float(track[edge]), min(float(track[beyond]), peak / 2)
    return (inner - peak / 2) / max(inner - outer, 1e-6) - 0.5
