"""The classifier's batches of augmented records, which depend only on the seed and the epoch's number."""

import logging
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from pvgenome.config import TrainingConfig
from pvgenome.evaluation import LabelledSequences
from pvgenome.planning import steps_per_epoch
from pvgenome.sequence import shuffled_class, why_unscorable, with_shuffled
from pvgenome.training._augment import Augmenter

_log = logging.getLogger(__name__)


class Batches:
    """Keeps the training split on ``device``, and makes batches there.

    Decoys, which are random DNA, take the place of some rows and get the class ``decoy_class``. None means no decoys.
    """

    def __init__(
        self,
        rows: LabelledSequences,
        config: TrainingConfig,
        window: int,
        decoy_class: int | None,
        device: torch.device,
    ) -> None:
        self.rows, self.device = rows, device
        self._config, self._window, self._decoy_class = config, window, decoy_class
        self._usable = np.flatnonzero([not why_unscorable(row.tobytes()) for row in rows.sequences])
        self._bases = torch.from_numpy(rows.sequences.codes).to(device)
        self._shuffled_class = shuffled_class(rows.sequences, rows.truth) if config.reshuffle else None
        if self._shuffled_class is not None:
            name = rows.names[self._shuffled_class]
            _log.info("Class %r is dinucleotide shuffles of other rows, so each epoch shuffles it anew.", name)

    def __len__(self) -> int:
        """The number of batches in an epoch."""
        return steps_per_epoch(len(self._usable), self._config)

    def epoch(self, number: int) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """Codes (rows, width), lengths (rows) and classes (rows), with each usable record in one batch."""
        rng, device = np.random.default_rng([self._config.seed, number]), self.device
        generator = None if device.type == "meta" else torch.Generator(device).manual_seed(int(rng.integers(2**62)))
        augmenter = Augmenter(self._config, self._window, device, generator)
        # Not sorted by length: where length goes with class, the norms would then centre each class on its own.
        order, sizes = rng.permutation(self._usable), self.rows.sequences.lengths
        columns = np.stack([self.rows.sequences.starts, sizes, self.rows.truth], axis=1)
        table = torch.from_numpy(columns[order]).to(device)
        bases = self._bases_for_epoch(rng)
        for batch, rows in zip(np.array_split(order, len(self)), table.tensor_split(len(self)), strict=True):
            longest = int(sizes[batch].max())
            codes, lengths = augmenter.crop(bases, rows[:, :1], rows[:, 1:2], self._width(longest))
            truth = rows[:, 2].clone()
            if self._config.recombination:
                codes = augmenter.recombine(codes, lengths, truth)
            if self._decoy_class is not None and (count := int(rng.binomial(len(batch), self._config.decoys))):
                codes[:count] = augmenter.decoys(count, codes.shape[1])
                truth[:count].fill_(self._decoy_class)
            codes, lengths = augmenter.mutate(codes, lengths, self._width(longest + longest // 8))  # room to insert
            yield codes, lengths.squeeze(1), truth

    def _width(self, length: int) -> int:
        """The padded width for rows of that length at most.

        A GPU gets few widths, four to each doubling, so that it can reuse its memory blocks and convolution plans.
        """
        unit = 1 if self.device.type == "cpu" else 2 ** max(length.bit_length() - 3, 5)
        return min(length + -length % unit, self._window)

    def _bases_for_epoch(self, rng: np.random.Generator) -> Tensor:
        if self._shuffled_class is None:
            return self._bases
        rows = self._usable[self.rows.truth[self._usable] == self._shuffled_class]
        return torch.from_numpy(with_shuffled(self.rows.sequences, rows, rng)).to(self.device)
