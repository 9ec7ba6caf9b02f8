"""Tells the formats of intervals apart, and says what each column of a file holds."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, starmap
from urllib.parse import unquote

from pvgenome.formats._gff import attributes
from pvgenome.formats._interval import STRANDS, Fields, position

GFF, REPEATMASKER, BED, TABLE = "GFF or GTF", "RepeatMasker's .out", "BED", "a table"
PLACE = ("contig", "start", "end")

_SEPARATORS = "\t ,;"
_HEADER_NAMES = {
    "contig": (
        *("seqnames", "chrom", "genoname", "chr", "chromosome", "contig", "scaffold", "seqid", "seqname"),
        *("chromosomename", "querysequence", "queryname", "query", "sequence"),
    ),
    "start": ("chromstart", "genostart", "start", "begin", "querystart", "querybegin"),
    "end": ("chromend", "genoend", "end", "stop", "queryend"),
    "strand": ("strand", "orientation"),
    "blockstarts": ("blockstarts", "chromstarts", "blockrelstarts"),
}
_RMSK = "swscore millidiv millidel milliins contig start end genoleft strand name repclass repfamily"
_REPEAT_POSITIONS = re.compile(r"-?\d+ -?\d+ \(-?\d+\)|\(-?\d+\) -?\d+ -?\d+")
_NUMBER = re.compile(r"\(?-?\d+(\.\d+)?\)?")


@lru_cache(maxsize=1024)
def key_of(name: str) -> str:
    """A column's or attribute's name without case, punctuation, and the prefix that UCSC's Table Browser adds."""
    return re.sub(r"^\S*rmsk\.|[\W_]", "", name).casefold()


@dataclass
class Layout:
    """How the lines of one file are read.

    Attributes:
        format: What messages call the file.
        columns: The key of each column's field. That of a column with no known meaning is its number.
        first_base: The position of a contig's first base, 0 or 1, or None if the file does not tell.
        header: The columns' names, if the file gives them.
        name: The key of the field that names an interval.
        attribute_names: The key and the spelling of each attribute that was read so far.
    """

    format: str
    separator: str
    columns: list[str]
    first_base: int | None
    header: list[str] = field(default_factory=list)
    name: str = "name"
    attribute_names: dict[str, str] = field(default_factory=dict)

    def row(self, line: str) -> tuple[Fields, int, int] | None:
        """The line's fields, and its start and end as written, or None if it is no interval."""
        # Split in another way, a line with an empty or a faulty cell would give other columns as its positions.
        separator = next((sign for sign in self.separator + _SEPARATORS if sign in line.strip()), self.separator)
        cells = _cells(line if self.header else line.strip(), separator)
        if self.format == REPEATMASKER and _lacks_class(cells):
            cells.insert(10, "")
        fields = dict(zip(self.columns, cells + [""] * (len(self.columns) - len(cells)), strict=False))
        start, end = position(fields["start"]), position(fields["end"])
        if not fields["contig"] or start is None or end is None:
            return None
        if self.format == GFF:
            self._add_attributes(fields, separator.join(cells[8:] if separator in " ;" else cells[8:9]))
        return fields, start, end

    def _add_attributes(self, fields: Fields, text: str) -> None:
        fields["contig"], fields["type"] = unquote(fields["contig"]), unquote(fields["type"])
        for name, value in attributes(text):
            key = key_of(name) + "=" * (key_of(name) in self.columns)
            fields[key] = value
            self.attribute_names.setdefault(key, name)

    def key(self, wanted: str) -> str:
        """The key of the field that a user names, or gives by its column's number."""
        key, names = key_of(wanted), list(map(key_of, self.header))
        if key in names:
            return self.columns[names.index(key)]
        return self.columns[int(key) - 1] if key in map(str, range(1, len(self.columns) + 1)) else key

    def title(self, key: str) -> str:
        """What messages call a field."""
        if key not in self.columns:
            return f"the attribute {self.attribute_names.get(key, key)}"
        index = self.columns.index(key)
        return f"the column {name}" if (name := "".join(self.header[index : index + 1])) else f"column {index + 1}"

    def complete(self, lines: Sequence[str]) -> None:
        """Work out from a sample of the lines what the first alone does not show."""
        if self.format == GFF:
            return
        width = max(len(_cells(line, self.separator)) for line in lines)
        self.columns += map(str, range(len(self.columns) + 1, width + 1))
        if self.format not in (BED, TABLE):
            return
        rows = [row for row in map(self.row, lines) if row]
        values = {key: [fields[key] for fields, _, _ in rows] for key in self.columns}
        if "strand" not in values and (strand := _strand_column(values)):
            self.columns[self.columns.index(strand)] = "strand"
        if self.columns[9:12] == ["10", "11", "12"]:
            self.columns[9:12] = "blockcount", "blocksizes", "blockstarts"
        if self.format == BED:
            self.name = "4"
            return
        others = [key for key in self.columns[self.columns.index("end") :] if key not in (*_HEADER_NAMES, "width")]
        texts = [key for key in others if key == "4" or not all(map(_NUMBER.fullmatch, values.get(key, [])))]
        fourth = [key for key in self.columns[3:4] if key in others and key not in ("score", "length", "size")]
        self.name = next((key for key in ("name", "repname", "id", *fourth, *texts) if key in self.columns), "")
        for first_base in (0, 1):
            widths = [end - start + first_base for _, start, end in rows]
            if any(list(map(position, values.get(key, []))) == widths for key in ("width", "length", "size")):
                self.first_base = first_base if self.first_base is None or "width" in values else self.first_base
        if self.first_base is None and any(start == 0 for _, start, _ in rows):
            self.first_base = 0


