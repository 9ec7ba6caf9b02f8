"""An epoch's batches, which depend on the seed and the epoch's number alone."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from pvgenome.config._schema import TrainingConfig
from pvgenome.datasets._dataset import BACKGROUND
from pvgenome.inference._evaluate import Exam
from pvgenome.sequence._alphabet import one_hot
from pvgenome.sequence._record import why_unscorable
from pvgenome.training._augment import augment, decoy


class Batches:
    """Gives (one-hot, lengths, classes) for the epoch in ``epoch``."""

    def __init__(self, rows: Exam, config: TrainingConfig, window: int) -> None:
        self._rows, self._config, self._window = rows, config, window
        self._usable = np.flatnonzero([not why_unscorable(row) for row in rows.sequences])
        self.epoch = 0

    def __len__(self) -> int:
        assert self._config.batch_size is not None
        # A norm needs two rows.
        return min(math.ceil(len(self._usable) / self._config.batch_size), len(self._usable) // 2)

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        rng = np.random.default_rng([self._config.seed, self.epoch])
        sequences, names = self._rows.sequences, self._rows.names
        # Not by length: where length goes with class, the norms would then centre each class on its own.
        for batch in np.array_split(rng.permutation(self._usable), len(self)):
            rows, truth = [sequences[index] for index in batch], self._rows.truth[batch]
            if BACKGROUND in names:
                for index in np.flatnonzero(rng.random(len(rows)) < self._config.decoys):
                    rows[index], truth[index] = decoy(min(len(rows[index]), self._window), rng), names.index(BACKGROUND)
            x, sizes = one_hot([augment(row, self._config, self._window, rng) for row in rows])
            yield torch.from_numpy(x), torch.from_numpy(sizes), torch.from_numpy(truth)
