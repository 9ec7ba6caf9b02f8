"""Random changes to a batch of training sequences, which imitate the decay and truncation of real copies.

Everything happens on the batch's device, and no shape depends on a drawn value.
"""

import torch
from torch import Tensor

from pvgenome.config import TrainingConfig
from pvgenome.sequence import UNKNOWN

_SHORTEST_CROP = 40


class Augmenter:
    """Changes rows of codes (batch, width) with lengths (batch, 1). Codes past a row's end are arbitrary."""

    def __init__(self, config: TrainingConfig, window: int, device: torch.device, rng: torch.Generator | None) -> None:
        self._config, self._window, self._device, self._rng = config, window, device, rng

    def crop(self, bases: Tensor, starts: Tensor, lengths: Tensor, width: int) -> tuple[Tensor, Tensor]:
        """The records that start at ``starts`` in ``bases``, with their new lengths.

        Each loses a random amount at both ends. If it is still longer than the window, a random window is taken.
        """
        limit = torch.minimum(self._config.crop * lengths, (lengths - _SHORTEST_CROP) / 2).clamp_min(0)
        if self._config.uncropped:
            limit = limit * (self._uniform(*lengths.shape) >= self._config.uncropped)
        left, right, shift = self._uniform(3, *lengths.shape)
        left, right = (limit * left).long(), (limit * right).long()
        excess = (lengths - left - right - self._window).clamp_min(0)
        starts = starts + left + ((excess + 1) * shift).long().minimum(excess)
        positions = (starts + torch.arange(width, device=self._device)).clamp_max(len(bases) - 1)
        return bases.take(positions), lengths - left - right - excess

    def recombine(self, codes: Tensor, lengths: Tensor, classes: Tensor) -> Tensor:
        """Some rows take a random stretch, at the same positions, from a random row of their own class (batch)."""
        shuffled, donors = self._uniform(len(codes)).argsort(), torch.empty_like(classes)
        donors[classes.argsort(stable=True)] = shuffled[classes[shuffled].argsort(stable=True)]
        chosen, cuts = self._uniform(len(codes), 3).split([1, 2], dim=1)
        start, end = (cuts.sort().values * lengths.minimum(lengths[donors])).split(1, dim=1)
        positions = torch.arange(codes.shape[1], device=self._device)
        taken = (chosen < self._config.recombination) & (positions >= start) & (positions < end)
        return torch.where(taken, codes[donors], codes)

    def decoys(self, count: int, width: int) -> Tensor:
        """Random DNA (count, width), as examples of what is no element.

        A third is tandem repeats of up to six bases. The rest is random bases: a quarter of it in any proportions,
        and the others with as much A as T and C as G, as in a genome.
        """
        kind, period, gc = self._uniform(3, count, 1)
        phase = torch.arange(width, device=self._device) % (1 + 6 * period).long().clamp_max(6)
        repeats = (4 * self._uniform(count, 6)).long().gather(1, phase)
        skewed = -(-self._uniform(count, 4, 4)).log1p().sum(-1)  # so that the proportions are Dirichlet(4)
        gc = 0.3 + 0.4 * gc
        bounds = torch.where(kind < 0.5, skewed, torch.cat([1 - gc, gc, gc, 1 - gc], dim=1)).cumsum(1).unsqueeze(1)
        random = (self._uniform(count, width, 1) > bounds[..., :3] / bounds[..., 3:]).sum(-1)
        return torch.where(kind < 1 / 3, repeats, random).to(torch.uint8)

    def mutate(self, codes: Tensor, lengths: Tensor, width: int) -> tuple[Tensor, Tensor]:
        """Mutated copies, of ``width`` bases at most."""
        # Each copy has its own age, so its rates lie anywhere from 0 to twice the configured mean.
        age = 2 * self._uniform(*lengths.shape)
        if self._config.substitutions:
            codes = self._with_substitutions(codes, age * self._config.substitutions)
        if self._config.indels:
            codes, lengths = self._with_indels(codes, lengths, age * self._config.indels, width)
        return codes, lengths

    def _with_substitutions(self, codes: Tensor, rate: Tensor) -> Tensor:
        """Half are transitions (A-G, C-T), which in these codes flip the second bit."""
        draw = self._uniform(*codes.shape)
        flips = (draw < rate).byte() + (draw < 0.75 * rate) + (draw < 0.25 * rate)
        return codes ^ (flips * (codes != UNKNOWN))

    def _with_indels(self, codes: Tensor, lengths: Tensor, rate: Tensor, width: int) -> tuple[Tensor, Tensor]:
        """Bases are dropped or doubled, as by slippage. The first is kept, so that no row ends up empty."""
        draw = self._uniform(*codes.shape)
        copies = (draw < 1 - rate / 2).byte() + (draw < rate / 2)
        copies[:, 0] = 1
        ends = copies.cumsum(1)
        # A new position comes from the first base whose copies end after it.
        passed = ends.new_zeros(len(ends), width + 1).scatter_add_(1, ends.clamp_max(width), torch.ones_like(ends))
        sources = passed[:, :width].cumsum(1).clamp_max(codes.shape[1] - 1)
        return codes.gather(1, sources), ends.gather(1, lengths - 1).clamp_max(width)

    def _uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self._rng, device=self._device, dtype=torch.float32)