def recognise(line: str, above: Sequence[str]) -> Layout | None:
    """The layout of a file whose first interval is this line, below these titles and comments.

    RepeatMasker's table and GFF are known by their rows, whatever header stands above them.
    """
    separators = "\t" if "\t" in line.strip() else _SEPARATORS
    splits = [(_cells(line.strip(), separator), separator) for separator in separators]
    layouts = chain(
        starmap(_repeatmasker, [*splits, (line.split(), " ")]),
        (_gff(cells, separator) for cells, separator in splits if _has_strand_and_phase(cells)),
        (_table(header, line, separator) for header in reversed(above) for separator in separators),
        starmap(_headless, splits),
    )
    return next(filter(None, layouts), None)


def _cells(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split() if separator == " " else [cell.strip() for cell in line.split(separator)]
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:
        return []


def _spans(cells: Sequence[str], start: int) -> bool:
    """Whether a start and an end stand at this index."""
    return len(cells) > start + 1 and None not in map(position, cells[start : start + 2])


def _lacks_class(cells: Sequence[str]) -> bool:
    """Without a class, the positions in the repeat follow its name at once."""
    return len(cells) > 10 and bool(_NUMBER.fullmatch(cells[10])) and not _REPEAT_POSITIONS.match(" ".join(cells[11:]))


def _repeatmasker(cells: Sequence[str], separator: str) -> Layout | None:
    if not _is_match(cells) or _is_rmsk(cells):
        return None
    return Layout(REPEATMASKER, separator, ["1", "2", "3", "4", *PLACE, "8", "strand", "name", "class"], 1)


def _is_match(cells: Sequence[str]) -> bool:
    """Whether the row starts as RepeatMasker's do: four scores, a place, the bases left, and a strand."""
    has_scores = all(map(_NUMBER.fullmatch, cells[:4]))
    return len(cells) >= 11 and has_scores and _spans(cells, 5) and cells[8] in ("+", "C", "-")


def _is_rmsk(cells: Sequence[str]) -> bool:
    """UCSC's table, after its column ``bin``, has a family where RepeatMasker's has a position."""
    return _is_match(cells) and len(cells) > 11 and not _NUMBER.fullmatch(cells[11])


def _has_strand_and_phase(cells: Sequence[str]) -> bool:
    return len(cells) >= 8 and cells[6] in ("+", "-", ".", "?") and cells[7] in (".", "0", "1", "2")


def _gff(cells: Sequence[str], separator: str) -> Layout | None:
    if len(cells) < 8 or not _spans(cells, 3) or _spans(cells, 1) or _spans(cells, 2):
        return None
    return Layout(GFF, separator, ["contig", "source", "type", "start", "end", "6", "strand", "8"], 1, name="id")


def _table(above: str, line: str, separator: str) -> Layout | None:
    """The layout, if the line above is a header that fits this one."""
    names, cells = _cells(above.lstrip("#"), separator), _cells(line, separator)
    keys = list(map(key_of, names))
    # Above row names, R's write.table leaves out a cell.
    is_from_r = "seqnames" in keys or '"' in above
    for shift in (0,) if len(cells) != len(names) + 1 else (1, 0) if is_from_r else (0, 1):
        columns = [""] * shift + keys
        for role, spellings in _HEADER_NAMES.items():
            if known := next((spelling for spelling in spellings if spelling in columns), None):
                columns = [role if key == known else "" if key == role else key for key in columns]
        if not set(PLACE) <= set(columns):
            if above.startswith("#") or separator == " " or len(names) != len(cells) or not all(names):
                return None
            columns = [*PLACE, *(key if key not in PLACE else "" for key in keys[3:])]
        columns = [key if key and key not in columns[:at] else str(at + 1) for at, key in enumerate(columns)]
        fields = dict(zip(columns, cells, strict=False))
        if fields.get("contig") and _spans([fields.get("start", ""), fields.get("end", "")], 0):
            return Layout(TABLE, separator, columns, _first_base(keys), [""] * shift + names)
    return None


def _first_base(keys: Iterable[str]) -> int | None:
    """UCSC's names for the columns count from 0, and Bioconductor's from 1."""
    return 0 if {"chrom", "chromstart", "genostart"} & set(keys) else 1 if "seqnames" in keys else None


def _headless(cells: Sequence[str], separator: str) -> Layout | None:
    for before in ([], ["1"]):  # UCSC's bin, or R's row names
        rest = cells[len(before) :]
        if _is_rmsk(rest):
            return Layout("UCSC's rmsk table", separator, [*before, *_RMSK.split()], 0)
        if _spans(rest, 1) and _spans(rest, 2) and rest[4:5] in (["+"], ["-"], ["*"]):
            start, end, width = (position(cell) or 0 for cell in rest[1:4])
            if width == end - start + 1:
                return Layout(TABLE, separator, [*before, *PLACE, "width", "strand"], 1)
    if not _spans(cells, 1) or not cells[0]:
        return _gff(cells, separator)
    if len(cells) >= 9 and cells[5] in ("homology", "structural"):
        return Layout("EDTA's BED", separator, [*PLACE, "name", "class", "method", "7", "8", "strand"], 1)
    if len(cells) == 10 and [bool(_NUMBER.fullmatch(cell)) for cell in cells[4:]] == [1, 0, 0, 0, 1, 1]:
        return Layout("RM2Bed's BED", separator, [*PLACE, "name", "5", "strand", "repclass", "repfamily"], 0)
    return Layout(BED, separator, list(PLACE), 0)


def _strand_column(values: dict[str, list[str]]) -> str | None:
    """The first column that holds plus and minus signs. BED's sixth need not have a plus among them."""
    signs = (key for key, column in values.items() if key not in PLACE and (key == "6" or "+" in column))
    return next((key for key in signs if _is_mostly_strands(values[key])), None)


def _is_mostly_strands(column: Sequence[str]) -> bool:
    written = [value.lower() for value in column if value]
    as_numbers = "-1" in written
    strands = [value for value in written if value in STRANDS and (as_numbers or not value.isdecimal())]
    return 2 * len(strands) >= len(written)
