"""The locator's task: find elements that were inserted into background DNA, with hard-negative mining."""

import hashlib
import json
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from pvgenome.config import Config, resolve
from pvgenome.genome import tracks
from pvgenome.model import Locator
from pvgenome.sequence import UNKNOWN, Codes, Record, Sequences
from pvgenome.training._augment import Augmenter
from pvgenome.training._checkpoint import Tensors
from pvgenome.training._loop import Batch, Task

# The locator takes only the seed and the family of its layers from the run's config.
_SETTINGS = {
    **{"widths": [256, 32, 32], "kernels": [21, 1, 9], "pools": [32, 1, 1], "norm_scale": 4.0},
    **{"lift": False, "stem": 0, "unknown_channel": False, "second_conv": False, "module": None, "freeze": []},
    **{"residual": "none", "bare_last_conv": False, "window": None},
    **{"optimizer": "adamw", "learning_rate": 0.015, "weight_decay": 0.05, "schedule": "one_cycle", "clip_norm": 1.0},
    **{"substitutions": 0.05, "indels": 0.01, "crop": 0.15, "uncropped": 0.0},
}
_LENGTH = 640
# A batch's rows, and the most steps by default. A step is thousands of small operations, and a GPU waits for the launch
# of each whatever the batch's size. So it takes fewer steps, with larger batches.
_CPU_SIZES, _GPU_SIZES = (96, 1500), (384, 500)
_FEWEST_STEPS = 400
# The fractions of a batch's rows that get an element, a hard negative, a gap and a decoy.
_ELEMENT_FRACTION, _HARD_FRACTION, _GAP_FRACTION, _DECOY_FRACTION = 0.4, 0.5, 0.1, 0.05
_SEARCHES, _BASES_PER_SEARCH = 8, 24_000_000
_KEPT_FRACTION = 0.002  # of the searched bins, as hard negatives


