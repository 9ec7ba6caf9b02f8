"""DNA as bytes: A, C, G, T are 0 to 3, and any other IUPAC letter is UNKNOWN."""

from collections.abc import Sequence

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
_COMPLEMENT = np.array([3, 2, 1, 0, UNKNOWN], dtype=np.uint8)
_CHANNELS = np.eye(5, 4, dtype=np.float32)


def encode(text: str) -> Codes:
    """The code of every letter, in either case, without gaps and white space. Any other character gives NOT_DNA."""
    return np.frombuffer(text.encode("ascii", "replace").translate(_CODES, _GAPS), dtype=np.uint8)


def first_stray(text: str) -> int:
    """The index in ``text`` of the first character that is neither a base nor a gap, or -1."""
    return text.encode("ascii", "replace").translate(_CODES).find(NOT_DNA)


def reverse_complement(codes: Codes) -> Codes:
    """The other strand."""
    return _COMPLEMENT[codes[::-1]]


def canonical(codes: Codes) -> Codes:
    """The strand that sorts first, which is the same for a sequence and its reverse complement."""
    return min(codes, reverse_complement(codes), key=np.ndarray.tobytes)


def count_known(codes: Codes) -> int:
    """How many bases are A, C, G or T."""
    return len(codes) - codes.tobytes().count(UNKNOWN)


def one_hot(rows: Sequence[Codes]) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """A batch (rows, 4, longest), with zeros after each row's end, and the rows' lengths.

    In memory the channels come last, which is the faster layout for convolutions.
    """
    lengths = np.array([len(row) for row in rows], dtype=np.int64)
    padded = np.full((len(rows), lengths.max()), UNKNOWN, dtype=np.uint8)
    padded[np.arange(padded.shape[1]) < lengths[:, None]] = np.concatenate(rows)
    return _CHANNELS.take(padded, axis=0).transpose(0, 2, 1), lengths
