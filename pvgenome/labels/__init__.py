"""What labels mean: the label scheme of a model, and the vocabularies of repeats. No torch. Internal."""

from pvgenome.labels._headers import LibraryIds, header_label, parse_header, split_id
from pvgenome.labels._paths import BACKGROUND, UNKNOWN_LABEL, has_levels
from pvgenome.labels._rules import LabelRules
from pvgenome.labels._scheme import (
    HOST_GENE_NOTE,
    ORGANELLE,
    SATELLITE,
    SIMPLE_REPEAT,
    TREE_THRESHOLD,
    Calls,
    LabelScheme,
)
from pvgenome.labels._superfamilies import superfamily
from pvgenome.labels._vocabulary import (
    REPEATMASKER_NAMES,
    contradict,
    is_element_order,
    is_partial,
    is_within,
    known_part,
    order_and_superfamily,
    repeat_order,
    translated,
    translation,
    warn_of_untranslated,
)

__all__ = [
    "BACKGROUND",
    "HOST_GENE_NOTE",
    "ORGANELLE",
    "REPEATMASKER_NAMES",
    "SATELLITE",
    "SIMPLE_REPEAT",
    "TREE_THRESHOLD",
    "UNKNOWN_LABEL",
    "Calls",
    "LabelRules",
    "LabelScheme",
    "LibraryIds",
    "contradict",
    "has_levels",
    "header_label",
    "is_element_order",
    "is_partial",
    "is_within",
    "known_part",
    "order_and_superfamily",
    "parse_header",
    "repeat_order",
    "split_id",
    "superfamily",
    "translated",
    "translation",
    "warn_of_untranslated",
]
