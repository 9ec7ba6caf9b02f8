"""Fused float32 CPU loops, compiled by numba, as autograd functions of plain tensors. Internal.

numba takes a while to import, so it loads only when one of these names is first used.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pvgenome.kernels._gyro_norm import Spread, centroid, gyro_norm, towards
    from pvgenome.kernels._look_up import as_codes, pooled_conv
    from pvgenome.kernels._planes import filter_lengths, plane_map, plane_offsets, products_and_lengths
    from pvgenome.kernels._points import add, measure
    from pvgenome.kernels._tangent import affine_exp0_, exp0, log0
else:
    _MODULES = {
        **dict.fromkeys(["Spread", "centroid", "gyro_norm", "towards"], "_gyro_norm"),
        **dict.fromkeys(["as_codes", "pooled_conv"], "_look_up"),
        **dict.fromkeys(["filter_lengths", "plane_map", "plane_offsets", "products_and_lengths"], "_planes"),
        **dict.fromkeys(["add", "measure"], "_points"),
        **dict.fromkeys(["affine_exp0_", "exp0", "log0"], "_tangent"),
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(name, getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name))


__all__ = [
    "Spread",
    "add",
    "affine_exp0_",
    "as_codes",
    "centroid",
    "exp0",
    "filter_lengths",
    "gyro_norm",
    "log0",
    "measure",
    "plane_map",
    "plane_offsets",
    "pooled_conv",
    "products_and_lengths",
    "towards",
]
