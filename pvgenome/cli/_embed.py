"""``pvgenome embed``."""

from pathlib import Path
from typing import Annotated

import typer

import pvgenome
from pvgenome._choices import CHARTS, checked_chart
from pvgenome._errors import InputError
from pvgenome.cli._options import DeviceOption, ModelOption, SequencesArgument, ThreadsOption, check_sequences
from pvgenome.cli._output import check_outputs, write_bytes, write_tables

_PICTURES = (".png", ".svg", ".pdf", ".html")
_DIGITS = ".12g"  # points near the rim of the Poincaré ball differ only in their later digits


def embed(
    sequences: SequencesArgument,
    model: ModelOption = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Output file: TSV, or by its name .csv or .npz. Default: standard output.",
        ),
    ] = None,
    chart: Annotated[
        str,
        typer.Option(
            metavar="|".join(CHARTS), help="Coordinate system. Choose tangent for Euclidean tools such as PCA or UMAP."
        ),
    ] = "pv",
    plot: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Also plot the embeddings: .png, .svg, .pdf, or .html for an interactive page."
        ),
    ] = None,
    device: DeviceOption = "auto",
    threads: ThreadsOption = None,
) -> None:
    """Write each sequence's embedding, a point in the model's hyperbolic space."""
    from pvgenome.stored import find_model

    chart, path = checked_chart(chart), find_model(model)
    check_outputs(output, plot, "--plot", inputs=[sequences, path])
    if plot and plot.suffix.lower() not in _PICTURES:
        raise InputError(f"The name of --plot must end in one of {', '.join(_PICTURES)}, which {plot} does not.")
    if output and output.suffix.lower() in _PICTURES:
        raise InputError(f"-o writes the points as a table. To draw them, use --plot {output}")
    check_sequences(sequences)
    loaded = pvgenome.load(path, device=device, threads=threads)

    from pvgenome.cli._embeddings import Sample
    from pvgenome.cli._npz import as_npz

    form, names = plot.suffix.lower()[1:] if plot else "", dict(zip(loaded.info["labels"], loaded.classes, strict=True))
    tables, sample = loaded.embed_chunks(sequences, chart=chart), Sample(form, names)
    tables = map(sample.add, tables) if plot else tables
    if output and output.suffix.lower() == ".npz":
        write_bytes(output, as_npz(tables, chart))
    else:
        write_tables(tables, output, floats=_DIGITS, only=not plot)
    if plot:
        write_bytes(plot, sample.plot(sequences))
