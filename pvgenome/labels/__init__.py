"""What labels mean: the label scheme of a model, and the vocabularies of repeats. No torch. Internal."""

from pvgenome.labels._headers import LibraryIds, header_label, parse_header, split_id
from pvgenome.labels._paths import BACKGROUND, UNKNOWN_LABEL
from pvgenome.labels._rules import DATA_VERSION, LabelRules, name_and_label
from pvgenome.labels._scheme import HOST_GENE_NOTE, SATELLITE, SIMPLE_REPEAT, TREE_THRESHOLD, Calls, LabelScheme
from pvgenome.labels._superfamilies import superfamily
from pvgenome.labels._vocabulary import (
    REPEATMASKER_NAMES,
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
    "DATA_VERSION",
    "HOST_GENE_NOTE",
    "REPEATMASKER_NAMES",
    "SATELLITE",
    "SIMPLE_REPEAT",
    "TREE_THRESHOLD",
    "UNKNOWN_LABEL",
    "Calls",
    "LabelRules",
    "LabelScheme",
    "LibraryIds",
    "header_label",
    "is_element_order",
    "is_partial",
    "is_within",
    "known_part",
    "name_and_label",
    "order_and_superfamily",
    "parse_header",
    "repeat_order",
    "split_id",
    "superfamily",
    "translated",
    "translation",
    "warn_of_untranslated",
]
