"""Evidence for a record's class from look-up tables: DNA k-mers, protein profiles, and the record's own structure.

The loops are compiled by numba, so only models with evidence import this package. Internal.
"""

from pvgenome.evidence._builder import TableBuilder
from pvgenome.evidence._reference import Reference, ReferenceMatches
from pvgenome.evidence._support import Support, best_of_windows, strongest_support
from pvgenome.evidence._tables import Tables
from pvgenome.evidence._tracks import Found, search

__all__ = [
    "Found",
    "Reference",
    "ReferenceMatches",
    "Support",
    "TableBuilder",
    "Tables",
    "best_of_windows",
    "search",
    "strongest_support",
]
