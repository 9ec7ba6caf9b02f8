"""``pvgenome data``."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import pvgenome
from pvgenome.cli._options import CoordinatesOption, DataDirOption, TranslateOption
from pvgenome.cli._output import write_stdout
from pvgenome.cli._terminal import printable, table

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="List, download and build data sets.")


@app.command("list")
def list_sets(data_dir: DataDirOption = None) -> None:
    """List the named data sets, and show which are on this machine."""
    from pvgenome.datasets import BUNDLED, TEB, data_folder, teb_state

    folder = data_folder(data_dir)
    sets = [(entry, "bundled", "present") for entry in BUNDLED]
    sets += [(entry, "TEB", teb_state(entry, folder)) for entry in TEB]
    rows = [(entry.name, source, state, *(f"{n:,}" for n in entry.rows)) for entry, source, state in sets]
    write_stdout(
        f"{table([('name', 'source', 'state', 'train', 'valid', 'test'), *rows], left=3)}\n\n"
        f"Data folder: {printable(str(folder))}\nGet a TEB set with: pvgenome data download NAME\n"
    )


@app.command()
def download(
    names: Annotated[
        list[str] | None, typer.Argument(help="Names of the TEB data sets to download. Default: all seven.")
    ] = None,
    data_dir: DataDirOption = None,
) -> None:
    """Download the Transposable Elements Benchmark (TEB) from its authors' public folder."""
    from pvgenome.datasets import data_folder, download

    download(names or [], data_folder(data_dir))


@app.command()
def build(
    genome: Annotated[
        Path, typer.Option(metavar="FASTA", help="The genome as FASTA, plain or compressed, or as 2bit.")
    ],
    annotation: Annotated[
        Path,
        typer.Option(
            metavar="FILE", help="The elements, as BED, GFF, GTF, RepeatMasker .out, or a table from UCSC or R."
        ),
    ],
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="DIR", help="Folder for the new data set. Default: <genome name>-set."),
    ] = None,
    label: Annotated[
        str | None, typer.Option(metavar="NAME", help="Give every interval this label, instead of its annotated class.")
    ] = None,
    class_from: Annotated[
        str | None,
        typer.Option(
            metavar="FIELD",
            help="The column or attribute that holds the class, by name or number. Several, as in 7,8, are joined "
            "as its levels. Default: found automatically.",
        ),
    ] = None,
    coordinates: CoordinatesOption = None,
    translate: TranslateOption = False,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Random seed for sampling background regions.")] = 0,
) -> None:
    """Build a training data set from a genome and its annotation."""
    out = out or Path(f"{genome.name.split('.')[0].strip('-') or 'genome'}-set")
    pvgenome.build_dataset(
        genome,
        annotation,
        out,
        label=label,
        translate=translate,
        seed=seed,
        class_from=class_from,
        coordinates=coordinates,
    )
    write_stdout(f"Next: pvgenome train --dataset {printable(shlex.quote(str(out)))}\n")
