"""The files that an annotation leaves."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

from pvgenome._atomic import atomic_file
from pvgenome.formats import (
    GFF3_HEADER,
    REPEATMASKER_HEADER,
    bed,
    cell_text,
    gff3,
    gtf,
    repeatmasker_out,
    soft_masked,
    table_text,
)
from pvgenome.genome._family_files import (
    countable,
    families_fasta,
    families_table,
    landscape,
    ltr_table,
    named_fragments,
    seed_alignments,
)
from pvgenome.genome._pipeline import Repeats
from pvgenome.genome._report import Request, report_page
from pvgenome.genome._stages import Advance
from pvgenome.genome._summary import masks, summary, with_orders

MASKED, GFF3, BED, REPORT, SUMMARY = OUTPUTS = "masked.fa", "repeats.gff3", "repeats.bed", "report.html", "summary.tsv"
FASTA, FAMILIES, SEEDS = "families.fa", "families.tsv", "families.stk"
OUT, GTF, LANDSCAPE, LTR_ELEMENTS = "repeats.out", "repeats.gtf", "landscape.tsv", "ltr_elements.tsv"
FAMILY_OUTPUTS = FASTA, FAMILIES, SEEDS, OUT, GTF, LANDSCAPE, LTR_ELEMENTS

_ROWS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Annotation:
    """The files of a finished annotation, which are read when they are asked for.

    Attributes:
        folder: The folder that holds them.
        is_new: Whether this call wrote them. If not, they were there, and may have been edited.

    Example:
        >>> import pvgenome
        >>> with open("genome.fa", "w") as file:
        ...     print(">chr1", "TTAGGG" * 100, sep="\\n", file=file)
        >>> result = pvgenome.load("TEs").annotate("genome.fa", "out")
        >>> result.summary.order.tolist(), result.repeats.end.tolist()
        (['Simple_repeat'], [600])
    """

    folder: Path
    is_new: bool = False

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each class: ``order``, ``superfamily``, ``count``, ``bases``, and ``percent`` of the genome."""
        return self._table(SUMMARY, count=int, bases=int, percent=float)

    @property
    def families(self) -> pd.DataFrame:
        """``families.tsv``, which a fast run lacks, as it does the next two."""
        return self._table(FAMILIES, length=int, copies=int, full_length_copies=int, bases=int, divergence=float)

    @property
    def landscape(self) -> pd.DataFrame:
        """``landscape.tsv``: ``order``, ``superfamily``, ``divergence`` in percent, and ``bases``."""
        return self._table(LANDSCAPE, divergence=int, bases=int)

    @property
    def ltr_elements(self) -> pd.DataFrame:
        """``ltr_elements.tsv``, whose positions count from 1 and include both ends."""
        places = {f"{part}{edge}": int for part in ("", "left_ltr_", "right_ltr_") for edge in ("start", "end")}
        return self._table(LTR_ELEMENTS, **places, identity=float, age=int, mutation_rate=float)

    @property
    def repeats(self) -> pd.DataFrame:
        """A row for each repeat: the columns of ``Model.scan``, and then ``strand`` and ``family``."""
        kinds = {"contig": str, "source": str, "type": str, "start": int, "end": int, "score": float}
        kinds |= dict.fromkeys(["strand", "phase", "notes"], str)
        table = pd.read_csv(
            self.folder / GFF3, sep="\t", skiprows=1, names=list(kinds), dtype=kinds, na_filter=False, quoting=3
        )
        label, family = (
            table.notes.str.extract(f";{key}=([^;]*)")[0].fillna("") for key in ("classification", "family")
        )
        texts = {"contig": table.contig.map(unquote), "label": label.map(unquote), "family": family.map(unquote)}
        columns = ["contig", "start", "end", "label", "score", "strand", "family"]
        return table.assign(start=table.start - 1, **texts)[columns]

    def _table(self, name: str, **numbers: type) -> pd.DataFrame:
        table = pd.read_csv(self.folder / name, sep="\t", dtype=str, na_filter=False, quoting=3).map(cell_text)
        return table.assign(**{key: pd.to_numeric(table[key]).astype(kind) for key, kind in numbers.items()})


def write_results(repeats: Repeats, request: Request, folder: Path, advance: Advance) -> None:
    """Write the files. The genome is read again, for its letters and lines. ``advance`` counts bases."""
    table, assembly = repeats.table, repeats.detected.assembly
    lengths, dated = assembly.contigs.set_index("name").length, tuple[pd.DataFrame, ...]()
    totals = summary(classified := with_orders(table), int(lengths.sum()))

    def write(name: str, texts: Iterable[str]) -> None:
        with atomic_file(folder / name) as scratch, scratch.open("wb") as file:
            file.writelines(text.encode(errors="replace") for text in texts)

    with atomic_file(folder / MASKED) as scratch, scratch.open("wb") as file:
        for block in soft_masked(request.genome, masks(table, lengths)):
            advance(file.write(block))
    write(GFF3, chain([GFF3_HEADER], _in_blocks(lambda rows: gff3(rows, rows["copy"]), table)))
    write(BED, _in_blocks(bed, table))
    write(SUMMARY, [table_text(totals, floats=".4f")])
    if families := repeats.families:
        fragments = named_fragments(families, assembly)
        write(FASTA, families_fasta(families))
        write(FAMILIES, [table_text(families_table(families), floats=".2f")])
        write(SEEDS, seed_alignments(families, assembly))
        write(OUT, chain([REPEATMASKER_HEADER], _in_blocks(repeatmasker_out, fragments)))
        write(GTF, _in_blocks(gtf, countable(fragments)))
        dated = landscape(families), ltr_table(families, table, assembly, request.mutation_rate)
        write(LANDSCAPE, [table_text(dated[0], floats=".2f")])
        write(LTR_ELEMENTS, [table_text(dated[1], floats=".2f")])
    write(REPORT, [report_page(repeats, classified, totals, dated, request)])


def _in_blocks(text: Callable[[pd.DataFrame], str], table: pd.DataFrame) -> Iterator[str]:
    return (text(table[first : first + _ROWS_AT_ONCE]) for first in range(0, len(table), _ROWS_AT_ONCE))
