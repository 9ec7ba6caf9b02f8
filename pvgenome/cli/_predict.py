"""``pvgenome predict``."""

from pathlib import Path
from typing import Annotated

import typer

import pvgenome
from pvgenome.cli._options import (
    DeviceOption,
    ModelOption,
    ReferenceOption,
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
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Output table: TSV, or CSV if the name ends in .csv. Default: standard output.",
        ),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=1,
            metavar="P",
            help="Minimum probability of a label. Below it, the parent label (LTR for LTR/Copia) or Unknown is "
            "reported. Default: 0.7 for hierarchical labels, otherwise no threshold.",
        ),
    ] = None,
    regions: Annotated[
        Path | None,
        typer.Option(metavar="BED", help="Treat the input as a genome, and classify the intervals in this BED file."),
    ] = None,
    reference: ReferenceOption = None,
    shard: ShardOption = "1/1",
    device: DeviceOption = "auto",
    threads: ThreadsOption = None,
) -> None:
    """Classify sequences, and write a row for each, in the input order."""
    part, path = parse_shard(shard), find_model(model)
    check_output(output, inputs=[sequences, path, regions or path, reference or path])
    if not regions:
        check_sequences(sequences)
    loaded = pvgenome.load(path, device=device, threads=threads)
    tables = loaded.predict_chunks(sequences, threshold=threshold, shard=part, regions=regions, reference=reference)
    write_tables(tables, output)
