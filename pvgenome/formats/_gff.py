"""The attributes of GFF3, GFF2 and GTF, and which features are only parts of an element."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote

from pvgenome.formats._interval import Fields, Interval

WHOLE_CONTIGS = {"region", "chromosome", "chromosome_arm", "contig", "supercontig", "scaffold", "databank_entry"}

_ATTRIBUTE = re.compile(r'(?:^|;)\s*+([^\s=;]++)(?:\s*+=\s*|\s+)(?:"([^"]*)"[^;]*|([^;]*))')
_TARGET = re.compile(r"^Motif:|\s+-?\d+\s+-?\d+(\s+[-+])?$")
_ELEMENT_TYPE = re.compile(r".*(transposon|element)|helitron|MITE|TRIM|LARD|polinton|\w+/.+", re.IGNORECASE)
_TERMINAL_REPEATS = {"long_terminal_repeat", "terminal_inverted_repeat"}
_SIGNALS = {"target_site_duplication", "primer_binding_site", "RR_tract", "U_box"}


class Feature(NamedTuple):
    """What places a feature among the others."""

    type: str
    id: str
    parents: str
    by_homology: bool

    @classmethod
    def of(cls, fields: Fields) -> "Feature":
        """That of a row which has a type."""
        return cls(fields["type"], fields.get("id", ""), fields.get("parent", ""), fields.get("method") == "homology")


def attributes(text: str) -> Iterator[tuple[str, str]]:
    """The keys and values of column 9, in any mixture of the two syntaxes. A ``Target`` is only its name.

    Example:
        >>> dict(attributes('ID=1;Target "Motif:AluY" 1 61; class_id "SINE";Note=a%3Bb'))
        {'ID': '1', 'Target': 'AluY', 'class_id': 'SINE', 'Note': 'a;b'}
    """
    for key, in_quotes, plain in _ATTRIBUTE.findall(text):
        value = in_quotes or plain.strip()
        yield key, unquote(_TARGET.sub("", value) if key.lower() == "target" else value)


def parts(intervals: list[Interval], features: Mapping[int, Feature]) -> set[int]:
    """The indices of the features that are no element of their own.

    Those are the children of other features, with one exception. EDTA, LTR_retriever and LTRharvest wrap an element
    and its target site duplications in a ``repeat_region``: there the child is the element, and its parent is not.
    """
    by_id: dict[tuple[str, str], list[int]] = {}
    wanted = {parent for feature in features.values() if feature.parents for parent in feature.parents.split(",")}
    for index, feature in features.items():
        if feature.id in wanted:
            by_id.setdefault((intervals[index].contig, feature.id), []).append(index)
    found = set()
    for index, feature in features.items():
        child = intervals[index]
        parents = [parent for id_ in feature.parents.split(",") for parent in by_id.get((child.contig, id_), [])]
        # Files that were joined use an id more than once.
        parents = [at for at in parents if intervals[at].start < child.end and child.start < intervals[at].end]
        if feature.type in _SIGNALS or (feature.type in _TERMINAL_REPEATS and not feature.by_homology):
            found.add(index)
        elif _ELEMENT_TYPE.fullmatch(feature.type) and all(features[at].type == "repeat_region" for at in parents):
            found.update(parents)
        elif parents:
            found.add(index)
    return found if len(found) < len(features) else set()
