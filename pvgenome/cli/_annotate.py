"""``pvgenome annotate``."""

import logging
from pathlib import Path
from typing import Annotated

import typer

import pvgenome
from pvgenome._choices import MUTATION_RATE
from pvgenome.cli._options import DeviceOption, ThreadsOption, parse_shard
from pvgenome.cli._terminal import table

_log = logging.getLogger(__name__)


def annotate(
    genome: Annotated[Path, typer.Argument(help="The genome as FASTA, plain or compressed, or as 2bit.")],
    output: Annotated[Path, typer.Option("--output", "--out", "-o", metavar="DIR", help="The folder for the results.")],
    library: Annotated[
        Path | None,
        typer.Option(metavar="FASTA", help="Your own repeat families (>name#Class/Superfamily), which come first."),
    ] = None,
    library_only: Annotated[
        bool, typer.Option("--library-only", help="Align only the --library and build nothing, as RepeatMasker does.")
    ] = False,
    fast: Annotated[bool, typer.Option("--fast", help="Only the mask and the classes, with no families.")] = False,
    mutation_rate: Annotated[
        float, typer.Option(metavar="R", help="Substitutions a site a year, for the ages of LTR elements.")
    ] = MUTATION_RATE,
    model: Annotated[
        str,
        typer.Option("--model", metavar="MODEL", help="The shipped TEs model, or one trained with that preset."),
    ] = "TEs",
    threshold: Annotated[
        float, typer.Option(min=0, max=1, metavar="P", help="The probability from which a base counts as repeat.")
    ] = 0.5,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with an unfinished run in that folder.")] = False,
    force: Annotated[
        bool,
        typer.Option("--force", help="Replace what is in the way: edited results, other files, or another run's work."),
    ] = False,
    shard: Annotated[
        str,
        typer.Option(
            metavar="I/N",
            help="For job arrays: do one Nth of the work. When all shards have finished, --resume writes the results.",
        ),
    ] = "1/1",
    device: DeviceOption = "auto",
    threads: ThreadsOption = None,
) -> None:
    """Build a genome's repeat families, and annotate and mask every copy."""
    own = parse_shard(shard)
    loaded = pvgenome.load(model, device=device, threads=threads)
    result = loaded.annotate(
        genome,
        output,
        library=library,
        library_only=library_only,
        fast=fast,
        mutation_rate=mutation_rate,
        threshold=threshold,
        resume=resume,
        force=force,
        shard=own,
    )
    if result and result.is_new:
        orders = result.summary.groupby("order", sort=False)[["count", "bases", "percent"]].sum()
        rows = [
            (order, f"{count:,}", f"{bases:,}", f"{percent:.2f}" if percent >= 0.01 else "<0.01")
            for order, count, bases, percent in orders.itertuples()
        ]
        for line in table([("order", "count", "bases", "percent"), *rows]).splitlines():
            _log.info("%s", line)
        _log.info("The results are in %s. Open report.html first.", output)
