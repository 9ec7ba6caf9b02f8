"""The list of runs, and the file of their results."""

import argparse
import csv
import hashlib
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

import pvgenome

STUDIES = Path(__file__).with_name("studies.yaml")
COLUMNS = ["study", "dataset", "arm", "candidate", "seed", "valid", "test", "kmer", "K", "parameters", "epochs"]
COLUMNS += ["seconds", "origin", "diverged", "key"]

Settings = dict[str, Any]


@dataclass(frozen=True)
class Cell:
    """One arm on one data set. Its candidate with the best validation MCC at seed 0 is run with every seed.

    ``source`` is empty if the data are not there. With ``ensemble``, the seeds' models are also scored together.
    """

    study: str
    dataset: str
    variant: str
    arm: str
    source: str
    data_dir: Path | None
    fraction: float
    candidates: list[Settings]
    settings: Settings
    seeds: int
    ensemble: bool


@dataclass(frozen=True)
class Run:
    """One training, or the ensemble of a cell's trainings, which has a name in place of a seed."""

    cell: Cell
    candidate: int
    seed: int | str

    @property
    def settings(self) -> Settings:
        """The overrides, with the preset under ``config``."""
        return self.cell.settings | self.cell.candidates[self.candidate]

    @property
    def members(self) -> "list[Run]":
        """An ensemble's trainings. A training has none."""
        return [replace(self, seed=seed) for seed in range(self.cell.seeds)] if isinstance(self.seed, str) else []

    @property
    def key(self) -> str:
        """Changes with the run's entry in the list, so that an edited one is run anew. Equal runs share it."""
        described = json.dumps([self.cell.dataset, self.cell.fraction, self.settings, self.seed], sort_keys=True)
        return hashlib.sha256(described.encode()).hexdigest()[:12]

    @property
    def choice(self) -> str:
        """A readable name for the candidate's settings."""
        return " ".join(f"{key}={value}" for key, value in self.cell.candidates[self.candidate].items())

    @property
    def names(self) -> dict[str, object]:
        """The run's columns in the results file."""
        cell = self.cell
        arm = ", ".join(filter(None, [cell.variant, cell.arm]))
        return {"study": cell.study, "dataset": cell.dataset, "arm": arm, "candidate": self.choice, "seed": self.seed}


def read_studies(path: Path, names: list[str]) -> dict[str, Any]:
    """The studies with those names, or all."""
    studies = yaml.safe_load(path.read_bytes())["studies"]
    if unknown := set(names) - set(studies):
        raise pvgenome.InputError(f"There is no study {unknown.pop()!r}. Choose from {', '.join(studies)}.")
    return {name: studies[name] for name in names or studies}


def cells(studies: dict[str, Any], arguments: argparse.Namespace) -> Iterator[Cell]:
    """Every arm on every data set."""
    tasks = _gue_tasks(arguments.gue)
    for name, study in studies.items():
        others = [task for task in tasks if "other_tasks" in study and f"gue:{task}" not in study["datasets"]]
        datasets = study["datasets"] | {f"gue:{task}": _by_kind(task, study["other_tasks"]) for task in others}
        for dataset, own in datasets.items():
            kind, _, short = dataset.partition(":")
            source = str(tasks.get(short, "")) if kind == "gue" else _if_present(dataset, arguments.teb)
            short = f"TEB {short}" if kind == "teb" else short  # never to be taken for the bundled set
            if not (source or arguments.no_runs):
                print(f"Not run: {name} on {short}, whose files are not there. See --{kind}.", file=sys.stderr)
            for (variant, shared), (arm, changes) in product(
                study.get("variants", {"": {}}).items(), study["arms"].items()
            ):
                settings = study.get("settings", {}) | own | shared | changes
                candidates, fraction = settings.pop("candidates", [{}]), settings.pop("fraction", 1)
                settings |= {"epochs": arguments.epochs} if arguments.epochs else {}
                seeds = arguments.seeds or study["seeds"]
                ensemble = study.get("ensemble", False) and seeds > 1
                yield Cell(
                    name, short, variant, arm, source, arguments.teb, fraction, candidates, settings, seeds, ensemble
                )


def _gue_tasks(root: Path | None) -> dict[str, Path]:
    """The GUE task folders by name. A numbered task's name includes its parent, as in tf/0."""
    folders = sorted({path.parent.resolve() for path in root.rglob("train.csv*")}) if root else []
    if root and not folders:
        raise pvgenome.InputError(f"{root} holds no train.csv, and nor does any folder below it.")
    tasks = {f"{path.parent.name}/{path.name}" if path.name.isdigit() else path.name: path for path in folders}
    if len(tasks) < len(folders):
        raise pvgenome.InputError(f"Two tasks below {root} have the same name. Give --gue a folder with one of them.")
    return tasks


def _by_kind(task: str, kinds: dict[str, Settings]) -> Settings:
    return next(settings for pattern, settings in kinds.items() if fnmatch(task, pattern))


def _if_present(dataset: str, folder: Path | None) -> str:
    """The name, unless it is one of TEB's sets and its files are missing."""
    try:
        if dataset.startswith("teb:"):
            pvgenome.load_dataset(dataset, data_dir=folder)
    except pvgenome.InputError as error:
        if "files are not in" in str(error):
            return ""
        raise
    return dataset


def _trials(cell: Cell) -> list[Run]:
    return [Run(cell, index, 0) for index in range(len(cell.candidates))]


def final_runs(cell: Cell, results: pd.DataFrame) -> list[Run]:
    """The chosen candidate's runs, or none while the choice is open."""
    trials = _trials(cell)
    if len(trials) > 1 and any(trial.key not in results.index for trial in trials):
        return []
    best = max(trials, key=lambda trial: results["valid"].get(trial.key, 0))
    return [Run(cell, best.candidate, seed) for seed in range(cell.seeds)]


def ensemble_of(runs: list[Run]) -> Run:
    """The entry for the ensemble of a cell's final runs."""
    return replace(runs[0], seed=f"ensemble of {len(runs)}")


def runs_needed(cell: Cell, results: pd.DataFrame) -> list[Run]:
    """The runs that can start now and have no result."""
    runs = final_runs(cell, results) or _trials(cell)
    if cell.ensemble and all(run.key in results.index for run in runs):
        runs = [ensemble_of(runs)]
    return [run for run in runs if run.key not in results.index]


def read_results(path: Path) -> pd.DataFrame:
    """The finished runs, by their keys."""
    table = pd.read_csv(path, dtype={"key": str}) if path.exists() else pd.DataFrame(columns=COLUMNS)
    return table.drop_duplicates("key", keep="last").set_index("key")


def record(path: Path, run: Run, result: dict[str, Any]) -> None:
    """Add the run's row."""
    with path.open("a", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        if not file.tell():
            writer.writeheader()
        writer.writerow(run.names | result | {"key": run.key})
