"""How a loop is compiled and spread over torch's threads."""

import functools
import threading
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import torch
from torch import Tensor

from pvgenome.jit import cached

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Not fastmath=True, under which a NaN would pass for a number.
_OPTIONS = {"fastmath": {"reassoc", "contract", "arcp"}, "error_model": "numpy", "nogil": True}
_LEAST_WORK_FOR_THREADS = 50_000
# numba's own pool, which serves where OpenMP is missing, ends the process if two threads enter it.
_POOL = threading.Lock()

# glibc hands freed memory back to the system unless it has freed a larger block before, and each batch would then
# pay for fresh pages. This block is never touched.
torch.empty(31 * 2**20, dtype=torch.uint8, device="cpu")


def inlined(function: _Function) -> _Function:
    """A helper of kernels."""
    return cast(_Function, numba.njit(function, forceinline=True, no_cpython_wrapper=True, **_OPTIONS))


def uncounted(function: _Function) -> _Function:
    """A helper that makes no array. numba would count the references to those that it is given, at each call."""
    return cast(_Function, numba.njit(function, forceinline=True, no_cpython_wrapper=True, _nrt=False, **_OPTIONS))


def parts_for(work: int) -> int:
    """Into how many parts to cut so many element-wise steps: one for each of torch's threads, if that pays."""
    return 1 if work < _LEAST_WORK_FOR_THREADS else torch.get_num_threads()


@inlined
def part_range(part: int, parts: int, count: int) -> range:
    """The indices, out of ``count``, on which one part works."""
    index = numba.int64(part)  # prange counts without a sign, and mixed arithmetic would give floats
    return range(index * count // parts, (index + 1) * count // parts)


def kernel(function: Callable[..., None]) -> Callable[..., None]:
    """Compiles ``function(parts, ...)``, a ``prange`` over its parts, on first use. Tensors reach it as arrays."""

    @functools.cache
    def dispatcher(*, parallel: bool) -> Any:
        # The cache tells functions apart by name, not by their options.
        copy = FunctionType(function.__code__, function.__globals__)
        copy.__qualname__ = f"{function.__name__}_{'parallel' if parallel else 'serial'}"
        return cached(numba.njit(copy, parallel=parallel, **_OPTIONS))

    @functools.wraps(function)
    def call(parts: int, *arguments: object) -> None:
        arrays = [value.contiguous().numpy() if isinstance(value, Tensor) else value for value in arguments]
        if parts == 1:
            dispatcher(parallel=False)(parts, *arrays)
            return
        with _POOL:
            threads = torch.get_num_threads()
            numba.set_num_threads(min(parts, numba.config.NUMBA_NUM_THREADS))
            if torch.get_num_threads() != threads:  # starting numba's pool sets OpenMP's count, which is torch's too
                torch.set_num_threads(threads)
            dispatcher(parallel=True)(parts, *arrays)

    return call
