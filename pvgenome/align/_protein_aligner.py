"""Compares DNA with the proteins that some targets code for, which finds relatives whose DNA no longer aligns."""

import numpy as np

from pvgenome.align._hit import Hit
from pvgenome.align._profiles import UNITS_PER_BIT, best_alignments, profile_index, profile_starts
from pvgenome.align._protein_scores import profile_scores, single_sequence_profiles
from pvgenome.align._translation import base_span, open_reading_frames, translate
from pvgenome.sequence import Codes

_SHORTEST_PROTEIN = 80


class ProteinAligner:
    """An index of the targets' long open reading frames. All sequences are masked, as for ``Aligner``."""

    def __init__(self, masked: list[Codes]) -> None:
        self._targets, self._frames, proteins = masked, [], []
        for target, codes in enumerate(masked):
            residues = translate(codes)
            for count, start in open_reading_frames(residues, len(codes), _SHORTEST_PROTEIN):
                proteins.append(residues[start : start + count].copy())
                self._frames.append((target, start))
        states = single_sequence_profiles(proteins)
        self._index, self._starts = profile_index(states, profile_scores()), profile_starts(states)

    def best(self, masked: Codes, least_bits: int) -> Hit | None:
        """The best hit in any of the six frames, with positions in bases."""
        alignments = best_alignments(translate(masked), len(masked), self._index, least_bits, 1).tolist()
        if not alignments:
            return None
        at, column, count, score = max(alignments, key=lambda alignment: alignment[3])
        profile = int(self._starts.searchsorted(column)) - 1
        (target, first), bits = self._frames[profile], score / UNITS_PER_BIT
        codes, residue = self._targets[target], first + column - int(self._starts[profile]) - 1
        (start, end, own), (place, place_end, other) = (
            base_span(len(masked), at, count),
            base_span(len(codes), residue, count),
        )
        paired = codes[place:place_end] if own == other else codes[place:place_end][::-1] ^ 3
        _, first_kind, transitions, second_kind = np.bincount(masked[start:end] ^ paired, minlength=4)[:4].tolist()
        significance = score, bits, 2 * len(masked) * len(self._index.states) * 2**-bits
        changes = transitions, first_kind + second_kind, np.zeros(end - start, np.uint8)
        return Hit(start, end, target, place, place_end, own * other, *significance, *changes, by_protein=True)