class LocatorTask(Task):
    """A batch is codes (rows, length), and the fraction of each bin that is element (rows, bins).

    ``background`` is known bases that hold no element. Between epochs the locator scans some of it, and its
    highest-scoring false hits are added as hard negatives.
    """

    network: Locator
    epoch_name = "locator"
    statistics_batches = 0

    def __init__(self, config: Config, elements: Sequences, background: Codes, device: torch.device) -> None:
        self._rows, most_steps = _CPU_SIZES if device.type == "cpu" else _GPU_SIZES
        # Enough to see each element as often as the classifier did.
        enough = int(len(elements) * config.training.epochs / (_ELEMENT_FRACTION * self._rows))
        steps = config.training.locator_steps or min(max(enough, _FEWEST_STEPS), most_steps)
        self._search_steps = {steps * number // (_SEARCHES + 1) for number in range(1, _SEARCHES + 1)}
        self.epoch_steps = [end - start for start, end in pairwise(sorted({0, *self._search_steps, steps}))]
        config = resolve(config, _SETTINGS)
        torch.manual_seed(config.training.seed)
        self.network, self.config = Locator(config.model), config.training

        self._rng = np.random.default_rng(self.config.seed)
        self._generator = torch.Generator().manual_seed(self.config.seed)
        self._augmenter = Augmenter(self.config, _LENGTH, torch.device("cpu"), self._generator)
        self._elements, self._starts, self._sizes = torch.from_numpy(elements.codes), elements.starts, elements.lengths
        # Long elements hold more to learn, but must not crowd the short ones out.
        self._probabilities = np.sqrt(self._sizes) / np.sqrt(self._sizes).sum()
        self._background = background if len(background) > _LENGTH else np.resize(background, 2 * _LENGTH)
        self._hard_negatives: NDArray[np.int64] = np.zeros(0, np.int64)  # positions in the background

    def fingerprint(self) -> str:
        """A hash of the background, which the data set's fingerprint does not cover."""
        return hashlib.sha256(self._background.data).hexdigest()

    def batches(self, epoch: int) -> Iterator[Batch]:
        if sum(self.epoch_steps[:epoch]) in self._search_steps:
            self._add_hard_negatives()
        for _ in range(self.epoch_steps[epoch]):
            yield self._batch()

    def loss(self, batch: Batch) -> Tensor:
        codes, covered = batch
        return nn.functional.binary_cross_entropy_with_logits(self.network(codes), covered)

    def state(self) -> Tensors:
        """The hard negatives, and the two random generators, which run on from epoch to epoch."""
        numpy_state = json.dumps(self._rng.bit_generator.state).encode()
        return {
            "hard_negatives": torch.tensor(self._hard_negatives.tolist(), dtype=torch.int64),
            "numpy_generator": torch.tensor(list(numpy_state), dtype=torch.uint8),
            "torch_generator": self._generator.get_state(),
        }

    def load_state(self, state: Tensors) -> None:
        self._hard_negatives = state["hard_negatives"].numpy()
        self._rng.bit_generator.state = json.loads(bytes(state["numpy_generator"].tolist()))
        self._generator.set_state(state["torch_generator"])

    def _add_hard_negatives(self) -> None:
        """Scan a random stretch of the background, and keep the bins that look most like elements."""
        start = int(self._rng.integers(max(len(self._background) - _BASES_PER_SEARCH, 0) + 1))
        stretch = Record("", self._background[start : start + _BASES_PER_SEARCH])
        ((_, track),) = next(tracks(self.network.eval(), [stretch]))
        self.network.train()
        highest = np.argsort(-track, kind="stable")[: int(_KEPT_FRACTION * len(track)) + 1]
        self._hard_negatives = np.concatenate([self._hard_negatives, start + highest * self.network.bin])

    def _batch(self) -> Batch:
        rng, rows, positions = self._rng, self._rows, torch.arange(_LENGTH)
        codes, covered = self._background_rows(), torch.zeros(rows, _LENGTH)
        chosen = rng.choice(len(self._sizes), int(_ELEMENT_FRACTION * rows), p=self._probabilities)
        starts, sizes = (torch.from_numpy(values[chosen, None]) for values in (self._starts, self._sizes))
        copies, lengths = self._augmenter.mutate(*self._augmenter.crop(self._elements, starts, sizes, _LENGTH), _LENGTH)
        # A piece from inside a long element fills its row, and so has no flank.
        shifts = ((_LENGTH - lengths) * torch.from_numpy(rng.random(lengths.shape))).long()
        inside = (positions >= shifts) & (positions < shifts + lengths)
        codes[: len(chosen)] = copies.gather(1, (positions - shifts).clamp_min(0)).where(inside, codes[: len(chosen)])
        covered[: len(chosen)] = inside

        # Runs of unknown bases, as in an assembly's gaps and beyond a contig's end.
        centres, reaches = torch.from_numpy(rng.integers(_LENGTH, size=(2, rows, 1)))
        gap = ((positions - centres).abs() < reaches // 3) & torch.from_numpy(rng.random((rows, 1)) < _GAP_FRACTION)
        return codes.masked_fill(gap, UNKNOWN), covered.masked_fill(gap, 0).view(rows, -1, self.network.bin).mean(-1)

    def _background_rows(self) -> Tensor:
        rng, rows, last = self._rng, self._rows, len(self._background) - _LENGTH
        starts = rng.integers(last + 1, size=rows)
        if len(self._hard_negatives):
            near = rng.choice(self._hard_negatives, rows) - rng.integers(_LENGTH // 4, 3 * _LENGTH // 4, size=rows)
            starts = np.where(rng.random(rows) < _HARD_FRACTION, near.clip(0, last), starts)
        codes = torch.from_numpy(self._background[starts[:, None] + np.arange(_LENGTH)])
        decoys = int(_DECOY_FRACTION * rows)
        codes[-decoys:] = self._augmenter.decoys(decoys, _LENGTH)
        # The background is mutated as the elements are, so that mutation is no sign of either.
        return self._augmenter.mutate(codes, torch.full((rows, 1), _LENGTH), _LENGTH)[0]
