"""The files that an annotation leaves."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

from pvgenome._atomic import atomic_file
from pvgenome.formats import GFF3_HEADER, bed, cell_text, gff3, soft_masked, table_text
from pvgenome.genome._pipeline import Repeats
from pvgenome.genome._stages import Advance
from pvgenome.genome._summary import densities, masks, summary, with_orders

MASKED, GFF3, BED, REPORT, SUMMARY = OUTPUTS = "masked.fa", "repeats.gff3", "repeats.bed", "report.html", "summary.tsv"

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
        kinds = {"order": str, "superfamily": str, "count": int, "bases": int, "percent": float}
        table = pd.read_csv(self.folder / SUMMARY, sep="\t", dtype=kinds, na_filter=False, quoting=3)
        return table.assign(order=table.order.map(cell_text), superfamily=table.superfamily.map(cell_text))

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


def _inferred(repeats: Repeats) -> Iterator[str]:
    """What was inferred about the assembly, in sentences."""
    survey, organelles = repeats.survey, repeats.organelles
    yield f"The GC content is {survey.gc:.1%}."
    yield (
        f"The single-copy depth is {survey.depth:.2f}: {survey.known - survey.unique:,} bases repeat another stretch "
        "as a haplotype, duplication or tandem array does. They do not count as further copies."
    )
    if organelles:
        yield f"{len(organelles):,} contig(s) are taken for organelles, and are not masked: {', '.join(organelles)}."
    else:
        yield "No contig is taken for an organelle."


def write_results(repeats: Repeats, genome: Path, library: Path | None, folder: Path, advance: Advance) -> None:
    """Write the ``OUTPUTS``. The genome is read again, for its letters and lines. ``advance`` counts bases."""
    from pvgenome.plots import repeats_page  # matplotlib loads slowly

    table, lengths = repeats.table, repeats.assembly.contigs.set_index("name").length
    totals = summary(classified := with_orders(table), int(lengths.sum()))
    about = {"genome": genome.name, "library": library.name if library else ""}
    inferred = list(_inferred(repeats))
    page = repeats_page(totals, lengths, partial(densities, classified), inferred, **about)
    pieces = {first: table[first : first + _ROWS_AT_ONCE] for first in range(0, len(table), _ROWS_AT_ONCE)}

    def write(name: str, blocks: Iterable[bytes]) -> None:
        with atomic_file(folder / name) as scratch, scratch.open("wb") as file:
            for block in blocks:
                advance(file.write(block) * (name == MASKED))

    write(MASKED, soft_masked(genome, masks(table, lengths)))
    write(GFF3, map(str.encode, chain([GFF3_HEADER], (gff3(rows, first + 1, 1) for first, rows in pieces.items()))))
    write(BED, (bed(rows).encode() for rows in pieces.values()))
    write(REPORT, [page.encode(errors="replace")])
    write(SUMMARY, [table_text(totals, floats=".4f").encode()])
