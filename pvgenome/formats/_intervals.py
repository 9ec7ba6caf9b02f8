"""Repeats and tracks as the lines of BED, GFF3 and bedGraph."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from pvgenome.formats._cells import tsv_cell
from pvgenome.labels import repeat_order

if TYPE_CHECKING:
    import pandas as pd

GFF3_HEADER = "##gff-version 3\n"

# GFF3 allows no other character to be escaped. At a line's start, > would begin FASTA and # a comment.
_RESERVED_IN_CONTIGS = re.compile(r"[\x00-\x20\x7f%]|^[>#]")
_RESERVED_IN_ATTRIBUTES = re.compile(r"[\x00-\x1f\x7f%;=&,]")
_ONTOLOGY_TYPES = {
    "PLE": "Penelope_retrotransposon",
    "SINE": "SINE_element",
    "LINE": "LINE_element",
    "LTR": "LTR_retrotransposon",
    "DNA": "DNA_transposon",
    "RC": "helitron",
    "Retroposon": "non_LTR_retrotransposon",
    "Satellite": "satellite_DNA",
    "Simple_repeat": "microsatellite",
    "Low_complexity": "low_complexity_region",
    "tRNA": "tRNA_gene",
    "rRNA": "rRNA_gene",
    "snRNA": "snRNA_gene",
}


def bed(hits: pd.DataFrame) -> str:
    """BED6, whose names hold no white space. A contig's name stays as it is, so that it matches the genome's."""
    names = {label: tsv_cell("_".join(label.split())) for label in hits.label.unique()}
    return "".join(
        f"{contig}\t{start}\t{end}\t{names[label]}\t{round(1000 * score)}\t{strand}\n"
        for contig, start, end, label, score, strand, _ in _rows(hits)
    )


def gff3(hits: pd.DataFrame, first_id: int, id_step: int) -> str:
    """Features, counted from 1 and with both ends. The name is the family if there is one, and else the class."""
    lines, escaped = [], cache(_escaped)
    kinds = {label: _ontology_type(label) for label in hits.label.unique()}
    for number, (contig, start, end, label, score, strand, family) in enumerate(_rows(hits)):
        notes = f"ID=pv{first_id + number * id_step};Name={escaped(family or label)};classification={escaped(label)}"
        notes += f";family={escaped(family)}" if family else ""
        place = f"{escaped(contig, _RESERVED_IN_CONTIGS)}\tpvgenome\t{kinds[label]}\t{start + 1}\t{end}"
        lines.append(f"{place}\t{score:.3f}\t{strand}\t.\t{notes}\n")
    return "".join(lines)


def _escaped(text: str, reserved: re.Pattern[str] = _RESERVED_IN_ATTRIBUTES) -> str:
    return reserved.sub(lambda match: f"%{ord(match[0]):02X}", text)


def _ontology_type(label: str) -> str:
    return _ONTOLOGY_TYPES.get(repeat_order(label)) or _ONTOLOGY_TYPES.get(label.split("/")[0], "repeat_region")


def _rows(hits: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """A locator's hits have no strand and no family."""
    full = hits if "strand" in hits else hits.assign(strand=".", family="")
    return zip(*(column.tolist() for _, column in full.items()), strict=True)


def bedgraph(track: pd.DataFrame) -> str:
    """Runs of bins."""
    return "".join(
        f"{contig}\t{start}\t{end}\t{value:.2f}\n" for contig, start, end, value in track.itertuples(index=False)
    )
