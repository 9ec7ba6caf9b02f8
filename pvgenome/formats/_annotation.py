"""Reads the intervals of an annotation: BED, GFF, GTF, RepeatMasker's ``.out`` or a table, told apart by content."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from pvgenome._errors import InputError, checked_choice, listed, quoted
from pvgenome.formats._classes import ClassFinder
from pvgenome.formats._interval import Fields, Interval, located, position
from pvgenome.formats._layouts import GFF, Layout, recognise
from pvgenome.formats._text import Line, numbered_lines, source_name

_COORDINATES = ("0-based", "1-based")
_MOST_TITLE_LINES, _MOST_LINES_ABOVE, _SAMPLED_LINES = 10, 20, 2000
_NO_CONTENT = re.compile(
    r'[\s,;"]*$|track(\s+\w+\s*=|\s*$)|browser\s+(position|hide|dense|pack|squish|full|pix)\b'
    r"|\s*((SW|bit)\s+perc|score\s+div|There were no repetitive sequences)"
)


class Annotation(NamedTuple):
    """The intervals of a file, in order.

    Attributes:
        summary: A sentence that says how the file was read.
        name_source: The ``label_source`` of the intervals whose label is merely their name.
    """

    intervals: list[Interval]
    summary: str
    name_source: str


def read_annotation(path: Path, *, class_from: str | None = None, coordinates: str | None = None) -> Annotation:
    """Read a file of intervals. The first line that has a format's fields sets the format.

    Args:
        path: The file, plain or compressed.
        class_from: The column or attribute that holds the class, by name or number. Several, separated by commas, are
            joined as its levels. By default it is looked for.
        coordinates: ``0-based`` or ``1-based``, to overrule what the format says of its starts.
    """
    source = source_name(path)
    first_base = coordinates and _COORDINATES.index(checked_choice("coordinate system", coordinates, _COORDINATES))
    with closing(numbered_lines(path)) as numbered:
        layout, lines = _layout_and_lines(source, numbered)
    sampled = [line for _, line in lines[:: len(lines) // _SAMPLED_LINES + 1]]
    layout.complete(sampled)
    if not isinstance(first_base, int):
        first_base = _first_base(source, layout)
    wanted = {layout.key(name): name for name in class_from.split(",")} if class_from is not None else {}
    finder = ClassFinder(layout, [row[0] for row in map(layout.row, sampled) if row], list(wanted))
    intervals = finder.classified(_rows(source, layout, lines, first_base))
    if wanted and not any(interval.label for interval in intervals):
        names = [*filter(None, layout.header), *layout.attribute_names.values()]
        choices = f"{listed(names, 30)}, or " if names else ""
        raise InputError(
            f"{source} has no class in {quoted(class_from or '')}. Give --class-from {choices}the number of a column, "
            f"from 1 to {len(layout.columns)}."
        )
    summary = f"Read {len(intervals):,} interval(s) from {source}, as {layout.format} with {_COORDINATES[first_base]}"
    return Annotation(intervals, f"{summary} starts.", finder.name_source)


def _layout_and_lines(source: str, numbered: Iterable[Line]) -> tuple[Layout, list[Line]]:
    """The layout, and the lines that must be intervals: those below any title and header, without comments."""
    layout, above, titles, lines = None, list[str](), list[Line](), list[Line]()
    for number, raw in numbered:
        line = raw.lstrip("\ufeff").rstrip()
        if line.startswith("##FASTA") or (line.startswith(">") and layout and layout.format == GFF):
            break
        if _NO_CONTENT.match(line):
            continue
        is_comment = line.lstrip(' \t"').startswith("#")
        layout = layout or (None if is_comment else recognise(line, above))
        if layout:
            if not is_comment and line not in above:  # files that were joined repeat their header
                lines.append((number, line))
            continue
        above = [*above[-_MOST_LINES_ABOVE:], line]
        if not is_comment:
            if len(titles) == _MOST_TITLE_LINES or _has_a_position(line):
                raise _not_an_interval(source, *(titles[0] if len(titles) == _MOST_TITLE_LINES else (number, line)))
            titles.append((number, line))
    if not layout:
        raise _not_an_interval(source, *titles[0]) if titles else InputError(f"{source} has no intervals. Add some.")
    return layout, lines


def _first_base(source: str, layout: Layout) -> int:
    if layout.first_base is not None:
        return layout.first_base
    doubt = f"The header of {source} does not say whether its starts count from 0, as in BED, or from 1, as in R"
    raise InputError(f"{doubt}. Pass --coordinates 0-based or --coordinates 1-based.")


def _rows(source: str, layout: Layout, lines: list[Line], first_base: int) -> Iterator[tuple[Interval, Fields]]:
    """Each line is let go once it is read, since a genome's annotation has millions."""
    lines.reverse()
    while lines:
        number, line = lines.pop()
        if not (row := layout.row(line)):
            raise _not_an_interval(source, number, line)
        fields, start, end = row
        if start == 0 and first_base:
            raise InputError(
                f"{source}, line {number}: the start is 0, but the file is read as {layout.format} with 1-based "
                "starts. Correct it or, if all starts count from 0, pass --coordinates 0-based."
            )
        name = fields.get(layout.name, "")
        try:
            interval = located(number, fields, start - first_base, end, "" if name == "." else name)
        except ValueError as error:
            raise InputError(f"{source}, line {number}: {error}") from None
        yield interval, fields


def _not_an_interval(source: str, number: int, line: str) -> InputError:
    return InputError(
        f"{source}, line {number}: {quoted(line.strip())} is not an interval. Give BED (contig, start, end), GFF, GTF, "
        "RepeatMasker's .out or a table with the columns chrom, start and end. Positions must be whole and unrounded."
    )


def _has_a_position(line: str) -> bool:
    """Such a line is a faulty interval, and must not be skipped as a title."""
    cells = line.split("\t")[1:] or re.split("[,;]", line)[1:3] + line.split()[1:2]
    return any(position(cell.strip('"')) is not None for cell in cells)
