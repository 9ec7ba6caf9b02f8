"""Reads FASTA."""

from collections import deque
from collections.abc import Iterable, Iterator

from Bio.SeqIO.FastaIO import SimpleFastaParser

from pvgenome._errors import InputError, quoted
from pvgenome.formats._text import Line
from pvgenome.sequence import (
    HEADER_TOO_LONG,
    MAX_HEADER_LENGTH,
    MAX_RECORD_LENGTH,
    RECORD_TOO_LONG,
    Record,
    make_record,
)


def trimmed(line: str) -> str:
    """The line without white space at its ends, or the byte-order mark that joining files leaves before a header."""
    return line.lstrip("\ufeff").strip()


def fasta_records(name: str, lines: Iterable[Line]) -> Iterator[Record]:
    """The records in order. An id is the header's first word or, if there is none, the record's number."""
    starts: deque[int] = deque()
    parsed = SimpleFastaParser(_bounded(name, lines, starts))
    for count, (title, text) in enumerate(parsed, start=1):
        id_, description = [*title.split(maxsplit=1), ""][:2] if title else (str(count), "")
        yield make_record(f"{name}, line {starts.popleft()}", id_, text, description=description)


def _bounded(name: str, lines: Iterable[Line], starts: deque[int]) -> Iterator[str]:
    """The lines that count, stopped at a limit before the parser holds them. Headers' numbers go to ``starts``."""
    header, length = "", 0
    for number, raw in lines:
        line = trimmed(raw)
        if not line or line[0] in ";#":
            continue
        if line[0] == ">":
            if len(line) > MAX_HEADER_LENGTH + 1:
                raise InputError(f"{name}, line {number}: the header {HEADER_TOO_LONG}")
            starts.append(number)
            header, length = line[1:], 0
        elif (length := length + len(line)) > MAX_RECORD_LENGTH:
            raise InputError(f"{name}, line {starts[-1]}: record {quoted(header)} {RECORD_TOO_LONG}")
        yield line
