"""One run, from its plan to the files in its folder.

Every file is replaced whole, in an order that leaves the folder usable if the process dies between any two: the
config; after each epoch the model, checkpoint and history; the locator's checkpoints; the finished model; the report;
and last the metrics, which mark the run as finished. Only rank 0 writes, and only it tests the model.
"""

import logging
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import numpy as np
import pandas as pd
import torch
from lightning.fabric import Fabric
from lightning.fabric.loggers.logger import Logger

from pvgenome._atomic import write_atomically
from pvgenome._errors import InputError, NotFiniteError
from pvgenome.config import to_yaml
from pvgenome.datasets import digests, elements_and_background
from pvgenome.evaluation import labelled_sequences
from pvgenome.formats import table_text
from pvgenome.model import (
    Familiarity,
    Locator,
    Network,
    memory_advice,
    pick_device,
    save_model,
    use_threads,
    weights_of,
)
from pvgenome.planning import Plan, refuse_other_config, why_no_locator
from pvgenome.stored import (
    CHECKPOINT_FILE,
    CONFIG_FILE,
    EVIDENCE_FILE,
    HISTORY_FILE,
    LOCATOR_CHECKPOINT_FILE,
    METRICS_FILE,
    MODEL_FILE,
    REPORT_FILE,
    SPLIT_FILE,
    Header,
    TrainingData,
    locked,
    new_folder,
    write_metrics,
)
from pvgenome.training._batches import Batches
from pvgenome.training._checkpoint import Checkpoint, Tensors, load_checkpoint, save_checkpoint
from pvgenome.training._classifier_task import ClassifierTask, RecordTask
from pvgenome.training._locator_task import LocatorTask
from pvgenome.training._loggers import opened_logger
from pvgenome.training._loop import Task, fit
from pvgenome.training._pretrained import initial_network
from pvgenome.training._processes import launched
from pvgenome.training._regression_task import RegressionTask
from pvgenome.training._testing import tested_classifier, tested_regression

if TYPE_CHECKING:
    from pvgenome.features import Tables
    from pvgenome.training._evidence_task import EvidenceTask

_log = logging.getLogger(__name__)

_USE_LESS_MEMORY = "start a new run with a lower training.batch_size, model.window or model.widths."


def classifier_task(
    plan: Plan, device: torch.device, folder: Path | None = None, *, progress: bool = False
) -> "RecordTask | EvidenceTask":
    """The plan's untrained network, in the task that trains it. Its evidence, if any, is kept in ``folder``."""
    network = initial_network(plan)
    if plan.config.model.regression:
        return RegressionTask(network, plan.config.training, plan.dataset, device)
    train, valid = (labelled_sequences(plan.dataset, split, plan.classes) for split in ("train", "valid"))
    if network.evidence:
        from pvgenome.training._copies import inherited_evidence, prepared_evidence  # numba loads slowly
        from pvgenome.training._evidence_task import EvidenceTask

        path = folder / EVIDENCE_FILE if folder else None
        tables = plan.pretrained.network.evidence.tables if plan.pretrained else None
        evidence = inherited_evidence(plan, tables) if tables else prepared_evidence(plan, path, progress=progress)
        return EvidenceTask(network, plan.config.training, plan.scheme, evidence, valid)
    batches = Batches(train, plan.config.training, network.window, plan.scheme.background, device)
    return ClassifierTask(network, plan.config.training, batches, valid)


def locator_task(plan: Plan, device: torch.device) -> LocatorTask | None:
    """The plan's untrained locator in its task, if the run is to have one."""
    if plan.config.training.locator_steps == 0 or why_no_locator(plan.config, plan.dataset):
        return None
    elements, background = elements_and_background(plan.dataset)
    if not len(background):
        return None
    task = LocatorTask(plan.config, elements, background, device)
    _log.info(f"Learning to scan: {sum(task.epoch_steps):,} steps, with {len(background):,} bases of background.")
    return task


def run_training(
    plan: Plan,
    device_name: str,
    threads: int | None,
    *,
    progress: bool,
    report: bool,
    logger: str | Logger | None = None,
) -> Path:
    """Train, test the best epoch, and return the model file. The caller's random state is left as it was."""
    ranks = plan.ranks
    device = pick_device(device_name, ranks.devices)
    use_threads(threads, 1 if ranks.launcher == "slurm" else ranks.devices)
    if ranks.rank:
        _follow(plan, device)
    if plan.own or plan.config.training.freeze:
        with torch.random.fork_rng([]):
            initial_network(plan)  # whose faults are refused before there is a folder
    folder = plan.folder or new_folder(plan.dataset.name)
    with locked(folder, resume=plan.resume), torch.random.fork_rng([device] if device.type == "cuda" else []):
        run = _Run(plan, folder)
        if (folder / METRICS_FILE).exists():
            _log.info("%s has already finished.", folder)
        else:
            try:
                with opened_logger(logger, folder, plan.config) as run.logger:
                    with launched(ranks, device) as fabric:
                        network = run.train_classifier(fabric, progress=progress)
                        locator = run.train_locator(fabric, progress=progress)
                    run.finish(network, locator, report=report)
            except (KeyboardInterrupt, SystemExit, OSError):
                _log.info("Stopped. To go on, repeat the command with: --resume --out %s", shlex.quote(str(folder)))
                raise
        for name in (LOCATOR_CHECKPOINT_FILE, EVIDENCE_FILE):
            (folder / name).unlink(missing_ok=True)
    return folder / MODEL_FILE


