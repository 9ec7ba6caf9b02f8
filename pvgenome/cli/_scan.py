"""``pvgenome scan``."""

import itertools
import logging
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

import pvgenome
from pvgenome._errors import checked_choice
from pvgenome.cli._options import DeviceOption, ModelOption, ThreadsOption, parse_shard
from pvgenome.cli._output import check_outputs, has_suffix, writing

_log = logging.getLogger(__name__)


def scan(
    genome: Annotated[Path, typer.Argument(help="The genome as FASTA, plain or compressed, or as 2bit. - is stdin.")],
    model: ModelOption = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Output file for the hits. Default: standard output."),
    ] = None,
    form: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="bed|gff3",
            help="Output format. Default: gff3 if the name ends in .gff or .gff3, else bed.",
        ),
    ] = None,
    track: Annotated[
        Path | None,
        typer.Option("--bedgraph", metavar="FILE", help="Also write the element score along the genome, as bedGraph."),
    ] = None,
    threshold: Annotated[float, typer.Option(min=0, max=1, metavar="P", help="Minimum score of a reported hit.")] = 0.5,
    shard: Annotated[
        str, typer.Option(metavar="I/N", help="For job arrays: scan only the contigs I, I + N, I + 2N and so on.")
    ] = "1/1",
    device: DeviceOption = "auto",
    threads: ThreadsOption = None,
) -> None:
    """Find elements in a genome, and write them as BED or GFF3."""
    from pvgenome._bar import bar
    from pvgenome.formats import GFF3_HEADER, bed, bedgraph, expected_bases, gff3
    from pvgenome.stored import find_model

    form = checked_choice("format", form or ("gff3" if has_suffix(output, "gff3?") else "bed"), ("bed", "gff3"))
    (index, count), path = parse_shard(shard), find_model(model)
    check_outputs(output, track, "--bedgraph", inputs=[genome, path])
    loaded, hits, covered = pvgenome.load(path, device=device, threads=threads), 0, 0
    with ExitStack() as stack:
        progress = stack.enter_context(bar())
        expected = expected_bases(genome)
        task = progress.add_task("scanning", total=expected and expected / count, status="")

        def advance(bases: int) -> None:
            done = progress.tasks[0].completed + bases
            progress.update(task, completed=done, status=f"{done / 1e6:,.1f} Mb, {hits:,} hits")

        parts = loaded.scan_chunks(genome, threshold=threshold, shard=(index, count), advance=advance)
        write = stack.enter_context(writing(output, only=not track))
        write_track = stack.enter_context(writing(track, only=False)) if track else None
        if form == "gff3":  # a file may have only one header, and the shards' files are joined with cat
            write(GFF3_HEADER if index == 1 else f"# Shard {index} of {count}, to be joined after shard 1.\n")
        for part in parts:
            # Ids step by the number of shards, so that they stay unique when the shards' files are joined.
            write(gff3(part.hits, itertools.count(index + hits * count, count)) if form == "gff3" else bed(part.hits))
            hits, covered = hits + len(part.hits), covered + int((part.hits.end - part.hits.start).sum())
            if write_track:
                for piece in part.track():
                    write_track(bedgraph(piece))
    _log.info(f"{hits:,} hit(s) cover {covered:,} of {int(progress.tasks[0].completed):,} bases.")
