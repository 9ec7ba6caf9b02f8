"""Reads a folder that has a folder of sequence files for each class, as in Genomic Benchmarks."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from pvgenome._errors import InputError, listed
from pvgenome.formats._fasta import trimmed
from pvgenome.formats._reader import parse_lines
from pvgenome.formats._text import numbered_lines
from pvgenome.sequence import Record, make_record

_log = logging.getLogger(__name__)

FASTA_SUFFIXES = "fa|fas|fasta|fna|ffn"
COMPRESSION_SUFFIX = r"(?:\.(?:b?gz|bz2|xz))?"

_SEQUENCE_FILE = re.compile(rf"(?!readme).+\.(?:txt|seq|{FASTA_SUFFIXES}){COMPRESSION_SUFFIX}|\d+", re.IGNORECASE)


def visible_entries(folder: Path) -> list[Path]:
    """What the folder holds, in order of name, less what operating systems and editors hide in it."""
    hidden = (".", "__macosx", "thumbs.db", "desktop.ini")
    return sorted((path for path in folder.iterdir() if not path.name.lower().startswith(hidden)), key=str)


def is_sequence_file(path: Path) -> bool:
    """Whether a file in a class's folder is read, which goes by its name."""
    return _SEQUENCE_FILE.fullmatch(path.name) is not None


def class_folder_records(folder: Path) -> Iterator[Record]:
    """The records of ``<class>/<file>``, labelled by their folder. A file is FASTA, or one sequence with no header."""
    classes = [path for path in visible_entries(folder) if path.is_dir()]
    if not classes:
        raise InputError(f"{folder} has no class folders. Put each class's sequence files in a folder of its name.")
    for class_folder in classes:
        entries = visible_entries(class_folder)
        others = [path.name for path in entries if not is_sequence_file(path)]
        if len(others) == len(entries):
            cure = "Give each class .txt files of one sequence each, or FASTA files, or remove its folder."
            raise InputError(f"{class_folder} holds no sequence file. {cure}")
        if others:
            _log.warning(
                "In %s, these are not named as sequence files, and are skipped: %s.", class_folder, listed(others)
            )
        for path in filter(is_sequence_file, entries):
            yield from (record._replace(label=class_folder.name) for record in _file_records(path))


def _file_records(path: Path) -> Iterator[Record]:
    lines = list(numbered_lines(path))
    rows = [row for _, line in lines if (row := trimmed(line))]
    if not rows:
        raise InputError(f"{path} is empty. Put a sequence in it, or remove it.")
    if any(row.startswith(">") for row in rows):
        return parse_lines(str(path), iter(lines))
    if len(rows) > 1 and not _is_wrapped(rows):
        cure = "Give each sequence a file of its own, or a '>name' line."
        raise InputError(f"{path} has {len(rows):,} lines, which could be one sequence or one each. {cure}")
    return iter([make_record(str(path), f"{path.parent.name}/{path.name}", "".join(rows))])


def _is_wrapped(rows: list[str]) -> bool:
    """Whether the lines are one sequence, broken at a width that FASTA writers use."""
    width = len(rows[0])
    full_last = len(rows[-1]) == width
    even = all(len(row) == width for row in rows[:-1]) and len(rows[-1]) <= width
    return even and (width in (50, 60, 70, 80) if full_last else width <= 120)
