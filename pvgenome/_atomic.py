"""Writes a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL = ".partial-"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A new file beside ``path``, with its suffix, that takes its place once the block has succeeded."""
    target = path.resolve()
    scratch = target.with_name(f"{PARTIAL}{secrets.token_hex(4)}{path.suffix}")
    try:
        scratch.touch(exist_ok=False)
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def filling(path: Path) -> Iterator[Path]:
    """A new folder that takes the place of ``path``, an empty or absent one, once the block has succeeded."""
    target = path.resolve()
    scratch = target.with_name(f"{PARTIAL}{secrets.token_hex(4)}")
    try:
        scratch.mkdir(parents=True)
        yield scratch
        scratch.replace(target)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_whole(path: Path, content: bytes) -> None:
    """Replace the file's content in one step."""
    with replacing(path) as scratch:
        scratch.write_bytes(content)
