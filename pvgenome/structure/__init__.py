"""What a sequence shows by itself: simple and tandem repeats, terminal repeats and tails. No torch. Internal."""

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
    "LONGEST_SIMPLE_UNIT",
    "RECORD_END",
    "inverted_repeats",
    "self_matches",
    "tail_strand",
    "tails",
    "tandem_arrays",
    "tandem_repeats",
    "terminal_inverted_repeat",
    "without_simple_repeats",
]
