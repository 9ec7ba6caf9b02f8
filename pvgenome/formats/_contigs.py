"""The one reader of genomes. It works in blocks, so that a chromosome of any line width costs a byte a base."""

import re
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pvgenome._errors import InputError, quoted
from pvgenome.formats._text import not_text, opened, source_name
from pvgenome.formats._two_bit import is_two_bit, two_bit_as_fasta
from pvgenome.sequence import (
    HEADER_TOO_LONG,
    MAX_HEADER_LENGTH,
    Record,
    encode,
    first_stray,
    is_dna,
    why_not_dna,
    with_gaps_as_unknown,
)

_BLOCK = 2**20
_HEADER_OR_COMMENT = re.compile(r"\n\ufeff*[ \t]*([>;#].*)")
_BLANK_LINES = re.compile(rb"\n\n+")
_COMPRESSED = 0.3  # of its size, for DNA


def read_contigs(path: Path) -> Iterator[Record]:
    """The contigs of a FASTA or 2bit file, in order. Their names are what positions refer to, and must differ.

    Every character but white space has a position, as it does for samtools. So a gap is an unknown base.
    """
    for name, blocks in contig_letters(path):
        bases = bytearray()
        for letters in blocks:
            bases += encode(letters).data
        yield Record(name, np.frombuffer(bases, np.uint8))


def contig_letters(path: Path) -> Iterator[tuple[str, Iterator[str]]]:
    """``read_contigs``, with each contig as blocks of its own letters. A gap is N."""
    return ((name, map(itemgetter(1), blocks)) for name, blocks in groupby(_named_blocks(path), itemgetter(0)))


def _named_blocks(path: Path) -> Iterator[tuple[str, str]]:
    source, cure = source_name(path), "Give the genome as FASTA, with a '>name' line above each contig."
    name, length, seen = "", 0, set[str]()
    for header, text in _parts(path):
        if header:
            name, length = _name(source, header, seen), 0
        if name:
            letters = with_gaps_as_unknown(text)
            if first_stray(letters) >= 0:
                raise InputError(f"{source}: record {quoted(name)} {why_not_dna(letters, length)}")
            length += len(letters)
            yield name, letters
        elif is_dna(text) or any(map(is_dna, text.splitlines())):
            raise InputError(f"{source} has a sequence with no header above it. {cure}")
    if not name:
        raise InputError(f"{source} is empty, or has no FASTA record. {cure}")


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
    is_compressed = path.suffix.lower() in (".gz", ".bgz", ".bz2", ".xz", ".2bit")
    return path.stat().st_size / (_COMPRESSED if is_compressed else 1)


def _parts(path: Path) -> Iterator[tuple[str, str]]:
    """Runs of text without comments, each with the header that comes just before it, if one does."""
    if is_two_bit(path):
        yield from two_bit_as_fasta(path)
        return
    with opened(path) as file:
        line_start = "\n"
        while block := file.read(_BLOCK):
            block = line_start + block + file.readline(MAX_HEADER_LENGTH + 2)
            if "\0" in block:
                raise not_text(path, block[len(line_start) :].encode())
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
