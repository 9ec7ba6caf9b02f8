"""Finding repeats in whole genomes. ``_pipeline`` is the list of stages, and ``_run`` the commands. Internal."""

from pvgenome.genome._copy_number import KmerCounts, count_kmers_of
from pvgenome.genome._evidence import GenomeSearch
from pvgenome.genome._locating import tracks
from pvgenome.genome._report import Request
from pvgenome.genome._results import Annotation
from pvgenome.genome._run import annotate, scan
from pvgenome.genome._scanner import ScanPart, all_hits

__all__ = [
    "Annotation",
    "GenomeSearch",
    "KmerCounts",
    "Request",
    "ScanPart",
    "all_hits",
    "annotate",
    "count_kmers_of",
    "scan",
    "tracks",
]
