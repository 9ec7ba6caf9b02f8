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

_FORMULA = re.compile(r"(?![+\-]\Z)\s*[=+\-@]|[\t\r]")  # a sign alone is a strand
_BREAKS = str.maketrans("\t\r\n", "   ")


def table_text(table: pd.DataFrame, *, header: bool = True, spreadsheet: bool = False, floats: str = ".6f") -> str:
    """Unquoted TSV or, for spreadsheets, CSV in which no cell is a formula."""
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
    return texts if "".join(texts).isprintable() else [text.translate(_BREAKS) for text in texts]
