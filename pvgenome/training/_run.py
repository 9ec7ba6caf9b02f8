"""One run, from its plan to the files in its folder.

Every file is replaced whole, and they are written in an order that leaves the folder usable if the process
dies between any two: config; then after each epoch the model, checkpoint and history; the report; and last the metrics.
"""

import json
import logging
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import pandas as pd
import torch

from pvgenome._atomic import write_atomically
from pvgenome._errors import InputError
from pvgenome.config import to_yaml
from pvgenome.datasets import elements_and_background
from pvgenome.evaluation import baselines, evaluate_network, labelled_sequences
from pvgenome.formats import table_text
from pvgenome.model import (
    Header,
    Locator,
    Network,
    TrainingData,
    memory_advice,
    pick_device,
    save_model,
    use_threads,
    weights_of,
)
from pvgenome.planning import Plan, refuse_other_config, why_no_locator
from pvgenome.runs import (
    CHECKPOINT_FILE,
    CONFIG_FILE,
    HISTORY_FILE,
    METRICS_FILE,
    MODEL_FILE,
    REPORT_FILE,
    SPLIT_FILE,
    claimed,
    new_folder,
)
from pvgenome.training._batches import Batches
from pvgenome.training._calibrate import best_temperature
from pvgenome.training._checkpoint import Checkpoint, Tensors, load_checkpoint, save_checkpoint
from pvgenome.training._fit import fit
from pvgenome.training._learner import Learner
from pvgenome.training._locator import train_locator, usual_steps
from pvgenome.training._progress import counted_steps

_log = logging.getLogger(__name__)

_SMALLER = "start a new run with a lower training.batch_size, model.window or model.widths."


def run_training(plan: Plan, device_name: str, threads: int | None, *, progress: bool, report: bool) -> Path:
    """Train, test the best epoch, and return the model file. The caller's random state is left as it was."""
    ranks = plan.ranks
    device = pick_device(device_name, ranks.devices)
    use_threads(threads, 1 if ranks.launcher == "slurm" else ranks.devices)
    if ranks.rank:
        _follow(plan, device)
    folder = plan.folder or new_folder(plan.dataset.name)
    with claimed(folder, resume=plan.resume), torch.random.fork_rng([device] if device.type == "cuda" else []):
        run = _Run(plan, folder, device)
        if (folder / METRICS_FILE).exists():
            _log.info("%s has already finished.", folder)
            return folder / MODEL_FILE
        try:
            run.train(progress=progress)
            run.finish(progress=progress, report=report)
        except (KeyboardInterrupt, SystemExit, OSError):
            _log.info("Stopped. To go on, repeat the command with: --resume --out %s", shlex.quote(str(folder)))
            raise
    return folder / MODEL_FILE


def _follow(plan: Plan, device: torch.device) -> NoReturn:
    """Take part in the training, and leave the folder and the test to rank 0."""
    stored = plan.folder / CHECKPOINT_FILE if plan.folder and plan.resume else None
    fresh = Checkpoint(plan.config, plan.dataset.fingerprint())
    checkpoint = load_checkpoint(stored) if stored and stored.exists() else fresh
    _fit(plan, _new_network(plan), checkpoint, device, lambda: None, progress=False)
    raise SystemExit(0)


def _new_network(plan: Plan) -> Network:
    torch.manual_seed(plan.config.training.seed)
    with memory_advice(_SMALLER):
        network = Network(plan.config.model, len(plan.classes))
    for name, weight in network.named_parameters():
        if weight.dim() > 1 and not name.startswith("head."):
            weight.detach().mul_(plan.config.training.initial_scale)
    return network


def _fit(
    plan: Plan,
    network: Network,
    checkpoint: Checkpoint,
    device: torch.device,
    epoch_ended: Callable[[], None],
    *,
    progress: bool,
) -> None:
    if len(checkpoint.history) < plan.config.training.epochs:
        train, valid = (labelled_sequences(plan.dataset, split, plan.classes) for split in ("train", "valid"))
        batches = Batches(train, plan.config.training, network.window)
        with memory_advice(_SMALLER):
            fit(Learner(network, batches, valid, checkpoint, plan.ranks, epoch_ended), device, progress=progress)


