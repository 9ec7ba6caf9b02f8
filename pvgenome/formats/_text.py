"""Opens a file as lines of text, or says why it cannot be."""

import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from xopen import xopen

from pvgenome._errors import InputError
from pvgenome.sequence import MAX_HEADER_LENGTH, MAX_RECORD_LENGTH, RECORD_TOO_LONG

Line = tuple[int, str]

_LONGEST_LINE = MAX_RECORD_LENGTH + MAX_HEADER_LENGTH
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
NOT_UTF8 = "is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, as 'CSV UTF-8')."


def source_name(path: Path) -> str:
    """What messages call the file."""
    return "standard input" if str(path) == "-" else str(path)


def numbered_lines(path: Path, *, keep_line_ends: bool = False) -> Generator[Line]:
    """The lines of a plain or compressed file, or of standard input for ``-``, numbered from 1.

    Every line ends in LF, unless ``keep_line_ends`` leaves CR LF and CR as they are.
    """
    name = source_name(path)
    with opened(path, keep_line_ends=keep_line_ends) as text:
        for number, line in enumerate(iter(lambda: text.readline(_LONGEST_LINE), ""), start=1):
            if "\0" in line:
                raise InputError(f"{name} has a NUL in line {number}, so it {NOT_UTF8}")
            if len(line) == _LONGEST_LINE:
                raise InputError(f"{name}, line {number}: the line {RECORD_TOO_LONG}")
            yield number, line


@contextmanager
def opened(path: Path, *, keep_line_ends: bool = False) -> Iterator[TextIO]:
    """The file as text. The block must do nothing but read it, as any failure there is taken for the file's."""
    name, newline = source_name(path), "" if keep_line_ends else None
    try:
        with _without_name(path) as raw, xopen(raw, encoding="utf-8-sig", newline=newline, threads=0) as text:
            yield text
    except FileNotFoundError:
        raise InputError(f"{name} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{name} is a folder. Name a FASTA file or a table in it.") from None
    except PermissionError:
        raise InputError(f"{name} cannot be read: permission denied. Change its permissions.") from None
    except UnicodeDecodeError as error:
        if error.object.startswith(_WORKBOOKS):
            cure = "Save the sheet as CSV, or unzip the archive."
            raise InputError(f"{name} is a spreadsheet workbook or a zip archive. {cure}") from None
        raise InputError(f"{name} {NOT_UTF8}") from None
    except EOFError:
        raise InputError(f"{name} is a cut-off (truncated) gzip or other archive. Copy or download it again.") from None
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each decompressor that xopen may choose has an error class of its own
        raise InputError(f"{name} cannot be read ({error}). It may be damaged: copy or download it again.") from None


def _without_name(path: Path) -> BinaryIO:
    """Given a name, xopen would believe its extension over the content."""
    if str(path) == "-":
        return os.fdopen(os.dup(0), "rb")
    with path.open("rb") as file:
        return os.fdopen(os.dup(file.fileno()), "rb")
