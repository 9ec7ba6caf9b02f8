"""``pvgenome predict``."""

from pathlib import Path
from typing import Annotated

import typer

import pvgenome
from pvgenome.cli._options import (
    DeviceOption,
    ModelOption,
    SequencesArgument,
    ShardOption,
    ThreadsOption,
    check_sequences,
    parse_shard,
)
from pvgenome.cli._output import check_output, write_tables
from pvgenome.runs import find_model


def predict(
    sequences: SequencesArgument,
    model: ModelOption = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Default: stdout. A .csv file is for spreadsheets."),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=1,
            metavar="P",
            help="Below this probability, back off to the parent label or Unknown. Default: 0.7 for a tree, else none.",
        ),
    ] = None,
    regions: Annotated[
        Path | None, typer.Option(metavar="BED", help="Score these intervals of the input, which is then a genome.")
    ] = None,
    shard: ShardOption = "1/1",
    device: DeviceOption = "auto",
    threads: ThreadsOption = None,
) -> None:
    """Label sequences: one row for each record, in order."""
    part, path = parse_shard(shard), find_model(model)
    check_output(output, inputs=[sequences, path, regions or path])
    if not regions:
        check_sequences(sequences)
    loaded = pvgenome.load(path, device=device, threads=threads)
    write_tables(loaded.predict_chunks(sequences, threshold=threshold, shard=part, regions=regions), output)
