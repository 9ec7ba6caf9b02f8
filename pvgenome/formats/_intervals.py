"""Repeats and tracks as the lines of BED, GFF3, GTF and bedGraph."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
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
_RESERVED_IN_GTF = re.compile(r'[\x00-\x20\x7f%;:"\\]')  # TEtranscripts joins the names with colons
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


def gff3(hits: pd.DataFrame, ids: Iterable[int]) -> str:
    """Features, counted from 1 and with both ends. The name is the family if there is one, and else the class."""
    lines, escaped = [], cache(_escaped)
    kinds = {label: _ontology_type(label) for label in hits.label.unique()}
    for (contig, start, end, label, score, strand, family), id_ in zip(_rows(hits), ids, strict=False):
        notes = f"ID=pv{id_};Name={escaped(family or label)};classification={escaped(label)}"
        notes += f";family={escaped(family)}" if family else ""
        place = f"{escaped(contig, _RESERVED_IN_CONTIGS)}\tpvgenome\t{kinds[label]}\t{start + 1}\t{end}"
        lines.append(f"{place}\t{score:.3f}\t{strand}\t.\t{notes}\n")
    return "".join(lines)


def gtf(fragments: pd.DataFrame) -> str:
    """An exon for each, as TEtranscripts reads them. One whose strand is not known has +, as in the ``.out``."""
    lines, escaped = [], cache(_escaped)
    columns = ["contig", "start", "end", "score", "strand", "copy", "family", "superfamily", "order"]
    for contig, start, end, score, strand, copy, *names in zip(*(fragments[c].tolist() for c in columns), strict=True):
        family, superfamily, order = (escaped(name, _RESERVED_IN_GTF) for name in names)
        notes = f'gene_id "{family}"; transcript_id "{family}_pv{copy}"; '
        notes += f'family_id "{superfamily or order}"; class_id "{order}";'
        place = f"{escaped(contig, _RESERVED_IN_CONTIGS)}\tpvgenome\texon\t{start + 1}\t{end}"
        lines.append(f"{place}\t{score}\t{strand.replace('.', '+')}\t.\t{notes}\n")
    return "".join(lines)


def _escaped(text: str, reserved: re.Pattern[str] = _RESERVED_IN_ATTRIBUTES) -> str:
    return reserved.sub(lambda match: f"%{ord(match[0]):02X}", text)


def _ontology_type(label: str) -> str:
    return _ONTOLOGY_TYPES.get(repeat_order(label)) or _ONTOLOGY_TYPES.get(label.split("/")[0], "repeat_region")


def _rows(hits: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """A locator's hits have no strand and no family."""
    full = hits if "strand" in hits else hits.assign(strand=".", family="")
    return zip(*(column.tolist() for _, column in full.iloc[:, :7].items()), strict=True)


def bedgraph(track: pd.DataFrame) -> str:
    """Runs of bins."""
    return "".join(
        f"{contig}\t{start}\t{end}\t{value:.2f}\n" for contig, start, end, value in track.itertuples(index=False)
    )
