"""A user's labelled library, whose hits shift the probabilities of any model."""

from __future__ import annotations

import logging
import math
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch

from pvgenome._errors import InputError
from pvgenome.formats import source_name
from pvgenome.labels import LabelScheme
from pvgenome.prediction._score import Scores
from pvgenome.sequence import Record

if TYPE_CHECKING:
    from pvgenome.align import Hit

_log = logging.getLogger(__name__)

_FLOOR = 1e-3  # the probability that is spread over all classes before a hit counts, so that a hit can overrule


class Reference:
    """The ``library`` of the families whose class the model knows."""

    def __init__(self, path: Path, scheme: LabelScheme) -> None:
        from pvgenome.library import Library  # numba loads slowly

        whole = Library.read(path)
        self.library = whole.relabelled(list(map(scheme.node_for, whole.labels)))
        if not (count := len(self.library.names)):
            raise InputError(
                f"No record of the reference {source_name(path)} has a class that the model knows. "
                "Give a library with headers such as >name#LTR/Gypsy."
            )
        left_out = f"; {len(whole.names) - count:,} without a class that the model knows are left out"
        _log.info(f"Reference: {count:,} families of {source_name(path)}{left_out * (count < len(whole.names))}.")
        self._membership = scheme.membership(self.library.labels)

    def apply(self, records: list[Record], scores: Scores) -> tuple[Scores, dict[int, Hit]]:
        """The scores, with the odds of each matched family's class raised, and the hits by their records' indices.

        The log-odds rise by up to 4 with the hit's score, and by up to 8 more with the fraction of the record that
        it covers. So a near-copy decides the class, and a short insertion does not overrule a confident model.
        """
        found = self.library.best_hits([record.codes for record in records], torch.get_num_threads())
        probabilities, scored = scores.probabilities.copy(), scores.calls() >= 0
        hits = {row: hit for row, hit in enumerate(found) if hit and scored[row]}
        for row, hit in hits.items():
            gain = (4 + 8 * (hit.end - hit.start) / len(records[row].codes)) * -math.expm1(-hit.bits / 60)
            odds = (probabilities[row] + _FLOOR / probabilities.shape[1]) * np.exp(gain * self._membership[hit.target])
            probabilities[row] = odds / odds.sum()
        return scores._replace(probabilities=probabilities), hits

    def supports(self, hit: Hit, guess: int) -> bool:
        """Whether the hit's family has the class of that index, or an ancestor of it."""
        return bool(self._membership[hit.target, guess])
