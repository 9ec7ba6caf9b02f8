"""Decides the class under which each interval of an annotation enters a data set, and reports the classes."""

import logging

import pandas as pd

from pvgenome.config import MAX_CLASSES
from pvgenome.formats import SIMPLE_REPEATS, is_simple_repeat
from pvgenome.labels import BACKGROUND, LabelRules, known_part

_log = logging.getLogger(__name__)

_ANY_ELEMENT = "element"
_NO_CLASS = ("", "Unspecified")  # RepeatMasker writes either for a library that has no classes
_WITHOUT_CLASS = "without a class"
_CLASSES_SHOWN = 30
_OTHER_FIELD = "--class-from names another column or attribute."


def classified(
    intervals: pd.DataFrame, label: str | None, name_source: str, *, translate: bool
) -> tuple[pd.DataFrame, LabelRules]:
    """The intervals with cleaned labels, and the rules that cleaned them. Any without a class is ``excluded``.

    Args:
        intervals: A row for each ``Interval``.
        label: A class for all elements, in place of their own.
        name_source: The ``label_source`` of labels that may be ids.
        translate: Whether to write the classes in RepeatMasker's names.
    """
    excluded = intervals.excluded.mask(intervals.label == BACKGROUND, "labelled as background")
    candidates = intervals[excluded == ""]
    labels, source = candidates.label, ""
    if label is not None:
        labels = pd.Series(label, labels.index)
    elif not any(map(known_part, labels.unique())) and labels.isin(_NO_CLASS).any():
        _log.info(f"The annotation names no classes, so the elements are all {_ANY_ELEMENT!r}. {_OTHER_FIELD}")
        labels = labels.mask(labels.isin(_NO_CLASS), _ANY_ELEMENT)
    elif (candidates.label_source == name_source).all() and _are_ids(labels):
        _log.info(f"The names in {name_source} look like ids, so the elements are all {_ANY_ELEMENT!r}. {_OTHER_FIELD}")
        labels = pd.Series(_ANY_ELEMENT, labels.index)
    else:
        source = ", or from ".join(candidates.label_source[labels != ""].value_counts().index)

    rules = LabelRules.for_labels(labels.tolist(), translate=translate)
    labels = pd.Series(rules.cleaned(labels.tolist()), labels.index, str).reindex(intervals.index, fill_value="")
    excluded = excluded.mask(labels.isin(list(filter(is_simple_repeat, labels.unique()))), SIMPLE_REPEATS)
    excluded = excluded.mask((excluded == "") & (labels == ""), _WITHOUT_CLASS)
    counts = labels[excluded == ""].value_counts()
    if source and len(counts):
        shown = ", ".join(f"{name} ({count:,})" for name, count in counts.head(_CLASSES_SHOWN).items())
        more = f" and {len(counts) - _CLASSES_SHOWN:,} more" if len(counts) > _CLASSES_SHOWN else ""
        _log.info(f"Classes, from {source}: {shown}{more}. {_OTHER_FIELD}")
        if (without := int((excluded == _WITHOUT_CLASS).sum())) > counts.sum():
            _log.warning(f"Most intervals ({without:,}) have no class, and are left out. --label NAME keeps them.")
    return intervals.assign(label=labels, excluded=excluded), rules


def _are_ids(names: pd.Series) -> bool:
    """Whether there are too many different names for them to be classes."""
    return len(names) > 0 and names.nunique() > min(max(len(names) // 2, 10), len(names) - 1, MAX_CLASSES - 1)
