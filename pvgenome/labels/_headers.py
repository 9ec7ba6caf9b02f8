"""Finds the label in a FASTA header, in the forms that repeat libraries use."""

import re
from itertools import count
from typing import NamedTuple

from pvgenome.labels._paths import BACKGROUND, UNKNOWN_LABEL, has_levels
from pvgenome.labels._vocabulary import REPEATMASKER_NAMES, known_part, translated, translation

_BEDTOOLS_SUFFIX = re.compile(r"(?:::\S+:\d+-\d+)?(?:\([-+.]\))?$")
_DEEPTE_SUFFIX = re.compile(r"__(ClassI{1,3}(?:_\w+)?|unknown)$")
_PANSN = re.compile(r"[^#]+#(?:hap)?\d+#([^#]+)")
_NOT_IN_LIBRARY_IDS = re.compile(r'[^!-~]|[#">\[\]]')
_LONGEST_LIBRARY_ID, _LONGEST_LIBRARY_LABEL = 50, 36
_WICKER_PREFIX = re.compile(r"((?:R[LYPISX]|D[TYHMX]|XX)[A-Z])_")


class LabelledId(NamedTuple):
    """The parts of a record's id. ``label`` is empty if there is none, and ``suffix`` is what bedtools appended."""

    name: str
    label: str
    suffix: str = ""

    def with_label(self, label: str) -> str:
        """The id in RepeatMasker's form, ``name#label``."""
        return f"{self.name}{self.suffix}#{label}"


def header_label(call: str) -> str:
    """A model's call as a header can hold it, without spaces or ``#``. It is empty if the call names no class."""
    return "" if call == BACKGROUND else "_".join(known_part(call).replace("#", " ").split())


def split_id(id_: str) -> LabelledId:
    """The parts of ``name#label``. The marks in a PanSN name, ``sample#1#contig``, start no label.

    Example:
        >>> split_id("copy1#LTR/Gypsy::chr1:0-500(+)")
        LabelledId(name='copy1', label='LTR/Gypsy', suffix='::chr1:0-500(+)')
        >>> split_id("sample#1#chr1").label
        ''
    """
    core = _BEDTOOLS_SUFFIX.sub("", id_, count=1) if "#" in id_ else id_
    name, mark, label = core.rpartition("#")
    is_class = label == UNKNOWN_LABEL or label in REPEATMASKER_NAMES or has_levels([label])
    if not mark or (_PANSN.fullmatch(core) and not is_class):
        return LabelledId(id_, "")
    return LabelledId(name, label, id_[len(core) :])


def parse_header(id_: str, description: str = "") -> LabelledId:
    r"""The name and label in a header of RepeatMasker, DeepTE, Repbase or TREP.

    Example:
        >>> parse_header("fam1#Unknown__ClassI_LTR_Copia")[:2]
        ('fam1', 'ClassI_LTR_Copia')
        >>> parse_header("Gypsy-1_Os", "Gypsy\tOryza sativa").label, parse_header("RLC_Hvul_BARE1").label
        ('Gypsy', 'RLC')
    """
    if deepte := _DEEPTE_SUFFIX.search(id_):
        # DeepTE appends its call to the id. A label that was there stays if it says more.
        earlier = parse_header(id_[: deepte.start()], description)
        old, new = translation(earlier.label).name, translation(deepte[1]).name
        return earlier if has_levels([old]) or (old and not new) else earlier._replace(label=deepte[1])
    parts = split_id(id_)
    if parts.label:
        return parts
    repbase, tab, _ = description.partition("\t")
    if tab and translation(repbase).known:
        return parts._replace(label=repbase.strip())
    if (trep := _WICKER_PREFIX.match(id_)) and translation(trep[1]).known:
        return parts._replace(label=trep[1])
    return parts


class LibraryIds:
    """Gives each record of a library an id that RepeatMasker and its search engines take.

    That is ASCII, distinct in any letter case, at most 50 characters long, and with no ``#`` but that of the class.

    Example:
        >>> ids = LibraryIds()
        >>> ids.take("a#LTR"), ids.take("A#LTR"), ids.take("x" * 60 + "#DNA/hAT")[-13:]
        ('a#LTR', 'A_2#LTR', 'xxx_3#DNA/hAT')
    """

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def take(self, id_: str) -> str:
        """The id itself if it will do. One that is shortened or taken gets the record's number."""
        parts = split_id(id_)
        name, label = (_NOT_IN_LIBRARY_IDS.sub("_", text) for text in (parts.name + parts.suffix, parts.label))
        if len(label) > _LONGEST_LIBRARY_LABEL:
            label = _NOT_IN_LIBRARY_IDS.sub("_", translated(parts.label))[:_LONGEST_LIBRARY_LABEL]
        mark, numbers = f"#{label}" * bool(label), count(len(self._taken) + 1)
        new = name + mark
        while not name or len(new) > _LONGEST_LIBRARY_ID or new.lower() in self._taken:
            end = f"_{next(numbers)}{mark}"
            name = name or "family"
            new = name[: _LONGEST_LIBRARY_ID - len(end)] + end
        self._taken.add(new.lower())
        return new
