"""Choosing a checkpoint, and stopping early."""

from dataclasses import dataclass
from typing import NamedTuple


class Budget(NamedTuple):
    """A run ends after ``epochs``, or once ``patience`` epochs have brought no better checkpoint."""

    epochs: int
    patience: int

    def checks(self, epoch: int, every: int) -> bool:
        """Whether to evaluate after this epoch, counted from 1."""
        return epoch % every == 0 or epoch == self.epochs


@dataclass
class Best:
    """A run's best checkpoint so far: the score that chose it, its test score and its epoch."""

    chosen_by: float = -1.0
    score: float = 0.0
    epoch: int = 0

    def offer(self, epoch: int, chosen_by: float, score: float) -> None:
        """Keep this checkpoint if it is better."""
        if chosen_by > self.chosen_by:
            self.chosen_by, self.score, self.epoch = chosen_by, score, epoch

    def stalled(self, epoch: int, budget: Budget) -> bool:
        """Whether the patience is used up."""
        return epoch - self.epoch >= budget.patience
