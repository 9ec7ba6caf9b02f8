"""A scan's results as the lines of BED, GFF3 and bedGraph."""

from __future__ import annotations

from typing import TYPE_CHECKING
from urllib.parse import quote

from pvgenome.labels import repeat_order

if TYPE_CHECKING:
    import pandas as pd

GFF3_HEADER = "##gff-version 3\n"

_ONTOLOGY_TYPES = {
    "SINE": "SINE_element",
    "LINE": "LINE_element",
    "LTR": "LTR_retrotransposon",
    "DNA": "DNA_transposon",
    "RC": "helitron",
}


def bed(hits: pd.DataFrame) -> str:
    """BED6, whose names hold no white space."""
    return "".join(
        f"{contig}\t{start}\t{end}\t{'_'.join(label.split())}\t{round(1000 * score)}\t.\n"
        for contig, start, end, label, score in hits.itertuples(index=False)
    )


def gff3(hits: pd.DataFrame, first_id: int, id_step: int) -> str:
    """Features, counted from 1 and with both ends."""
    lines = []
    for number, (contig, start, end, label, score) in enumerate(hits.itertuples(index=False)):
        kind = _ONTOLOGY_TYPES.get(repeat_order(label)) or _ONTOLOGY_TYPES.get(label.split("/")[0], "repeat_region")
        notes = f"ID=pv{first_id + number * id_step};Name={quote(label)};classification={quote(label)}"
        lines.append(
            f"{quote(contig, safe=':^*$@!+?|')}\tpvgenome\t{kind}\t{start + 1}\t{end}\t{score:.3f}\t.\t.\t{notes}\n"
        )
    return "".join(lines)


def bedgraph(track: pd.DataFrame) -> str:
    """Runs of bins."""
    return "".join(
        f"{contig}\t{start}\t{end}\t{value:.2f}\n" for contig, start, end, value in track.itertuples(index=False)
    )
