"""The versions, devices and threads that a bug report needs."""

import os
import platform
from importlib.metadata import version

import joblib
import torch

import pvgenome
from pvgenome.model import gpu_status, pick_device, visible_gpus

_LIBRARIES = ("lightning", "numba", "numpy", "pandas")
_VARIABLES = ("CUDA_VISIBLE_DEVICES", "GOMP_", "KMP_BLOCKTIME", "MKL_NUM", "NUMBA_", "OMP_", "SLURM_CPUS_PER_TASK")


def devices_to_check(name: str) -> list[torch.device]:
    """The CPU and, unless ``name`` is ``cpu``, every GPU that can be used."""
    gpus = torch.cuda.device_count() if pick_device(name).type == "cuda" else 0
    return [torch.device("cpu"), *(torch.device("cuda", index) for index in range(gpus))]


def describe(devices: list[torch.device]) -> dict[str, str]:
    """A line for each subject."""
    cuda, drivers = torch.version.cuda, {driver for _, driver in visible_gpus()}
    lines = {
        "pvgenome": pvgenome.__version__,
        "Python": f"{platform.python_version()} on {platform.platform()}",
        "torch": f"{torch.__version__}, " + (f"built for CUDA {cuda}" if cuda else "built without CUDA"),
        "libraries": ", ".join(f"{name} {version(name)}" for name in _LIBRARIES),
        "threads": f"{torch.get_num_threads()}, with {joblib.cpu_count()} of {os.cpu_count()} cores available",
        "variables": " ".join(
            f"{name}={os.environ[name]}" for name in sorted(os.environ) if name.startswith(_VARIABLES)
        ),
        "GPU driver": ", ".join(drivers),
        "cpu": f"{platform.machine()}, {torch.backends.cpu.get_cpu_capability()}",
    }
    for device in devices[1:]:
        gpu = torch.cuda.get_device_properties(device)
        lines[str(device)] = (
            f"{gpu.name}, {gpu.total_memory / 2**30:.0f} GiB, compute capability {gpu.major}.{gpu.minor}"
        )
    if not (status := gpu_status()).usable:
        lines["cuda"] = status.problem or "no GPU is visible"
    return {subject: line for subject, line in lines.items() if line}
