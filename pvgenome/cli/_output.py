"""Writes results to stdout, or atomically to a file: it is either complete or absent."""

from __future__ import annotations

import logging
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import typer
from xopen import xopen

from pvgenome._atomic import atomic_file, write_atomically
from pvgenome._errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_log = logging.getLogger(__name__)


def write_stdout(text: str) -> None:
    """Write the command's only result to standard output."""
    with writing(None) as write:
        write(text)


def check_output(output: Path | None, inputs: list[Path], option: str = "-o") -> None:
    """Refuse, before any work, an output that cannot be written or that is an input under any name."""
    if output is None or str(output) == "-":
        return
    if output.is_dir():
        raise InputError(f"{output} is a folder. Give {option} the name of a file.")
    if not output.parent.is_dir():
        raise InputError(f"The folder {output.parent} does not exist. Make it, or give {option} another path.")
    for source in inputs:
        with suppress(OSError):
            read = os.fstat(0) if str(source) == "-" else source.stat()
            if output.is_file() and os.path.samestat(output.stat(), read):
                raise InputError(f"{output} is an input, and would be overwritten. Give {option} another name.")


def write_tables(
    tables: Iterable[pd.DataFrame], output: Path | None, *, floats: str = ".6f", only: bool = True
) -> None:
    """Write the pieces of one table as TSV or, to a ``.csv`` file, in the form for spreadsheets. See ``writing``.

    A terminal gets only the columns that a person reads.
    """
    from pvgenome.cli._brief import brief, terminal_text
    from pvgenome.formats import table_text

    spreadsheet, for_a_person, hidden = has_suffix(output, "csv"), is_stdout(output) and sys.stdout.isatty(), 0
    with writing(output, only=only) as write:
        for index, table in enumerate(tables):
            if for_a_person:
                hidden = len(table.columns.difference((shown := brief(table)).columns))
                write(terminal_text(shown, header=not index))
            else:
                write(table_text(table, header=not index, spreadsheet=spreadsheet, floats=floats))
    if hidden:
        _log.info(f"{hidden} more columns are not shown on a terminal. A file (-o) or a pipe gets them all.")


def write_bytes(output: Path, content: bytes) -> None:
    """Write a file atomically, or write into a pipe or device."""
    if is_stream(output):
        output.write_bytes(content)
    else:
        write_atomically(output, content)


def has_suffix(output: Path | None, pattern: str) -> bool:
    """Whether the file's extension, before any ``.gz``, matches the regular expression."""
    return output is not None and re.search(rf"\.({pattern})(\.gz)?$", output.name.lower()) is not None


@contextmanager
def writing(output: Path | None, *, only: bool = True) -> Iterator[Callable[[str], object]]:
    """Yield a function that writes text as UTF-8. A file appears only once the ``with`` block has succeeded.

    If a pipe's reader leaves, as ``head`` does, the command ends quietly, provided that this is its ``only`` output.
    Otherwise it goes on for the others' sake, and the rest of this one is dropped.
    """
    if is_stdout(output):
        yield partial(_write_stream, sys.stdout.buffer, only=only)
    elif output and is_stream(output):
        with output.open("wb") as stream:
            yield partial(_write_stream, stream, only=only)
    elif output:
        with atomic_file(output) as scratch, xopen(scratch, "w", encoding="utf-8", newline="", threads=0) as file:
            yield file.write


def _write_stream(stream: BinaryIO, text: str, *, only: bool) -> None:
    rest = memoryview(text.encode(errors="backslashreplace"))
    try:
        while rest:  # under PYTHONUNBUFFERED a write may take only a part, and it is the next one that fails
            rest = rest[stream.write(rest) :]
        stream.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if only:
            raise typer.Exit from None


def is_stream(output: Path) -> bool:
    """Whether the path is a pipe or device, which must be written to and not replaced."""
    return output.exists() and not output.is_file()


def is_stdout(output: Path | None) -> bool:
    """Whether the path stands for standard output."""
    return output is None or str(output) == "-" or output == Path("/dev/stdout")


def check_outputs(first: Path | None, second: Path | None, option: str, inputs: list[Path]) -> None:
    """``check_output`` for -o and for another option, which must not name the same place."""
    check_output(first, inputs)
    check_output(second, inputs, option)
    if second and (is_stdout(first) if is_stdout(second) else first and first.resolve() == second.resolve()):
        raise InputError(f"{option} and the main output would both go to {second}. Give {option} a file of its own.")