class _Run:
    """Rank 0's work. It sends each task's checkpoint to the other processes, which are in ``_follow``."""

    def __init__(self, plan: Plan, folder: Path) -> None:
        self.plan, self.folder = plan, folder
        dataset = plan.dataset
        rows = {name: len(split.labels) for name, split in dataset.splits.items()}
        self.data = TrainingData(
            name=dataset.name, origin=dataset.origin, fingerprint=plan.fingerprint, rows=rows, file=dataset.file
        )
        self.checkpoint = self._classifier_checkpoint()
        self.logger: Logger | None = None
        self._tables: Tables | None = None  # those that the model file gets
        self._final_tables: Tables | None = None
        self._target: tuple[float, float] | None = None
        self._learned = np.union1d(plan.inherited, digests(dataset.splits["train"].sequences))

    def train_classifier(self, fabric: Fabric, *, progress: bool) -> Network:
        """Train for the epochs that are left, and return the best epoch's network."""
        with memory_advice(_USE_LESS_MEMORY):
            if not self.checkpoint.history:
                self._start()
            task = classifier_task(self.plan, fabric.device, self.folder, progress=progress)
            self._target = task.network.target
            if not isinstance(task, RecordTask):
                self._tables, self._final_tables = task.evidence.tables, task.evidence.final_tables
            where = fabric.device.type.upper() + (f", in {fabric.world_size} processes" * (fabric.world_size > 1))
            _log.info("Run: %s; %s parameters on %s.", self.folder, f"{_parameter_count(task.network):,}", where)
            if self.checkpoint.history:
                self._resume()
            elif pretrained := self.plan.pretrained:
                counts = len(self.plan.kept_classes), len(self.plan.classes)
                _log.info(
                    "Starting from %s: its body, and its head for %d of the %d classes.", pretrained.name, *counts
                )
            _lead(task, self.checkpoint, fabric, self._end_epoch, progress=progress)
        return task.network

    def train_locator(self, fabric: Fabric, *, progress: bool) -> Locator | None:
        """Train the locator, if there is to be one. Its checkpoint stays in the folder until the run has finished."""
        if (task := locator_task(self.plan, fabric.device)) is None:
            return None
        path, checkpoint = self.folder / LOCATOR_CHECKPOINT_FILE, Checkpoint(self.plan.config, task.fingerprint())
        if path.exists():
            if (stored := load_checkpoint(path)).describes(checkpoint.config, checkpoint.fingerprint):
                checkpoint = stored
                _log.info("Resuming the locator after step %d.", sum(task.epoch_steps[: len(stored.history)]))
            else:
                _log.info("The locator began with another background, so it starts afresh.")
        try:
            with memory_advice("set locator_steps=0."):
                _lead(task, checkpoint, fabric, lambda: save_checkpoint(path, checkpoint), progress=progress)
        except NotFiniteError as error:
            cure = "Choose other layers, or set locator_steps=0."
            raise NotFiniteError(f"The locator's weights are not finite. {cure}") from error
        return task.network

    def finish(self, network: Network, locator: Locator | None, *, report: bool) -> None:
        """Test the network, and write the finished model, the report and the metrics."""
        tested = (tested_regression if self.plan.config.model.regression else tested_classifier)(self.plan, network)
        scores, splits = tested.scores, self.plan.dataset.splits
        if self.plan.config.training.refit_tables and self._final_tables is not self._tables:
            held_out = (row for name in scores for row in splits[name].sequences)
            self._tables, self._learned = self._final_tables, np.union1d(self._learned, digests(held_out))
        main = {split: own[tested.main] for split, own in scores.items()}
        self._save_model(main, weights_of(network, locator), network.temperature, locator, network.familiarity)
        metrics = {
            **scores,
            "best_epoch": self.checkpoint.best["epoch"],
            "epochs": len(self.checkpoint.history),
            "parameters": _parameter_count(network),
            "curvature": network.curvatures(),
            "data": self.data.model_dump(),
        }
        if report:
            page = tested.report(pd.DataFrame(self.checkpoint.history), metrics)
            write_atomically(self.folder / REPORT_FILE, page.encode(errors="replace"))
        if self.logger:
            logged = {f"test_{key}": value for key, value in scores["test"].items() if isinstance(value, float)}
            self.logger.log_metrics(logged, step=len(self.checkpoint.history))
        write_metrics(self.folder, metrics)
        if tested.warning:
            _log.warning("%s", tested.warning)

    def _classifier_checkpoint(self) -> Checkpoint:
        if not (self.folder / CHECKPOINT_FILE).exists():
            if (self.folder / HISTORY_FILE).exists() or (self.folder / METRICS_FILE).exists():
                raise InputError(f"{self.folder} has lost its {CHECKPOINT_FILE}. Start a new run with another --out.")
            return Checkpoint(self.plan.config, self.data.fingerprint)
        checkpoint = load_checkpoint(self.folder / CHECKPOINT_FILE)
        if checkpoint.fingerprint != self.data.fingerprint:
            raise InputError(
                f"{self.folder} cannot be resumed with other data: the sequences, labels, weights or clades differ "
                "from those that it began with. Use the same data, or start a new run with another --out."
            )
        refuse_other_config(self.folder, checkpoint.config, self.plan.config)
        return checkpoint

    def _resume(self) -> None:
        done, epochs = len(self.checkpoint.history), self.plan.config.training.epochs
        goes_on = done < epochs and not self.checkpoint.has_stalled
        step = f"going on from epoch {done + 1} of {epochs}" if goes_on else "the classifier is trained"
        _log.info("Resuming after epoch %d: %s.", done, step)
        self._save_epoch()  # the process may have died between two of the epoch's files

    def _start(self) -> None:
        plan = self.plan
        if plan.resume:
            _log.info("No epoch had finished, so the run starts afresh.")
        write_atomically(self.folder / CONFIG_FILE, to_yaml(plan.config).encode())
        if plan.dataset.assignment is not None:
            write_atomically(self.folder / SPLIT_FILE, table_text(plan.dataset.assignment).encode())

    def _end_epoch(self) -> None:
        self._save_epoch()
        if self.logger:
            self.logger.log_metrics(self.checkpoint.history[-1], step=len(self.checkpoint.history))

    def _save_epoch(self) -> None:
        self._save_model({"valid": self.checkpoint.best[self.checkpoint.score_name]}, self.checkpoint.best_weights)
        save_checkpoint(self.folder / CHECKPOINT_FILE, self.checkpoint)
        write_atomically(self.folder / HISTORY_FILE, pd.DataFrame(self.checkpoint.history).to_csv(index=False).encode())

    def _save_model(
        self,
        scores: dict[str, float],
        weights: Tensors,
        temperature: float = 1.0,
        locator: Locator | None = None,
        familiarity: Familiarity | None = None,
    ) -> None:
        classes = self.plan.classes
        header = Header(
            config=self.plan.config,
            classes=list(classes.values()),
            labels=list(classes),
            scheme=self.plan.scheme,
            data=self.data,
            epoch=int(self.checkpoint.best["epoch"]),
            scores=scores,
            temperature=temperature,
            target=self._target,
            locator=locator.config if locator else None,
            familiarity=familiarity.scale if familiarity else None,
        )
        save_model(self.folder / MODEL_FILE, header, weights, self._tables, self._learned)


