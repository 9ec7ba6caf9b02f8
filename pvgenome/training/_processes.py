"""Starts and ends a run's processes with Lightning Fabric, and leaves the caller's process as it was."""

import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from lightning.fabric import Fabric
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from lightning.fabric.plugins.environments.slurm import SLURMEnvironment
from lightning.fabric.plugins.environments.torchelastic import TorchElasticEnvironment
from lightning.fabric.strategies.ddp import DDPStrategy

from pvgenome.planning import Ranks

_ENVIRONMENTS: dict[str, Callable[[], Any]] = {
    "lightning": LightningEnvironment,
    "torchrun": TorchElasticEnvironment,
    "slurm": lambda: SLURMEnvironment(auto_requeue=False),
}


@contextmanager
def launched(ranks: Ranks, device: torch.device) -> Iterator[Fabric]:
    """Join the run's other processes, after starting them if no launcher has. They train together in the block."""
    with _quiet_lightning(), _exit_on_sigterm(ranks):
        fabric = Fabric(
            accelerator=device.type,
            devices=ranks.devices,
            num_nodes=ranks.nodes,
            # Buffers need no broadcast: the norms' running statistics are equal in all processes.
            strategy=DDPStrategy(broadcast_buffers=False) if ranks.size > 1 else "auto",
            # Always named, or SLURM's variables alone would make Lightning expect a cluster.
            plugins=[_ENVIRONMENTS[ranks.launcher]()],
        )
        variables, threads = set(os.environ), torch.get_num_threads()
        try:
            fabric.launch()
            if torch.get_num_threads() != threads:  # the launcher has put its own choice in the place of ours
                torch.set_num_threads(threads)
            yield fabric
        except BaseException:
            _kill_children(fabric)
            raise
        finally:
            # With Lightning's variables left set, a later run would take itself for one of the started processes.
            for name in set(os.environ) - variables:
                del os.environ[name]
        if ranks.size > 1:
            torch.distributed.destroy_process_group()


def _kill_children(fabric: Fabric) -> None:
    """End the processes that this one started. They have nothing to save."""
    watched = getattr(fabric.strategy.launcher, "procs", [])
    while watched:
        # Off the list first: Lightning kills this process when it sees that a listed child has died.
        child = watched.pop()
        child.kill()
        child.wait()


@contextmanager
def _exit_on_sigterm(ranks: Ranks) -> Iterator[None]:
    """Rank 0 cleans up and exits with status 143, unless the caller has a handler. The other processes end at once."""
    before = signal.getsignal(signal.SIGTERM)
    if before is None or threading.current_thread() is not threading.main_thread():  # no handler can be set
        yield
        return
    if ranks.rank:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
    elif before == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def _quiet_lightning() -> Iterator[None]:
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
