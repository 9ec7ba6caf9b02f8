"""``pvgenome relabel``."""

import logging
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import pvgenome
from pvgenome.cli._options import DeviceOption, ModelOption, ThreadsOption, TranslateOption
from pvgenome.cli._output import check_outputs, write_tables, writing
from pvgenome.runs import find_model

if TYPE_CHECKING:
    import pandas as pd

_log = logging.getLogger(__name__)

_DISAGREEMENTS_SHOWN = 50


def relabel(
    library: Annotated[Path, typer.Argument(help="FASTA with >name#Class/Superfamily headers; - is stdin.")],
    model: ModelOption = None,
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
    device: DeviceOption = "auto",
    threads: ThreadsOption = None,
) -> None:
    """Classify the Unknown records of a repeat library."""
    path = find_model(model)
    check_outputs(output, report, "--report", inputs=[library, path])
    loaded = pvgenome.load(path, device=device, threads=threads)
    tables = []
    with writing(output) as write:
        for piece in loaded.relabel_chunks(library, threshold=threshold, translate=translate):
            write(piece.fasta)
            tables.append(piece.table)
        if report:
            write_tables(tables, report)
    _summarise(tables, has_report=report is not None)


def _summarise(tables: "list[pd.DataFrame]", *, has_report: bool) -> None:
    """Log the first disagreements with existing labels, and count the outcomes."""
    disputed = (row for table in tables for row in table[table.outcome == "disagrees"].itertuples())
    for row in islice(disputed, _DISAGREEMENTS_SHOWN):
        message = "The model disagrees on %s: it stays %s, and is %s with probability %.2f."
        _log.info(message, row.name, row.old, row.call, row.probability)
    counts = Counter(outcome for table in tables for outcome in table.outcome)
    more = " --report FILE lists them all." if counts["disagrees"] > _DISAGREEMENTS_SHOWN and not has_report else ""
    _log.info(
        f"Of {counts.total():,} records, {counts['labelled']:,} got a class, {counts['refined']:,} were refined and "
        f"{counts['unknown']:,} stay Unknown. The model disagrees with {counts['disagrees']:,} existing label(s).{more}"
    )
