"""Labels that are paths in a tree, such as ``LTR/Gypsy``, and the two labels with a fixed meaning."""

from collections.abc import Iterable
from itertools import accumulate

BACKGROUND = "background"
UNKNOWN_LABEL = "Unknown"


def lineage(label: str) -> list[str]:
    """The label's ancestors from the top level down, ending with the label itself."""
    return list(accumulate(label.split("/"), lambda parent, part: f"{parent}/{part}"))


def has_levels(labels: Iterable[str]) -> bool:
    """Whether any label has a parent, if the labels are read as paths."""
    return any("/" in label for label in labels)
