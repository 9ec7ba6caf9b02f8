"""Reads a genome's FASTA in blocks, so that a chromosome of any length and line width costs a byte a base."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pvgenome._errors import InputError, quoted
from pvgenome.formats._text import NOT_UTF8, opened, source_name
from pvgenome.sequence import HEADER_TOO_LONG, MAX_HEADER_LENGTH, NOT_DNA, Record, encode, is_dna, why_not_dna

_BLOCK = 2**20
_HEADER_OR_COMMENT = re.compile(r"\n\ufeff*[ \t]*([>;#].*)")
_GAPS_TO_UNKNOWN = str.maketrans("-.~", "NNN")
_BLANK_LINES = re.compile(rb"\n\n+")
_COMPRESSED = 0.3  # of its size, for DNA


def read_contigs(path: Path, *, gaps_are_unknown: bool = False) -> Iterator[Record]:
    """The contigs in order. Their names, the headers' first words, are what positions refer to, and must differ.

    An alignment's gaps are left out or, with ``gaps_are_unknown``, count as bases, as they do for samtools.
    """
    source, cure = source_name(path), "Give the genome as FASTA, with a '>name' line above each contig."
    name, bases, seen = "", bytearray(), set[str]()
    for header, text in _parts(path):
        if header:
            if name:
                yield Record(name, np.frombuffer(bases, np.uint8))
            name, bases = _name(source, header, seen), bytearray()
        if name:
            codes = encode(text.translate(_GAPS_TO_UNKNOWN) if gaps_are_unknown else text).tobytes()
            if NOT_DNA in codes:
                raise InputError(f"{source}: record {quoted(name)} {why_not_dna(''.join(text.split()), len(bases))}")
            bases += codes
        elif is_dna(text) or any(map(is_dna, text.splitlines())):
            raise InputError(f"{source} has a sequence with no header above it. {cure}")
    if not name:
        raise InputError(f"{source} is empty, or has no FASTA record. {cure}")
    yield Record(name, np.frombuffer(bases, np.uint8))


def soft_masked(path: Path, masks: Iterator[NDArray[np.bool_]]) -> Iterator[bytes]:
    """The file in blocks, with the bases of each contig's mask in lower case, and all others in upper case.

    Headers, letters and lines stay. Comments, blank lines and spaces, which samtools would refuse, are left out.
    """
    mask, line_ended = None, True
    for header, text in _parts(path):
        if header:
            yield f"{header}\n".encode() if line_ended else f"\n{header}\n".encode()
            mask, line_ended = next(masks), True
        lines = _BLANK_LINES.sub(b"\n", text.encode().upper().translate(None, b" \t")).removeprefix(b"\n" * line_ended)
        if mask is not None and lines:
            letters = np.frombuffer(bytearray(lines), np.uint8)
            is_base, case = letters != ord("\n"), np.zeros(len(letters), bool)
            case[is_base], mask = mask[: (count := np.count_nonzero(is_base))], mask[count:]
            letters |= case.view(np.uint8) * np.uint8(32)  # the bit of lower case, which the gaps have already
            line_ended = lines.endswith(b"\n")
            yield letters.tobytes()
    yield b"" if line_ended else b"\n"


def expected_bases(path: Path) -> float | None:
    """An estimate from the file's size, for a progress bar."""
    if not path.is_file():
        return None
    return path.stat().st_size / (_COMPRESSED if path.suffix.lower() in (".gz", ".bgz", ".bz2", ".xz") else 1)


def _parts(path: Path) -> Iterator[tuple[str, str]]:
    """Runs of text without comments, each with the header that comes just before it, if one does."""
    with opened(path) as file:
        line_start = "\n"
        while block := file.read(_BLOCK):
            block = line_start + block + file.readline(MAX_HEADER_LENGTH + 2)
            if "\0" in block:
                raise InputError(f"{source_name(path)} has a NUL, so it {NOT_UTF8}")
            line_start = "\n" * block.endswith("\n")
            parts = ["", *_HEADER_OR_COMMENT.split(block)]
            yield from ((line * line.startswith(">"), text) for line, text in zip(parts[::2], parts[1::2], strict=True))


def _name(source: str, header: str, seen: set[str]) -> str:
    if len(header) > MAX_HEADER_LENGTH + 1:
        raise InputError(f"{source}: the header of record {len(seen) + 1:,} {HEADER_TOO_LONG}")
    if not (words := header[1:].split(maxsplit=1)):
        raise InputError(f"{source}: record {len(seen) + 1:,} has no name. Write one after its '>'.")
    if words[0] in seen:
        raise InputError(f"{source} has a duplicate contig name, {quoted(words[0])}. Rename or remove one of the two.")
    seen.add(words[0])
    return words[0]
