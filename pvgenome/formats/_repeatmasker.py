"""Repeats as the lines of RepeatMasker's ``.out``."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

REPEATMASKER_HEADER = """\
    SW  perc perc perc  query           position in query                matching          repeat               position in repeat
 score  div. del. ins.  sequence          begin        end       (left)   repeat            class/family        begin    end  (left)      ID

"""  # noqa: E501

_LINE = "%6d %5.1f %4.1f %4.1f  %-12s %10d %10d %12s %s %-17s %-18s %6s %6d %7s %7d\n"
_COLUMNS = (
    "score substituted deleted inserted contig start end contig_length strand family label "
    "target_start target_end family_length copy"
)


def repeatmasker_out(fragments: pd.DataFrame) -> str:
    """The table's positions count from 0, and its differences are percentages. No name may hold white space."""
    lines = []
    columns = (fragments[name].tolist() for name in _COLUMNS.split())
    for *measures, start, end, size, strand, family, label, first, last, length, copy in zip(*columns, strict=True):
        left = f"({length - last})"
        in_family = (left, last, first + 1) if strand == "-" else (first + 1, last, left)
        place = start + 1, end, f"({size - end})", "C" if strand == "-" else "+"
        lines.append(_LINE % (*measures, *place, family, label, *in_family, copy))
    return "".join(lines)
