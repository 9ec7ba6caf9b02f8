"""Where a network runs, and with how much."""

import logging
import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import joblib
import torch

from pvgenome._errors import InputError
from pvgenome.model._gpu import gpu_status

_log = logging.getLogger(__name__)


def pick_device(name: str, count: int = 1) -> torch.device:
    """``cpu``, ``cuda``, or for ``auto`` CUDA when it can be used. There must be ``count`` of a GPU."""
    if name == "cpu":
        return torch.device("cpu")
    if not (status := gpu_status()).usable:
        if name in ("cuda", "gpu"):
            raise InputError(status.problem or "No CUDA device is available to this build of torch. Use --device cpu.")
        if status.problem:
            _warn_once(f"{status.problem} Running on the CPU; --device cpu hides this warning.")
        return torch.device("cpu")
    if count > (present := torch.cuda.device_count()):
        bound = ", or let every task see all of its node's GPUs: give srun --gpus-per-node, not --gpus-per-task"
        cure = "Lower --devices" + bound * ("SLURM_STEP_NUM_TASKS" in os.environ)
        raise InputError(f"{count} GPUs were asked for, and this process sees {present}. {cure}.")
    return torch.device("cuda")


@cache
def _warn_once(message: str) -> None:
    _log.warning("%s", message)


def use_threads(threads: int | None, processes: int = 1) -> None:
    """Set torch's threads, which the kernels follow. None keeps them within the job's cores for each process."""
    if threads is None:
        # torch counts the machine's cores, whatever a container's quota or a scheduler allows.
        cores = min(joblib.cpu_count(), int(os.environ.get("SLURM_CPUS_PER_TASK") or 2**20))
        threads = min(torch.get_num_threads(), max(cores // processes, 1))
    if threads != torch.get_num_threads():
        torch.set_num_threads(threads)


@contextmanager
def one_thread_each() -> Iterator[ThreadPoolExecutor]:
    """A pool that takes the place of torch's threads, whose number could change how a sum is rounded."""
    threads = torch.get_num_threads()
    started = threading.Barrier(threads)

    def start(_: int) -> None:
        torch.get_num_threads()  # a thread's first call reads the process's number, so it must come before our own
        torch.set_num_threads(1)
        started.wait()

    pool = ThreadPoolExecutor(threads)
    try:
        list(pool.map(start, range(threads)))
        torch.set_num_threads(threads)  # for the caller's further threads. Those of the pool keep their own
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


class _OutOfMemoryError(torch.OutOfMemoryError, MemoryError):
    pass


@contextmanager
def memory_advice(cure: str) -> Iterator[None]:
    """Give torch's failures to allocate a short message that ends in the cure."""
    try:
        yield
    except RuntimeError as error:
        on_gpu = isinstance(error, torch.OutOfMemoryError)
        if not on_gpu and "DefaultCPUAllocator" not in str(error):
            raise
        advice = f"The GPU ran out of memory. Use --device cpu, or {cure}" if on_gpu else f"Out of memory: {cure}"
        raise _OutOfMemoryError(advice) from error
