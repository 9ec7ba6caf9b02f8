"""Fused float32 CPU loops, compiled by numba, as autograd functions of plain tensors. Internal."""

from pvgenome.kernels._look_up import as_codes, pooled_conv
from pvgenome.kernels._planes import plane_map
from pvgenome.kernels._points import measure, mix
from pvgenome.kernels._products import products_and_lengths

__all__ = ["as_codes", "measure", "mix", "plane_map", "pooled_conv", "products_and_lengths"]
