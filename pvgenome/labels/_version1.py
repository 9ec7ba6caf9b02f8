"""How data version 1 read labels. Stored runs and models get their classes back from this, so it never changes."""

from itertools import takewhile

_NO_CLASS = {"", "unknown", "unspecified", "unclassified"}
_DNA_SPELLINGS = {"dna", "dnaauto", "dnanona", "mite"}
_WICKER_CODES = {
    "DTA": "DNA/hAT",
    "DTC": "DNA/CMC-EnSpm",
    "DTH": "DNA/PIF-Harbinger",
    "DTM": "DNA/MULE-MuDR",
    "DTT": "DNA/TcMar",
    "RLC": "LTR/Copia",
    "RLG": "LTR/Gypsy",
}


def split_id(id_: str) -> tuple[str, str]:
    """The text before and after the last ``#``."""
    name, mark, label = id_.rpartition("#")
    return (name, label) if mark else (id_, "")


def cleaned(label: str, *, translate: bool) -> str:
    """The known levels of the label, translated if asked."""
    stripped = (level.strip().rstrip("?") for level in label.split("/"))
    levels = list(takewhile(lambda level: level.casefold() not in _NO_CLASS, stripped))
    if not (translate and levels):
        return "/".join(levels)
    name = "/".join(["DNA" if levels[0].casefold() in _DNA_SPELLINGS else levels[0], *levels[1:]])
    if name.casefold() in ("dna/helitron", "rc", "helitron"):
        return "RC/Helitron"
    return _WICKER_CODES.get(name.removeprefix("DNA/").removeprefix("LTR/"), name)
