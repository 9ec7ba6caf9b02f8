"""The task of a classifier that reads tracks of evidence."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor

from pvgenome.config import TrainingConfig
from pvgenome.evaluation import LabelledSequences
from pvgenome.labels import LabelScheme
from pvgenome.model import Network, Tracks
from pvgenome.prediction import score
from pvgenome.sequence import padded
from pvgenome.training._classifier_task import validation_scores
from pvgenome.training._copies import PreparedEvidence
from pvgenome.training._loop import Batch, Task

_FEWEST_STEPS = 100  # an epoch, however small the library
_VALIDATION_ROWS = 4000  # after each epoch: every one must be searched again
_LEAST_NOISE = 0.05  # of ``label_noise``, for a record that is wholly reliable


class EvidenceTask(Task):
    """Maximises the probability of each copy's label, which may be partial or wrong. A batch is indices of copies.

    The probability of a label is the sum over the classes under it, so ``LTR`` teaches the order alone. A label is
    taken to be a random one with a small probability, which is larger for less reliable records. The network then
    need not explain wrong labels, and its probabilities are those of the true class.
    """

    network: Network

    def __init__(
        self,
        network: Network,
        config: TrainingConfig,
        scheme: LabelScheme,
        evidence: PreparedEvidence,
        valid: LabelledSequences,
    ) -> None:
        assert network.evidence is not None
        assert config.batch_size is not None
        network.evidence.tables = evidence.tables
        self.network, self.config, self.evidence = network, config, evidence
        self._copies = copies = evidence.copies
        self._scheme, self._valid = scheme, valid.sample(_VALIDATION_ROWS)
        self._shape = self._steps_per_epoch(), config.batch_size
        self.epoch_steps = [self._shape[0]] * config.epochs
        self._starts, self._first_bins = copies.lengths.cumsum() - copies.lengths, copies.bins.cumsum() - copies.bins

        weights = copies.weights * np.bincount(copies.truth, copies.weights)[copies.truth] ** -(config.balance or 0.0)
        self._odds = weights / weights.sum()
        self._membership = scheme.membership(scheme.classes).astype(np.float32)
        self._prior = np.bincount(copies.truth, self._odds, len(scheme.classes)).astype(np.float32)
        self._noise = config.label_noise * (1 - copies.reliability).clip(_LEAST_NOISE)
        network.train_convolutions_in(getattr(torch, config.conv_precision))

    def _steps_per_epoch(self) -> int:
        assert self.config.batch_size is not None
        return max(len(self._copies.truth) // self.config.batch_size, _FEWEST_STEPS)

    def batches(self, epoch: int) -> Iterator[Batch]:
        drawn = np.random.default_rng([self.config.seed, epoch]).choice(len(self._odds), self._shape, p=self._odds)
        return ((rows,) for rows in torch.from_numpy(drawn))

    def inputs(self, batch: Batch) -> Batch:
        copies, rows = self._copies, batch[0].numpy()
        spans = zip(self._starts[rows], copies.lengths[rows], strict=True)
        codes, lengths = padded([copies.codes[start : start + length].tobytes() for start, length in spans])
        bins = copies.bins[rows]
        places = np.arange(bins.sum()) + np.repeat(self._first_bins[rows] - (bins.cumsum() - bins), bins)
        noise, membership = self._noise[rows, None].astype(np.float32), self._membership[copies.truth[rows]]
        arrays = codes, lengths, copies.tracks[places], bins, (1 - noise) * membership, noise * membership * self._prior
        return tuple(map(torch.from_numpy, arrays))

    def loss(self, batch: Batch) -> Tensor:
        codes, lengths, tracks, bins, if_right, if_random = batch
        logits = self.network(codes, lengths, tracks=Tracks(tracks, bins))
        of_labels: Tensor = (if_right * logits.softmax(1) + if_random).sum(1)
        return -(of_labels + 1e-12).log().mean()

    def rows_at_once(self, batch: Batch) -> int:
        """A GPU keeps the filters' output for every base."""
        longest = int(self._copies.lengths[batch[0].numpy()].max())
        return len(batch[0]) if self.network.device.type == "cpu" else self.network.rows_at_once(longest)

    def validate(self, rows: slice) -> dict[str, float]:
        scores = validation_scores(partial(score, self.network), self._valid, rows, self.network.device, self._scheme)
        return scores | self.network.curvatures()