class _Run:
    def __init__(self, plan: Plan, folder: Path, device: torch.device) -> None:
        self.plan, self.folder, self.device = plan, folder, device
        dataset = plan.dataset
        rows = {name: len(split.labels) for name, split in dataset.splits.items()}
        self.data = TrainingData(
            name=dataset.name, origin=dataset.origin, fingerprint=dataset.fingerprint(), rows=rows, file=dataset.file
        )
        self.checkpoint = self._starting_point()
        self.network = _new_network(plan)
        self.parameters = sum(parameter.numel() for parameter in self.network.parameters())

    def _starting_point(self) -> Checkpoint:
        if not (self.folder / CHECKPOINT_FILE).exists():
            if (self.folder / HISTORY_FILE).exists() or (self.folder / METRICS_FILE).exists():
                raise InputError(f"{self.folder} has lost its {CHECKPOINT_FILE}. Start a new run with another --out.")
            return Checkpoint(self.plan.config, self.data.fingerprint)
        checkpoint = load_checkpoint(self.folder / CHECKPOINT_FILE)
        if checkpoint.fingerprint != self.data.fingerprint:
            raise InputError(
                f"{self.folder} cannot be resumed with other data: the sequences or labels differ from those that "
                "it began with. Use the same data, or start a new run with another --out."
            )
        refuse_other_config(self.folder, checkpoint.config, self.plan.config)
        return checkpoint

    def train(self, *, progress: bool) -> None:
        plan, done, epochs = self.plan, len(self.checkpoint.history), self.plan.config.training.epochs
        where = self.device.type.upper() + (f", in {plan.ranks.size} processes" if plan.ranks.size > 1 else "")
        _log.info("Run: %s; %s parameters on %s.", self.folder, f"{self.parameters:,}", where)
        if done:
            step = f"going on from epoch {done + 1} of {epochs}" if done < epochs else "only the test is left"
            _log.info("Resuming after epoch %d: %s.", done, step)
            self._save_epoch()
        else:
            if plan.resume:
                _log.info("No epoch had finished, so the run starts afresh.")
            write_atomically(self.folder / CONFIG_FILE, to_yaml(plan.config).encode())
            if plan.dataset.assignment is not None:
                write_atomically(self.folder / SPLIT_FILE, table_text(plan.dataset.assignment).encode())
        _fit(plan, self.network, self.checkpoint, self.device, self._save_epoch, progress=progress)

    def finish(self, *, progress: bool, report: bool) -> None:
        """Calibrate the best epoch, train the locator if there is to be one, test, and report."""
        dataset, network = self.plan.dataset, self.network
        network.load_state_dict(self.checkpoint.best_weights)
        exams = {split: labelled_sequences(dataset, split, self.plan.classes) for split in ("valid", "test")}
        network.temperature = best_temperature(network.to(self.device).eval(), exams["valid"])
        locator = self._locator(progress=progress)
        beside = baselines(dataset, self.plan.scheme, list(exams), both_strands=network.config.strand == "both")
        scores = {
            split: evaluate_network(network, self.plan.scheme, exam, beside[split]) for split, exam in exams.items()
        }
        self._save_model({split: scores[split]["mcc"] for split in scores}, weights_of(network, locator), locator)
        metrics = {
            **scores,
            "best_epoch": self.checkpoint.best["epoch"],
            "epochs": len(self.checkpoint.history),
            "parameters": self.parameters,
            "curvature": network.curvatures(),
            "data": self.data.model_dump(),
        }
        if report:
            from pvgenome.training._report import report_page  # matplotlib loads slowly

            page = report_page(network, exams["test"], self.plan.config, pd.DataFrame(self.checkpoint.history), metrics)
            write_atomically(self.folder / REPORT_FILE, page.encode(errors="replace"))
        write_atomically(self.folder / METRICS_FILE, f"{json.dumps(metrics, indent=1, allow_nan=False)}\n".encode())

    def _locator(self, *, progress: bool) -> Locator | None:
        config, dataset = self.plan.config, self.plan.dataset
        if config.training.locator_steps == 0 or why_no_locator(config, dataset):
            return None
        elements, background = elements_and_background(dataset)
        if not len(background):
            return None
        steps = config.training.locator_steps or usual_steps(len(elements), config.training.epochs)
        _log.info(f"Learning to scan: {steps:,} steps, with {len(background):,} bases of background.")
        with memory_advice("set locator_steps=0."), counted_steps("locator", steps, shown=progress) as step_ended:
            return train_locator(config, elements, background, steps, self.device, step_ended)

    def _save_epoch(self) -> None:
        self._save_model({"valid": self.checkpoint.best["valid_mcc"]}, self.checkpoint.best_weights)
        save_checkpoint(self.folder / CHECKPOINT_FILE, self.checkpoint)
        write_atomically(self.folder / HISTORY_FILE, pd.DataFrame(self.checkpoint.history).to_csv(index=False).encode())

    def _save_model(self, scores: dict[str, float], weights: Tensors, locator: Locator | None = None) -> None:
        classes = self.plan.classes
        header = Header(
            config=self.plan.config,
            classes=list(classes.values()),
            labels=list(classes),
            scheme=self.plan.scheme,
            data=self.data,
            epoch=int(self.checkpoint.best["epoch"]),
            scores=scores,
            temperature=self.network.temperature,
            locator=locator.config if locator else None,
        )
        save_model(self.folder / MODEL_FILE, header, weights)
