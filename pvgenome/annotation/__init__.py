"""Finding elements in whole genomes: ``scan`` with a locator, and ``annotate`` with the segmenter. Internal."""

from pvgenome.annotation._annotator import Annotator
from pvgenome.annotation._folder import AnnotationFolder, InputFile
from pvgenome.annotation._library import read_library
from pvgenome.annotation._scan import SCAN_THRESHOLD, Scanner, ScanPart, hit_table
from pvgenome.annotation._summary import densities, masks, summary, with_orders
from pvgenome.annotation._track import tracks
from pvgenome.annotation._workspace import Workspace

__all__ = [
    "SCAN_THRESHOLD",
    "AnnotationFolder",
    "Annotator",
    "InputFile",
    "ScanPart",
    "Scanner",
    "Workspace",
    "densities",
    "hit_table",
    "masks",
    "read_library",
    "summary",
    "tracks",
    "with_orders",
]
