"""``pvgenome explain``."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import pvgenome
from pvgenome._choices import METHODS, checked_method
from pvgenome._errors import InputError
from pvgenome.cli._options import SEQUENCES_HELP, DeviceOption, ModelOption, ThreadsOption, check_sequences
from pvgenome.cli._output import check_outputs, is_stdout, write_bytes, write_tables, writing

if TYPE_CHECKING:
    import pandas as pd

_log = logging.getLogger(__name__)


def explain(
    sequences: Annotated[Path | None, typer.Argument(help=SEQUENCES_HELP)] = None,
    model: ModelOption = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Output table, with a row for each base. Default: standard output."
        ),
    ] = None,
    method: Annotated[
        str,
        typer.Option(
            metavar="|".join(METHODS),
            help="Attribution method: in-silico mutagenesis (ism) or integrated gradients (ig).",
        ),
    ] = "ism",
    target: Annotated[
        str | None,
        typer.Option(metavar="CLASS", help="The class to explain. Default: each sequence's most probable class."),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also draw a sequence logo for each sequence, in this folder.")
    ] = None,
    motifs: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Write the first layer's filters as motifs in MEME format. Needs no sequences."
        ),
    ] = None,
    device: DeviceOption = "auto",
    threads: ThreadsOption = None,
) -> None:
    """Score the importance of each base, and export the model's motifs."""
    from pvgenome.stored import find_model

    method, path = checked_method(method), find_model(model)
    if not sequences and (output or plot or not motifs):
        raise InputError("Name a file of sequences to explain. Only --motifs FILE works without one.")
    if sequences or not is_stdout(motifs):
        check_outputs(output, motifs, "--motifs", inputs=[sequences or path, path])
    if plot and (plot.is_file() or plot in (output, motifs)):
        raise InputError(f"{plot} is a file. Give --plot a folder, which gets a picture for each record.")
    if sequences:
        check_sequences(sequences)
    loaded = pvgenome.load(path, device=device, threads=threads)
    if sequences:
        tables = loaded.explain_chunks(sequences, method=method, target=target)
        tables = _with_progress(_with_logos(tables, plot) if plot else tables, shown=not is_stdout(output))
        write_tables(tables, output, only=not (plot or motifs))
    if motifs:
        with writing(motifs) as write:
            write(loaded.meme())


def _with_logos(tables: Iterable[pd.DataFrame], folder: Path) -> Iterator[pd.DataFrame]:
    from pvgenome.plots import logo, picture

    folder.mkdir(parents=True, exist_ok=True)
    for number, table in enumerate(tables, start=1):
        if not table["position"].hasnans:
            name = re.sub(r"[^\w.-]+", "_", table["id"].iloc[0], flags=re.ASCII)[:80]
            write_bytes(folder / f"{number:04}_{name}.png", picture(logo(table)))
        yield table
    _log.info("The logos are in %s.", folder)


def _with_progress(tables: Iterable[pd.DataFrame], *, shown: bool) -> Iterator[pd.DataFrame]:
    from pvgenome._bar import bar

    with bar(shown=shown) as progress:
        task = progress.add_task("explaining", total=None, status="")
        for number, table in enumerate(tables, start=1):
            progress.update(task, status=f"{number:,} records")
            yield table
