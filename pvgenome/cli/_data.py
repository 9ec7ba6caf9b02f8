"""``pvgenome data``."""

from typing import Annotated

import typer

from pvgenome.cli._options import DataDirOption
from pvgenome.cli._output import write_stdout
from pvgenome.cli._terminal import printable, table

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="List and download data sets.")


@app.command("list")
def list_sets(data_dir: DataDirOption = None) -> None:
    """Show the data sets that have names, and which are present."""
    from pvgenome.datasets._catalogue import BUNDLED, TEB, data_folder
    from pvgenome.datasets._download import teb_state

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
    names: Annotated[list[str] | None, typer.Argument(help="TEB sets. Default: all seven.")] = None,
    data_dir: DataDirOption = None,
) -> None:
    """Fetch the Transposable Elements Benchmark (TEB) from its authors' public folder."""
    from pvgenome.datasets._catalogue import data_folder
    from pvgenome.datasets._download import download

    download(names or [], data_folder(data_dir))
