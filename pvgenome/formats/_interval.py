"""One interval of an annotation: its positions, strand and blocks as files write them, and its bases."""

import re
import sys
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pvgenome._errors import InputError, quoted
from pvgenome.formats._genome import Genome
from pvgenome.formats._text import source_name
from pvgenome.sequence import Codes, encode, reverse_complement

Fields = dict[str, str]
Blocks = tuple[tuple[int, int], ...]

STRANDS = {
    **dict.fromkeys(["+", "1", "+1", "plus", "forward"], "+"),
    **dict.fromkeys(["-", "\N{MINUS SIGN}", "c", "-1", "minus", "reverse"], "-"),
    **dict.fromkeys(["", ".", "*", "?", "0", "na"], "."),
}

_THOUSANDS = re.compile(r"\d{1,3}(,\d{3}){1,5}", re.ASCII)
_DECIMAL = re.compile(r"-?\d{1,18}(\.\d{1,18})?([eE]\+?\d\d?)?", re.ASCII)
# Where a point separates thousands, 1.000 is not 1. And awk and C round a large number to six digits.
_DOUBTFUL = re.compile(r"\d{1,3}\.\d{3}|\d\.\d{5}[eE]\+?(0?[6-9]|[1-9]\d)")
_NUMBERS = re.compile(r"-?\d{1,18}(, ?-?\d{1,18})*,?", re.ASCII)


class Interval(NamedTuple):
    """A stretch of a contig, counted from 0 and without ``end``.

    Attributes:
        line: Its line in the file.
        label: Its class, if the file gives one.
        strand: ``+``, ``-``, or ``.`` if the file gives none.
        blocks: The start and end of each piece, if it is in pieces.
        label_source: The column or attribute that gave ``label``.
        excluded: Why it is no element, as a plural such as ``simple repeats``. It is empty for an element.
    """

    line: int
    contig: str
    start: int
    end: int
    name: str
    label: str
    strand: str
    blocks: Blocks = ()
    label_source: str = ""
    excluded: str = ""

    @property
    def reverse(self) -> bool:
        """Whether it lies on the minus strand."""
        return self.strand == "-"

    def bases(self, genome: Genome) -> Codes:
        """Its blocks joined, and read on its strand."""
        codes = encode("".join(genome.fetch(self.contig, *block) for block in self.blocks or [(self.start, self.end)]))
        return np.frombuffer(reverse_complement(codes.tobytes()), np.uint8) if self.reverse else codes


def check_within(genome: Genome, interval: Interval, path: Path) -> None:
    """Refuse an interval that the genome cannot supply."""
    place = f"{source_name(path)}, line {interval.line}"
    if interval.contig not in genome.lengths:
        raise InputError(f"{place}: {genome.lacks([interval.contig])} Use the same names in both files.")
    if interval.end > (length := genome.lengths[interval.contig]):
        raise InputError(
            f"{place}: the interval ends at {interval.end:,}, past the end of {quoted(interval.contig)}, which has "
            f"{length:,} bases. Check that both files are of the same assembly."
        )


def position(text: str) -> int | None:
    """The whole number, also as R, pandas and spreadsheets write it, or None if the text is not surely one.

    Example:
        >>> [position(text) for text in ("1e+05", "1.22e+04", "250.0", "1,250", "1.5", "1.000", "1.23457e+06")]
        [100000, 12200, 250, 1250, None, None, None]
    """
    if text.isdecimal() and len(text) <= 18:
        return int(text)
    if _THOUSANDS.fullmatch(text):
        return int(text.replace(",", ""))
    if _DECIMAL.fullmatch(text) and not _DOUBTFUL.fullmatch(text) and (number := Decimal(text)) == int(number):
        return int(number)
    return None


def located(line: int, fields: Fields, start: int, end: int, name: str) -> Interval:
    """The row's interval, without a class. A ValueError says what is wrong with the row."""
    if not 0 <= start <= end:
        raise ValueError("the start is negative or after the end. Correct it.")
    strand = STRANDS.get(fields.get("strand", "").lower())
    if strand is None:
        raise ValueError(f"{quoted(fields['strand'])} is not a strand. Write +, - or a dot.")
    blocks = _blocks(fields, start, end) if "blocksizes" in fields else ()
    if blocks:
        start, end = blocks[0][0], blocks[-1][1]
    return Interval(line, sys.intern(fields["contig"]), start, end, name, "", strand, blocks)


def _blocks(fields: Fields, start: int, end: int) -> Blocks:
    """BED12's blocks. UCSC's joined repeats add unaligned ones, which start at -1, and have some that overlap."""
    texts = fields["blocksizes"], fields.get("blockstarts", "")
    if "," not in "".join(texts) or not all(map(_NUMBERS.fullmatch, texts)):
        return ()
    sizes, offsets = ([int(number) for number in text.rstrip(",").split(",")] for text in texts)
    if not len(sizes) == len(offsets) == position(fields.get("blockcount", str(len(sizes)))):
        raise ValueError("blockCount, blockSizes and blockStarts disagree on the number of blocks. Correct them.")
    blocks, reach = [], start
    for offset, size in sorted(zip(offsets, sizes, strict=True)):
        if offset != -1:
            if offset < 0 or size < 0 or start + offset + size > end:
                raise ValueError("a block lies outside the interval. Count blockStarts from the interval's start.")
            blocks.append((max(start + offset, reach), reach := max(start + offset + size, reach)))
    return tuple(blocks)
