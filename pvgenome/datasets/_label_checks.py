"""Labels that are not classes: reads measurements, and recognises those and lists among classes."""

import logging
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import median

from pvgenome._errors import InputError, listed, quoted
from pvgenome.sequence import Record

_log = logging.getLogger(__name__)

VALUE = "value"  # the one label of a regression's records

_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_NUMBER = re.compile(r"[<>]?\s*([-+−]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?)\s*%?", re.IGNORECASE)  # noqa: RUF001
_MISSING = {"", "na", "n/a", "#n/a", "nan", "nd", "none", "null", "inf", "-inf", "-", "."}
_MOST_NUMERIC_CLASSES, _MOST_SCATTERED_CLASSES, _FEWEST_ROWS = 10, 30, 5
_KEEP = "If each distinct label really is one class, add --set literal_labels=true."


def with_values(name: str, records: Iterable[Record]) -> Iterator[Record]:
    """The records with their labels read as numbers. Those without a measurement are left out."""
    missing, grouped, has_decimal_comma, count = 0, "", False, 0
    for record in records:
        if record.label and record.label.casefold() in _MISSING:
            missing += 1
            continue
        value = None if record.label.startswith(("<", ">")) else _number(record.label)
        if value is None or not math.isfinite(value):
            cure = "A regression needs one for each record, in the column 'label' or as >name|0.5, or else NA."
            raise InputError(f"{name}: record {quoted(record.id)} has {quoted(record.label)}, not a number. {cure}")
        if _THOUSANDS.fullmatch(record.label):
            grouped = record.label
        else:
            has_decimal_comma |= "," in record.label
        count += 1
        yield record._replace(label=VALUE, value=value)
    if grouped and not has_decimal_comma:
        raise InputError(f"{name}: the comma in {grouped} may mark thousands or decimals. Write numbers as 1234.5.")
    if not count:
        raise InputError(f"No record of {name} has a measurement.")
    if missing:
        _log.warning(f"{missing:,} record(s) of {name} have no measurement, and are left out.")


def _number(label: str) -> float | None:
    match = _NUMBER.fullmatch(label)
    return float(match[1].replace(",", ".").replace("−", "-")) if match else None  # noqa: RUF001


def check_labels(name: str, labels: Iterable[str], *, repeats: bool) -> None:
    """Refuse labels that are plainly measurements or lists, and warn of those that may be.

    The labels of ``repeats`` are never refused: a classifier of repeats lists its candidates for a doubtful record.
    """
    counts = Counter(labels)
    _check_numbers(name, counts)
    _check_lists(name, counts, refuse=not repeats)


def _check_numbers(name: str, counts: Counter[str]) -> None:
    """Fractions are refused if they have many values or few rows for each. Whole numbers may well number classes."""
    matches = {label: _number(label) for label in counts if label.casefold() not in _MISSING}
    values = {label: value for label, value in matches.items() if value is not None}
    if len(values) < max(3, 0.9 * len(matches)):
        return
    many, rare = len(values) > _MOST_NUMERIC_CLASSES, median(counts[label] for label in values) < _FEWEST_ROWS
    fractions = not all(value.is_integer() for value in values.values())
    message = (
        f"The labels of {name} look like measurements: {len(values):,} values from {min(values.values()):g} to "
        f"{max(values.values()):g}. To predict them, add --regression. {_KEEP}"
    )
    has_gaps = max(values.values()) - min(values.values()) > 2 * len(values)
    if (fractions and (many or rare)) or (len(values) > _MOST_SCATTERED_CLASSES and rare and has_gaps):
        raise InputError(message)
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
