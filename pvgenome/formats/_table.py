"""Reads tables of sequences.

Rows are split by the ``csv`` module, which, unlike ``pandas.read_csv``, knows each row's line and width.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pvgenome._errors import InputError, quoted
from pvgenome.formats._text import Line
from pvgenome.sequence import (
    HEADER_TOO_LONG,
    MAX_HEADER_LENGTH,
    MAX_RECORD_LENGTH,
    Record,
    first_stray,
    is_dna,
    make_record,
)

SEPARATORS = "\t,;"

# The names of each column, best first, without case, spaces or punctuation.
_SEQUENCE = ("sequence", "seq", "sequences", "dna", "dnasequence")
_LABEL = ("label", "labels", "class", "target", "value")
_GROUP = ("group",)
_ID = ("id", "seqid", "sequenceid", "name", "identifier", "accession")

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_LENGTH))


@dataclass(frozen=True)
class Header:
    """A table's separator, its column names, and which column holds the sequence."""

    separator: str
    names: list[str]
    sequence: int

    def fits(self, row: str) -> bool:
        """Whether the row has DNA where this header says."""
        cells = _cells(row, self.separator)[self.sequence :]
        return bool(cells and cells[0].strip()) and first_stray(cells[0]) < 0


def named_header(line: str) -> Header | None:
    """The line as a header, if a separator splits it so that one cell names the sequence column."""
    readings = sorted(((_names(_cells(line, sep)), sep) for sep in SEPARATORS), key=lambda pair: -len(pair[0]))
    for names, separator in readings:
        if (column := _column(names, _SEQUENCE)) is not None:
            return Header(separator, names, column)
    return None


def positional_header(name: str, lines: list[str], kept: Sequence[str]) -> tuple[int, Header] | None:
    """The index and header of the lowest line above rows that are a sequence and then a number, as in TEB.

    Of its other columns, only those named in ``kept`` are read.
    """
    for separator in SEPARATORS:
        rows = [_cells(line, separator) for line in lines]
        others = [index for index, cells in enumerate(rows) if any(cells) and not _is_positional_row(cells)]
        if not (others and _is_positional_row(rows[-1]) and first_stray(rows[-1][0]) < 0):
            continue
        names = _names(rows[others[-1]])
        named = _column(names, _LABEL)
        if named is not None and named != 1:
            raise InputError(
                f"{name}: the labels could be in column {names[named]!r} or, as in TEB, in the second column. "
                "Name the right one 'label'."
            )
        if _column(names, _ID) != 1:
            return others[-1], Header(separator, ["sequence", "label", *(own * (own in kept) for own in names[2:])], 0)
    return None


def _is_positional_row(cells: list[str]) -> bool:
    """A row with a faulty sequence counts too, so that it is refused and not skipped as a header. ``0,1`` does not."""
    if len(cells) < 2 or cells[0].isdigit():
        return False
    label = cells[1].strip()
    return re.fullmatch(r"-?[\d.]+", label) is not None if label else first_stray(cells[0]) < 0


def holds_dna(line: str) -> bool:
    """Whether any cell of the line is a sequence."""
    return any(is_dna(cell.strip('" \n')) for cell in re.split(f"[{SEPARATORS}]", line, maxsplit=1000))


def table_records(name: str, header: Header, lines: Iterable[Line], *, labelled: bool) -> Iterator[Record]:
    """The records below the header. Without an id column, an id is the record's number."""
    ids, labels = _column(header.names, _ID), _column(header.names, _LABEL)
    if labelled and labels is None:
        raise InputError(f"{name} has no label column. Name one of its columns 'label'.")
    groups = _column(header.names, _GROUP) if labelled else None
    used = [column for column in (header.sequence, ids, labels if labelled else None) if column is not None]
    for column in used:
        if header.names.count(header.names[column]) > 1:
            raise InputError(f"{name} has two columns named {header.names[column]!r}. Rename or remove one.")

    for count, (place, cells) in enumerate(_rows(name, header, lines), start=1):
        if len(cells) <= header.sequence or any(cells[len(header.names) :]):
            raise InputError(
                f"{place}: the row has {len(cells)} fields and the header {len(header.names)}. "
                f"Complete or remove the row, and quote any text that holds a {header.separator!r}."
            )
        cells += [""] * (len(header.names) - len(cells))
        id_ = str(count) if ids is None else cells[ids]
        label = "" if labels is None else " ".join(cells[labels].split())
        if len(id_) > MAX_HEADER_LENGTH:
            raise InputError(f"{place}: the id {HEADER_TOO_LONG}")
        record = make_record(place, id_, cells[header.sequence], label)
        if labelled and not (label and len(record.codes)):
            missing = "sequence" if label else "label"
            raise InputError(f"{place}: record {quoted(id_)} has an empty {missing}. Fill it in, or remove the row.")
        yield record if groups is None else record._replace(group=cells[groups])


def _rows(name: str, header: Header, lines: Iterable[Line]) -> Iterator[tuple[str, list[str]]]:
    """Each row's place and cells, less empty rows and the repeats of the header that joining files leaves."""
    numbers: list[int] = []

    def texts() -> Iterator[str]:
        for number, line in lines:
            numbers[1:] = [number]
            yield line

    try:
        for row in csv.reader(texts(), delimiter=header.separator, skipinitialspace=True, strict=True):
            place, cells = f"{name}, line {numbers[0]}", [cell.strip() for cell in row]
            numbers.clear()
            if any(cells) and not _is_header(cells, header):
                yield place, cells
    except csv.Error as error:
        raise InputError(f"{name}, line {numbers[0]}: {error}. Check the quotation marks in that row.") from None


def _is_header(cells: list[str], header: Header) -> bool:
    return len(cells) > header.sequence and len(cells[header.sequence]) < 20 and _names(cells) == header.names


def _cells(line: str, separator: str) -> list[str]:
    """The cells at the start of one line, which is enough to tell a header from a row."""
    return next(csv.reader([line[:MAX_HEADER_LENGTH]], delimiter=separator, skipinitialspace=True), [])


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s_.#*:\ufeff-]", "", cell).casefold() for cell in cells]


def _column(names: list[str], accepted: tuple[str, ...]) -> int | None:
    return next((names.index(name) for name in accepted if name in names), None)
