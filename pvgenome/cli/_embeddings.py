"""The plot of ``pvgenome embed``. It lives apart because it imports NumPy and torch."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from pvgenome import analysis
from pvgenome._errors import InputError
from pvgenome.formats import source_name
from pvgenome.labels import known_part

_log = logging.getLogger(__name__)

_MOST_DRAWN = 20_000


class Sample:
    """A seeded, uniform sample of the embedded records, collected while the tables stream past."""

    def __init__(self) -> None:
        self._rng, self._rows, self._seen = np.random.default_rng(0), pd.DataFrame(), 0

    def add(self, table: pd.DataFrame) -> pd.DataFrame:
        """Add the table's rows to the sample, and return the table unchanged."""
        embedded = table.dropna(subset="probability")
        rows = pd.concat([self._rows, embedded.assign(priority=self._rng.random(len(embedded)))], ignore_index=True)
        self._rows, self._seen = rows.nsmallest(_MOST_DRAWN, "priority").sort_index(), self._seen + len(embedded)
        return table

    def plot(self, form: str, source: Path) -> bytes:
        """The plot file, coloured by the input's labels if every record has one, or else by the predicted ones."""
        from pvgenome.plots import disk, disk_page, picture

        rows = self._rows
        if rows.empty:
            raise InputError("No record could be embedded, so there is nothing to draw. The notes give the reasons.")
        given = all(map(known_part, rows["given"]))
        part = f"{len(rows):,} of {self._seen:,} records of " if self._seen > len(rows) else ""
        title = f"{part}{Path(source_name(source)).name}, by {'its own' if given else 'predicted'} labels"
        projection, labels = analysis.project(*analysis.points(rows)), rows["given" if given else "label"]
        _log.info("Drawing %s. %s", title, projection)
        if form == "html":
            return disk_page(projection, rows, labels, title=title).encode(errors="replace")
        return picture(disk(projection, labels, title=title), form)
