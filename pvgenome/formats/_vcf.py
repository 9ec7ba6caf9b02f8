"""Reads the alleles of a VCF file, with vcfpy."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import vcfpy

from pvgenome._errors import InputError
from pvgenome.formats._text import numbered_lines, source_name


class Allele(NamedTuple):
    """One alternative allele as the file wrote it. ``position`` counts from 1, and ``alt`` may be ``.``."""

    contig: str
    position: int
    id: str
    ref: str
    alt: str


def read_alleles(path: Path) -> Iterator[Allele]:
    """Each line's alleles, in order. Genotypes and filters are ignored."""
    name, header = source_name(path), io.StringIO()
    lines = ((number, line) for number, line in numbered_lines(path) if line.strip())  # vcfpy would end at a blank line
    for _, line in lines:
        header.write(line)
        if not line.startswith("##"):
            break
    header.seek(0)
    with _parsing(f"{name} is not VCF, which starts with a ##fileformat line and has a tab-separated #CHROM line"):
        parser = vcfpy.Reader.from_stream(header, parsed_samples=[]).parser  # type: ignore[arg-type]
    for number, line in lines:
        with _parsing(f"{name}, line {number}, is not a VCF record with the tab-separated columns of the header"):
            record = parser.parse_line(line)
        assert record is not None
        for alt in [allele.serialize() for allele in record.ALT] or ["."]:
            yield Allele(record.CHROM, record.POS, ";".join(record.ID) or ".", record.REF, alt)


@contextmanager
def _parsing(problem: str) -> Iterator[None]:
    """vcfpy's warnings are about fields that are not read here."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (vcfpy.VCFPyException, ValueError, LookupError, SyntaxError, AssertionError) as error:
        raise InputError(f"{problem} ({str(error).splitlines()[0][:100] if str(error) else 'malformed'}).") from None
