"""Embeddings as an .npz file."""

import io
import zipfile
from collections.abc import Iterable
from typing import IO, Any

import numpy as np
import pandas as pd

from pvgenome._errors import InputError, quoted

_MOST_PADDING = 4_000_000_000  # bytes in one array


def as_npz(tables: Iterable[pd.DataFrame], chart: str) -> bytes:
    """An .npz file with an array for each column and the coordinates as one matrix. It loads without pickle."""
    table, file = pd.concat(tables), io.BytesIO()
    coordinates = table.filter(like=f"{chart}_")
    numbers = table.drop(columns=coordinates.columns).select_dtypes("number")
    arrays: dict[Any, Any] = {name: numbers[name].to_numpy() for name in numbers}
    np.savez(file, points=coordinates.to_numpy(), chart=chart, **arrays)
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        for name in table.columns.drop([*coordinates, *numbers]):
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                _write_texts(member, name, table[name].tolist())
    return file.getvalue()


def _write_texts(file: IO[bytes], name: str, texts: list[str]) -> None:
    """NumPy pads every text to the longest one's length. So the array is compressed, and never held whole."""
    longest = max(texts, key=len, default="")
    dtype = np.array(longest).dtype
    if (padding := dtype.itemsize * len(texts) - 4 * sum(map(len, texts))) > _MOST_PADDING:
        raise InputError(
            f"In an .npz file every {name} is as long as the longest, {quoted(longest)} of {len(longest):,} "
            f"characters, which would add {padding / 1e9:,.0f} GB. Shorten it, or write a table with -o x.tsv."
        )
    np.lib.format.write_array_header_1_0(file, {"descr": dtype.str, "fortran_order": False, "shape": (len(texts),)})
    step = 2**22 // dtype.itemsize + 1
    for start in range(0, len(texts), step):
        file.write(np.array(texts[start : start + step], dtype).tobytes())
