"""Trains the locator, on elements set into background DNA and on the background that it finds hardest."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from pvgenome._errors import NotFiniteError
from pvgenome.annotation import tracks
from pvgenome.config import Config, resolve
from pvgenome.model import Locator
from pvgenome.sequence import UNKNOWN, Codes, Record, Sequences
from pvgenome.training._augment import Augmenter
from pvgenome.training._optimizer import learning_rate, make_optimizer

# The locator takes only the family of its layers from the run's config.
_SETTINGS = {
    **{"widths": [256, 32, 32], "kernels": [21, 1, 9], "pools": [32, 1, 1], "norm_scale": 4.0},
    **{"lift": False, "residual": "none", "bare_last_conv": False, "window": None},
    **{"optimizer": "adamw", "learning_rate": 0.015, "weight_decay": 0.05, "schedule": "one_cycle"},
    **{"substitutions": 0.05, "indels": 0.01, "crop": 0.15, "uncropped": 0.0},
}
_ROWS, _LENGTH = 96, 640
_ELEMENT_SHARE, _HARD_SHARE, _GAP_SHARE, _DECOY_SHARE = 0.4, 0.5, 0.1, 0.05
_SEARCHES, _BASES_A_SEARCH = 8, 24_000_000
_HARDEST = 0.002  # the share of the searched bins that is kept


def usual_steps(elements: int, epochs: int) -> int:
    """Enough to see each element as often as the classifier did, within bounds."""
    return min(max(int(elements * epochs / (_ELEMENT_SHARE * _ROWS)), 400), 1500)


def train_locator(
    config: Config,
    elements: Sequences,
    background: Codes,
    steps: int,
    device: torch.device,
    step_ended: Callable[[], None],
) -> Locator:
    """``background`` is known bases that hold no element. The result depends on nothing but the arguments."""
    config = resolve(config, _SETTINGS)
    torch.manual_seed(config.training.seed)
    locator = Locator(config.model).to(device)
    optimizer, mosaics = make_optimizer(locator, config.training), _Mosaics(config, elements, background, locator.bin)
    searches = {steps * number // (_SEARCHES + 1) for number in range(1, _SEARCHES + 1)}
    for step in range(steps):
        if step in searches:
            mosaics.search(locator.eval())
        for group in optimizer.param_groups:
            group["lr"] = learning_rate(config.training, step, steps)
        codes, covered = (tensor.to(device) for tensor in mosaics.batch())
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(locator.train()(codes), covered).backward()
        nn.utils.clip_grad_norm_(locator.parameters(), 1.0, foreach=True)
        optimizer.step()
        step_ended()
    if not all(tensor.isfinite().all() for tensor in locator.state_dict().values()):
        raise NotFiniteError("The locator's weights are not finite. Choose other layers, or set locator_steps=0.")
    return locator.eval()


class _Mosaics:
    def __init__(self, config: Config, elements: Sequences, background: Codes, bin_: int) -> None:
        self._rng, self._bin = np.random.default_rng(config.training.seed), bin_
        generator = torch.Generator().manual_seed(config.training.seed)
        self._augmenter = Augmenter(config.training, _LENGTH, torch.device("cpu"), generator)
        self._elements, self._sizes = torch.from_numpy(elements.codes), elements.lengths
        self._starts = elements.starts
        # Long elements hold more to learn, but must not crowd the short ones out.
        self._odds = np.sqrt(self._sizes) / np.sqrt(self._sizes).sum()
        self._background = background if len(background) > _LENGTH else np.resize(background, 2 * _LENGTH)
        self._hard: NDArray[np.int64] = np.zeros(0, np.int64)

    def search(self, locator: Locator) -> None:
        """Add the places in a stretch of the background that look most like elements."""
        start = int(self._rng.integers(max(len(self._background) - _BASES_A_SEARCH, 0) + 1))
        ((_, track),) = next(tracks(locator, [Record("", self._background[start : start + _BASES_A_SEARCH])]))
        hardest = np.argsort(-track, kind="stable")[: int(_HARDEST * len(track)) + 1]
        self._hard = np.concatenate([self._hard, start + hardest * self._bin])

    def batch(self) -> tuple[Tensor, Tensor]:
        """Codes (rows, length), and the share of each bin that is element."""
        rng, at = self._rng, torch.arange(_LENGTH)
        codes, covered = self._flanks(), torch.zeros(_ROWS, _LENGTH)
        chosen = rng.choice(len(self._sizes), int(_ELEMENT_SHARE * _ROWS), p=self._odds)
        starts, sizes = (torch.from_numpy(values[chosen, None]) for values in (self._starts, self._sizes))
        copies, lengths = self._augmenter.mutate(*self._augmenter.cut(self._elements, starts, sizes, _LENGTH), _LENGTH)
        # A piece from inside a long element has no flank.
        shifts = ((_LENGTH - lengths) * torch.from_numpy(rng.random(lengths.shape))).long()
        inside = (at >= shifts) & (at < shifts + lengths)
        codes[: len(chosen)] = copies.gather(1, (at - shifts).clamp_min(0)).where(inside, codes[: len(chosen)])
        covered[: len(chosen)] = inside

        # Gaps, which are also what lies beyond a contig's end.
        centres, reaches = torch.from_numpy(rng.integers(_LENGTH, size=(2, _ROWS, 1)))
        gap = ((at - centres).abs() < reaches // 3) & torch.from_numpy(rng.random((_ROWS, 1)) < _GAP_SHARE)
        return codes.masked_fill(gap, UNKNOWN), covered.masked_fill(gap, 0).view(_ROWS, -1, self._bin).mean(-1)

    def _flanks(self) -> Tensor:
        rng, last = self._rng, len(self._background) - _LENGTH
        starts = rng.integers(last + 1, size=_ROWS)
        if len(self._hard):
            near = rng.choice(self._hard, _ROWS) - rng.integers(_LENGTH // 4, 3 * _LENGTH // 4, size=_ROWS)
            starts = np.where(rng.random(_ROWS) < _HARD_SHARE, near.clip(0, last), starts)
        codes = torch.from_numpy(self._background[starts[:, None] + np.arange(_LENGTH)])
        decoys = int(_DECOY_SHARE * _ROWS)
        codes[-decoys:] = self._augmenter.decoys(decoys, _LENGTH)
        # The background mutates as the elements do, so that mutation is no sign of either.
        return self._augmenter.mutate(codes, torch.full((_ROWS, 1), _LENGTH), _LENGTH)[0]
