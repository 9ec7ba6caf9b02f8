"""The ``pvgenome`` command: its subcommands, and the exit status for each kind of error."""

import errno
import gc
import logging
import os
import sys
from typing import Annotated

import typer

import pvgenome
from pvgenome._errors import InputError, NotFiniteError
from pvgenome.cli import (
    _annotate,
    _data,
    _doctor,
    _embed,
    _evaluate,
    _explain,
    _export,
    _predict,
    _relabel,
    _scan,
    _train,
    _variants,
)
from pvgenome.cli._signals import stop_on_signals
from pvgenome.cli._terminal import log_to_stderr

_log = logging.getLogger(__name__)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(_train.train)
app.command()(_predict.predict)
app.command()(_evaluate.evaluate)
app.command()(_annotate.annotate)
app.command()(_scan.scan)
app.command()(_relabel.relabel)
app.command()(_embed.embed)
app.command()(_explain.explain)
app.command()(_variants.variants)
app.command()(_export.export)
app.command()(_doctor.doctor)
app.add_typer(_data.app, name="data")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"pvgenome {pvgenome.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Classify DNA with hyperbolic neural networks in the Proper Velocity model."""


def run(arguments: list[str]) -> int:
    """Run one command line, and return its exit status."""
    with log_to_stderr():
        try:
            app(arguments, prog_name="pvgenome")
        except SystemExit as stop:
            return int(stop.code or 0)
        except InputError as error:
            _log.error("%s", error)
            return 2
        except (NotFiniteError, MemoryError) as error:
            _log.error("%s", str(error) or "Out of memory. Free some, or give the job more.")
            return 1
        except OSError as error:
            full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            cure = "Free some space, or write elsewhere." if full else "Check the path and its permissions."
            _log.error("%s: %s. %s", error.filename or "Output", error.strerror or error, cure)
            return 1 if full else 2
    return 0


def main() -> None:
    """The entry point."""
    stop_on_signals()
    # Imported modules live until exit, and collecting garbage among them would take a third of a short job's time.
    gc.set_threshold(1_000_000)
    status = run(sys.argv[1:])
    gc.freeze()
    if status:
        # Output that a full disk or a closed pipe refused would be tried again, noisily, at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.exit(status)
