"""Labels of repeats: ``Class/Superfamily`` paths, as libraries and annotations write them."""

from itertools import accumulate, takewhile

BACKGROUND = "background"
UNKNOWN_LABEL = "Unknown"

_NO_CLASS = {"", "unknown", "unspecified", "unclassified"}
_DNA_DIALECTS = {"dna", "dnaauto", "dnanona", "mite"}
# Wicker's three-letter codes.
_CODES = {
    "DTA": "DNA/hAT",
    "DTC": "DNA/CMC-EnSpm",
    "DTH": "DNA/PIF-Harbinger",
    "DTM": "DNA/MULE-MuDR",
    "DTT": "DNA/TcMar",
    "RLC": "LTR/Copia",
    "RLG": "LTR/Gypsy",
}


def split_id(id_: str) -> tuple[str, str]:
    """The name and label of ``name#label``."""
    name, mark, label = id_.rpartition("#")
    return (name, label) if mark else (id_, "")


def known_part(label: str) -> str:
    """The label without marks of doubt, up to the level at which it is unknown. That may leave nothing."""
    parts = (part.strip().rstrip("?") for part in label.split("/"))
    return "/".join(takewhile(lambda part: part.casefold() not in _NO_CLASS, parts))


def translated(label: str) -> str:
    """RepeatMasker's name for the label. One that we know no other name for stays as it is."""
    plain = label.rstrip("?")
    top, *rest = plain.split("/")
    top = "DNA" if top.casefold() in _DNA_DIALECTS else top
    name = "/".join([top, *rest])
    if name.casefold() in ("dna/helitron", "rc", "helitron"):
        name = "RC/Helitron"
    name = _CODES.get(name.removeprefix("DNA/").removeprefix("LTR/"), name)
    return name + label[len(plain) :]


def lineage(label: str) -> list[str]:
    """The label's ancestors from the top, and last itself."""
    return list(accumulate(label.split("/"), lambda parent, part: f"{parent}/{part}"))


def is_tree(labels: list[str]) -> bool:
    """Whether any label has a parent."""
    return any("/" in label for label in labels)
