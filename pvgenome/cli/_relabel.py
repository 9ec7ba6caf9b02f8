"""``pvgenome relabel``."""

import logging
import os
import re
from collections import Counter
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import pvgenome
from pvgenome._errors import listed
from pvgenome.cli._options import DeviceOption, LibraryModelOption, ReferenceOption, ThreadsOption, TranslateOption
from pvgenome.cli._output import check_outputs, is_stdout, is_stream, write_tables, writing
from pvgenome.cli._terminal import table as aligned

if TYPE_CHECKING:
    import pandas as pd

_log = logging.getLogger(__name__)

_RECORDS_NAMED = 50


def relabel(
    library: Annotated[Path, typer.Argument(help="FASTA with >name#Class/Superfamily headers; - is stdin.")],
    model: LibraryModelOption = "TEs",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="The new library. Default: stdout.")
    ] = None,
    threshold: Annotated[
        float, typer.Option(min=0, max=1, metavar="P", help="The probability that a new label must reach.")
    ] = 0.7,
    translate: TranslateOption = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a table with the model's call for every record.")
    ] = None,
    reference: ReferenceOption = None,
    drop_genes: Annotated[
        bool,
        typer.Option(
            "--drop-genes/--keep-genes",
            help="Leave out Unknown records that are likely host genes, so that genes are not masked.",
        ),
    ] = True,
    genes: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where to save those. Default: NAME.host-genes.fa, beside the new library."),
    ] = None,
    device: DeviceOption = "auto",
    threads: ThreadsOption = None,
) -> None:
    """Classify the Unknown records of a repeat library."""
    from pvgenome._bar import bar
    from pvgenome.stored import find_model

    path = find_model(model)
    inputs = [library, path, reference or path]
    check_outputs(output, report, "--report", inputs)
    for other in (output, report or output):
        check_outputs(other, genes, "--genes", inputs)
    loaded = pvgenome.load(path, device=device, threads=threads)
    tables, dropped = [], ""
    pieces = loaded.relabel_chunks(
        library, threshold=threshold, translate=translate, reference=reference, drop_genes=drop_genes
    )
    with writing(output, only=not report) as write, bar(shown=not is_stdout(output)) as progress:
        task = progress.add_task("classifying", total=None, status="")
        for piece in pieces:
            write(piece.fasta)
            tables.append(piece.table)
            dropped += piece.genes
            progress.update(task, status=f"{sum(map(len, tables)):,} records")
        if report:
            write_tables(tables, report, only=False)
        if dropped or genes:
            genes = genes or _place_for_genes(library, output, dropped)
            with writing(genes, only=False) as write_genes:
                write_genes(dropped)
    _summarise(tables, genes, has_report=report is not None)


def _place_for_genes(library: Path, output: Path | None, text: str) -> Path:
    """A file beside the output, or in the working folder, that holds nothing else."""
    from pvgenome.formats import COMPRESSION_SUFFIX, FASTA_SUFFIXES

    is_file = output and not (is_stdout(output) or is_stream(output))
    beside = output if output and is_file else Path("library" if str(library) == "-" else library.name)
    stem = beside.with_name(
        re.sub(rf"(\.(?:{FASTA_SUFFIXES}|lib))?{COMPRESSION_SUFFIX}$", "", beside.name) or "library"
    )
    paths = (Path(f"{stem}.host-genes{f'-{number}' * (number > 1)}.fa") for number in count(1))
    return next(
        path for path in paths if not os.path.lexists(path) or (path.is_file() and path.read_bytes() == text.encode())
    )


def _summarise(tables: "list[pd.DataFrame]", genes: Path | None, *, has_report: bool) -> None:
    """Log the first disagreements with existing labels, the records of each order, and the outcomes."""
    from pvgenome.labels import UNKNOWN_LABEL, repeat_order

    disputed = (row for table in tables for row in table[table.outcome == "disagrees"].itertuples())
    for row in islice(disputed, _RECORDS_NAMED):
        message = "The model disagrees on %s: it stays %s, and is %s with probability %.2f."
        _log.info(message, row.name, row.old, row.call, row.probability)
    before = Counter(repeat_order(old) or UNKNOWN_LABEL for table in tables for old in table.old)
    after = Counter(
        repeat_order(new) or UNKNOWN_LABEL for table in tables for new in table.new[table.outcome != "dropped"]
    )
    orders = sorted(before | after, key=lambda order: (order == UNKNOWN_LABEL, -after[order], order))
    rows = [(order, f"{before[order]:,}", f"{after[order]:,}") for order in orders]
    for line in aligned([("order", "before", "after"), *rows]).splitlines():
        _log.info("%s", line)

    counts = Counter(outcome for table in tables for outcome in table.outcome)
    if dropped := [name for table in tables for name in table.name[table.outcome == "dropped"]]:
        names = listed(dropped, _RECORDS_NAMED)
        _log.info(f"{len(dropped):,} likely host gene(s) were left out, and saved in {genes}: {names}.")
    more = " --report FILE lists them all." if counts["disagrees"] > _RECORDS_NAMED and not has_report else ""
    _log.info(
        f"Of {counts.total():,} records, {counts['labelled']:,} got a class, {counts['refined']:,} were refined and "
        f"{counts['unknown']:,} stay Unknown. The model disagrees with {counts['disagrees']:,} existing label(s).{more}"
    )
