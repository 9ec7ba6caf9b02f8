"""Translates the labels of repeats to RepeatMasker's names, by the table ``vocabulary.tsv``.

A stored run is resumed by cleaning its labels again. A change to the table that alters a label needs a new data
version, as in ``stored/_data_version1.py``.
"""

import logging
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from importlib.resources import files
from itertools import takewhile
from typing import NamedTuple

from pvgenome._errors import listed
from pvgenome.labels._paths import BACKGROUND, UNKNOWN_LABEL, lineage

_log = logging.getLogger(__name__)

_ELEMENT_ORDERS = ("LTR", "LINE", "SINE", "PLE", "Retroposon", "DNA", "RC")
_NO_ORDER = "(no order)"
_DEEPTE = re.compile(r"ClassI{1,3}_[^/]+")
_ONTOLOGY_TERM = re.compile(r"(.+)_(TIR|LTR|LINE|SINE|YR)_(?:retro)?transposon")


def _key(spelling: str) -> str:
    return re.sub(r"[\W_]", "", spelling).casefold()


def _read_table() -> tuple[frozenset[str], dict[str, str]]:
    """RepeatMasker's names, and the name for the key of each spelling."""
    lines = files("pvgenome.labels").joinpath("vocabulary.tsv").read_text("utf-8").splitlines()
    rows = [line.partition("\t")[::2] for line in lines if not line.startswith("#")][1:]
    names = {_key(spelling): name for name, others in rows for spelling in (name, *others.split(",")) if spelling}
    for name, _ in rows:
        names.setdefault(_key(name.rpartition("/")[2]), name)
    return frozenset(name for name, _ in rows) - {UNKNOWN_LABEL, _NO_ORDER}, names


REPEATMASKER_NAMES, _NAMES = _read_table()


class Translation(NamedTuple):
    """``name`` is empty for a label that gives no class. Unless ``known``, it ends with the label's own words."""

    name: str
    known: bool


def known_part(label: str) -> str:
    """The label without marks of doubt, up to the level at which it is unknown. That may leave nothing.

    Example:
        >>> [known_part(label) for label in ("SINE?", "LTR/unknown", "LINE/NA", "mixture")]
        ['SINE', 'LTR', 'LINE', '']
    """
    if _NAMES.get(_key(label)) == UNKNOWN_LABEL:
        return ""
    levels = (level.strip().rstrip("?") for level in label.split("/"))
    return "/".join(takewhile(lambda level: level and _NAMES.get(_key(level)) != UNKNOWN_LABEL, levels))


@lru_cache(maxsize=4096)
def translation(label: str) -> Translation:
    """RepeatMasker's name for what is known of the label.

    Example:
        >>> [translation(label).name for label in ("RLG", "CLASSII/TIR/HAT", "ClassI_nLTR_LINE_L1", "XXX")]
        ['LTR/Gypsy', 'DNA/hAT', 'LINE/L1', '']
        >>> translation("DNAnona/Novel")
        Translation(name='DNA/Novel', known=False)
    """
    levels, order = _levels(label), ""
    for depth, level in enumerate(levels):
        # Some spellings have a slash of their own, such as Mariner/Tc1.
        name = _look_up("".join(levels[depth:]), order) or _look_up(level, order)
        if not name:
            return Translation("/".join(filter(None, [order, *levels[depth if order else 0 :]])), known=False)
        if name != _NO_ORDER:
            if name not in _ELEMENT_ORDERS or _look_up("".join(levels[depth:]), order):
                return Translation(name, known=True)
            order = name
    return Translation(order, known=True)


def _levels(label: str) -> list[str]:
    if _DEEPTE.fullmatch(label):
        label = label.replace("_", "/")
    elif _key(label) not in _NAMES and (term := _ONTOLOGY_TERM.fullmatch(label)):
        label = f"{term[2]}/{term[1]}"
    return known.split("/") if (known := known_part(label)) else []


def _look_up(spelling: str, order: str) -> str | None:
    """Below an order, only that order's names count, so that ``SINE/tRNA`` is no tRNA."""
    if order and (name := _NAMES.get(_key(order + spelling))):
        return name
    name = _NAMES.get(_key(spelling))
    return name if name and (not order or lineage(name)[0] == order) else None


def translated(label: str) -> str:
    """The label as a RepeatMasker library writes it, keeping a final ``?`` and an order's ``/unknown``.

    Example:
        >>> [translated(label) for label in ("MITE/DTM?", "TIR/unknown", "NA")]
        ['DNA/MULE-MuDR?', 'DNA/unknown', 'Unknown']
    """
    name, last = translation(label).name, label.rpartition("/")[2]
    if name in _ELEMENT_ORDERS and last.casefold() == "unknown":
        return f"{name}/{last}"
    return name + "?" * ("?" in label) if name else UNKNOWN_LABEL


def repeat_order(label: str) -> str:
    """The top level of the label in RepeatMasker's names, such as ``LTR`` for ``RLG``."""
    return lineage(translation(label).name)[0]


def order_and_superfamily(name: str) -> tuple[str, str]:
    """The two parts of one of RepeatMasker's names. The second is empty for an order alone."""
    order, _, rest = name.partition("/")
    return order, rest


def is_element_order(order: str) -> bool:
    """Whether that is RepeatMasker's name for an order of transposable elements."""
    return order in _ELEMENT_ORDERS


def is_within(label: str, other: str) -> bool:
    """Whether a repeat's label is the other or lies under it, as written or in RepeatMasker's names.

    Example:
        >>> is_within("RLG", "LTR"), is_within("DNA/hAT-Charlie", "DNA/DTA"), is_within("LTR", "LTR/Gypsy")
        (True, True, False)
    """
    name, ancestor = translation(label).name, translation(other).name
    return other in lineage(label) or (bool(ancestor) and f"{name}/".startswith((f"{ancestor}/", f"{ancestor}-")))


def contradict(first: str, second: str) -> bool:
    """Whether the two labels cannot both be true. One that is only less precise, or unknown, contradicts nothing."""
    first, second = known_part(first), known_part(second)
    return bool(first and second) and not (is_within(first, second) or is_within(second, first))


def is_partial(label: str) -> bool:
    """Whether the label says that its lowest level is unknown, as ``LTR/unknown`` does."""
    return known_part(label).count("/") < label.count("/")


def are_repeat_classes(labels: Iterable[str]) -> bool:
    """Whether half of the labels or more are classes of repeats, and some of those are transposable elements.

    Unknown labels and background do not count. Nor do names such as ``P`` and ``L1``, which could mean anything.
    """
    orders = Counter[str]()
    for label, count in Counter(labels).items():
        order = repeat_order(label)
        if order and label != BACKGROUND and not (len(label) <= 2 and translation(label).known):
            orders[order] += count
    repeats = sum(count for order, count in orders.items() if order in REPEATMASKER_NAMES or order in _ELEMENT_ORDERS)
    return 2 * repeats >= orders.total() and any(order in _ELEMENT_ORDERS for order in orders)


def warn_of_untranslated(labels: Iterable[str]) -> None:
    """Log one warning that lists the labels which the table does not know, the most frequent first."""
    counts = Counter(label for label in labels if label != BACKGROUND and not translation(label).known)
    if counts:
        names = listed([label for label, _ in counts.most_common()], 50)
        _log.warning(f"No RepeatMasker name is known for {len(counts):,} label(s), which keep their own: {names}.")
