"""A run's folder: the names of its files, and the lock that keeps other runs out of it."""

import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from pvgenome._atomic import PARTIAL
from pvgenome._errors import InputError

RUNS = Path("runs")

CONFIG_FILE = "config.yaml"
HISTORY_FILE = "history.csv"
CHECKPOINT_FILE = "checkpoint.safetensors"
LOCATOR_CHECKPOINT_FILE = "locator-checkpoint.safetensors"  # removed when the run finishes
EVIDENCE_FILE = "evidence.safetensors"  # likewise
SPLIT_FILE = "split.tsv"
MODEL_FILE = "model.safetensors"
REPORT_FILE = "report.html"
METRICS_FILE = "metrics.json"  # written last, so it marks a finished run

_RUN_FILES = (
    CONFIG_FILE,
    HISTORY_FILE,
    CHECKPOINT_FILE,
    LOCATOR_CHECKPOINT_FILE,
    EVIDENCE_FILE,
    SPLIT_FILE,
    MODEL_FILE,
    REPORT_FILE,
    METRICS_FILE,
)


def new_folder(dataset_name: str) -> Path:
    """Make ``runs/<dataset>-<time>``, with a number after it if another run took that name first."""
    stem = f"{_slug(dataset_name)}-{datetime.now():%Y%m%d-%H%M%S}"
    RUNS.mkdir(exist_ok=True)
    folder, numbers = RUNS / stem, itertools.count(2)
    while True:
        try:
            folder.mkdir()
        except FileExistsError:
            folder = RUNS / f"{stem}-{next(numbers)}"
        else:
            return folder


def fold_folder(folder: Path, fold: int, count: int) -> Path:
    """The run folder of one fold of a cross-validation."""
    return folder / f"fold-{fold}-of-{count}"


def is_fold(folder: Path) -> bool:
    """Whether ``fold_folder`` named it."""
    return re.fullmatch(r"fold-\d+-of-\d+", folder.name) is not None


def newest_unfinished(dataset_name: str) -> Path | None:
    """The data set's latest folder under ``runs`` that has started and not finished."""
    started = RUNS.glob(f"{_slug(dataset_name)}-{'[0-9]' * 8}-*/{CONFIG_FILE}")
    unfinished = [path for path in started if not path.with_name(METRICS_FILE).exists()]
    return max(unfinished, key=lambda path: path.stat().st_mtime_ns).parent if unfinished else None


def refuse_if_taken(folder: Path, *, resume: bool) -> None:
    """Refuse a folder that holds a run's files, unless that run is to be resumed."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a folder.")
    held = [name for name in _RUN_FILES if (folder / name).exists()]
    if held and not resume:
        raise InputError(f"{folder} already holds a run ({held[0]}). Choose another --out, or add --resume to go on.")
    if held and CONFIG_FILE not in held:
        raise InputError(
            f"{folder} holds {held[0]} but no {CONFIG_FILE}, so it cannot be resumed. Choose another --out."
        )


@contextmanager
def locked(folder: Path, *, resume: bool) -> Iterator[None]:
    """Keep other runs out of the folder during the block. The system frees the lock however this one ends."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is writing to {folder}. Wait for it to end, or choose another --out.") from None
    with lock:
        refuse_if_taken(folder, resume=resume)
        if resume:
            for leftover in folder.glob(f"{PARTIAL}*"):
                leftover.unlink()
        yield


def _slug(name: str) -> str:
    """A name that is safe as one part of a path, on a command line and in a glob."""
    return re.sub(r"[^\w.-]+", "_", name).strip("._-")[:60] or "data"
