"""Runs Lightning's loop without letting its defaults leak into the user's process or exit status."""

import logging
import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from lightning.pytorch import Trainer
from lightning.pytorch.utilities.exceptions import SIGTERMException

from pvgenome.training._learner import Learner
from pvgenome.training._progress import progress_bar


def fit(learner: Learner, device: torch.device, *, progress: bool) -> None:
    """Train for the epochs that the learner's checkpoint still lacks."""
    with ExitStack() as stack:
        stack.enter_context(_quiet())
        stack.enter_context(_true_exit_statuses())
        stack.enter_context(torch.backends.cudnn.flags(enabled=True, benchmark=False, deterministic=True))
        trainer = Trainer(
            accelerator=device.type,
            devices=1,
            # Otherwise SLURM's variables alone make Lightning expect a cluster.
            plugins=[LightningEnvironment()],
            max_epochs=learner.recipe.epochs - len(learner.checkpoint.history),
            callbacks=[stack.enter_context(progress_bar(learner))] if progress else [],
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            num_sanity_val_steps=0,
        )
        trainer.fit(learner, learner.batches, learner.valid.starts())


@contextmanager
def _quiet() -> Iterator[None]:
    loggers = [logging.getLogger(name) for name in ("lightning.pytorch", "lightning.fabric")]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="lightning")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


@contextmanager
def _true_exit_statuses() -> Iterator[None]:
    """Lightning turns SIGTERM into status 0 and Ctrl-C into status 1, and ignores Ctrl-C from then on."""
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        yield
    except SIGTERMException:
        raise SystemExit(128 + signal.SIGTERM) from None
    except SystemExit as stop:
        if isinstance(stop.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise
    finally:
        if on_interrupt is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, on_interrupt)
