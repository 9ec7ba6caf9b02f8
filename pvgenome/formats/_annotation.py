"""Reads intervals from BED, GFF3 or RepeatMasker's ``.out``, which it tells apart by content."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from pvgenome._errors import InputError, quoted
from pvgenome.formats._genome import Genome
from pvgenome.formats._text import numbered_lines, source_name
from pvgenome.labels import split_id

_NUMBER = re.compile(r"-?\d{1,18}", re.ASCII)
_WHOLE_CONTIGS = {"region", "chromosome", "contig", "supercontig", "scaffold"}
_PARTS = {"long_terminal_repeat", "target_site_duplication", "terminal_inverted_repeat", "match_part"}
_MOST_TITLE_LINES = 10
_LONGEST_BED_FIELDS = 10_000


class Interval(NamedTuple):
    """Counted from 0, and without ``end``. ``label`` is its class, if the file gives one."""

    line: int
    contig: str
    start: int
    end: int
    name: str
    label: str
    reverse: bool


_Row = tuple[str, int, int, str, str, bool]


def read_intervals(path: Path) -> Iterator[Interval]:
    """The intervals in order. The first line that has a format's fields sets the format; those above are a title."""
    source, titles = source_name(path), list[tuple[int, str]]()
    parse: Callable[[str], _Row | None] | None = None
    with closing(numbered_lines(path)) as lines:
        for number, raw in lines:
            line = raw.lstrip("\ufeff").strip()
            if line.startswith("##FASTA"):
                break
            if not line or line.startswith("#") or re.match(r"(track|browser)\s|SW\s+perc|score\s+div", line):
                continue
            parse = parse or next((format_ for format_ in (_repeat_masker, _gff, _bed) if format_(line)), None)
            if row := parse and parse(line):
                if not 0 <= row[1] <= row[2]:
                    raise InputError(f"{source}, line {number}: the start is negative or after the end. Correct it.")
                if row[0]:
                    yield Interval(number, *row)
            elif parse or len(titles) == _MOST_TITLE_LINES or _has_a_position(line):
                raise _not_an_interval(source, *(titles[0] if len(titles) == _MOST_TITLE_LINES else (number, line)))
            else:
                titles.append((number, line))
    if not parse:
        raise _not_an_interval(source, *titles[0]) if titles else InputError(f"{source} has no intervals. Add some.")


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


def _not_an_interval(source: str, number: int, line: str) -> InputError:
    cure = "Give BED (contig, start, end), GFF3 or RepeatMasker's .out, with whole numbers as positions."
    return InputError(f"{source}, line {number}: {quoted(line)} is not an interval. {cure}")


def _has_a_position(line: str) -> bool:
    """Such a line is a faulty interval, and must not be skipped as a title."""
    return any(map(_NUMBER.fullmatch, line.split("\t")[1:] or line.split()[1:2]))


def _numbers(*texts: str) -> bool:
    return all(map(_NUMBER.fullmatch, texts))


def _repeat_masker(line: str) -> _Row | None:
    cells = line.split()
    if len(cells) < 14 or not _numbers(*cells[5:7]) or cells[8] not in ("+", "C"):
        return None
    return cells[4], int(cells[5]) - 1, int(cells[6]), cells[9], cells[10], cells[8] == "C"


def _gff(line: str) -> _Row | None:
    """The class is EDTA's ``Classification``, or else the type. Parts of elements have none."""
    cells = [cell.strip() for cell in line.split("\t")]
    if len(cells) < 8 or not _numbers(*cells[3:5]) or _numbers(*cells[1:3]):
        return None
    pairs = (pair.partition("=") for pair in "".join(cells[8:9]).strip('"').split(";"))
    notes = {key.strip().casefold(): unquote(value.strip()) for key, _, value in pairs}
    is_part = "parent" in notes or cells[2] in _PARTS
    label = "" if is_part else notes.get("classification") or unquote(cells[2])
    contig = "" if cells[2] in _WHOLE_CONTIGS else unquote(cells[0])
    return contig, int(cells[3]) - 1, int(cells[4]), notes.get("id", ""), label, cells[6] == "-"


def _bed(line: str) -> _Row | None:
    """BED is meant to have tabs, but is also typed with spaces and saved from spreadsheets."""
    for separator in "\t ,;":
        cells = [
            cell.strip()
            for cell in next(csv.reader([line[:_LONGEST_BED_FIELDS]], delimiter=separator, skipinitialspace=True))
        ]
        if len(cells) >= 3 and cells[0] and _numbers(*cells[1:3]):
            name = cells[3] if len(cells) > 3 and cells[3] != "." else ""
            return cells[0], int(cells[1]), int(cells[2]), name, split_id(name).label or name, cells[5:6] == ["-"]
    return None
