"""What a sequence shows by itself: simple and tandem repeats, terminal repeats and tails. No torch. Internal."""

from pvgenome.structure._ends import DUPLICATION_SHIFT, LONGEST_DUPLICATION, target_site_duplication, terminal_repeats
from pvgenome.structure._ltr import LONGEST_LTR_ELEMENT, ltr_pairs
from pvgenome.structure._tandem import LONGEST_SIMPLE_UNIT, tandem_arrays, tandem_repeats, without_simple_repeats
from pvgenome.structure._terminal import (
    RECORD_END,
    inverted_repeats,
    self_matches,
    tail_strand,
    tails,
    terminal_inverted_repeat,
)

__all__ = [
    "DUPLICATION_SHIFT",
    "LONGEST_DUPLICATION",
    "LONGEST_LTR_ELEMENT",
    "LONGEST_SIMPLE_UNIT",
    "RECORD_END",
    "inverted_repeats",
    "ltr_pairs",
    "self_matches",
    "tail_strand",
    "tails",
    "tandem_arrays",
    "tandem_repeats",
    "target_site_duplication",
    "terminal_inverted_repeat",
    "terminal_repeats",
    "without_simple_repeats",
]
