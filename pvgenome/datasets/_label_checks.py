"""Recognises labels that are not classes: measurements, and lists of several classes."""

import logging
import re
from collections import Counter
from collections.abc import Iterable
from statistics import median

from pvgenome._errors import InputError, listed

_log = logging.getLogger(__name__)

_NUMBER = re.compile(r"[<>]?\s*([-+−]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?)\s*%?", re.IGNORECASE)  # noqa: RUF001
_MISSING = {"", "na", "n/a", "#n/a", "nan", "nd", "none", "null", "inf", "-inf", "-", "."}
_MOST_NUMERIC_CLASSES, _FEWEST_ROWS = 10, 5
_KEEP = "If each distinct label really is one class, add --set literal_labels=true."


def check_labels(name: str, labels: Iterable[str], *, repeats: bool) -> None:
    """Refuse labels that are plainly measurements or lists, and warn of those that may be.

    The labels of ``repeats`` are never refused: a classifier of repeats lists its candidates for a doubtful record.
    """
    counts = Counter(labels)
    _check_numbers(name, counts)
    _check_lists(name, counts, refuse=not repeats)


def _check_numbers(name: str, counts: Counter[str]) -> None:
    """Fractions are refused if they have many values or few rows for each. Whole numbers may well number classes."""
    matches = {label: _NUMBER.fullmatch(label) for label in counts if label.casefold() not in _MISSING}
    values = {label: float(match[1].replace(",", ".").replace("−", "-")) for label, match in matches.items() if match}  # noqa: RUF001
    if len(values) < max(3, 0.9 * len(matches)):
        return
    many, rare = len(values) > _MOST_NUMERIC_CLASSES, median(counts[label] for label in values) < _FEWEST_ROWS
    fractions = not all(value.is_integer() for value in values.values())
    message = (
        f"The labels of {name} look like measurements: {len(values):,} values from {min(values.values()):g} to "
        f"{max(values.values()):g}. pvgenome classifies, and does no regression. Bin the values into a few classes, "
        f"such as low and high. {_KEEP}"
    )
    if fractions and (many or rare):
        raise InputError(message)
    has_gaps = max(values.values()) - min(values.values()) > 2 * len(values)
    if fractions or (many and (rare or has_gaps)):
        _log.warning("%s", message)


def _check_lists(name: str, counts: Counter[str], *, refuse: bool) -> None:
    """A name that starts one label and follows in another shows a list. In a path, such as a taxonomy, none does."""
    parts = {label: [part.strip("[]{}'\" ") for part in re.split("[;,|]", label)] for label in counts}
    firsts = {names[0] for names in parts.values()} - {""}
    certain = any(firsts.intersection(names[1:]) for names in parts.values())
    lists = [label for label, names in parts.items() if any(names[1:]) and (certain or re.search("[;|]", label))]
    if not lists:
        return
    message = (
        f"In {name}, {sum(counts[label] for label in lists):,} of {counts.total():,} rows seem to hold several labels "
        f"({listed(lists, 3)}), and each such list would be a class of its own. pvgenome gives a sequence one class. "
        f"Keep one label in each row, or train a yes-or-no model for each label. {_KEEP}"
    )
    if certain and refuse:
        raise InputError(message)
    _log.warning("%s", message)
