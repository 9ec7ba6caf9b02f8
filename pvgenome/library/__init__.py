"""A library of repeat families, whether it classifies records or annotates a genome. No torch. Internal."""

from pvgenome.library._discovery import discover_families, lone_copies
from pvgenome.library._family import Family
from pvgenome.library._library import Library
from pvgenome.library._redundancy import non_redundant

__all__ = ["Family", "Library", "discover_families", "lone_copies", "non_redundant"]
