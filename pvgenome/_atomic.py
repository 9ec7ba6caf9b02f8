"""Writes a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL = ".partial-"


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """A new file beside ``path``, with its suffix, that takes its place once the block has succeeded."""
    with _beside(path, path.suffix, lambda scratch: scratch.unlink(missing_ok=True)) as scratch:
        scratch.touch(exist_ok=False)
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        if path.exists():
            shutil.copymode(path, scratch)


@contextmanager
def atomic_directory(path: Path) -> Iterator[Path]:
    """A new folder that takes the place of ``path``, an empty or absent one, once the block has succeeded."""
    with _beside(path, "", lambda scratch: shutil.rmtree(scratch, ignore_errors=True)) as scratch:
        scratch.mkdir(parents=True)
        yield scratch


@contextmanager
def _beside(path: Path, suffix: str, remove: Callable[[Path], None]) -> Iterator[Path]:
    """A free name that is renamed to ``path`` if the block succeeds, and removed if not. Errors name ``path``."""
    target = path.resolve()
    scratch = target.with_name(f"{PARTIAL}{secrets.token_hex(4)}{suffix}")
    try:
        with naming(path, scratch):
            yield scratch
            scratch.replace(target)
    finally:
        remove(scratch)


@contextmanager
def naming(path: Path, scratch: Path | None = None) -> Iterator[None]:
    """A failed write names no file. Make such an error in the block name ``path``, as also one about ``scratch``."""
    try:
        yield
    except OSError as error:
        if not error.filename or (scratch and str(error.filename).startswith(str(scratch))):
            error.filename = str(path)
        raise


def write_atomically(path: Path, content: bytes) -> None:
    """Replace the file's content in one step."""
    with atomic_file(path) as scratch:
        scratch.write_bytes(content)
