"""Evidence for a record's class from look-up tables: DNA k-mers, protein profiles, and the record's own structure.

The loops are compiled by numba, so only models with evidence import this package. Internal.
"""

from pvgenome.features._builder import Known, TableBuilder
from pvgenome.features._domains import find_domains
from pvgenome.features._genome_search import genome_hits
from pvgenome.features._kmers import K as KMER_SIZE
from pvgenome.features._kmers import gc_counts, with_descendants
from pvgenome.features._record_search import Found, search
from pvgenome.features._support import Support, best_of_windows, has_protein, strongest_support
from pvgenome.features._tables import Tables

__all__ = [
    "KMER_SIZE",
    "Found",
    "Known",
    "Support",
    "TableBuilder",
    "Tables",
    "best_of_windows",
    "find_domains",
    "gc_counts",
    "genome_hits",
    "has_protein",
    "search",
    "strongest_support",
    "with_descendants",
]
