"""Reads the number of a run's processes, and this one's rank, from the launcher's environment variables."""

import os
import re
from dataclasses import dataclass
from typing import Literal

from pvgenome._errors import InputError


@dataclass(frozen=True)
class Ranks:
    """One process for each of ``devices`` on each of ``nodes``. Rank 0 leads: it alone writes and reports."""

    devices: int
    nodes: int
    rank: int
    launcher: Literal["lightning", "torchrun", "slurm"]

    @property
    def size(self) -> int:
        """How many processes there are."""
        return self.devices * self.nodes


def find_ranks(devices: int | None, nodes: int | None) -> Ranks:
    """The run's processes, given ``--devices`` and ``--nodes``.

    A count that is None is taken from torchrun, or else is 1. SLURM's tasks train together only if several processes
    are asked for. Counts that contradict the launcher are an ``InputError``.
    """
    if any(count is not None and count < 1 for count in (devices, nodes)):
        raise InputError("--devices and --nodes count from 1.")
    if "TORCHELASTIC_RUN_ID" in os.environ:
        local, size = _number("LOCAL_WORLD_SIZE"), _number("WORLD_SIZE")
        if (devices or local, nodes or size // local) != (local, size // local):
            raise InputError(
                f"torchrun started {local} process(es) on each of {size // local} node(s). "
                "Leave out --devices and --nodes, or make them agree."
            )
        return Ranks(local, size // local, _number("RANK"), "torchrun")
    devices, nodes = devices or 1, nodes or 1
    size = devices * nodes
    # A batch script has SLURM_NTASKS as well, but is one process; only srun sets the step's count.
    tasks = _number("SLURM_STEP_NUM_TASKS") or (_number("SLURM_NTASKS") if nodes > 1 else 1)
    if size > 1 and tasks == size:
        _refuse_other_layout(devices, nodes)
        return Ranks(devices, nodes, _number("SLURM_PROCID"), "slurm")
    if nodes > 1 or (size > 1 and tasks > 1):
        raise InputError(
            f"{nodes} node(s) of {devices} device(s) need {size} processes. Start them with torchrun, or with "
            f"srun --nodes {nodes} --ntasks-per-node {devices}."
        )
    return Ranks(devices, 1, _number("LOCAL_RANK") if devices > 1 else 0, "lightning")


def _refuse_other_layout(devices: int, nodes: int) -> None:
    """``srun --ntasks`` puts its tasks wherever there is room. SLURM writes 2, 2 and 1 tasks as ``2(x2),1``."""
    layout = os.environ.get("SLURM_STEP_TASKS_PER_NODE", "")
    counts = [int(n) for n, times in re.findall(r"(\d+)(?:\(x(\d+)\))?", layout) for _ in range(int(times or 1))]
    if counts and counts != [devices] * nodes:
        as_started = f", or give pvgenome --nodes {len(counts)} --devices {counts[0]}" * (len(set(counts)) == 1)
        raise InputError(
            f"srun started {sum(counts)} tasks on {len(counts)} node(s), and not {devices} on each of {nodes}. "
            f"Give srun --nodes {nodes} --ntasks-per-node {devices}{as_started}."
        )


def _number(name: str) -> int:
    return int(os.environ.get(name, 0))
