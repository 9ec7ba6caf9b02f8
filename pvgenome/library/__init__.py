"""A library of repeat families, whether it classifies records or annotates a genome. No torch. Internal."""

from pvgenome.library._library import Library

__all__ = ["Library"]
