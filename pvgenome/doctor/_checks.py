"""Training, prediction and scanning on each device, compared with plain PyTorch in float64 on the CPU."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import repeat
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from pvgenome.config import resolve
from pvgenome.datasets import locate, read_dataset
from pvgenome.genome import tracks
from pvgenome.model import Network, Tracks, load_model
from pvgenome.planning import Ranks
from pvgenome.prediction import score
from pvgenome.sequence import Codes, Record, padded
from pvgenome.stored import shipped_model
from pvgenome.training import Checkpoint, Task, fit, launched

_Values = NDArray[np.float64]

# Adam turns the rounding of a gradient near 0 into a whole step, so the steps are small.
_CONFIG = resolve("default", {"learning_rate": 1e-5, "clip_norm": None})
_COMPARED_ROWS, _COMPARED_STEPS = 24, 3
_TIMED_ROWS, _TIMED_STEPS = 128, 5
_TIMED_SECONDS = 0.5


class Outcome(NamedTuple):
    """One check on one device. ``error`` is relative, and NaN after a ``crash``. ``speed`` is in bases a second."""

    check: str
    device: torch.device
    error: float
    limit: float
    speed: float
    crash: str = ""

    @property
    def passed(self) -> bool:
        """Whether the device agrees with the reference."""
        return self.error <= self.limit


class _Training:
    """A few steps of the training loop from a shipped model's weights, without dropout."""

    limit = 0.01  # rounding can change which position wins a max-pooling

    def __init__(self, model: str, device: torch.device, dtype: torch.dtype) -> None:
        self._network, self._device = load_model(shipped_model(model))[1].to(device, dtype), device
        self._network.dropout.p = 0

    def values(self, rows: list[Codes]) -> list[_Values]:
        """The steps' losses, and the running mean of their gradients."""
        checkpoint = self._fit(rows, [1] * _COMPARED_STEPS, lambda: None)
        means = [mean.flatten() for name, mean in checkpoint.optimizer.items() if name.endswith("/exp_avg")]
        return [np.array([row["train_loss"] for row in checkpoint.history]), torch.cat(means).double().numpy()]

    def speed(self, rows: list[Codes]) -> float:
        """Of the second epoch. The first warms the device up."""
        rows, ends = rows[:_TIMED_ROWS], []
        self._fit(rows, [1, _TIMED_STEPS], lambda: ends.append(time.perf_counter()))
        return _TIMED_STEPS * sum(map(len, rows)) / (ends[1] - ends[0])

    def _fit(self, rows: list[Codes], epoch_steps: list[int], after_epoch: Callable[[], None]) -> Checkpoint:
        task, checkpoint = _OneBatch(self._network, rows, epoch_steps), Checkpoint(_CONFIG, "")
        with launched(Ranks(1, 1, 0, "lightning"), self._device) as fabric:
            fit(task, checkpoint, fabric, after_epoch, progress=False)
        return checkpoint


class _OneBatch(Task):
    """The same rows in every step, with arbitrary classes, so that a trained network still has large gradients."""

    statistics_batches = 0

    def __init__(self, network: Network, rows: list[Codes], epoch_steps: list[int]) -> None:
        self.network, self.config, self.epoch_steps = network, _CONFIG.training, epoch_steps
        codes, lengths = map(torch.from_numpy, padded([row.tobytes() for row in rows]))
        self._batch = codes, lengths, torch.arange(len(rows)) % network.num_classes
        self._tracks = Tracks.of(network.evidence.search(codes, lengths)) if network.evidence else None

    def batches(self, epoch: int) -> Iterator[tuple[Tensor, ...]]:
        return repeat(self._batch, self.epoch_steps[epoch])

    def loss(self, batch: tuple[Tensor, ...]) -> Tensor:
        codes, lengths, truth = batch
        return nn.functional.cross_entropy(self.network(codes, lengths, tracks=self._tracks), truth)


class _Prediction:
    """A shipped model's scores of records."""

    limit = 1e-4

    def __init__(self, model: str, device: torch.device, dtype: torch.dtype) -> None:
        _, network, locator = load_model(shipped_model(model))
        self._network, self._locator = network.to(device, dtype), locator.to(device, dtype) if locator else None

    def values(self, rows: list[Codes]) -> list[_Values]:
        """Logarithms, as a probability near 0 or 1 would hide an error."""
        return [np.log(score(self._network, rows).probabilities)]

    def speed(self, rows: list[Codes]) -> float:
        """After one pass that warms the device up."""
        self.values(rows)
        passes, start = 0, time.perf_counter()
        while (seconds := time.perf_counter() - start) < _TIMED_SECONDS:
            self.values(rows)
            passes += 1
        return passes * sum(map(len, rows)) / seconds


class _Scan(_Prediction):
    """A shipped model's locator, on the records end to end."""

    def values(self, rows: list[Codes]) -> list[_Values]:
        """The track."""
        assert self._locator is not None
        ((_, track),) = next(tracks(self._locator, [Record("", np.concatenate(rows))]))
        return [track.astype(np.float64)]

    def speed(self, rows: list[Codes]) -> float:
        """Of a contig that fills one pass."""
        assert self._locator is not None
        return super().speed([np.resize(np.concatenate(rows), self._locator.bases_at_once())])


_CHECKS: dict[str, tuple[type[_Training | _Prediction], str]] = {
    "train SINEs": (_Training, "SINEs"),
    "predict SINEs": (_Prediction, "SINEs"),
    "scan SINEs": (_Scan, "SINEs"),
    "train TEs": (_Training, "TEs"),
    "predict TEs": (_Prediction, "TEs"),
}


def run_checks(devices: list[torch.device]) -> Iterator[Outcome]:
    """Each check on each device, on bundled records. A device that fails does not stop the others' checks."""
    rows = list(read_dataset(locate("bundled:SINEs", None)).splits["valid"].sequences)
    rows = [rows[index] for index in np.random.default_rng(0).permutation(len(rows))]
    for name, (kind, model) in _CHECKS.items():
        want = kind(model, torch.device("cpu"), torch.float64).values(rows[:_COMPARED_ROWS])
        for device in devices:
            outcome = partial(Outcome, name, device, limit=kind.limit)
            try:
                check = kind(model, device, torch.float32)
                got = check.values(rows[:_COMPARED_ROWS])
                errors = [np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in zip(got, want, strict=True)]
                yield outcome(error=float(np.max(errors)), speed=check.speed(rows))
            except (RuntimeError, ArithmeticError) as crash:
                yield outcome(error=np.nan, speed=np.nan, crash=str(crash).strip().partition("\n")[0])
