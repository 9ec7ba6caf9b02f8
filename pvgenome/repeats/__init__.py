"""Evidence for repeats along a genome: copy numbers, tandem repeats, a library's families, and a model's tables.

The loops are compiled by numba, so this package is imported only when a genome is annotated. Internal.
"""

from pvgenome.repeats._copy_number import KmerCounts
from pvgenome.repeats._families import FamilyIndex
from pvgenome.repeats._segments import disjoint, segments
from pvgenome.repeats._tandem import tandem_arrays
from pvgenome.repeats._tracks import Evidence, GenomeSearch

__all__ = ["Evidence", "FamilyIndex", "GenomeSearch", "KmerCounts", "disjoint", "segments", "tandem_arrays"]
