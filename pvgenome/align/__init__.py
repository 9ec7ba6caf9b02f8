"""Whatever asks whether this matches that, and where: DNA with gaps, and translated DNA against profiles. Internal.

No torch. The loops are compiled by numba, so this package and those built on it are imported only when they are needed.
"""

from pvgenome.align._aligner import Aligner
from pvgenome.align._extension import Matrix, extend_without_gaps, new_matrix, stretch_around
from pvgenome.align._gapped_profiles import with_gaps
from pvgenome.align._hit import Hit
from pvgenome.align._overlaps import PIECE, best_pieces
from pvgenome.align._pairs import extended_pair, go_on_alike
from pvgenome.align._pileup import Pileup
from pvgenome.align._profiles import (
    BLANK,
    BOUNDARY,
    COLUMN,
    LENGTH,
    QUERY,
    SCORE,
    UNITS_PER_BIT,
    ProfileIndex,
    best_alignments,
    profile_index,
    profile_starts,
)
from pvgenome.align._protein_aligner import ProteinAligner
from pvgenome.align._protein_scores import (
    FIRST_RESIDUE_STATE,
    STATES,
    profile_scores,
    single_sequence_profiles,
    substitutions,
)
from pvgenome.align._scores import BARRIER, EDGE, score_matrix, with_edges
from pvgenome.align._translation import (
    FRAME_EDGE,
    GROUPS,
    MASKED,
    STOP,
    back_translated,
    base_span,
    open_reading_frames,
    translate,
)

__all__ = [
    "BARRIER",
    "BLANK",
    "BOUNDARY",
    "COLUMN",
    "EDGE",
    "FIRST_RESIDUE_STATE",
    "FRAME_EDGE",
    "GROUPS",
    "LENGTH",
    "MASKED",
    "PIECE",
    "QUERY",
    "SCORE",
    "STATES",
    "STOP",
    "UNITS_PER_BIT",
    "Aligner",
    "Hit",
    "Matrix",
    "Pileup",
    "ProfileIndex",
    "ProteinAligner",
    "back_translated",
    "base_span",
    "best_alignments",
    "best_pieces",
    "extend_without_gaps",
    "extended_pair",
    "go_on_alike",
    "new_matrix",
    "open_reading_frames",
    "profile_index",
    "profile_scores",
    "profile_starts",
    "score_matrix",
    "single_sequence_profiles",
    "stretch_around",
    "substitutions",
    "translate",
    "with_edges",
    "with_gaps",
]
