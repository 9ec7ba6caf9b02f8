"""Full float32 on a GPU, without a lasting change to the caller's settings.

cuDNN's default, TF32, keeps three digits. That is too few for the geometry, and a score would depend on the shape of
its batch.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch
from torch.backends import cuda, cudnn, mkldnn

from pvgenome.model._device import memory_advice

# A precision that is unset reads as its parent's, and torch cannot unset one again. So parents come first: a child that
# still differs then has a value of its own, which can be put back. The older ``allow_tf32`` flags are never read, as
# that raises an error in a program that uses these.
_PRECISIONS = (torch.backends, cudnn, cudnn.conv, cuda.matmul, mkldnn.matmul)  # type: ignore[attr-defined]
_SETTINGS = (
    *((backend, "fp32_precision", "ieee") for backend in _PRECISIONS),
    (cudnn, "benchmark", False),
    (cudnn, "deterministic", True),
)

_lock, _undo, _blocks = threading.Lock(), ExitStack(), 0


@contextmanager
def exact_float32() -> Iterator[None]:
    """No TF32, and deterministic convolutions. In a process that has not started CUDA, nothing is changed.

    The settings belong to the process, so they return to the caller's when the last block of any thread ends.
    """
    global _blocks
    with _lock:
        _blocks += 1
        for owner, name, value in _SETTINGS if torch.cuda.is_initialized() else ():
            if (before := getattr(owner, name)) != value:
                _undo.callback(setattr, owner, name, before)
                setattr(owner, name, value)
    try:
        yield
    finally:
        with _lock:
            _blocks -= 1
            if not _blocks:
                _undo.close()


@contextmanager
def exact_inference() -> Iterator[None]:
    """``exact_float32`` without gradients."""
    with torch.no_grad(), exact_float32(), memory_advice("free some that other programs hold."):
        yield
