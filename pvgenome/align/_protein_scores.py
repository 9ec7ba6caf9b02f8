"""The scores of residues against the columns of profiles, from BLOSUM62."""

from functools import cache

import numpy as np
from Bio.Align import substitution_matrices

from pvgenome.align._profiles import BOUNDARY, UNITS_PER_BIT
from pvgenome.align._translation import FRAME_EDGE, GROUPS, MASKED, STOP
from pvgenome.jit import Array

STATES = 256
FIRST_RESIDUE_STATE = 2  # the state of a column with one known residue is this plus that residue

# Robinson and Robinson's amino acid frequencies, in percent.
_FREQUENCIES = dict(
    zip(
        "ARNDCQEGHILKMFPSTWYV",
        (7.8, 5.1, 4.5, 5.4, 1.9, 4.3, 6.3, 7.4, 2.2, 5.1, 9.0, 5.7, 2.2, 3.9, 5.2, 7.1, 5.8, 1.3, 3.2, 6.4),
        strict=True,
    )
)


@cache
def substitutions() -> tuple[Array, Array]:
    """BLOSUM62 for residue groups: their frequencies (groups), and what replaces each (groups, groups)."""
    blosum = substitution_matrices.load("BLOSUM62")
    pairs = np.array(
        [
            [
                sum(_FREQUENCIES[a] * _FREQUENCIES[b] * 2 ** (blosum[a][b] / 2) for a in one for b in other)
                for other in GROUPS
            ]
            for one in GROUPS
        ]
    )
    return pairs.sum(1) / pairs.sum(), pairs / pairs.sum(1, keepdims=True)


def profile_scores(prototypes: Array | None = None) -> Array:
    """(256, 16) log-odds: of the two special states, of single residues, and of the ``prototypes``' frequencies."""
    background, replacements = substitutions()
    frequencies = replacements if prototypes is None else np.concatenate([replacements, prototypes])
    scores = np.full((STATES, 16), -1, np.int8)
    rows = slice(FIRST_RESIDUE_STATE, FIRST_RESIDUE_STATE + len(frequencies))
    scores[rows, :STOP] = np.round(UNITS_PER_BIT * np.log2(frequencies / background))
    scores[:, STOP], scores[:, MASKED] = -3 * UNITS_PER_BIT, -2
    scores[BOUNDARY], scores[:, FRAME_EDGE] = -128, -128
    return scores


def single_sequence_profiles(proteins: list[Array]) -> Array:
    """The states of profiles that are one protein each, with a boundary before and after every one."""
    boundary = np.array([BOUNDARY], np.uint8)
    return np.concatenate([boundary, *(part for row in proteins for part in (row + FIRST_RESIDUE_STATE, boundary))])
