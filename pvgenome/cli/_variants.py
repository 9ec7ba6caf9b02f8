"""``pvgenome variants``."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import pvgenome
from pvgenome.cli._options import DeviceOption, ModelOption, TableOutputOption, ThreadsOption
from pvgenome.cli._output import check_output, write_tables

if TYPE_CHECKING:
    import pandas as pd

_log = logging.getLogger(__name__)


def variants(
    vcf: Annotated[Path, typer.Argument(help="A VCF or BCF file, plain or compressed. Use - for standard input.")],
    genome: Annotated[Path, typer.Option(metavar="FASTA", help="The genome that the VCF's positions refer to.")],
    model: ModelOption = None,
    output: TableOutputOption = None,
    window: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="Number of bases that the model sees, centred on the variant. Default: the model's own, up to 2,048.",
        ),
    ] = None,
    device: DeviceOption = "auto",
    threads: ThreadsOption = None,
) -> None:
    """Score how each alternative allele changes the log-odds of each class."""
    from pvgenome._bar import bar
    from pvgenome.stored import find_model

    path, outcomes = find_model(model), Counter[str]()
    check_output(output, inputs=[vcf, genome, path])
    loaded = pvgenome.load(path, device=device, threads=threads)

    def counted(tables: "Iterable[pd.DataFrame]") -> "Iterator[pd.DataFrame]":
        with bar(shown=output is not None) as progress:
            task = progress.add_task("variants", total=None, status="")
            for table in tables:
                scored = table[f"delta_{loaded.classes[0]}"].notna()
                outcomes.update(note.partition(":")[0] for note in table.note.mask(scored, ""))
                progress.update(task, status=f"{outcomes.total():,} alleles")
                yield table

    write_tables(counted(loaded.variants_chunks(vcf, genome, window=window)), output)
    total, scored = outcomes.total(), outcomes.pop("", 0)
    why = "; ".join(f"{count:,}: {reason}" for reason, count in outcomes.most_common())
    _log.info(f"{total:,} allele(s) read: {scored:,} scored, {total - scored:,} not{f' ({why})' if why else ''}.")
