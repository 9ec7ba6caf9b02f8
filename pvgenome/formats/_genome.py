"""Random access to a genome."""

import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyfaidx

from pvgenome._atomic import naming
from pvgenome._errors import listed
from pvgenome.formats._contigs import contig_letters
from pvgenome.formats._text import source_name
from pvgenome.sequence import decode, encode

_LINE = 2**16


class Genome:
    """Contigs by name."""

    def __init__(self, source: str, lengths: dict[str, int], index: pyfaidx.Fasta | None) -> None:
        self.source, self.lengths, self._index = source, lengths, index
        self._keys = {name: f"c{number}" for number, name in enumerate(lengths)}

    def letters(self, contig: str, start: int, end: int) -> str:
        """The IUPAC letters in upper case, from ``start`` up to ``end``, counted from 0 and within the contig."""
        return str(self._index[self._keys[contig]][start:end]) if self._index is not None and start < end else ""

    def fetch(self, contig: str, start: int, end: int) -> str:
        """The same with N for every unknown base."""
        return decode(encode(self.letters(contig, start, end)))

    def lacks(self, names: Collection[str]) -> str:
        """A sentence that names the contigs which the genome does not have."""
        return f"{self.source} has no contig named {listed(names)}; its names include {listed(self.lengths)}."


@contextmanager
def open_genome(path: Path) -> Iterator[Genome]:
    """Index a tidy copy in the temporary folder.

    pyfaidx refuses gzip and ragged lines, counts spaces as bases, writes beside the file, and believes a stale index.
    """
    with tempfile.TemporaryDirectory() as scratch:
        copy, lengths = Path(scratch, "genome.fa"), {}
        with naming(copy), copy.open("w", encoding="ascii", newline="\n") as file:
            for number, (name, blocks) in enumerate(contig_letters(path)):
                if text := "".join(blocks):
                    file.write(f">c{number}\n")
                    lines = (text[at : at + _LINE].upper() for at in range(0, len(text), _LINE))
                    file.writelines(f"{line.replace('U', 'T').replace('X', 'N')}\n" for line in lines)
                lengths[name] = len(text)
        if not any(lengths.values()):
            yield Genome(source_name(path), lengths, None)
            return
        with naming(copy):
            index = pyfaidx.Fasta(copy, as_raw=True)
        with index:
            yield Genome(source_name(path), lengths, index)
