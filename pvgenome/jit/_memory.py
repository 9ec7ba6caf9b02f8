"""For loops that read large tables at random places, and would otherwise spend their time waiting for memory."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_WHOLE = ir.IntType(32)
_READ, _KEEP_IN_ALL_CACHES, _DATA = _WHOLE(0), _WHOLE(3), _WHOLE(1)


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _WHOLE, _WHOLE, _WHOLE])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _READ, _KEEP_IN_ALL_CACHES, _DATA])

    return types.void(array, types.int64), generate


# prefetch(array, index) starts to load that element into the cache. An index beyond the array does no harm.
prefetch: Any = intrinsic(_prefetch)


def in_huge_pages(array: Any) -> Any:
    """A copy. NumPy asks the system for huge pages, as numba and torch do not, and those are far quicker to address."""
    return np.array(array)
