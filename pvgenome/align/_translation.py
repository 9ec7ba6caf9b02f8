"""Six-frame translation into a reduced amino acid alphabet, and the open reading frames in it."""

import numpy as np
from Bio.Data.CodonTable import unambiguous_dna_by_name

from pvgenome.jit import Array, compiled

# Amino acids that often replace each other are one residue group.
GROUPS = ("IV", "LM", "FY", "W", "C", "G", "P", "H", "KR", "DN", "EQ", "ST", "A")
STOP, MASKED, FRAME_EDGE = 13, 14, 15  # a stop codon; a codon with an unknown base; the gap between two frames
MARGIN = 16  # FRAME_EDGEs before, between and after the frames


def _codon_table() -> Array:
    """The residue of each codon, indexed by its three base codes as a number in base 5."""
    table = np.full((5, 5, 5), MASKED, np.uint8)
    table[:4, :4, :4] = STOP
    for codon, amino_acid in unambiguous_dna_by_name["Standard"].forward_table.items():
        table[tuple(map("ACGT".index, codon))] = next(at for at, group in enumerate(GROUPS) if amino_acid in group)
    return table.ravel()


_CODONS = _codon_table()
_RESIDUES = np.array(
    [next((at for at, group in enumerate(GROUPS) if chr(letter) in group), MASKED) for letter in range(128)]
)
_COMPLEMENT = np.array([3, 2, 1, 0, 4], np.uint8)


def back_translated(protein: str, rng: np.random.Generator) -> Array:
    """DNA that codes for the protein's residue groups, with random codons. Any other letter is three unknown bases."""
    residues = _RESIDUES[np.frombuffer(protein.upper().encode("ascii", "replace"), np.uint8)]
    codons = ((residues[:, None] == _CODONS) * rng.random((len(residues), len(_CODONS)))).argmax(1)
    codons[residues == MASKED] = len(_CODONS) - 1
    return (codons[:, None] // [25, 5, 1] % 5).astype(np.uint8).ravel()


@compiled
def frame_stride(length: int) -> int:
    """The distance between the starts of two frames in the translation of ``length`` bases."""
    return length // 3 + MARGIN


@compiled
def translate(codes: Array) -> Array:
    """The three forward frames and then the three reverse ones, in one row of residues."""
    length, stride = len(codes), frame_stride(len(codes))
    residues = np.full(MARGIN + 6 * stride, FRAME_EDGE, np.uint8)
    for start in range(length - 2):
        a, b, c = codes[start], codes[start + 1], codes[start + 2]
        residues[MARGIN + start % 3 * stride + start // 3] = _CODONS[25 * a + 5 * b + c]
        mirrored = length - 3 - start
        codon = 25 * _COMPLEMENT[c] + 5 * _COMPLEMENT[b] + _COMPLEMENT[a]
        residues[MARGIN + (3 + mirrored % 3) * stride + mirrored // 3] = _CODONS[codon]
    return residues


@compiled
def base_span(length: int, start: int, count: int) -> tuple[int, int, int]:
    """Where ``count`` residues from ``start`` lie in a record of ``length`` bases: start, end, and strand 1 or -1."""
    frame, codon = divmod(start - MARGIN, frame_stride(length))
    first = frame % 3 + 3 * codon
    return (first, first + 3 * count, 1) if frame < 3 else (length - first - 3 * count, length - first, -1)


@compiled
def open_reading_frames(residues: Array, length: int, shortest: int) -> list[tuple[int, int]]:
    """(count, start) of the stop-free stretches, longest first, without those that a longer one mostly overlaps."""
    candidates, start = [], 0
    for end in range(len(residues)):
        if residues[end] >= STOP:
            if end - start >= shortest:
                candidates.append((end - start, start))
            start = end + 1
    candidates.sort(reverse=True)
    taken, chosen = np.zeros(length, np.uint8), []
    for count, start in candidates:
        first, last, _ = base_span(length, start, count)
        if 2 * taken[first:last].sum() < last - first:
            taken[first:last] = 1
            chosen.append((count, start))
    return chosen
