"""Writes results: to stdout, or to a file that is whole or absent."""

from __future__ import annotations

import csv
import io
import math
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer
from xopen import xopen

from pvgenome._atomic import replacing
from pvgenome._errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_BREAKS = str.maketrans("\t\r\n", "   ")


def write_stdout(text: str) -> None:
    """Write UTF-8 whatever the locale. A reader that has left, as ``head`` does, ends the command quietly."""
    try:
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise typer.Exit from None


def check_output(output: Path | None, inputs: list[Path]) -> None:
    """Refuse, before any work, an output that cannot be written or that is an input under any name."""
    if output is None or str(output) == "-":
        return
    if output.is_dir():
        raise InputError(f"{output} is a folder. Give -o the name of a file.")
    if not output.parent.is_dir():
        raise InputError(f"The folder {output.parent} does not exist. Make it, or give -o another path.")
    for source in inputs:
        with suppress(OSError):
            read = os.fstat(0) if str(source) == "-" else source.stat()
            if output.is_file() and os.path.samestat(output.stat(), read):
                raise InputError(f"{output} is an input, and would be overwritten. Give -o another name.")


def write_tables(tables: Iterable[pd.DataFrame], output: Path | None) -> None:
    """Write the pieces of one table as TSV or, to a ``.csv`` file, in the form for spreadsheets."""
    if output is None or str(output) == "-" or output == Path("/dev/stdout"):
        for text in _texts(tables, spreadsheet=False):
            write_stdout(text)
        return
    texts = _texts(tables, spreadsheet=re.search(r"\.csv(\.gz)?$", output.name.lower()) is not None)
    if output.exists() and not output.is_file():  # a pipe or a device, which must not be replaced
        with output.open("w", encoding="utf-8", newline="") as stream:
            stream.writelines(texts)
        return
    with replacing(output) as scratch, xopen(scratch, "w", encoding="utf-8", newline="", threads=0) as file:
        file.writelines(texts)


def _texts(tables: Iterable[pd.DataFrame], *, spreadsheet: bool) -> Iterator[str]:
    for index, table in enumerate(tables):
        header = [] if index else [_cells(table.columns, spreadsheet=spreadsheet)]
        cells = chain(
            header, zip(*(_cells(column, spreadsheet=spreadsheet) for _, column in table.items()), strict=True)
        )
        if spreadsheet:
            buffer = io.StringIO()
            csv.writer(buffer).writerows(cells)
            yield buffer.getvalue()
        else:
            yield "".join("\t".join(row) + "\n" for row in cells)


def _cells(column: pd.Series[Any] | pd.Index[str], *, spreadsheet: bool) -> list[str]:
    if column.dtype.kind == "f":
        return ["" if math.isnan(value) else f"{value:.6f}" for value in column.to_numpy().tolist()]
    texts = list(map(str, column.tolist()))
    if spreadsheet:
        return [f"'{text}" if _FORMULA.match(text) else text for text in texts]
    return texts if "".join(texts).isprintable() else [text.translate(_BREAKS) for text in texts]
