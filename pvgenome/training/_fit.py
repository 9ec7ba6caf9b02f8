"""Runs Lightning's loop without letting its defaults leak into the user's process or exit status."""

import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from lightning.fabric.plugins.environments.slurm import SLURMEnvironment
from lightning.fabric.plugins.environments.torchelastic import TorchElasticEnvironment
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.utilities.exceptions import SIGTERMException

from pvgenome.training._learner import Learner
from pvgenome.training._progress import progress_bar

_ENVIRONMENTS: dict[str, Callable[[], Any]] = {
    "lightning": LightningEnvironment,
    "torchrun": TorchElasticEnvironment,
    "slurm": lambda: SLURMEnvironment(auto_requeue=False),
}


def fit(learner: Learner, device: torch.device, *, progress: bool) -> None:
    """Train for the epochs that the learner's checkpoint still lacks."""
    ranks = learner.ranks
    with ExitStack() as stack:
        stack.enter_context(_quiet())
        stack.enter_context(_true_exit_statuses())
        stack.enter_context(torch.backends.cudnn.flags(enabled=True, benchmark=False, deterministic=True))
        if device.type == "cuda":
            # Where compiling fails, as without Triton or a C compiler, torch warns and runs the step as it is.
            stack.enter_context(torch._dynamo.config.patch(suppress_errors=True))
            learner.step.compile()
        callbacks = [stack.enter_context(progress_bar(learner))] if progress else []
        if ranks.size > 1:
            callbacks.append(_StopAtOnce())
            stack.enter_context(_own_process_group())
        trainer = Trainer(
            accelerator=device.type,
            devices=ranks.devices,
            num_nodes=ranks.nodes,
            # The norms' running statistics are equal on all ranks as it is.
            strategy=DDPStrategy(broadcast_buffers=False) if ranks.size > 1 else "auto",
            use_distributed_sampler=False,
            # Always named, or SLURM's variables alone would make Lightning expect a cluster.
            plugins=[_ENVIRONMENTS[ranks.launcher]()],
            max_epochs=learner.recipe.epochs - len(learner.checkpoint.history),
            callbacks=callbacks,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            num_sanity_val_steps=0,
        )
        trainer.fit(learner, learner.batches, learner.valid.starts())


class _StopAtOnce(Callback):
    """Lightning's handler of SIGTERM broadcasts, which deadlocks with a step that is sharing its statistics."""

    def on_train_start(self, trainer: Trainer, *arguments: object) -> None:
        def stop(number: int, frame: object) -> None:
            if launcher := trainer.strategy.launcher:
                launcher.kill(signal.SIGKILL)  # the others have nothing to save
            sys.exit(128 + number)

        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, stop if trainer.is_global_zero else signal.SIG_DFL)


@contextmanager
def _own_process_group() -> Iterator[None]:
    """Leave neither the group nor Lightning's variables, by which a later run would think itself launched."""
    before = set(os.environ)
    try:
        yield
    finally:
        for name in set(os.environ) - before:
            del os.environ[name]
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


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
