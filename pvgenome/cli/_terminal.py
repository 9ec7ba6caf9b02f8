"""Messages and aligned tables. Control characters in users' text are escaped, and markup is not interpreted."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.cells import cell_len


def printable(text: str) -> str:
    """The text with each control character as its escape."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def table(rows: Iterable[Sequence[object]], *, left: int = 1) -> str:
    """Align rows in columns without truncating. The first ``left`` columns are left-aligned, the rest right-aligned."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(column: int, cell: str) -> str:
        space = " " * (widths[column] - cell_len(cell))
        return cell + space if column < left else space + cell

    return "\n".join("  ".join(padded(*item) for item in enumerate(row)).rstrip() for row in cells)


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"{record.levelname.capitalize()}: " if record.levelno > logging.INFO else ""
        return prefix + printable(record.getMessage())


@contextmanager
def log_to_stderr() -> Iterator[None]:
    """Show the package's messages while a command runs."""
    logger, handler = logging.getLogger("pvgenome"), logging.StreamHandler(sys.stderr)
    handler.setFormatter(_OneLine())
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
