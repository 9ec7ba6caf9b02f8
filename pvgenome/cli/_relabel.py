"""``pvgenome relabel``."""

import logging
from pathlib import Path
from typing import Annotated

import typer

import pvgenome
from pvgenome.cli._options import DeviceOption, ModelOption, ThreadsOption, TranslateOption
from pvgenome.cli._output import check_outputs, write_tables, writing
from pvgenome.runs import find_model

_log = logging.getLogger(__name__)

_DISAGREEMENTS_SHOWN = 50


def relabel(
    library: Annotated[Path, typer.Argument(help="FASTA with >name#Class/Superfamily headers; - is stdin.")],
    model: ModelOption = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: stdout.")] = None,
    threshold: Annotated[float, typer.Option(min=0, max=1, metavar="P", help="That a new label must reach.")] = 0.7,
    translate: TranslateOption = False,
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="A table of every record's call.")] = None,
    device: DeviceOption = "auto",
    threads: ThreadsOption = None,
) -> None:
    """Classify the Unknown records of a repeat library."""
    path = find_model(model)
    check_outputs(output, report, "--report", inputs=[library, path])
    loaded = pvgenome.load(path, device=device, threads=threads)
    result = loaded.relabel(library, threshold=threshold, translate=translate)
    with writing(output) as write:
        write(result.fasta)
        if report:
            write_tables([result.table], report)

    disputed = result.table[result.table.outcome == "disagrees"]
    for name, old, call, chance in disputed[["name", "old", "call", "probability"]][:_DISAGREEMENTS_SHOWN].to_numpy():
        _log.info("The model disagrees on %s: it stays %s, and is %s with probability %.2f.", name, old, call, chance)
    count = result.table.outcome.tolist().count
    more = " --report FILE lists them all." if len(disputed) > _DISAGREEMENTS_SHOWN and not report else ""
    _log.info(
        f"Of {len(result.table):,} records, {count('labelled'):,} got a class, {count('refined'):,} were refined and "
        f"{count('unknown'):,} stay Unknown. The model disagrees with {len(disputed):,} existing label(s).{more}"
    )
