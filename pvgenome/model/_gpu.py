"""Whether torch can use a GPU and, if one is there that it cannot, why not."""

import os
import subprocess
import warnings
from functools import cache
from typing import NamedTuple

import torch

_BUILDS = "https://pytorch.org/get-started/locally"


class GpuStatus(NamedTuple):
    """``problem`` gives the cause and the cure if a GPU is visible but not usable, and is otherwise empty."""

    usable: bool
    problem: str = ""


@cache
def gpu_status() -> GpuStatus:
    """Asks the driver, but runs nothing on a GPU, so that no process of a run takes memory on another's."""
    # torch's own warnings take many lines.
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        if torch.cuda.is_available():
            problem = next(filter(None, map(_lack_of_kernels, range(torch.cuda.device_count()))), "")
            return GpuStatus(not problem, problem)
    if not (gpus := visible_gpus()):
        return GpuStatus(False)
    (name, driver), reason = gpus[0], " ".join(str(warning.message) for warning in caught)
    if torch.version.cuda is None:
        cause = f"torch {torch.__version__} is a CPU build"
        cure = f"Install the CUDA build, with `python run.py setup --cuda` or from {_BUILDS}."
    elif "too old" in reason or "insufficient" in reason:
        cause = f"its driver, {driver}, is too old for torch's CUDA {torch.version.cuda}"
        cure = f"Update the driver, or install {_other_build('an older')}"
    else:
        cause = "CUDA did not start" + (f" ({reason.splitlines()[0].split(' (Triggered')[0]})" if reason else "")
        cure = "Check CUDA_VISIBLE_DEVICES, and that the job was given a GPU."
    return GpuStatus(False, f"The GPU ({name}) cannot be used, as {cause}. {cure}")


def visible_gpus() -> list[tuple[str, str]]:
    """The name and driver version of each GPU that NVIDIA's driver lists, unless the user has hidden them all."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1", "NoDevFiles"):  # the last is SLURM's
        return []
    command = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, check=True, timeout=10).stdout
    except (OSError, subprocess.SubprocessError):
        return []
    return [(name, driver) for name, _, driver in (line.rpartition(", ") for line in listing.splitlines()) if name]


def _lack_of_kernels(index: int) -> str:
    """Machine code (sm_86) serves its own generation from that version on. PTX (compute_86) serves all later ones."""
    major, minor = torch.cuda.get_device_capability(index)
    if torch.version.hip or not (targets := torch.cuda.get_arch_list()):
        return ""
    built = [(kind, int(number.rstrip("af"))) for kind, number in (target.split("_") for target in targets)]
    if any(number <= 10 * major + minor and (kind == "compute" or number // 10 == major) for kind, number in built):
        return ""
    age = "an older" if major < max(number for _, number in built) // 10 else "a newer"
    return (
        f"The GPU ({torch.cuda.get_device_name(index)}) cannot be used, as torch {torch.__version__} has no kernels "
        f"for its compute capability, {major}.{minor}. Install {_other_build(age)}"
    )


def _other_build(age: str) -> str:
    return f"torch for {age} CUDA, with `python run.py setup --cuda=VERSION` or from {_BUILDS}."
