"""Evidence for a record's class from look-up tables: DNA k-mers, protein profiles, and the record's own structure.

The loops are compiled by numba, so only models with evidence import this package. Internal.
"""

from pvgenome.evidence._builder import TableBuilder
from pvgenome.evidence._genome import GenomeHits, genome_hits
from pvgenome.evidence._kmers import K as KMER_SIZE
from pvgenome.evidence._reference import Reference, ReferenceMatches
from pvgenome.evidence._structure import without_simple_repeats
from pvgenome.evidence._support import Support, best_of_windows, strongest_support
from pvgenome.evidence._tables import Tables
from pvgenome.evidence._tracks import Found, search

__all__ = [
    "KMER_SIZE",
    "Found",
    "GenomeHits",
    "Reference",
    "ReferenceMatches",
    "Support",
    "TableBuilder",
    "Tables",
    "best_of_windows",
    "genome_hits",
    "search",
    "strongest_support",
    "without_simple_repeats",
]
