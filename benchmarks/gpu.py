"""Runs every GPU test, and then every speed benchmark on the GPU. Needs the test extra."""

import subprocess
import sys
from pathlib import Path

import torch


def main() -> None:
    """A failed test does not keep the benchmarks from running, but sets the exit status."""
    if not torch.cuda.is_available():
        sys.exit("No CUDA device is available to this build of torch.")
    print(torch.cuda.get_device_name(), f"torch {torch.__version__}", flush=True)
    commands = (["-m", "pytest", "-m", "gpu"], ["benchmarks/speed.py", "--device", "cuda", *sys.argv[1:]])
    statuses = [subprocess.call([sys.executable, *command], cwd=Path(__file__).parent.parent) for command in commands]
    sys.exit(any(statuses))


if __name__ == "__main__":
    main()
