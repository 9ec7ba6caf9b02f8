"""Reads UCSC's 2bit genomes, with Biopython."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pvgenome._errors import InputError

_SIGNATURES = bytes.fromhex("4327411a"), bytes.fromhex("1a412743")
_WIDTH, _BLOCK = 60, 60 * 2**16


def is_two_bit(path: Path) -> bool:
    """Whether it is such a file. A stream is not, because the format needs random access."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(4) in _SIGNATURES
    return False


def two_bit_as_fasta(path: Path) -> Iterator[tuple[str, str]]:
    """Runs of lines of 60 bases, each with the header that comes just before it, if one does."""
    from Bio import SeqIO

    try:
        with path.open("rb") as file:
            for record in SeqIO.parse(file, "twobit"):
                yield f">{record.id}", ""
                for start in range(0, len(record), _BLOCK):
                    text = str(record.seq[start : start + _BLOCK])
                    yield "", "".join([text[at : at + _WIDTH] + "\n" for at in range(0, len(text), _WIDTH)])
    except (ValueError, RuntimeError, OSError, IndexError) as error:
        cure = "Copy it again, or convert it to FASTA with twoBitToFa."
        raise InputError(f"{path} is a 2bit file that cannot be read ({error}). {cure}") from None
