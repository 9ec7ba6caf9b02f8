"""Notices when much of a file is unlike anything that the model was trained on."""

import logging

import numpy as np
import pandas as pd

from pvgenome.labels import LabelScheme

_log = logging.getLogger(__name__)

UNFAMILIAR_NOTE = "unlike the training data"

_FEWEST_RECORDS, _WORRYING_FRACTION = 10, 0.5


class Unfamiliar:
    """Counts the scored records of a file, and those of them that are unlike the training data."""

    def __init__(self) -> None:
        self._scored = self._unfamiliar = 0

    def count(self, scheme: LabelScheme, table: pd.DataFrame) -> None:
        """Add a piece of the table of predictions."""
        self._scored += int(table.probability.notna().sum())
        unfamiliar = np.array([UNFAMILIAR_NOTE in note for note in table.note], bool)
        if "evidence" in table:  # a match in the user's reference makes up for the training data
            unfamiliar = (unfamiliar & (table.evidence == "")) | (table.evidence == "composition")
        recognised = table.label.isin(scheme.non_elements)  # a simple repeat needs no relative
        self._unfamiliar += int((unfamiliar & ~recognised).sum())

    def warn(self) -> None:
        """Give one warning, if they are many."""
        if self._unfamiliar >= max(_FEWEST_RECORDS, _WORRYING_FRACTION * self._scored):
            _log.warning(
                f"{self._unfamiliar:,} of {self._scored:,} records are unlike the model's training data, so fewer get "
                "a class, and those classes are less reliable. A labelled library of a related species would help: "
                "give it as --reference."
            )
