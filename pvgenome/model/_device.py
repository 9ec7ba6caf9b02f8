"""Where a network runs."""

import torch

from pvgenome._errors import InputError


def pick_device(name: str) -> torch.device:
    """``cpu``, ``cuda``, or for ``auto`` CUDA when present."""
    if name == "cpu":
        return torch.device("cpu")
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("No CUDA device is available to this build of torch. Use --device cpu.")
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
