"""The top-level functions. Each checks its arguments first, and imports torch only then."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pvgenome._choices import checked_device, checked_logger
from pvgenome._errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from pvgenome._model import Model
    from pvgenome.model import NetworkInput
    from pvgenome.planning import Plan, Pretrained
    from pvgenome.training import CrossValidation

_log = logging.getLogger(__name__)

_MOST_THREADS = 1024


def load(
    model: str | Path | None = None,
    *,
    device: str = "auto",
    threads: int | None = None,
    network: NetworkInput | None = None,
) -> Model:
    """Load a trained model.

    Args:
        model: A model file, a run folder, or the name of a shipped model such as ``"SINEs"``. The default is the
            newest finished run under ``./runs``, or else the shipped TEs model.
        device: ``cpu``, ``cuda`` (or ``gpu``), or ``auto`` for CUDA when it is present.
        threads: torch's number of threads. By default it is only lowered to the cores that the job was given.
        network: For a model with layers of your own, what ``train`` was given. A model file holds no code.

    Returns:
        The model.

    Raises:
        InputError: If there is no such model, or its file is damaged.

    Example:
        >>> import pvgenome
        >>> pvgenome.load("SINEs", device="cpu").classes
        ['background', 'SINE']
    """
    from pvgenome.stored import find_model, shipped_model

    device, path = checked_device(device), find_model(model)
    check_threads(threads)

    from pvgenome._model import Model
    from pvgenome.model import use_threads

    use_threads(threads)
    loaded = Model(path, device, network)
    pointer = " To classify the transposable elements of any eukaryote, use --model TEs."
    _log.info("Model: %s.%s", loaded, pointer * (path == shipped_model("SINEs")))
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
    init: str | Path | Model | None = None,
    patience: int | None = None,
    logger: Any = None,
    regression: bool = False,
    freeze: Sequence[str] | None = None,
    network: NetworkInput | None = None,
) -> Model:
    """Train a network, keep the epoch with the best validation score, and test it once.

    With several ``devices`` or ``nodes`` the calling script runs once for each, as under any DDP launcher.
    Only the first process returns; the others exit when training ends.

    Args:
        dataset: A name from ``pvgenome data list``, a folder of splits or of classes, or one labelled file.
        config: A preset or a YAML file. The default is ``library`` for a repeat library, and otherwise ``default``.
        overrides: Settings to change, as in ``{"model.dropout": 0.2}``.
        epochs: The number of passes over the training split. The default is the config's.
        seed: The random seed. The same seed gives the same model.
        out: The run folder. The default is a new one under ``./runs``.
        data_dir: The folder of downloaded data sets.
        background: A FASTA file of DNA without elements, such as a masked genome, from which to learn to scan.
        device: ``cpu``, ``cuda`` (or ``gpu``), or ``auto`` for CUDA when it is present.
        devices: The number of GPUs, or of CPU processes, on each node.
        nodes: The number of machines, under torchrun or srun.
        threads: As for ``load``.
        resume: Whether to go on from the last finished epoch of ``out``, or of the data set's newest unfinished run.
        progress: Whether to draw a progress bar on stderr.
        report: Whether to write ``report.html``.
        init: A model to fine-tune: a ``Model`` as it is now, or as for ``load``. Its settings are the default ones.
        patience: Stop once so many epochs have passed since the best one.
        logger: ``tensorboard``, ``wandb``, ``mlflow`` or ``csv``, or any Lightning logger, for the settings and scores.
        regression: Whether the labels are measurements, to be predicted as numbers.
        freeze: The layers to leave unchanged, by name or pattern, as in ``["blocks", "fc"]``.
        network: Your own module from one-hot DNA (batch, 4, length) to logits (batch, classes), which is copied; or its
            class, which is called with the number of outputs; or a function that is called with the config's network,
            and returns it changed.

    Returns:
        The trained model. Its run folder is ``model.path.parent``.

    Raises:
        InputError: If the data or a setting cannot be used.
        NotFiniteError: If training diverges.

    Example:
        >>> import pvgenome
        >>> pvgenome.load_dataset("bundled:SINEs").head(60).to_csv("mine.csv", index=False)
        >>> small = {"widths": [8], "locator_steps": 0}
        >>> model = pvgenome.train("mine.csv", overrides=small, epochs=1, out="run", device="cpu", report=False)
        >>> model.classes, model.path.parent.name
        (['SINE', 'background'], 'run')
    """
    from pvgenome.planning import find_ranks, make_plan

    device = checked_device(device)
    check_threads(threads)
    logger = checked_logger(logger) if isinstance(logger, str) else logger
    frozen = [freeze] if isinstance(freeze, str) else freeze and list(freeze)
    changes = _settings(
        overrides, epochs=epochs, seed=seed, patience=patience, init=init, freeze=frozen, regression=regression or None
    )
    ranks, start = find_ranks(devices, nodes), _start(changes, network)
    plan = make_plan(dataset, data_dir, background, config, changes, out, ranks, resume=resume, **start)
    return _trained(plan, device, threads, progress=progress, report=report, logger=logger)


def cross_validate(
    dataset: str | Path,
    *,
    folds: int = 5,
    config: str | Path | None = None,
    overrides: Mapping[str, object] | None = None,
    out: str | Path | None = None,
    data_dir: str | Path | None = None,
    device: str = "auto",
    threads: int | None = None,
    resume: bool = False,
    progress: bool = True,
    report: bool = True,
    logger: str | None = None,
    regression: bool = False,
    network: NetworkInput | None = None,
) -> CrossValidation:
    """Train a model without each fold of the data in turn, and test it on that fold.

    All splits of the data set are pooled. Near-copies, or the rows of one ``group``, stay in one fold. The arguments
    are those of ``train``, and one more. ``epochs``, ``seed``, ``init``, ``freeze`` and ``patience`` go in
    ``overrides``.

    Args:
        folds: The number of folds.

    Returns:
        The folder of the runs, with each fold's ``scores`` and each record's out-of-fold ``calls``.

    Example:
        >>> import pvgenome
        >>> pvgenome.load_dataset("bundled:SINEs").head(60).to_csv("mine.csv", index=False)
        >>> result = pvgenome.cross_validate("mine.csv", folds=2, overrides={"widths": [8], "epochs": 1}, report=False)
        >>> result.scores.fold.tolist(), len(result.calls)
        ([1, 2], 60)
    """
    from pvgenome.datasets import Folds
    from pvgenome.planning import find_ranks, make_plan
    from pvgenome.stored import fold_folder, new_folder

    device, logger, ranks = checked_device(device), logger and checked_logger(logger), find_ranks(None, None)
    check_threads(threads)
    if ranks.size > 1 or (resume and out is None):
        raise InputError("Cross-validation runs in one process, and is resumed only with the --out that it had.")
    changes = _settings({"locator_steps": 0, **(overrides or {})}, regression=regression or None)
    start = _start(changes, network)
    first = None if out is None else fold_folder(Path(out), 1, folds)  # whose settings a resumed one goes on with
    plan = make_plan(dataset, data_dir, None, config, changes, first, ranks, resume=resume, for_folds=True, **start)
    divided, folder = Folds(plan.dataset, folds), new_folder(f"{plan.dataset.name}-folds") if out is None else Path(out)

    from pvgenome.training import cross_validation

    trained = partial(_trained, device=device, threads=threads, progress=progress, report=report, logger=logger)
    return cross_validation(plan, divided, folder, lambda own: trained(own)._trained)


def _settings(overrides: Mapping[str, object] | None, **shortcuts: object) -> dict[str, object]:
    return {**(overrides or {}), **{key: value for key, value in shortcuts.items() if value is not None}}


def _start(changes: dict[str, object], network: NetworkInput | None) -> dict[str, Any]:
    """The arguments of ``make_plan`` for the initial model and the user's module. ``init`` becomes a path."""
    given: Any = None
    for key in changes.keys() & {"init", "training.init"}:
        if isinstance(changes[key], Path):
            changes[key] = str(changes[key])
        elif hasattr(changes[key], "_described"):
            given = changes[key]
            changes[key] = str(given.path)
    described: Any = given._described if given else None
    if network is None and given and described.header.config.model.module:
        network = given.network if given._given is None else given._given

    def read_model(name: str) -> Pretrained:
        from pvgenome.model import load_model
        from pvgenome.stored import find_model, model_name
        from pvgenome.training import as_pretrained

        path = given.path if given else find_model(name)
        return as_pretrained(model_name(path), described if given else load_model(path, own=network))

    if network is None:
        return {"read_model": read_model}
    from pvgenome.training import as_own_module

    return {"read_model": read_model, "own": as_own_module(network)}


