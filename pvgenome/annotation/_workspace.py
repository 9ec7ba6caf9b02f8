"""The files of an annotation in progress: the genome's bases, its k-mer counts, and the results of finished parts.

The contigs lie end to end in one row, with unknown bases between them, and that row is cut into *parts* of one size.
So long and short contigs are alike, and a part's result is the same whichever thread or job works on it.
"""

import json
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pvgenome._atomic import atomic_file, write_atomically
from pvgenome._tracks import GENOME_BIN_SIZE as BIN
from pvgenome.model import Segmenter
from pvgenome.sequence import UNKNOWN, Codes, Record

if TYPE_CHECKING:
    from pvgenome.repeats import KmerCounts

Advance = Callable[[int], object]

PART_SIZE = 2**20
_LONGEST_KMER = 64


class Workspace:
    """A folder. Each file in it is complete, and what is there already is not made again."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._bases, self._contigs, self._counts = folder / "bases", folder / "contigs.json", folder / "counts.npz"

    @property
    def has_genome(self) -> bool:
        """Whether ``store`` has finished."""
        return self._contigs.exists()

    def store(self, contigs: Iterable[Record], advance: Advance) -> None:
        """Write the row of bases."""
        rows = []
        with atomic_file(self._bases) as scratch, scratch.open("wb") as file:
            for contig in contigs:
                length, known = len(contig.codes), int(np.count_nonzero(contig.codes != UNKNOWN))
                rows.append((contig.id, file.tell(), length, known))
                file.write(contig.codes.data)
                file.write(bytes([UNKNOWN]) * (-length % BIN + Segmenter.reach + BIN))
                advance(length)
                del contig  # or a chromosome would stay in memory while the next is read
        write_atomically(self._contigs, json.dumps(rows).encode())

    @cached_property
    def contigs(self) -> pd.DataFrame:
        """Each contig's ``name``, its ``start`` in the row, its ``length``, and how many of its bases are ``known``."""
        kinds = {"name": object, "start": np.int64, "length": np.int64, "known": np.int64}
        return pd.DataFrame(json.loads(self._contigs.read_bytes()), columns=list(kinds)).astype(kinds)

    @cached_property
    def parts(self) -> range:
        """The parts' numbers."""
        return range(-(-self._bases.stat().st_size // PART_SIZE))

    def bases(self, start: int, end: int) -> Codes:
        """That stretch of the row, as far as the row reaches."""
        return np.fromfile(self._bases, np.uint8, end - start, offset=start)

    def kmer_counts(self, threads: int, advance: Advance, *, keep: bool) -> "KmerCounts":
        """Count the whole genome's k-mers, and with ``keep`` store them. ``advance`` counts parts."""
        from pvgenome.evidence import without_simple_repeats
        from pvgenome.repeats import KmerCounts

        size = int(self.contigs.known.sum())
        if self._counts.exists():
            with np.load(self._counts) as stored:
                return KmerCounts(stored["tables"], size)
        counts = KmerCounts.empty(size)
        for part in self.parts:
            before = min(part * PART_SIZE, _LONGEST_KMER)
            codes = self.bases(part * PART_SIZE - before, (part + 1) * PART_SIZE)
            counts.add(without_simple_repeats(codes), before, threads)
            advance(1)
        if keep:
            with atomic_file(self._counts) as scratch:
                np.savez(scratch, tables=counts.tables)  # np.save would not say why a write failed
        return counts

    def has_result(self, part: int) -> bool:
        """Whether the part is finished."""
        return self._result(part).exists()

    def save_result(self, part: int, rows: Any, percents: Any) -> None:
        """Keep the part's repeats, and the segmenter's value for each of its bins."""
        with atomic_file(self._result(part)) as scratch:
            np.savez(scratch, rows=rows, percents=percents)

    def results(self, name: str, parts: Iterable[int]) -> Any:
        """The ``rows`` or the ``percents`` of those parts, joined."""
        arrays = []
        for part in parts:
            with np.load(self._result(part)) as result:
                arrays.append(result[name])
        return np.concatenate(arrays)

    def _result(self, part: int) -> Path:
        return self.folder / f"part-{part}.npz"