def _lead(task: Task, checkpoint: Checkpoint, fabric: Fabric, save: Callable[[], None], *, progress: bool) -> None:
    fabric.broadcast(checkpoint)
    fit(task, checkpoint, fabric, save, progress=progress)


def _follow(plan: Plan, device: torch.device) -> NoReturn:
    """The work of every process but rank 0: train the same tasks, from the checkpoints that rank 0 sends, and exit."""
    if plan.folder and (plan.folder / METRICS_FILE).exists():
        raise SystemExit(0)

    def train(task: Task, fingerprint: str) -> None:
        checkpoint = fabric.broadcast(Checkpoint(plan.config, fingerprint))
        if not checkpoint.describes(plan.config, fingerprint):
            raise InputError(
                f"Process {plan.ranks.rank} has other settings or data than process 0. "
                "Give every node the same command and files and, to resume, the same run folder."
            )
        fit(task, checkpoint, fabric, lambda: None, progress=False)

    with launched(plan.ranks, device) as fabric, memory_advice(_USE_LESS_MEMORY):
        train(classifier_task(plan, fabric.device), plan.fingerprint)
        if locator := locator_task(plan, fabric.device):
            train(locator, locator.fingerprint())
    raise SystemExit(0)


def _parameter_count(network: torch.nn.Module) -> int:
    return sum(parameter.numel() for parameter in network.parameters())