def _trained(plan: Plan, device: str, threads: int | None, **options: Any) -> Model:
    from pvgenome._model import Model
    from pvgenome.training import run_training

    return Model(run_training(plan, device, threads, **options), device, plan.own.module if plan.own else None)


def load_dataset(
    dataset: str | Path, *, split: str = "test", data_dir: str | Path | None = None, regression: bool = False
) -> pd.DataFrame:
    """Read one split of a data set, or all of one labelled file.

    Args:
        dataset: A name from ``pvgenome data list``, a data set folder, or one labelled file.
        split: ``train``, ``valid`` or ``test``. One file has only ``test``.
        data_dir: The folder of downloaded data sets.
        regression: Whether to read the labels as numbers.

    Returns:
        A row for each record, with the columns ``sequence`` and ``label``.

    Example:
        >>> import pvgenome
        >>> rows = pvgenome.load_dataset("bundled:SINEs", split="valid")
        >>> rows.columns.tolist(), sorted(set(rows.label))
        (['sequence', 'label'], ['SINE', 'background'])
    """
    from pvgenome.datasets import checked_split, locate, read_dataset

    split, source = checked_split(split), locate(dataset, data_dir)
    if source.is_one_file and split != "test":
        raise InputError(f"{dataset} is one file, so it has no {split} split.")
    return read_dataset(replace(source, measured=regression)).table(split)


