"""Finds the class of each interval among its columns and attributes, and the intervals that are no elements."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote

from pvgenome.formats._gff import WHOLE_CONTIGS, Feature, parts
from pvgenome.formats._interval import Fields, Interval
from pvgenome.formats._layouts import PLACE, Layout
from pvgenome.labels import REPEATMASKER_NAMES, UNKNOWN_LABEL, known_part, repeat_order, split_id, translation

SIMPLE_REPEATS, PARTS, OTHER_FEATURES = "simple repeats", "parts or flanks of elements", "features that are no repeats"

# The keys that hold a class, best first, each with those that may hold the level below.
_CLASS_KEYS = {
    "classification": (),
    "classfamily": (),
    "repclass": ("repfamily",),
    "classid": ("familyid",),
    "class": ("subclass", "order", "superfamily", "family"),
    "repeatclass": ("repeatfamily",),
    "teclass": ("tefamily",),
    "label": (),
}
_SURELY_SUPERFAMILIES = ("repfamily", "familyid")
_FAMILY_KEYS = ("target", "name", "repname", "geneid", "id")
_BLANK = ("", ".", "NA")
_NO_SUPERFAMILY = {"", ".", "na", "unknown", "undefined", "unspecified"}
_ORDERS = {name.partition("/")[0] for name in REPEATMASKER_NAMES} - {"Gene"} | {UNKNOWN_LABEL, "Unspecified"}
_ANY_REPEAT = {
    *("similarity", "dispersed_repeat", "repeat_region", "repeat", "repeat_fragment"),
    *("transposable_element", "transposon", "mobile_genetic_element"),
}
_ANY_FEATURE = {"match", "match_part", "nucleotide_match", "sequence_feature", "."}
_MAKER = re.compile(r"species:(.*)\|genus:(\S*)")
_SIMPLE = re.compile(
    r"(simple[ _]?repeats?|low[ _]?complexity(_region)?)\??(/.*)?"
    r"|(\([ACGTN]+\)n|[ACGT]{1,3}[-_]rich|polypurine|polypyrimidine)(_dup\d+)?",
    re.IGNORECASE,
)


class _Class(NamedTuple):
    """``source`` names the fields that gave the label. Unless ``stated``, the label is only a type or a name."""

    label: str = ""
    source: str = ""
    stated: bool = True


class ClassFinder:
    """Gives the intervals of one file their classes.

    Args:
        layout: The file's layout.
        sample: The fields of some rows, from all over the file.
        wanted: The keys of the fields to take the class from, in place of those that would be found.
    """

    def __init__(self, layout: Layout, sample: Sequence[Fields], wanted: Sequence[str]) -> None:
        self._layout, self._wanted, self._by_content = layout, tuple(wanted), _keys_by_content(sample, layout)
        self._source = lru_cache(maxsize=None)(lambda *keys: " and ".join(map(layout.title, keys)))
        self.name_source = self._source(layout.name)

    def classified(self, rows: Iterable[tuple[Interval, Fields]]) -> list[Interval]:
        """The intervals with their classes, and with the reason why any is no element. Whole contigs are left out."""
        intervals, features, unstated, has_repeats = list[Interval](), dict[int, Feature](), list[int](), False
        for interval, fields in rows:
            label, source, stated = self._class(fields)
            if fields.get("type") in WHOLE_CONTIGS and not (stated and label):
                continue
            names = [label]
            if not _says_a_class(label):
                names += [fields.get(key, "") for key in (self._layout.name, *_FAMILY_KEYS)]
            if self._wanted:
                label, source, _ = self._joined(fields, *self._wanted)
            elif not stated:
                unstated.append(len(intervals))
            else:
                has_repeats = has_repeats or _is_repeat_class(label)
            if "type" in fields:
                features[len(intervals)] = Feature.of(fields)
            excluded = SIMPLE_REPEATS if any(map(is_simple_repeat, [label, *names])) else ""
            intervals.append(Interval(*interval[:5], label, interval.strand, interval.blocks, source, excluded))
        for index in parts(intervals, features):
            intervals[index] = intervals[index]._replace(label="", excluded=PARTS)
        _judge_types_and_names(intervals, [at for at in unstated if not intervals[at].excluded], features, has_repeats)
        return intervals

    def _class(self, fields: Fields) -> _Class:
        for key, lower_keys in _CLASS_KEYS.items():
            if key in fields and (key != "label" or key in self._layout.columns):  # as an attribute, it is a name
                if key == "class" and not _is_repeat_class(fields[key]) and _is_repeat_class(fields.get("order", "")):
                    key = "order"  # the class is only I or II
                lower = (low for low in lower_keys if low in fields and _is_superfamily(fields[key], fields[low], low))
                return self._joined(fields, key, *filter(None, [next(lower, None)]))
        for key in (self._layout.name, *_FAMILY_KEYS):
            name = fields.get(key, "")
            if maker := "|genus:" in name and _MAKER.search(name):
                fields["species"], fields["genus"] = map(unquote, maker.groups())
                return _Class(fields["genus"], f"genus: in {self._source(key)}")
            if "#" in name and (label := split_id(name).label):
                return _Class(label, f"the part after # in {self._source(key)}")
        kind = fields.get("type", "")
        if self._by_content and self._by_content[0] in fields and not _is_repeat_class(kind):
            return self._joined(fields, *self._by_content)
        if kind == "exon" and "rmsk" in fields.get("source", ""):  # as UCSC's GTF calls every repeat
            return _Class("repeat", self._source("type"), stated=False)
        return self._joined(fields, "type" if "type" in fields else self._layout.name)._replace(stated=False)

    def _joined(self, fields: Fields, *keys: str) -> _Class:
        return _Class(_path(*(fields.get(key, "") for key in keys)), self._source(*keys))


@lru_cache(maxsize=2**16)
def is_simple_repeat(name: str) -> bool:
    """Whether this is RepeatMasker's class or name for a simple repeat or a region of low complexity.

    Example:
        >>> [is_simple_repeat(name) for name in ("Low_complexity", "(CAG)n", "AT_rich", "Satellite")]
        [True, True, True, False]
    """
    return bool(_SIMPLE.fullmatch(name))


def _judge_types_and_names(
    intervals: list[Interval], unstated: list[int], features: dict[int, Feature], has_repeats: bool
) -> None:
    """Take away the labels which are not classes: types such as ``match``, and genes among classified repeats."""
    labels = {intervals[index].label for index in unstated}
    specific = labels - _ANY_REPEAT - _ANY_FEATURE - {""}
    is_other_annotation = specific and not any(map(_is_repeat_class, specific))
    for index in unstated:
        label = intervals[index].label
        if has_repeats and not _is_repeat_class(label):
            is_repeat = index not in features or label in _ANY_REPEAT
            intervals[index] = intervals[index]._replace(label="", excluded="" if is_repeat else OTHER_FEATURES)
        elif index in features and label not in specific and not is_other_annotation:
            intervals[index] = intervals[index]._replace(label="")


@lru_cache(maxsize=2**16)
def _path(*levels: str) -> str:
    """The levels as one label. Where a repeat has no superfamily, tables repeat its class or write a filler."""
    path = "" if levels[0] in _BLANK else levels[0]
    for level in levels[1:]:
        if level.startswith(f"{path}/"):
            path = level
        elif path and level.casefold() not in _NO_SUPERFAMILY and level.rstrip("?") not in _spellings(path):
            path = f"{path}/{level}"
    return path


def _spellings(path: str) -> tuple[str, str]:
    return path.rstrip("?"), path.rpartition("/")[2].rstrip("?")


@lru_cache(maxsize=2**16)
def _says_a_class(label: str) -> bool:
    return bool(known_part(label)) and label not in _ANY_REPEAT and label not in _ANY_FEATURE


@lru_cache(maxsize=2**16)
def _is_repeat_class(label: str) -> bool:
    """Short names such as ``I`` and ``P`` could mean anything."""
    return label in _ORDERS or (len(label) > 2 and repeat_order(label) in _ORDERS)


@lru_cache(maxsize=2**16)
def _is_superfamily(order: str, name: str, key: str) -> bool:
    """Many files use "family" for the name of one consensus, which is no part of the class."""
    if key in _SURELY_SUPERFAMILIES:
        return True
    path = _path(order, name)
    return "/" not in order and path != order and translation(path).known and "/" in translation(path).name


def _keys_by_content(sample: Sequence[Fields], layout: Layout) -> tuple[str, ...]:
    """The field that mostly holds classes of repeats, whatever its name, and the next if that holds superfamilies."""
    scores = {}
    for key in dict.fromkeys(key for fields in sample for key in fields if key not in (*PLACE, "type", "source")):
        values = [value for fields in sample if (value := fields.get(key, "")) not in _BLANK]
        values = [value for value in values if not is_simple_repeat(value)]
        classes = [value for value in values if _is_repeat_class(value)]
        if any(map(known_part, classes)) and 3 * len(classes) >= 2 * len(values):
            with_order = sum(value.partition("/")[0].rstrip("?") in _ORDERS for value in classes)
            scores[key] = (with_order, sum("/" in value for value in classes), len(classes))
    if not scores:
        return ()
    best = max(scores, key=scores.__getitem__)
    following = dict(pairwise(layout.columns)).get(best, "")
    pairs = [(fields.get(best, ""), fields.get(following, "")) for fields in sample]
    pairs = [pair for pair in pairs if _path(*pair) != _path(pair[0])]
    return (best, following) if 2 * sum(_is_superfamily(*pair, following) for pair in pairs) > len(pairs) else (best,)
