"""The genome's bases on disk.

The contigs lie end to end in one row, with unknown bases between them, and that row is cut into *parts* of one size.
So long and short contigs are alike, and a part's result is the same whichever thread or job works on it.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pvgenome._atomic import atomic_file
from pvgenome._track_layout import GENOME_BIN_SIZE as BIN
from pvgenome.genome._stages import Advance
from pvgenome.jit import Array
from pvgenome.model import Segmenter
from pvgenome.sequence import UNKNOWN, Codes, Record

_PART_SIZE, _MARGIN = 2**20, 2**13


@dataclass(frozen=True)
class Contigs:
    """Their ``names`` as lines of JSON, and ``places`` (contigs, 3): the start in the row, length and known bases."""

    names: Array
    places: Array


def read_assembly(contigs: Iterable[Record], path: Path, advance: Advance) -> Contigs:
    """Write the row of bases. ``advance`` counts bases."""
    names, places = bytearray(), []
    with atomic_file(path) as scratch, scratch.open("wb") as file:
        for contig in contigs:
            length = len(contig.codes)
            names += json.dumps(contig.id).encode() + b"\n"
            places.append((file.tell(), length, np.count_nonzero(contig.codes != UNKNOWN)))
            file.write(contig.codes.data)
            file.write(bytes([UNKNOWN]) * (-length % BIN + Segmenter.reach + BIN))
            advance(length)
            del contig  # or a chromosome would stay in memory while the next is read
    return Contigs(np.frombuffer(names, np.uint8), np.array(places, np.int64).reshape(-1, 3))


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
        """Each contig's ``name``, its ``start`` in the row, its ``length``, and how many of its bases are ``known``."""
        names = pd.Series(list(map(json.loads, self.stored.names.tobytes().splitlines())), dtype=object)
        return pd.DataFrame(self.stored.places, columns=["start", "length", "known"]).assign(name=names)

    def parts(self, contigs: slice = slice(None)) -> list[int]:
        """The numbers of the parts in which those contigs lie."""
        spans = self.stored.places[contigs, :2].cumsum(1) // _PART_SIZE
        return sorted({part for first, last in spans.tolist() for part in range(first, last + 1)})

    def bases(self, start: int, count: int) -> Codes:
        """So many from that place in the row."""
        return np.fromfile(self.path, np.uint8, count, offset=start)

    def part(self, number: int) -> Part:
        """Read one."""
        start, origin = number * _PART_SIZE, max(number * _PART_SIZE - _MARGIN, 0)
        codes = self.bases(origin, start + _PART_SIZE + _MARGIN - origin)
        return Part(start, start + _PART_SIZE, origin, codes, (codes.reshape(-1, BIN) == UNKNOWN).all(1))

    def bins(self, values: dict[int, Array], contigs: slice) -> list[tuple[str, int, Array]]:
        """Each of those contigs' name and length, and its own of the values that the parts have for their bins."""
        table, whole = self.contigs[contigs], np.concatenate([np.zeros(0, np.float32), *values.values()])
        firsts = (
            np.searchsorted(list(values), table.start // _PART_SIZE) * _PART_SIZE + table.start % _PART_SIZE
        ) // BIN
        places = zip(table.name, table.length, firsts, strict=True)
        return [(name, length, whole[first : first - (-length // BIN)]) for name, length, first in places]
