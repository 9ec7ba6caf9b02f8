"""An epoch's batches, which depend on the seed and the epoch's number alone."""

import logging
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from pvgenome.config import TrainingConfig
from pvgenome.evaluation import LabelledSequences
from pvgenome.labels import BACKGROUND
from pvgenome.planning import steps_per_epoch
from pvgenome.sequence import shuffled_class, why_unscorable, with_shuffled
from pvgenome.training._augment import Augmenter

_log = logging.getLogger(__name__)


class Batches:
    """Gives (codes, lengths, classes) for the epoch in ``epoch``, made on the device that holds the data set."""

    def __init__(self, rows: LabelledSequences, config: TrainingConfig, window: int) -> None:
        self.rows, self._config, self._window = rows, config, window
        self._usable = np.flatnonzero([not why_unscorable(row.tobytes()) for row in rows.sequences])
        self._bases = torch.from_numpy(rows.sequences.codes)
        self._shuffles = shuffled_class(rows.sequences, rows.truth) if config.reshuffle else None
        if self._shuffles is not None:
            name = rows.names[self._shuffles]
            _log.info("Class %r is dinucleotide shuffles of other rows, so each epoch shuffles it anew.", name)
        self.epoch = 0

    def move_to(self, device: torch.device) -> None:
        """Keep the data set there."""
        self._bases = self._bases.to(device)

    def __len__(self) -> int:
        return steps_per_epoch(len(self._usable), self._config)

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        rng, device = np.random.default_rng([self._config.seed, self.epoch]), self._bases.device
        generator = None if device.type == "meta" else torch.Generator(device).manual_seed(int(rng.integers(2**62)))
        augmenter, names = Augmenter(self._config, self._window, device, generator), self.rows.names
        # Not by length: where length goes with class, the norms would then centre each class on its own.
        order, sizes = rng.permutation(self._usable), self.rows.sequences.lengths
        columns = np.stack([self.rows.sequences.starts, sizes, self.rows.truth], axis=1)
        table = torch.from_numpy(columns[order]).to(device)
        bases = self._bases_for_epoch(rng)
        for batch, rows in zip(np.array_split(order, len(self)), table.tensor_split(len(self)), strict=True):
            # A CPU saves the work of the padding. A GPU saves more by replaying steps of one shape.
            longest = int(sizes[batch].max()) if device.type == "cpu" else self._window
            codes, lengths = augmenter.cut(bases, rows[:, :1], rows[:, 1:2], min(longest, self._window))
            truth = rows[:, 2].clone()
            if BACKGROUND in names and (count := int(rng.binomial(len(batch), self._config.decoys))):
                codes[:count] = augmenter.decoys(count, codes.shape[1])
                truth[:count].fill_(names.index(BACKGROUND))
            codes, lengths = augmenter.mutate(codes, lengths, min(longest + longest // 8, self._window))
            yield codes, lengths.squeeze(1), truth

    def _bases_for_epoch(self, rng: np.random.Generator) -> Tensor:
        if self._shuffles is None:
            return self._bases
        rows = self._usable[self.rows.truth[self._usable] == self._shuffles]
        return torch.from_numpy(with_shuffled(self.rows.sequences, rows, rng)).to(self._bases.device)
