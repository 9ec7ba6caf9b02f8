"""Finds the files that a ``--dataset`` value means."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pvgenome._errors import InputError, checked_choice, unknown
from pvgenome._shipped import DATA
from pvgenome.datasets._catalogue import BUNDLED, SPLITS, TEB, TEB_URL, Entry, data_folder, lookup
from pvgenome.formats import COMPRESSION_SUFFIX, FASTA_SUFFIXES, is_sequence_file, visible_entries

_TABLE_NAME = re.compile(rf"(train|validation|valid|val|dev|test)(?:_(.+?))?\.(?:csv|tsv|txt){COMPRESSION_SUFFIX}")
_SPLIT = "(?P<split>train|training|validation|valid|val|dev|test|testing)"
_SUFFIX = rf"\.(?:csv|tsv|txt|{FASTA_SUFFIXES}){COMPRESSION_SUFFIX}"
_SPLIT_FIRST = re.compile(rf"{_SPLIT}(?:[_.-](?P<stem>.+?))?{_SUFFIX}")
_STEM_FIRST = re.compile(rf"(?P<stem>.+?)[_.-]{_SPLIT}{_SUFFIX}")
_FOLDER_NAME = re.compile(_SPLIT)
_SEARCH_DEPTH = 4

_Sets = dict[str, dict[str, list[Path]]]  # by stem, and then by split


@dataclass(frozen=True)
class Source:
    """A data set's file or folder of classes for each split. ``entry`` is its catalogue entry, if it was named.

    The labels of a ``measured`` one are read as the values of a regression.
    """

    name: str
    place: Literal["bundled", "data folder", "path"]
    files: dict[str, Path]
    entry: Entry | None = None
    measured: bool = False

    @property
    def is_one_file(self) -> bool:
        """Whether it is not split."""
        return "train" not in self.files


def locate(dataset: str | Path, data_dir: str | Path | None) -> Source:
    """The source of a catalogue name, a folder of splits, or unsplit data, which is listed as a test split."""
    text = str(dataset)
    prefix, name = text.split(":", 1) if text.lower().startswith(("teb:", "bundled:")) else ("", text)
    teb = None if prefix.lower() == "bundled" else lookup(name, TEB)
    bundled = None if prefix.lower() == "teb" else lookup(name, BUNDLED)
    path, folder = Path(dataset), data_folder(data_dir)

    # A name wins over a folder of the same name, as long as the name leads to files.
    if not (isinstance(dataset, Path) and path.exists()):
        if teb and (files := teb_files(teb, folder)):
            return Source(teb.name, "data folder", _complete(files, folder, f"_{teb.stem}"), teb)
        if bundled:
            return Source(bundled.name, "bundled", _folder_files(DATA / bundled.stem), bundled)
    if path.is_dir():
        return Source(path.resolve().name, "path", _folder_files(path))
    if path.exists():
        return Source(path.name, "path", {"test": path})
    if teb:
        raise InputError(
            f"TEB's {teb.name} files are not in {folder}. Run `pvgenome data download {teb.name}`, or copy "
            f"{{train,valid,test}}_{teb.stem}.csv there from {TEB_URL}"
        )
    entries = {"teb": TEB, "bundled": BUNDLED}.get(prefix.lower(), BUNDLED + TEB)
    refusal = unknown(f"{prefix} data set".strip(), name, (entry.name for entry in entries))
    raise InputError(refusal if prefix else f"{refusal} No folder or file has that path either.")


def checked_split(split: str) -> str:
    """The split's name. GUE's ``dev`` is ``valid``."""
    return checked_choice("split", "valid" if split.lower() == "dev" else split, SPLITS)


def teb_files(entry: Entry, folder: Path) -> dict[str, Path]:
    """The entry's files by name in the folder or below it: those of a download, else the least deep."""
    files: dict[str, Path] = {}
    for pattern in (f"teb/{entry.stem}/*", *("*/" * depth + "*" for depth in range(_SEARCH_DEPTH))):
        for path in sorted(folder.glob(f"{pattern}_{entry.stem}.*")):
            if (parsed := _parse_name(path)) and parsed[1] == entry.stem:
                files.setdefault(parsed[0], path)
        if len(files) == len(SPLITS):
            break
    return files


def _folder_files(folder: Path) -> dict[str, Path]:
    """Three tables win over all else that the folder holds. A folder of classes that is not split is a test split."""
    entries = visible_entries(folder)
    tables = _sets(entries, _parse_name)
    if any(len(splits) == len(SPLITS) for splits in tables.values()):
        return _one_set(folder, tables, SPLITS)
    sets = _sets(entries, _parse_any_name)
    if not sets and _holds_classes(entries):
        return {"test": folder}
    return _one_set(folder, sets, ("train", "test"))


def _sets(entries: list[Path], parse: Callable[[Path], tuple[str, str] | None]) -> _Sets:
    found: _Sets = {}
    for path in entries:
        if parsed := parse(path):
            found.setdefault(parsed[1], {}).setdefault(parsed[0], []).append(path)
    return found


def _one_set(folder: Path, found: _Sets, needed: Sequence[str]) -> dict[str, Path]:
    whole = [stem for stem, splits in found.items() if set(needed) <= set(splits)]
    if len(whole) > 1:
        cure = "Give each its own folder or, for TEB, pass this one as --data-dir and name the set."
        raise InputError(f"{folder} holds several data sets ({', '.join(stem or 'plain' for stem in whole)}). {cure}")
    stem = whole[0] if whole else max(found, key=lambda stem: len(found[stem]), default="")
    for split, paths in found.get(stem, {}).items():
        if len(paths) > 1:
            raise InputError(f"{folder} has two {split} files, {paths[0].name} and {paths[1].name}. Move one away.")
    files = {split: paths[0] for split, paths in found.get(stem, {}).items()}
    return _complete(files, folder, f"_{stem}" if stem else "", needed)


def _holds_classes(entries: list[Path]) -> bool:
    """Whether these are folders of sequence files, and not folders of data sets."""
    inside = [path for folder in entries if folder.is_dir() for path in visible_entries(folder)]
    return any(map(is_sequence_file, inside)) and not any(map(_parse_any_name, inside))


def _parse_name(path: Path) -> tuple[str, str] | None:
    """(split, stem) of a table in TEB or GUE layout."""
    if match := _TABLE_NAME.fullmatch(path.name.lower()):
        return match[1] if match[1] in SPLITS else "valid", match[2] or ""
    return None


def _parse_any_name(path: Path) -> tuple[str, str] | None:
    """(split, stem) of a table, a FASTA file or a folder of classes. The stem may also come first."""
    name = path.name.lower()
    match = _SPLIT_FIRST.fullmatch(name) or _STEM_FIRST.fullmatch(name) or _FOLDER_NAME.fullmatch(name)
    if not match or (match.re is _FOLDER_NAME and not path.is_dir()):
        return None
    split = match["split"].removesuffix("ing")
    return split if split in SPLITS else "valid", match.groupdict().get("stem") or ""


def _complete(files: dict[str, Path], folder: Path, suffix: str, needed: Sequence[str] = SPLITS) -> dict[str, Path]:
    if missing := [f"{split}{suffix}.csv" for split in needed if split not in files]:
        raise InputError(
            f"{folder} lacks {', '.join(missing)}. A data set has the splits train, test and usually valid (or dev), "
            "each a table, a FASTA file or a folder of classes. To have one file split, name that file."
        )
    return {split: files[split] for split in SPLITS if split in files}
