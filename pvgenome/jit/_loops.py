"""Compiled loops that release the interpreter's lock, and so run on ordinary threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba
import numpy as np

from pvgenome.jit._cache import cached

Array = Any  # a C-contiguous NumPy array, as numba types it

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Result = TypeVar("_Result")


def compiled(function: _Function) -> _Function:
    """A loop over NumPy arrays that is compiled on first use, and that several Python threads can run at once."""
    return cast(_Function, cached(numba.njit(function, error_model="numpy", nogil=True)))


def in_threads(function: Callable[[Any], _Result], items: Sequence[Any], threads: int) -> list[_Result]:
    """The function of each item, in order. Threads help only with a ``compiled`` function."""
    if threads == 1 or len(items) < 2:
        return list(map(function, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))


@compiled
def as_table(rows: list[Any], columns: int) -> Array:
    """A compiled loop's list of tuples of integers, as an array (rows, columns)."""
    table = np.empty((len(rows), columns), np.int64)
    for index, row in enumerate(rows):
        table[index] = row
    return table
