"""What class labels mean: their tree, back-off and vocabularies. No torch. Internal."""

from pvgenome.labels._names import BACKGROUND, UNKNOWN_LABEL, is_tree, known_part, lineage, split_id, translated
from pvgenome.labels._scheme import TREE_THRESHOLD, Calls, LabelScheme

__all__ = [
    "BACKGROUND",
    "TREE_THRESHOLD",
    "UNKNOWN_LABEL",
    "Calls",
    "LabelScheme",
    "is_tree",
    "known_part",
    "lineage",
    "split_id",
    "translated",
]
