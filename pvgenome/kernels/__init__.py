"""Fused float32 CPU loops, compiled by numba, as autograd functions of plain tensors. Internal."""

__all__: list[str] = []
