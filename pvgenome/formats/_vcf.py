"""Reads the alleles of a VCF or BCF file, with htslib by way of pysam."""

import codecs
import os
import shutil
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple

from pvgenome._errors import InputError
from pvgenome.formats._text import decompressed, not_text, source_name

_BCF = b"BCF\2"


class Allele(NamedTuple):
    """One alternative allele as the file wrote it. ``position`` counts from 1, and ``alt`` may be ``.``."""

    contig: str
    position: int
    id: str
    ref: str
    alt: str


def read_alleles(path: Path) -> Iterator[Allele]:
    """Each record's alleles, in order. Genotypes are not parsed, and filters are ignored."""
    try:
        import pysam
    except ModuleNotFoundError:
        raise InputError("Reading VCF needs pysam, which has no build for Windows. Use WSL there.") from None

    pysam.set_verbosity(0)  # its warnings are about fields that are not read here
    feed, name, records = _Feed(path), source_name(path), None
    with feed.pipe:
        try:
            with pysam.VariantFile(feed.pipe, drop_samples=True) as records:
                for record in records:
                    for alt in record.alts or ["."]:
                        yield Allele(record.chrom, record.pos, record.id or ".", record.ref or ".", alt)
                    if feed.places:
                        feed.places.popleft()
        except (ValueError, OSError):
            if feed.failure:
                raise feed.failure from None
            if records is None:
                raise feed.refusal() from None
            if not feed.places:
                raise InputError(f"{name} is a damaged or cut-off BCF file. Copy it again.") from None
            problem = "is not a VCF record with the tab-separated columns of the header"
            raise InputError(f"{name}, line {feed.places[0]}, {problem}.") from None
    if feed.failure:
        raise feed.failure


class _Feed:
    """Sends the file's content down a pipe, on a thread.

    Given the file itself, htslib would end the process on xz, and refuse a byte-order mark or a blank line.

    Attributes:
        pipe: The end to read from.
        places: The line numbers of the records that were sent. The reader removes those that it has read.
        failure: Why the file could not be read to its end. It is set before the pipe is closed.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._start, (outlet, inlet) = path, b"", os.pipe()
        self.pipe, self.places = os.fdopen(outlet, "rb"), deque[int]()
        self.failure: InputError | None = None
        threading.Thread(target=self._send, args=(os.fdopen(inlet, "wb"),), daemon=True).start()

    def refusal(self) -> InputError:
        """For a file whose header cannot be read."""
        if b"\0" in self._start:
            return not_text(self._path, self._start)
        form = "which starts with a ##fileformat line and has a tab-separated #CHROM line"
        return InputError(f"{source_name(self._path)} is not VCF, {form}.")

    def _send(self, inlet: BinaryIO) -> None:
        with suppress(BrokenPipeError), inlet:
            try:
                with decompressed(self._path) as content, suppress(BrokenPipeError):
                    self._start = content.read(1024)
                    if self._start.startswith(_BCF):
                        inlet.write(self._start)
                        shutil.copyfileobj(content, inlet)
                    elif b"\0" not in self._start:
                        self._send_lines(content, inlet)
            except InputError as error:
                self.failure = error

    def _send_lines(self, content: BinaryIO, inlet: BinaryIO) -> None:
        start = (self._start.removeprefix(codecs.BOM_UTF8) + content.readline()).splitlines()
        for number, line in enumerate(chain(start, content), start=1):
            if not line.isspace() and line:
                if not line.startswith(b"#"):
                    self.places.append(number)
                inlet.write(line.rstrip(b" \r\n") + b"\n")
