"""Starts and ends a run's processes with Lightning Fabric, and leaves the caller's process as it was."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from lightning.fabric import Fabric
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from lightning.fabric.plugins.environments.slurm import SLURMEnvironment
from lightning.fabric.plugins.environments.torchelastic import TorchElasticEnvironment
from lightning.fabric.strategies.ddp import DDPStrategy

from pvgenome.model import exact_float32
from pvgenome.planning import Ranks
from pvgenome.training._quiet import quiet


class _SrunStep(SLURMEnvironment):
    """The tasks of one srun, which ``find_ranks`` has checked.

    Lightning would check the whole job's layout in their place, and refuse one that was given as ``--ntasks``.
    """

    def __init__(self) -> None:
        super().__init__(auto_requeue=False)

    @staticmethod
    def _validate_srun_variables() -> None:
        pass

    def validate_settings(self, num_devices: int, num_nodes: int) -> None:
        pass

    @property
    def main_address(self) -> str:
        if nodes := os.environ.get("SLURM_STEP_NODELIST"):  # which need not hold the job's first node
            os.environ.setdefault("MASTER_ADDR", self.resolve_root_node_address(nodes))
        return super().main_address


_ENVIRONMENTS: dict[str, Callable[[], Any]] = {
    "lightning": LightningEnvironment,
    "torchrun": TorchElasticEnvironment,
    "slurm": _SrunStep,
}


@contextmanager
def launched(ranks: Ranks, device: torch.device) -> Iterator[Fabric]:
    """Join the run's other processes, after starting them if no launcher has. They train together in the block."""
    # The precision is set before Lightning starts, as it reads one of torch's older flags.
    with quiet("lightning.pytorch", "lightning.fabric"), _exit_on_sigterm(ranks), exact_float32():
        fabric = Fabric(
            accelerator=device.type,
            devices=ranks.devices if device.index is None else [device.index],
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
