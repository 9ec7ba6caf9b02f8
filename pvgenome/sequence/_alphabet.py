"""DNA as bytes: A, C, G, T are 0 to 3, and any other IUPAC letter is UNKNOWN."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.uint8]

UNKNOWN = 4
NOT_DNA = 255

_GAPS = b"-.~ \t\r\n"


def _code_table() -> bytes:
    table = bytearray([NOT_DNA]) * 256
    # X is how RepeatMasker and cross_match mask a base.
    for code, letters in enumerate(["A", "C", "G", "TU", "NRYKMSWBDHVX"]):
        for letter in (letters + letters.lower()).encode():
            table[letter] = code
    for gap in _GAPS:
        table[gap] = UNKNOWN
    return bytes(table)


_CODES = _code_table()
_LETTERS = bytes.maketrans(bytes(range(5)), b"ACGTN")
_POSITIONS = str.maketrans("-.~", "NNN", " \t\r\n")
_COMPLEMENT = bytes.maketrans(bytes([0, 1, 2, 3]), bytes([3, 2, 1, 0]))


def encode(text: str) -> Codes:
    """The code of every letter, in either case, without gaps and white space. Any other character gives NOT_DNA."""
    return np.frombuffer(text.encode("ascii", "replace").translate(_CODES, _GAPS), dtype=np.uint8)


def with_gaps_as_unknown(text: str) -> str:
    """The text with a character for each position of a genome: no white space, and N for an alignment's gap."""
    return text.translate(_POSITIONS)


def first_stray(text: str) -> int:
    """The index in ``text`` of the first character that is neither a base nor a gap, or -1."""
    return text.encode("ascii", "replace").translate(_CODES).find(NOT_DNA)


def reverse_complement(codes: bytes) -> bytes:
    """The reverse complement. For one record at a time, ``bytes`` are several times faster than an array."""
    return codes.translate(_COMPLEMENT)[::-1]


def other_strand(codes: Codes) -> Codes:
    """The reverse complement of an array."""
    turned = bytearray(np.ascontiguousarray(codes).data).translate(_COMPLEMENT)
    turned.reverse()
    return np.frombuffer(turned, np.uint8)


def canonical(codes: bytes) -> bytes:
    """The strand that sorts first, which is the same for a sequence and its reverse complement."""
    return min(codes, reverse_complement(codes))


def count_known(codes: bytes) -> int:
    """How many bases are A, C, G or T."""
    return len(codes) - (codes.count(UNKNOWN) if UNKNOWN in codes else 0)


def gc_fraction(codes: Codes) -> float:
    """The fraction of G and C among the known bases, or NaN if there are none."""
    row = codes.tobytes()
    return (row.count(1) + row.count(2)) / (count_known(row) or np.nan)


def padded(rows: Sequence[bytes]) -> tuple[Codes, NDArray[np.int64]]:
    """A batch (rows, longest), with UNKNOWN after each row's end, and the rows' lengths."""
    lengths = np.array(list(map(len, rows)), dtype=np.int64)
    longest, filler = int(lengths.max()), bytes([UNKNOWN])
    batch = bytearray().join([row.ljust(longest, filler) for row in rows])
    return np.frombuffer(batch, dtype=np.uint8).reshape(len(rows), longest), lengths


def decode(codes: Codes) -> str:
    """The bases in upper case, with N for each unknown one."""
    return codes.tobytes().translate(_LETTERS).decode()


def kmers(codes: Codes, size: int, *, both_strands: bool) -> NDArray[np.int64]:
    """Each run of ``size`` known bases as a number; for both strands, the smaller of it and its reverse complement."""
    if len(codes) < size:
        return np.zeros(0, np.int64)
    numbers = _packed(codes & 3, size)
    if both_strands:
        numbers = np.minimum(numbers, _packed(~codes[::-1] & 3, size)[::-1])
    if codes.max() == UNKNOWN:
        numbers = numbers[_packed(codes >> 2, size) == 0]
    return numbers.astype(np.int64)


def _packed(digits: NDArray[np.integer[Any]], size: int) -> NDArray[np.integer[Any]]:
    """Each run of ``size`` digits as a number in base 4. Runs are joined in pairs, so it takes log2(size) steps."""
    numbers: NDArray[np.integer[Any]] = digits.astype(np.uint32 if size <= 16 else np.uint64)
    length = 1
    while length < size:
        step = min(length, size - length)
        numbers = numbers[:-step] << 2 * step | numbers[step:]  # where the two overlap, their digits are the same
        length += step
    return numbers
