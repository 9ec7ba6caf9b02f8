"""The change that each allele of a VCF file makes to a model's log-odds, or to its predicted value."""

import logging
import re
from collections.abc import Iterator
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from Bio.Data.IUPACData import ambiguous_dna_values
from numpy.typing import NDArray

from pvgenome._errors import InputError
from pvgenome.formats import Allele, Genome, open_genome, read_alleles
from pvgenome.model import Network
from pvgenome.prediction._score import score
from pvgenome.sequence import decode, encode

_log = logging.getLogger(__name__)

_CHUNK_ALLELES, _SHIFT_AT_ONCE = 1024, 256
_SHORTEST_WINDOW, _LONGEST_DEFAULT_WINDOW = 20, 2048
_BASES = re.compile("[ACGTNRYKMSWBDHV]+", re.IGNORECASE)
_NO_CONTIG, _OTHER_REF = "the genome has no such contig", "REF differs from the genome"


class _Windows(NamedTuple):
    """The bases around a variant, with the reference's allele and with the other. Empty if it is not scored."""

    note: str
    ref: str = ""
    alt: str = ""


def variant_tables(
    network: Network, classes: list[str], vcf: Path, genome_path: Path, window: int | None
) -> Iterator[pd.DataFrame]:
    """A row for each allele, in order."""
    positional = network.config.readout == "flatten"
    if window is None:
        window = network.window if positional else min(network.window, _LONGEST_DEFAULT_WINDOW)
    if positional and window != network.window:
        raise InputError(f"This model is bound to the positions of its {network.window:,} bases. Leave out --window.")
    if not _SHORTEST_WINDOW <= window <= network.window:
        raise InputError(
            f"For this model --window must be from {_SHORTEST_WINDOW} to {network.window:,}, not {window}."
        )

    alleles = read_alleles(vcf)
    chunk, missing, differing, count = list(islice(alleles, _CHUNK_ALLELES)), dict[str, None](), 0, 0
    with open_genome(genome_path) as genome:
        while True:
            windows = [_windows(genome, allele, window, padded=positional) for allele in chunk]
            yield _table(network, classes, chunk, windows)
            missing |= {allele.contig: None for allele in chunk if allele.contig not in genome.lengths}
            differing, count = differing + sum(row.note.startswith(_OTHER_REF) for row in windows), count + len(chunk)
            if not (chunk := list(islice(alleles, _CHUNK_ALLELES))):
                break
    if missing:
        _log.warning("%s", genome.lacks(missing))
    if differing > count / 4:
        _log.warning(f"For {differing:,} of {count:,} alleles, {_OTHER_REF}. The VCF may be of another assembly.")


def _windows(genome: Genome, allele: Allele, size: int, *, padded: bool) -> _Windows:
    """Both have the same length and the same bases before the change, so an indel shifts the bases after it.

    At a contig's end they are shorter or, if ``padded``, filled with N, so that the change stays in the middle.
    """
    if problem := _why_not_scored(genome, allele):
        return _Windows(problem)
    (start, ref, alt), length = _normalised(genome, allele), genome.lengths[allele.contig]
    end, half = start + len(ref), size // 2
    left = genome.fetch(allele.contig, max(start - half, 0), start)
    right = genome.fetch(allele.contig, end, min(end + size - half, length))
    tails = [(bases + right)[: size - half] for bases in (ref, alt)]
    if padded:
        left, tails = left.rjust(half, "N"), [tail.ljust(size - half, "N") for tail in tails]
    note = "the allele reaches beyond the window" * (max(len(ref), len(alt)) > size - half)
    return _Windows(note, left + tails[0], left + tails[1])


def _normalised(genome: Genome, allele: Allele) -> tuple[int, str, str]:
    """The start from 0, and the bases before and after, in the one spelling that all of a change's spellings share.

    It has no unchanged bases, and an insertion or deletion lies as far left in a repeat as it can.
    """
    ref, alt = decode(encode(allele.ref)), decode(encode(allele.alt))
    after = _shared_start(ref[::-1], alt[::-1])
    ref, alt = ref[: len(ref) - after], alt[: len(alt) - after]
    before = _shared_start(ref, alt)
    ref, alt, start = ref[before:], alt[before:], allele.position - 1 + before
    while bool(ref) != bool(alt):
        indel, left = ref or alt, genome.fetch(allele.contig, max(start - _SHIFT_AT_ONCE, 0), start).rpartition("N")[2]
        if not (shift := _shared_start(left[::-1], (left + indel)[::-1])):
            break
        indel, start = (left + indel)[len(left) - shift :][: len(indel)], start - shift
        ref, alt = indel * bool(ref), indel * bool(alt)
    return start, ref, alt


def _shared_start(first: str, second: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, first, second)))


def _why_not_scored(genome: Genome, allele: Allele) -> str:
    if not _BASES.fullmatch(allele.alt):
        return {".": "no alternative allele", "*": "spanning deletion"}.get(allele.alt, "symbolic allele or breakend")
    if allele.contig not in genome.lengths:
        return _NO_CONTIG
    start, end = allele.position - 1, allele.position - 1 + len(allele.ref)
    if start < 0 or end > genome.lengths[allele.contig]:
        return "the position lies outside the contig"
    found = genome.letters(allele.contig, start, end)
    if not _BASES.fullmatch(allele.ref) or not all(map(_stands_for, allele.ref.upper(), found)):
        return f"{_OTHER_REF}: it has {found[:20]}{'...' * (len(found) > 20)}"
    return ""


def _stands_for(ref: str, letter: str) -> bool:
    """VCF writes an IUPAC code of the genome as the first of its bases in the alphabet. Some callers write N."""
    bases = ambiguous_dna_values[letter]
    return ref == letter or (len(bases) > 1 and ref == "N") or (letter != "N" and ref == min(bases))


def _table(network: Network, classes: list[str], alleles: list[Allele], windows: list[_Windows]) -> pd.DataFrame:
    scores = score(network, [encode(text) for row in windows for text in (row.ref, row.alt)], tempered=False)
    values = scores.probabilities if network.config.regression else _log_odds(scores.probabilities)
    deltas = pd.DataFrame(values[1::2] - values[::2], columns=[f"delta_{name}" for name in classes])
    notes = [row.note or scores.notes[2 * at] or scores.notes[2 * at + 1] for at, row in enumerate(windows)]
    return pd.DataFrame(alleles, columns=Allele._fields).join(deltas).assign(note=notes)


def _log_odds(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    """The other classes are summed, because 1 - p has no digits left for a sure call."""
    others = probabilities @ (1 - np.eye(probabilities.shape[1]))
    return np.asarray(np.log(probabilities.clip(1e-300)) - np.log(others.clip(1e-300)))
