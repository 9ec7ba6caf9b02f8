"""The data sets that have names, and the folder that downloads go to."""

import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs
import yaml

from pvgenome._shipped import DATA

SPLITS = ("train", "valid", "test")


@dataclass(frozen=True)
class Entry:
    """A named set: the stem of its file names, what its label 1 means, and the rows of each split."""

    name: str
    stem: str
    element: str | None
    rows: list[int]


_CATALOGUE = yaml.safe_load((DATA / "catalogue.yaml").read_bytes())

TEB_FOLDER: str = _CATALOGUE["teb_folder"]
TEB_URL = f"https://drive.google.com/drive/folders/{TEB_FOLDER}"
TEB = [Entry(**entry) for entry in _CATALOGUE["teb"]]
BUNDLED = [Entry(**entry) for entry in _CATALOGUE["bundled"]]


def lookup(name: str, entries: list[Entry]) -> Entry | None:
    """The entry with that name or stem, in any letter case."""
    return next((entry for entry in entries if name.lower() in (entry.name.lower(), entry.stem)), None)


def data_folder(given: str | Path | None) -> Path:
    """The given folder, else PVGENOME_DATA, else the user's data directory."""
    return Path(given or os.environ.get("PVGENOME_DATA") or platformdirs.user_data_dir("pvgenome")).expanduser()
