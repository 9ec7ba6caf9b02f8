"""The command line, with one thin file for each command. Internal."""

from pvgenome.cli._main import main

__all__ = ["main"]
