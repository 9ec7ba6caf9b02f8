"""Fused float32 CPU loops, compiled by numba, as autograd functions of plain tensors. Internal.

numba takes a while to import, so it loads only when one of these names is first used.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pvgenome.kernels._look_up import as_codes, pooled_conv
    from pvgenome.kernels._planes import plane_map, products_and_lengths
    from pvgenome.kernels._points import exp0, log0, measure, mix
else:
    _MODULES = {
        **dict.fromkeys(["as_codes", "pooled_conv"], "_look_up"),
        **dict.fromkeys(["plane_map", "products_and_lengths"], "_planes"),
        **dict.fromkeys(["exp0", "log0", "measure", "mix"], "_points"),
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


__all__ = [
    "as_codes",
    "exp0",
    "log0",
    "measure",
    "mix",
    "plane_map",
    "pooled_conv",
    "products_and_lengths",
]
