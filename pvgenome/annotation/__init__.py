"""Finding elements in whole genomes. Internal."""

from pvgenome.annotation._scan import SCAN_THRESHOLD, Scanner, ScanPart, hit_table
from pvgenome.annotation._track import tracks

__all__ = ["SCAN_THRESHOLD", "ScanPart", "Scanner", "hit_table", "tracks"]
