"""The classifier's task: its initial weights, its loss and validation scores, and the calibration after training."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from torch import Tensor, nn
from torchmetrics import MeanMetric
from torchmetrics.classification import MulticlassConfusionMatrix

from pvgenome.config import Config, TrainingConfig
from pvgenome.evaluation import Counts, LabelledSequences, mcc
from pvgenome.labels import LabelScheme
from pvgenome.model import Network
from pvgenome.prediction import Scores, Tiles, probabilities, score
from pvgenome.sequence import Codes
from pvgenome.training._batches import Batches
from pvgenome.training._loop import Batch, Task

_IMBALANCED = 3  # the ratio of the largest class to the smallest, above which classes are weighted by default
_MIN_ROWS_AT_ONCE = 8  # the norms need several rows
_TEMPERATURE_BOUNDS = 0.25, 4.0
_CALIBRATION_ROWS = 4096


def new_network(config: Config, classes: int, labels: int = 0) -> Network:
    """An untrained classifier, whose weights depend only on the config."""
    torch.manual_seed(config.training.seed)
    network = Network(config.model, classes, labels)
    for name, weight in network.named_parameters():
        if weight.dim() > 1 and not name.startswith("head."):
            weight.detach().mul_(config.training.initial_scale)
    return network


class RecordTask(Task):
    """Of a network that learns from augmented records. A batch begins with codes (rows, width) and lengths (rows)."""

    network: Network

    def __init__(self, network: Network, config: TrainingConfig, batches: Batches) -> None:
        self.network, self.config, self.epoch_steps = network, config, [len(batches)] * config.epochs
        self._batches = batches
        network.train_convolutions_in(getattr(torch, config.conv_precision))

    def batches(self, epoch: int) -> Iterator[Batch]:
        return self._batches.epoch(epoch)

    def rows_at_once(self, batch: Batch) -> int:
        """A GPU keeps the first convolution's output for every base. A CPU's kernel keeps only the pooled maxima."""
        rows, width = batch[0].shape
        return rows if self.network.device.type == "cpu" else max(self.network.rows_at_once(width), _MIN_ROWS_AT_ONCE)


class ClassifierTask(RecordTask):
    """Weighted cross-entropy. A batch ends with the classes (rows)."""

    def __init__(self, network: Network, config: TrainingConfig, batches: Batches, valid: LabelledSequences) -> None:
        super().__init__(network, config, batches)
        weights, self._valid = class_weights(batches.rows.truth, network.num_classes, config.balance), valid
        self._weights = torch.tensor(weights, dtype=torch.float32, device=batches.device)

    def loss(self, batch: Batch) -> Tensor:
        codes, lengths, truth = batch
        logits, smoothing = self.network(codes, lengths), self.config.label_smoothing
        losses = nn.functional.cross_entropy(logits, truth, label_smoothing=smoothing, reduction="none")
        return (losses * self._weights[truth]).sum() * (1 / len(truth))

    def validate(self, rows: slice) -> dict[str, float]:
        scores = validation_scores(partial(score, self.network), self._valid, rows, self.network.device)
        return scores | self.network.curvatures()


def class_weights(truth: Counts, classes: int, balance: float | None) -> NDArray[np.float64]:
    """Each class's weight in the loss: its number of rows to the power -balance, scaled to a mean of 1 over the rows.

    A class without rows, which is learned from decoys alone, gets 1.
    """
    counts = np.bincount(truth, minlength=classes)
    if balance is None:
        balance = 0.5 if counts.max() > _IMBALANCED * counts[counts > 0].min() else 0.0
    weights = counts.clip(min=1) ** -float(balance)
    return np.where(counts > 0, weights / weights[truth].mean(), 1)


def validation_scores(
    score_records: Callable[[Sequence[Codes]], Scores],
    valid: LabelledSequences,
    rows: slice,
    device: torch.device,
    scheme: LabelScheme | None = None,
) -> dict[str, float]:
    """``valid_loss`` and ``valid_mcc`` of the whole split, of which this process scores ``rows``.

    With a ``scheme`` of partial labels, any class under a row's label is right.
    """
    loss, confusion = MeanMetric().to(device), MulticlassConfusionMatrix(len(valid.names)).to(device)
    for start in valid.starts():
        # Each row goes to one process. A DistributedSampler would pad, and so count some twice.
        sequences, truth = valid.chunk(start)
        scores, truth = score_records(sequences[rows]), truth[rows]
        calls, of_labels = scores.calls(), scores.probabilities
        if scheme and scheme.partial_labels:
            calls, of_labels = scheme.credited(calls, truth), of_labels @ scheme.membership(scheme.classes).T
        confusion.update(torch.tensor(calls % len(valid.names), device=device), torch.tensor(truth, device=device))
        counted = (calls >= 0) & (truth < scores.probabilities.shape[1])  # scored, and of a class that was learned
        if counted.any():
            likelihood = of_labels[counted, truth[counted]].clip(min=1e-30)
            loss.update(float(-np.log(likelihood).mean()), int(counted.sum()))
    return {"valid_loss": float(loss.compute()), "valid_mcc": mcc(confusion.compute().cpu().numpy())}


def best_temperature(network: Network, valid: LabelledSequences) -> float:
    """Temperature scaling: the divisor of the logits that minimises the cross-entropy of whole validation records.

    The network's own temperature must still be 1.
    """
    known = np.flatnonzero(valid.truth < network.num_classes)
    rows = np.random.default_rng(0).permutation(known)[:_CALIBRATION_ROWS]
    tiles = Tiles(network, [valid.sequences[row] for row in rows])
    logits = [np.log(probabilities(network, batch).clip(min=1e-300)) for batch in tiles.batches()]
    if not logits:
        return 1.0
    # Platt's smoothed targets: n right answers do not show that the next is certain.
    smoothing = 1 / (len(rows) + 2)
    targets = np.full((len(rows), network.num_classes), smoothing / (network.num_classes - 1))
    targets[np.arange(len(rows)), valid.truth[rows]] = 1 - smoothing

    def loss(temperature: float) -> float:
        scores = tiles.means((softmax(batch / temperature, axis=1) for batch in logits), network.num_classes)
        return -float(np.nansum(targets * np.log(scores.clip(min=1e-300))))

    best = minimize_scalar(loss, bounds=_TEMPERATURE_BOUNDS, method="bounded", options={"xatol": 1e-3})
    return round(float(best.x), 3)
