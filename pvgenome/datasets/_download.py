"""Fetches TEB from its authors' public folder."""

import logging
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path, PurePath
from types import ModuleType

from pvgenome._errors import InputError, unknown
from pvgenome.datasets._catalogue import SPLITS, TEB, TEB_FOLDER, TEB_URL, Entry, lookup
from pvgenome.datasets._locate import teb_files
from pvgenome.datasets._reading import read_split

_log = logging.getLogger(__name__)

_TIMEOUT = 60  # seconds of silence from the server


def download(names: Sequence[str], folder: Path) -> None:
    """Put the named TEB sets, or all seven, in ``folder``. Each set arrives whole and checked, or not at all."""
    wanted = [entry for entry in _entries(names) or TEB if not _present(entry, folder)]
    if not wanted:
        return
    gdown = _gdown()
    try:
        listing = gdown.download_folder(
            id=TEB_FOLDER, skip_download=True, quiet=True, use_cookies=False, timeout=_TIMEOUT
        )
        ids = {PurePath(file.path).name: file.id for file in listing or []}
        for entry in wanted:
            _fetch(gdown, entry, ids, folder / "teb" / entry.stem)
    except InputError:
        raise
    except Exception as error:  # gdown reports a failure as any of its own, requests' and Python's errors
        raise InputError(
            f"TEB could not be downloaded ({' '.join(str(error).split())[:300]}). Try again later, or fetch the files "
            f"with a browser from {TEB_URL} and put them anywhere under {folder}."
        ) from None


def _entries(names: Sequence[str]) -> list[Entry]:
    entries = {}
    for name in names:
        entry = lookup(name.lower().removeprefix("teb:"), TEB)
        if entry is None:
            raise InputError(unknown("TEB data set", name, (known.name for known in TEB)))
        entries[entry.name] = entry
    return list(entries.values())


def teb_state(entry: Entry, folder: Path) -> str:
    """Whether the set's files are in the folder and have TEB's row counts, in a few words."""
    files = teb_files(entry, folder)
    if len(files) < len(SPLITS):
        return "incomplete" if files else "not downloaded"
    try:
        rows = [len(read_split(files[split]).labels) for split in SPLITS]
    except InputError:
        return "unreadable"
    return "present" if rows == entry.rows else "other row counts: not TEB"


def _present(entry: Entry, folder: Path) -> bool:
    present = teb_state(entry, folder) == "present"
    if present:
        _log.info("TEB %s is already in %s.", entry.name, folder)
    return present


def _gdown() -> ModuleType:
    try:
        import gdown
    except ImportError:
        raise InputError("Downloading needs gdown. Install it with `pip install gdown`.") from None
    if tuple(map(int, re.findall(r"\d+", gdown.__version__)[:2])) < (6, 3):  # the first with a timeout
        raise InputError("Downloading needs gdown 6.3 or later. Upgrade it with `pip install --upgrade gdown`.")
    module: ModuleType = gdown
    return module


def _fetch(gdown: ModuleType, entry: Entry, ids: dict[str, str], target: Path) -> None:
    if target.is_dir() and any(target.iterdir()):
        raise InputError(f"{target} holds files that are not all of TEB's {entry.name}. Move them away first.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".download-") as scratch:
        # Deep enough that the search for TEB's files cannot find what a killed download leaves.
        staged = Path(scratch, "partial", "files")
        staged.mkdir(parents=True)
        for split, expected in zip(SPLITS, entry.rows, strict=True):
            name = f"{split}_{entry.stem}.csv"
            if name not in ids:
                raise InputError(f"TEB's folder has no {name}. Look for it at {TEB_URL}")
            _log.info("Downloading %s", name)
            gdown.download(id=ids[name], output=str(staged / name), quiet=True, use_cookies=False, timeout=_TIMEOUT)
            if (rows := len(read_split(staged / name).labels)) != expected:
                raise InputError(
                    f"The downloaded {name} has {rows:,} rows, not {expected:,}, and was dropped. Try again."
                )
        staged.replace(target)
    _log.info("TEB %s is in %s.", entry.name, target)
