"""The options that commands share."""

import re
from pathlib import Path
from typing import Annotated

import typer

from pvgenome._errors import InputError, checked_shard, quoted

SEQUENCES_HELP = "FASTA, or a table with a 'sequence' column; plain or gzipped; - is stdin."
SequencesArgument = Annotated[Path, typer.Argument(help=SEQUENCES_HELP)]
ModelOption = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="MODEL",
        help="A model file, a run folder or a shipped model's name. "
        "Default: the newest finished run under ./runs, else the shipped SINEs model.",
    ),
]
DataDirOption = Annotated[
    Path | None,
    typer.Option(
        "--data-dir", metavar="DIR", help="Where downloads are. Default: PVGENOME_DATA, else your data directory."
    ),
]
DeviceOption = Annotated[str, typer.Option("--device", metavar="auto|cpu|cuda", help="auto takes CUDA when present.")]
ThreadsOption = Annotated[
    int | None, typer.Option("--threads", min=1, metavar="N", help="Default: the cores that the job was given.")
]
TranslateOption = Annotated[bool, typer.Option("--translate", help="Write labels in RepeatMasker's words.")]
ShardOption = Annotated[
    str, typer.Option("--shard", metavar="I/N", help="Take every Nth record from the Ith on, for job arrays.")
]


def check_sequences(path: Path) -> None:
    """Refuse the wrong file without the wait for torch. A stream can be read only once, so it is left alone."""
    from pvgenome.formats import read_records

    if str(path) != "-" and not (path.is_fifo() or path.is_char_device()):
        next(read_records(path))


def parse_shard(text: str) -> tuple[int, int]:
    """(I, N)."""
    if not (match := re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())):
        raise InputError(f"--shard takes I/N, as in 1/4, not {quoted(text)}.")
    return checked_shard(int(match[1]), int(match[2]))
