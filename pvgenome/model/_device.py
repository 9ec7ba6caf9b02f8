"""Where a network runs, and with how much."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import joblib
import torch

from pvgenome._errors import InputError


def pick_device(name: str, count: int = 1) -> torch.device:
    """``cpu``, ``cuda``, or for ``auto`` CUDA when present. There must be ``count`` of a GPU."""
    if name in ("cuda", "gpu") and not torch.cuda.is_available():
        raise InputError("No CUDA device is available to this build of torch. Use --device cpu.")
    if name == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    if count > (present := torch.cuda.device_count()):
        raise InputError(f"{count} GPUs were asked for, and this process sees {present}. Lower --devices.")
    return torch.device("cuda")


def use_threads(threads: int | None, processes: int = 1) -> None:
    """Set torch's threads, which the kernels follow. None keeps them within the job's cores for each process."""
    if threads is None:
        # torch counts the machine's cores, whatever a container's quota or a scheduler allows.
        cores = min(joblib.cpu_count(), int(os.environ.get("SLURM_CPUS_PER_TASK") or 2**20))
        threads = min(torch.get_num_threads(), max(cores // processes, 1))
    if threads != torch.get_num_threads():
        torch.set_num_threads(threads)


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


@contextmanager
def exact_inference() -> Iterator[None]:
    """No gradients, and no TF32: cuDNN's default keeps three digits, and a score would depend on its batch's shape."""
    exact = torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False)
    with torch.no_grad(), exact, memory_advice("free some that other programs hold."):
        yield
