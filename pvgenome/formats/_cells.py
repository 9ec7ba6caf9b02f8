"""Writes tables as TSV or CSV, so that an id or a label can never break a row or become a formula."""

from __future__ import annotations

import csv
import io
import math
import re
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

# A sign alone is a strand, and a plain number is no formula. In TSV, a spreadsheet would also read on inside quotes.
_FORMULA = re.compile(r"(?![+\-](?:\d+\.?\d*)?\Z)\s*[=+\-@]|[\t\r]")
_MAY_START_A_FORMULA = re.compile(r'\n[\s=+\-@"]')
_BREAKS = str.maketrans("\t\r\n", "   ")


def table_text(table: pd.DataFrame, *, header: bool = True, spreadsheet: bool = False, floats: str = ".6f") -> str:
    """Unquoted TSV or, for spreadsheets, CSV. No cell of either is a formula."""
    cells = partial(_cells, floats=floats, spreadsheet=spreadsheet)
    names = [cells(table.columns)] if header else []
    rows = chain(names, zip(*(cells(column) for _, column in table.items()), strict=True))
    if not spreadsheet:
        return "".join("\t".join(row) + "\n" for row in rows)
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue()


def _cells(column: pd.Series[Any] | pd.Index[str], *, floats: str, spreadsheet: bool) -> list[str]:
    if column.dtype.kind == "f":
        return ["" if math.isnan(value) else format(value, floats) for value in column.to_numpy().tolist()]
    if column.dtype.kind == "i" and column.hasnans:
        column = column.astype(object).fillna("")
    texts = list(map(str, column.tolist()))
    if spreadsheet:
        return [f"'{text}" if _FORMULA.match(text) else text for text in texts]
    needs_care = not "".join(texts).isprintable() or _MAY_START_A_FORMULA.search("\n" + "\n".join(filter(None, texts)))
    return list(map(tsv_cell, texts)) if needs_care else texts


def tsv_cell(text: str) -> str:
    """The text on one line, and with a ``'`` before it if a spreadsheet would not take it for text."""
    text = text.translate(_BREAKS)
    return f"'{text}" if _is_unsafe(text) else text


def cell_text(cell: str) -> str:
    """What a cell says, without a ``'`` that was put before it."""
    return cell[1:] if cell.startswith("'") and _is_unsafe(cell[1:]) else cell


def _is_unsafe(text: str) -> bool:
    return text.startswith('"') or _FORMULA.match(text) is not None
