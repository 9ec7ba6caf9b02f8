"""The options that commands share."""

from pathlib import Path
from typing import Annotated

import typer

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
