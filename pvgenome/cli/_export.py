"""``pvgenome export``."""

import logging
from pathlib import Path
from typing import Annotated

import typer

import pvgenome
from pvgenome._errors import InputError
from pvgenome.cli._output import check_output, is_stdout, is_stream

_log = logging.getLogger(__name__)


def export(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The ONNX file to write, such as model.onnx.")
    ],
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="A model file, a run folder or the name of a shipped model. Default: the newest run under ./runs.",
        ),
    ] = None,
) -> None:
    """Export a model to ONNX, for use without PyTorch."""
    from pvgenome.stored import find_model, newest_run, shipped_names

    if model is None and not newest_run():
        names = ", ".join(name for name in shipped_names() if name != "TEs")
        raise InputError(f"Which model? There is no run under ./runs. Give --model a run folder, or one of {names}.")
    path = find_model(model)
    check_output(output, inputs=[path])
    if is_stdout(output) or is_stream(output):
        raise InputError("An ONNX model is written to a file. Give -o a name such as model.onnx.")
    difference = pvgenome.load(path, device="cpu").export(output)
    _log.info("Wrote %s. On random DNA, ONNX Runtime's logits are within %.1e of PyTorch's.", output, difference)
