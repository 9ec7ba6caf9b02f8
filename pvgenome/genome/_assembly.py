"""The genome's bases on disk.

The contigs lie end to end in one row, with unknown bases between them, and that row is cut into *parts* of one size.
So long and short contigs are alike, and a part's result is the same whichever thread or job works on it.

Each contig is turned and placed by its ``landmark``, so its bins hold the same bases whichever strand the file has.
"""

import json
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pvgenome._atomic import atomic_file
from pvgenome._track_layout import GENOME_BIN_SIZE as BIN
from pvgenome.genome._sampling import landmark
from pvgenome.genome._stages import Advance
from pvgenome.jit import Array
from pvgenome.model import Segmenter
from pvgenome.sequence import UNKNOWN, Codes, Record, other_strand
from pvgenome.structure import without_simple_repeats

_PART_SIZE, _MARGIN = 2**20, 2**13
_LONGEST_KMER = 64


@dataclass(frozen=True)
class Contigs:
    """Their ``names`` as lines of JSON, and ``places`` (contigs, 4): the other columns of ``Assembly.contigs``."""

    names: Array
    places: Array


def read_assembly(contigs: Iterable[Record], path: Path, advance: Advance) -> Contigs:
    """Write the row of bases. ``advance`` counts bases."""
    names, places = bytearray(), []
    with atomic_file(path) as scratch, scratch.open("wb") as file:
        for contig in contigs:
            length, (mark, is_reversed) = len(contig.codes), landmark(contig.codes)
            file.write(bytes([UNKNOWN]) * (-(length - 1 - mark if is_reversed else mark) % BIN))
            names += json.dumps(contig.id).encode() + b"\n"
            places.append((file.tell(), length, np.count_nonzero(contig.codes != UNKNOWN), is_reversed))
            file.write((other_strand(contig.codes) if is_reversed else contig.codes).data)
            file.write(bytes([UNKNOWN]) * (-file.tell() % BIN + Segmenter.reach + BIN))
            advance(length)
            del contig  # or a chromosome would stay in memory while the next is read
    return Contigs(np.frombuffer(names, np.uint8), np.array(places, np.int64).reshape(-1, 4))


class Part(NamedTuple):
    """The part from ``start`` to ``end`` in the row. Its ``codes`` have margins, and begin at ``origin``.

    ``gaps`` says which of their bins have no known base.
    """

    start: int
    end: int
    origin: int
    codes: Codes
    gaps: Array


@dataclass(frozen=True)
class Assembly:
    """The file that ``read_assembly`` wrote, and what it returned."""

    path: Path
    stored: Contigs

    @cached_property
    def contigs(self) -> pd.DataFrame:
        """Each contig's ``name``, ``start`` in the row, ``length``, ``known`` bases, and 1 if it is ``reversed``."""
        names = pd.Series(list(map(json.loads, self.stored.names.tobytes().splitlines())), dtype=object)
        return pd.DataFrame(self.stored.places, columns=["start", "length", "known", "reversed"]).assign(name=names)

    def parts(self, contigs: slice = slice(None)) -> list[int]:
        """The numbers of the parts in which those contigs lie."""
        spans = self.stored.places[contigs, :2].cumsum(1) // _PART_SIZE
        return sorted({part for first, last in spans.tolist() for part in range(first, last + 1)})

    @cached_property
    def row(self) -> Codes:
        """All bases, which the system reads as they are needed."""
        return np.asarray(np.memmap(self.path, np.uint8, "c"))

    def bases(self, start: int, count: int) -> Codes:
        """So many from that place in the row. Beyond its ends they are unknown."""
        inside = np.fromfile(self.path, np.uint8, max(count + min(start, 0), 0), offset=max(start, 0))
        before = min(max(-start, 0), count)
        return (
            inside
            if len(inside) == count
            else np.pad(inside, (before, count - before - len(inside)), constant_values=UNKNOWN)
        )

    def owners(self, places: Array) -> Array:
        """The number of the contig in which each place lies."""
        return self.stored.places[:, 0].searchsorted(places, "right") - 1

    def located(self, starts: Array, ends: Array) -> tuple[Array, Array, Array, Array]:
        """Of spans in the row: their contigs' numbers, their starts and ends as the file has those, and their signs."""
        owners = self.owners(starts)
        origins, lengths, _, turned = self.stored.places[owners].T
        own = np.where(turned, origins + lengths - ends, starts - origins)
        return owners, own, own + ends - starts, 1 - 2 * turned

    def part(self, number: int) -> Part:
        """Read one."""
        start, origin = number * _PART_SIZE, max(number * _PART_SIZE - _MARGIN, 0)
        codes = self.bases(origin, min(start + _PART_SIZE + _MARGIN, self.path.stat().st_size) - origin)
        return Part(start, start + _PART_SIZE, origin, codes, (codes.reshape(-1, BIN) == UNKNOWN).all(1))

    def stretches(self) -> Iterator[tuple[Codes, int, int]]:
        """Each part without its simple repeats, where that begins in the row, and its bases of the part before."""

        def stretch(number: int) -> tuple[Codes, int, int]:
            before = min(start := number * _PART_SIZE, _LONGEST_KMER)
            count = before + min(_PART_SIZE, self.path.stat().st_size - start)
            return without_simple_repeats(self.bases(start - before, count)), start - before, before

        with ThreadPoolExecutor(1) as pool:  # the next is read while this one is used
            pending = (pool.submit(stretch, number) for number in self.parts())
            yield from (own.result() for own, _ in pairwise(chain(pending, [None])) if own)

    def bins(self, values: dict[int, Array], contigs: slice) -> Iterator[tuple[str, int, Array]]:
        """Each of those contigs' name and length, and for bins from its start, the parts' values at their middles."""
        table, whole = self.contigs[contigs], np.concatenate([np.zeros(0, np.float32), *values.values()])
        firsts = np.searchsorted(list(values), table.start // _PART_SIZE) * _PART_SIZE + table.start % _PART_SIZE
        for name, length, first, turned in zip(table.name, table.length, firsts, table["reversed"], strict=True):
            middles = (np.arange(0, length, BIN) + BIN // 2).clip(max=length - 1)
            yield name, length, whole[(first + (length - 1 - middles if turned else middles)) // BIN]
