"""Opens a file as lines of text, or says why it cannot be."""

import codecs
import io
import os
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from xopen import xopen

from pvgenome._errors import InputError
from pvgenome.sequence import MAX_HEADER_LENGTH, MAX_RECORD_LENGTH, RECORD_TOO_LONG

Line = tuple[int, str]

_LONGEST_LINE = MAX_RECORD_LENGTH + MAX_HEADER_LENGTH
_ZIP, _OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_BINARY = re.compile(rb"[\x01-\x08\x0e-\x19\x1c-\x1f]|\0{4}")  # which no text has, in any encoding of ASCII


def source_name(path: Path) -> str:
    """What messages call the file."""
    return "standard input" if str(path) == "-" else str(path)


def numbered_lines(path: Path, *, keep_line_ends: bool = False) -> Generator[Line]:
    """The lines of a plain or compressed file, or of standard input for ``-``, numbered from 1.

    Every line ends in LF, unless ``keep_line_ends`` leaves CR LF and CR as they are.
    """
    name = source_name(path)
    with opened(path, keep_line_ends=keep_line_ends, maybe_table=True) as text:
        for number, line in enumerate(iter(lambda: text.readline(_LONGEST_LINE), ""), start=1):
            if "\0" in line:
                raise not_text(path, line.encode(), maybe_table=True)
            if len(line) == _LONGEST_LINE:
                raise InputError(f"{name}, line {number}: the line {RECORD_TOO_LONG}")
            yield number, line


@contextmanager
def opened(path: Path, *, keep_line_ends: bool = False, maybe_table: bool = False) -> Iterator[TextIO]:
    """The file as text, for a block that only reads it."""
    with decompressed(path) as content:
        try:
            with io.TextIOWrapper(content, "utf-8-sig", newline="" if keep_line_ends else None) as text:
                yield text
        except UnicodeDecodeError as error:
            raise not_text(path, error.object, maybe_table=maybe_table) from None


def not_text(path: Path, sample: bytes, *, maybe_table: bool = False) -> InputError:
    """The refusal of a file in which these bytes were found."""
    name = source_name(path)
    if maybe_table and sample.startswith((_ZIP, _OLD_WORKBOOK)):
        cure = "Save the sheet as CSV, or unzip the archive."
        return InputError(f"{name} is a spreadsheet workbook or a zip archive. {cure}")
    if sample.startswith(_ZIP):
        return InputError(f"{name} is a binary file, a zip archive. Unzip it.")
    if _BINARY.search(sample) and not sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return InputError(f"{name} is a binary file, in no format that is read here. Check the path, or convert it.")
    advice = " (in a spreadsheet, as 'CSV UTF-8')" * maybe_table
    return InputError(f"{name} is not UTF-8 text. Save it as UTF-8{advice}.")


@contextmanager
def decompressed(path: Path) -> Iterator[BinaryIO]:
    """The file's content. The block must do nothing but read it, as any failure there is taken for the file's."""
    name = source_name(path)
    try:
        with _without_name(path) as raw, xopen(raw, "rb", threads=0) as content:
            yield content
    except FileNotFoundError:
        raise InputError(f"{name} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{name} is a folder. Name a file in it.") from None
    except PermissionError:
        raise InputError(f"{name} cannot be read: permission denied. Change its permissions.") from None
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
