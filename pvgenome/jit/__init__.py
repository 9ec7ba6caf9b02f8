"""Compiles loops over NumPy arrays with numba, which loads slowly, and keeps their code. No torch. Internal."""

from pvgenome.jit._cache import cached
from pvgenome.jit._loops import Array, as_table, compiled, in_threads
from pvgenome.jit._memory import in_huge_pages, prefetch

__all__ = ["Array", "as_table", "cached", "compiled", "in_huge_pages", "in_threads", "prefetch"]
