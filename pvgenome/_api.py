"""The top-level functions. Each checks its arguments first, and imports torch only then."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from pvgenome._errors import InputError, checked_choice

if TYPE_CHECKING:
    import pandas as pd

    from pvgenome._model import Model

_log = logging.getLogger(__name__)

_DEVICES = ("auto", "cpu", "cuda")
_MOST_THREADS = 1024


def load(model: str | Path | None = None, *, device: str = "auto", threads: int | None = None) -> Model:
    """Load a model file, a run folder, or a shipped model by name (``"SINEs"``).

    Without ``model``: the newest finished run under ``./runs``, else the shipped SINEs model.
    ``device`` is ``cpu``, ``cuda``, or ``auto`` for CUDA when present. ``threads`` sets torch's number of threads,
    which otherwise is only lowered to the cores that the job was given.
    """
    from pvgenome.runs import find_model

    device, path = checked_choice("device", device, _DEVICES), find_model(model)
    _check_threads(threads)

    from pvgenome._model import Model
    from pvgenome.model import use_threads

    use_threads(threads)
    loaded = Model(path, device)
    _log.info("Model: %s.", loaded)
    return loaded


def train(
    dataset: str | Path,
    *,
    config: str | Path | None = None,
    overrides: Mapping[str, object] | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    out: str | Path | None = None,
    data_dir: str | Path | None = None,
    background: str | Path | None = None,
    device: str = "auto",
    devices: int | None = None,
    nodes: int | None = None,
    threads: int | None = None,
    resume: bool = False,
    progress: bool = True,
    report: bool = True,
) -> Model:
    """Train a network, test its best epoch by validation MCC once, and return that model.

    ``dataset`` is a catalogue name, a folder in TEB or GUE layout, or one labelled file. ``background`` is a FASTA
    file of DNA without elements, such as a masked genome, from which the model learns to scan.
    ``config`` is a preset or a YAML file, and
    ``overrides`` changes it, as in ``{"model.dropout": 0.2}``. The run folder, ``model.path.parent``, is ``out``
    or a new one under ``./runs``. ``resume`` goes on from the last finished epoch of ``out``, or of the data set's
    newest unfinished run. ``progress`` draws a bar on stderr, and ``report`` the page ``report.html``.
    ``threads`` is as for ``load``.

    With several ``devices`` or ``nodes`` the calling script runs once for each, as under any DDP launcher.
    Only the first process returns; the others exit when training ends.
    """
    from pvgenome.planning import find_ranks, make_plan

    device = checked_choice("device", device, _DEVICES)
    _check_threads(threads)
    shortcuts = {"training.epochs": epochs, "training.seed": seed}
    changes = {**(overrides or {}), **{key: value for key, value in shortcuts.items() if value is not None}}
    plan = make_plan(dataset, data_dir, background, config, changes, out, find_ranks(devices, nodes), resume=resume)

    from pvgenome._model import Model
    from pvgenome.training import run_training

    return Model(run_training(plan, device, threads, progress=progress, report=report), device)


def load_dataset(dataset: str | Path, *, split: str = "test", data_dir: str | Path | None = None) -> pd.DataFrame:
    """One split of a data set, or all of one labelled file, as the columns ``sequence`` and ``label``."""
    from pvgenome.datasets import checked_split, locate, read_dataset

    split, source = checked_split(split), locate(dataset, data_dir)
    if split not in source.files:
        raise InputError(f"{dataset} is one file, so it has no {split} split.")
    return read_dataset(source).table(split)


def build_dataset(
    genome: str | Path,
    annotation: str | Path,
    out: str | Path,
    *,
    label: str | None = None,
    translate: bool = False,
    seed: int = 0,
) -> Path:
    """Make the folder ``out``, a data set of the annotated elements and of background that matches them.

    ``annotation`` is BED, GFF3 or RepeatMasker's ``.out``. ``label`` makes all its intervals one class, and
    ``translate`` writes the classes in RepeatMasker's words.
    """
    from pvgenome.datasets import build

    build(Path(genome), Path(annotation), Path(out), label, seed, translate=translate)
    return Path(out)


def _check_threads(threads: int | None) -> None:
    if threads is not None and not 1 <= threads <= _MOST_THREADS:
        raise InputError(f"The number of threads must be from 1 to {_MOST_THREADS:,}, not {threads}.")
