"""The options that commands share."""

import re
from pathlib import Path
from typing import Annotated

import typer

from pvgenome._errors import InputError, checked_shard, quoted

SEQUENCES_HELP = "A FASTA file, or a table with a 'sequence' column, plain or compressed. Use - for standard input."
SequencesArgument = Annotated[Path, typer.Argument(help=SEQUENCES_HELP)]
ModelOption = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="MODEL",
        help="The model to use: a model file, a run folder or the name of a shipped model. "
        "Default: the newest finished run under ./runs, else the shipped TEs model.",
    ),
]
LibraryModelOption = Annotated[
    str,
    typer.Option("--model", metavar="MODEL", help="The model to use: a model file, a run folder or a shipped name."),
]
TableOutputOption = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Output table: TSV, or CSV if the name ends in .csv. Default: standard output.",
    ),
]
ReferenceOption = Annotated[
    Path | None,
    typer.Option(
        "--reference",
        metavar="FASTA",
        help="A labelled library of your own (>name#Class/Superfamily), used as further evidence without training. "
        "The column 'family' names the record that matched.",
    ),
]
DataDirOption = Annotated[
    Path | None,
    typer.Option(
        "--data-dir",
        metavar="DIR",
        help="Folder for downloaded data sets. Default: $PVGENOME_DATA, or else your user data directory.",
    ),
]
DeviceOption = Annotated[
    str,
    typer.Option("--device", metavar="auto|cpu|cuda", help="Where to compute. auto uses a CUDA GPU if there is one."),
]
ThreadsOption = Annotated[
    int | None,
    typer.Option(
        "--threads", min=1, metavar="N", help="Number of CPU threads. Default: the cores available to the job."
    ),
]
CoordinatesOption = Annotated[
    str | None,
    typer.Option(
        metavar="0-based|1-based",
        help="Whether the intervals' starts count from 0, as in BED, or from 1, as in GFF. Default: by the format.",
    ),
]
TranslateOption = Annotated[
    bool, typer.Option("--translate", help="Translate labels to RepeatMasker's names, such as RLC to LTR/Copia.")
]
ShardOption = Annotated[
    str,
    typer.Option("--shard", metavar="I/N", help="For job arrays: process only the records I, I + N, I + 2N and so on."),
]


def check_sequences(path: Path) -> None:
    """Refuse an unreadable input before torch is imported. A stream is not checked, as it can be read only once."""
    from pvgenome.formats import read_records

    if str(path) != "-" and not (path.is_fifo() or path.is_char_device()):
        next(read_records(path))


def parse_shard(text: str) -> tuple[int, int]:
    """Parse the value of ``--shard`` into (I, N)."""
    if not (match := re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())):
        raise InputError(f"--shard takes I/N, as in 1/4, not {quoted(text)}.")
    return checked_shard(int(match[1]), int(match[2]))
