"""How the labels that a file gives become the classes of a training set."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from pvgenome._errors import listed
from pvgenome.labels._headers import parse_header
from pvgenome.labels._paths import BACKGROUND, has_levels
from pvgenome.labels._scheme import LabelScheme
from pvgenome.labels._vocabulary import are_repeat_classes, known_part, translation, warn_of_untranslated

_log = logging.getLogger(__name__)

_FEWEST_RECORDS = 10
_NO_FLAT_CLASS = {"", "unknown", "unspecified", "unclassified"}


@dataclass(frozen=True)
class LabelRules:
    """How to read the labels of one data set.

    Attributes:
        tree: Whether labels are paths. Flat labels are never split at a slash, or folded.
        repeats: Whether they are classes of repeats.
        translate: Whether to rewrite them in RepeatMasker's names.
    """

    tree: bool = True
    repeats: bool = True
    translate: bool = False

    COLUMNS_AFTER_A_NUMBER: ClassVar[tuple[str, ...]] = ("group",)  # that count in a table whose second is the label

    @staticmethod
    def are_repeats(labels: Sequence[str]) -> bool:
        """Whether the labels are classes of repeats."""
        return are_repeat_classes(labels)

    @staticmethod
    def name_and_label(id_: str, description: str) -> tuple[str, str]:
        """Those in a FASTA header."""
        return parse_header(id_, description)[:2]

    @classmethod
    def for_labels(
        cls,
        labels: Sequence[str],
        *,
        tree: bool | None = None,
        library: bool = False,
        translate: bool = False,
    ) -> Self:
        """The rules for these records' labels. Unless ``tree`` says otherwise, only repeats form a tree."""
        repeats = library or translate or cls.are_repeats(labels)
        return cls(repeats if tree is None else tree, repeats, translate)

    def cleaned(self, labels: Sequence[str]) -> list[str]:
        """What is known of each label, translated if asked. A label that gives no class becomes empty."""
        if self.translate:
            warn_of_untranslated(labels)
        cleaned = {label: self._cleaned(label) for label in set(labels)}
        return [cleaned[label] for label in labels]

    def _cleaned(self, label: str) -> str:
        if self.translate:
            return translation(label).name
        if self.tree:
            return known_part(label)
        name = label.strip().rstrip("?")
        return "" if name.casefold() in _NO_FLAT_CLASS else name

    def folded(self, labels: Sequence[str]) -> list[str]:
        """The labels, with each that is too rare to learn and test replaced by its parent, if it has one."""
        counts, moved = Counter(labels), dict[str, str]()
        for depth in range(max(label.count("/") for label in counts) if self.tree else 0, 0, -1):
            for label in [label for label in counts if label.count("/") == depth and counts[label] < _FEWEST_RECORDS]:
                parent = label.rpartition("/")[0]
                counts[parent] += counts.pop(label)
                moved = {old: parent if new == label else new for old, new in moved.items()} | {label: parent}
        if moved:
            message = "%d label(s) have under %d records, and are folded into their parents: %s."
            _log.warning(message, len(moved), _FEWEST_RECORDS, listed(moved, 20))
        return [moved.get(label, label) for label in labels]

    def is_library(self, classes: Sequence[str], *, from_headers: bool) -> bool:
        """Whether one file with these classes is a repeat library, whose model must learn background from decoys."""
        return self.repeats and self.tree and (from_headers or has_levels(classes)) and BACKGROUND not in classes

    def ignores_levels(self, classes: Sequence[str]) -> bool:
        """Whether some classes look like paths, but are read as plain names."""
        return not self.tree and has_levels(classes)

    def scheme(self, classes: Sequence[str], *, library: bool) -> LabelScheme:
        """The scheme of a model that is trained on classes which were read by these rules."""
        tree = self.tree and (library or has_levels(classes))
        return LabelScheme.for_classes(classes, tree=tree, library=library, translated=self.translate)
