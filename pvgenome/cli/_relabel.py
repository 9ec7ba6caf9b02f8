"""``pvgenome relabel``."""

import logging
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import pvgenome
from pvgenome.cli._options import DeviceOption, ReferenceOption, ThreadsOption, TranslateOption
from pvgenome.cli._output import check_outputs, is_stdout, write_tables, writing
from pvgenome.cli._terminal import table as aligned
from pvgenome.runs import find_model

if TYPE_CHECKING:
    import pandas as pd

_log = logging.getLogger(__name__)

_DISAGREEMENTS_SHOWN = 50


def relabel(
    library: Annotated[Path, typer.Argument(help="FASTA with >name#Class/Superfamily headers; - is stdin.")],
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="The model to use: a model file, a run folder or the name of a shipped model. "
            "Default: the newest finished run under ./runs, else the shipped TEs model.",
        ),
    ] = None,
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
            "--drop-genes", help="Leave out Unknown records that are likely host genes, so that genes are not masked."
        ),
    ] = False,
    device: DeviceOption = "auto",
    threads: ThreadsOption = None,
) -> None:
    """Classify the Unknown records of a repeat library."""
    from pvgenome._bar import bar

    path = find_model(model, default="TEs")
    check_outputs(output, report, "--report", inputs=[library, path, reference or path])
    loaded = pvgenome.load(path, device=device, threads=threads)
    tables = []
    pieces = loaded.relabel_chunks(
        library, threshold=threshold, translate=translate, reference=reference, drop_genes=drop_genes
    )
    with writing(output, only=not report) as write, bar(shown=not is_stdout(output)) as progress:
        task = progress.add_task("classifying", total=None, status="")
        for piece in pieces:
            write(piece.fasta)
            tables.append(piece.table)
            progress.update(task, status=f"{sum(map(len, tables)):,} records")
        if report:
            write_tables(tables, report, only=False)
    _summarise(tables, has_report=report is not None)


def _summarise(tables: "list[pd.DataFrame]", *, has_report: bool) -> None:
    """Log the first disagreements with existing labels, the records of each order, and the outcomes."""
    from pvgenome.labels import HOST_GENE_NOTE, UNKNOWN_LABEL, repeat_order

    disputed = (row for table in tables for row in table[table.outcome == "disagrees"].itertuples())
    for row in islice(disputed, _DISAGREEMENTS_SHOWN):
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
    if genes := sum(
        int(table.note[table.outcome == "unknown"].str.startswith(HOST_GENE_NOTE).sum()) for table in tables
    ):
        _log.info(f"{genes:,} Unknown record(s) are likely host genes. --drop-genes leaves them out.")
    if counts["dropped"]:
        _log.info(f"{counts['dropped']:,} likely host gene(s) were left out.")
    more = " --report FILE lists them all." if counts["disagrees"] > _DISAGREEMENTS_SHOWN and not has_report else ""
    _log.info(
        f"Of {counts.total():,} records, {counts['labelled']:,} got a class, {counts['refined']:,} were refined and "
        f"{counts['unknown']:,} stay Unknown. The model disagrees with {counts['disagrees']:,} existing label(s).{more}"
    )
