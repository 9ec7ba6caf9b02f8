"""Labelled families whose hits shift the probabilities of any model: a user's library, or a library's sure calls."""

from __future__ import annotations

import logging
import math
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import torch
from numpy.typing import NDArray

from pvgenome._errors import InputError
from pvgenome.formats import source_name
from pvgenome.labels import Calls, LabelScheme, parse_header
from pvgenome.prediction._score import Scores
from pvgenome.sequence import Record

if TYPE_CHECKING:
    from pvgenome.align import Hit
    from pvgenome.library import Library

_log = logging.getLogger(__name__)

Hits = dict[int, tuple["Reference", "Hit"]]  # by the index of the record

_RELATIVE, _SURE = "relative", 0.9
_FLOOR = 1e-3  # the probability that is spread over all classes before a hit counts, so that a hit can overrule


class Reference:
    """A ``library`` whose labels are nodes of the scheme.

    Attributes:
        name: What the column ``evidence`` calls a hit to it.
        strength: A factor on what a hit adds to the log-odds.
    """

    def __init__(self, library: Library, scheme: LabelScheme, name: str, strength: float) -> None:
        self.library, self.name, self.strength = library, name, strength
        self._membership = scheme.membership(library.labels)

    @property
    def is_oriented(self) -> bool:
        """Whether its families are taken to be on the sense strand. Those of a library that a program built are not."""
        return self.name != _RELATIVE

    @classmethod
    def of_calls(cls, records: list[Record], called: Calls, scheme: LabelScheme, strength: float) -> Self:
        """The records that the model has named with confidence, as the relatives of those that it has not."""
        from pvgenome.library import Library  # numba loads slowly

        sure = (called.probabilities >= _SURE) & np.isin(called.labels, scheme.nodes)
        names = [parse_header(record.id, record.description).name for record in records]
        whole = Library(names, called.labels.tolist(), [record.codes for record in records])
        return cls(whole.relabelled(np.where(sure, called.labels, "").tolist()), scheme, _RELATIVE, strength)

    @classmethod
    def read(cls, path: Path, scheme: LabelScheme) -> Self:
        """The families of a user's file whose class the model knows."""
        from pvgenome.library import Library

        whole = Library.read(path)
        library = whole.relabelled(list(map(scheme.node_for, whole.labels)))
        if not (count := len(library.names)):
            raise InputError(
                f"No record of the reference {source_name(path)} has a class that the model knows. "
                "Give a library with headers such as >name#LTR/Gypsy."
            )
        left_out = f"; {len(whole.names) - count:,} without a class that the model knows are left out"
        _log.info(f"Reference: {count:,} families of {source_name(path)}{left_out * (count < len(whole.names))}.")
        return cls(library, scheme, "reference", 1.0)

    def apply(self, records: list[Record], scores: Scores, wanted: NDArray[np.bool_]) -> tuple[Scores, Hits]:
        """The scores, with the odds of each matched family's class raised in the ``wanted`` rows, and their hits.

        The log-odds rise by up to 4 with the hit's score, and by up to 8 more with the fraction of the record that
        it covers. So a near-copy decides the class, and a short insertion does not overrule a confident model.
        """
        rows, probabilities = np.flatnonzero(wanted & (scores.calls() >= 0)).tolist(), scores.probabilities.copy()
        found = (
            self.library.best_hits([records[row].codes for row in rows], torch.get_num_threads())
            if rows and self.library.names
            else []
        )
        hits = {row: hit for row, hit in zip(rows, found, strict=False) if hit}
        for row, hit in hits.items():
            covered = (hit.end - hit.start) / len(records[row].codes)
            gain = self.strength * (4 + 8 * covered) * -math.expm1(-hit.bits / 60)
            odds = (probabilities[row] + _FLOOR / probabilities.shape[1]) * np.exp(gain * self._membership[hit.target])
            probabilities[row] = odds / odds.sum()
        return scores._replace(probabilities=probabilities), {row: (self, hit) for row, hit in hits.items()}

    def supports(self, hit: Hit, guess: int) -> bool:
        """Whether the hit's family has the class of that index, or an ancestor of it."""
        return bool(self._membership[hit.target, guess])
