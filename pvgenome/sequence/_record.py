"""One named sequence, and the checks that it is DNA and can be scored."""

from typing import NamedTuple

from pvgenome._errors import InputError, quoted
from pvgenome.sequence._alphabet import NOT_DNA, Codes, count_known, encode, first_stray

MIN_KNOWN_BASES = 20
UNCLASSIFIED = "unclassified"

# Past these sizes a file is refused, so that reading needs bounded memory.
MAX_RECORD_LENGTH = 50_000_000
MAX_HEADER_LENGTH = 100_000

RECORD_TOO_LONG = f"is longer than the limit of {MAX_RECORD_LENGTH:,} bases. Cut it into the pieces to be labelled."
HEADER_TOO_LONG = f"is longer than the limit of {MAX_HEADER_LENGTH:,} characters. Shorten it."

_AMINO_ACIDS_ONLY = "EFIJLOPQZ*"


class Record(NamedTuple):
    """An id as written, its bases, and its label and group if the file gave them.

    ``description`` is the rest of a FASTA header, after the id. A regression's record has its ``value``.
    """

    id: str
    codes: Codes
    label: str = ""
    group: str = ""
    description: str = ""
    value: float | None = None


def make_record(place: str, id_: str, text: str, label: str = "", description: str = "") -> Record:
    """The record, if ``text`` is DNA. ``place`` is the file and line that an error should name."""
    if len(text) > MAX_RECORD_LENGTH:
        raise InputError(f"{place}: record {quoted(id_)} {RECORD_TOO_LONG}")
    codes = encode(text)
    if NOT_DNA in codes.tobytes():
        raise InputError(f"{place}: record {quoted(id_)} {why_not_dna(text)}")
    return Record(id_, codes, label, description=description)


def is_dna(text: str) -> bool:
    """Whether the text is plainly a sequence, and not a word that happens to use IUPAC letters."""
    codes = encode(text).tobytes()
    return NOT_DNA not in codes and count_known(codes) >= MIN_KNOWN_BASES


def why_unscorable(codes: bytes) -> str:
    """Why these bases cannot be scored, or an empty string if they can."""
    known = count_known(codes)
    if not len(codes):
        return "empty sequence"
    if 2 * known < len(codes):
        return f"mostly N: {known} of {len(codes)} bases are known"
    if known < MIN_KNOWN_BASES:
        return f"too short: {known} known bases, and {MIN_KNOWN_BASES} are needed"
    return ""


def why_not_dna(text: str, before: int = 0) -> str:
    """What is wrong with a text that has a stray character. ``before`` bases of its record precede the text."""
    position = first_stray(text)
    stray = f"{text[position]!r} at position {before + position + 1:,}"
    if ">" in text:
        return (
            "has a stray '>' in its sequence, as when files are joined without a final newline. Break the line there."
        )
    sample = text[:1000].upper()
    if sum(map(sample.count, _AMINO_ACIDS_ONLY)) > max(2, len(sample) / 10) and sample.replace("*", "").isalpha():
        return f"looks like protein ({stray}). Give the DNA sequence instead."
    return f"has {stray}, which is not a DNA letter. Remove it, or write N for an unknown base."