def build_dataset(
    genome: str | Path,
    annotation: str | Path,
    out: str | Path,
    *,
    label: str | None = None,
    translate: bool = False,
    seed: int = 0,
    class_from: str | None = None,
    coordinates: str | None = None,
) -> Path:
    r"""Make a data set of a genome's annotated elements, and of background that matches them in length and GC.

    Args:
        genome: The genome's FASTA file.
        annotation: Its elements, as BED, GFF, GTF, RepeatMasker's ``.out``, or a table from UCSC or R.
        out: The folder to make. It must be new or empty.
        label: A class for all intervals, in place of those that the annotation gives.
        translate: Whether to write the classes in RepeatMasker's names.
        seed: The random seed for sampling elements and background regions.
        class_from: The annotation's column or attribute that holds the class, by name or number. Several, as in
            ``"7,8"``, are joined as its levels. By default it is looked for, and a message says where it was found.
        coordinates: ``0-based`` or ``1-based``: how the annotation's starts count, if not as in its format.

    Returns:
        The folder, which ``train`` takes as its ``dataset``.

    Example:
        >>> import random
        >>> from pathlib import Path
        >>> import pvgenome
        >>> _ = Path("genome.fa").write_text(">chr1\n" + "".join(random.Random(0).choices("ACGT", k=9000)))
        >>> _ = Path("sines.bed").write_text("".join(f"chr1 {at} {at + 100} SINE\n" for at in range(0, 9000, 500)))
        >>> folder = pvgenome.build_dataset("genome.fa", "sines.bed", "my-set")
        >>> sorted(path.name for path in folder.iterdir())
        ['background.fa.gz', 'test_elements.csv', 'train_elements.csv', 'valid_elements.csv']
    """
    from pvgenome.datasets import build

    paths = Path(genome), Path(annotation), Path(out)
    build(*paths, label, seed, translate=translate, class_from=class_from, coordinates=coordinates)
    return Path(out)


def check_threads(threads: int | None) -> None:
    """Refuse a number of threads that torch cannot start."""
    if threads is not None and not 1 <= threads <= _MOST_THREADS:
        raise InputError(f"The number of threads must be from 1 to {_MOST_THREADS:,}, not {threads}.")
