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

_MOST_DRAWN, _MOST_ON_A_PAGE = 20_000, 100_000


class Sample:
    """A seeded, uniform sample of the embedded records, collected while the tables stream past.

    ``form`` is the plot's file format. ``names`` has the model's classes by the labels that its training files wrote.
    """

    def __init__(self, form: str, names: dict[str, str]) -> None:
        self._form, self._names, self._size = form, names, _MOST_ON_A_PAGE if form == "html" else _MOST_DRAWN
        self._rng, self._seen = np.random.default_rng(0), 0
        self._pieces: list[pd.DataFrame] = []

    def add(self, table: pd.DataFrame) -> pd.DataFrame:
        """Add the table's rows to the sample, and return the table unchanged."""
        embedded = table.dropna(subset="probability" if "label" in table else "value")
        self._pieces.append(embedded.assign(priority=self._rng.random(len(embedded))))
        self._seen += len(embedded)
        if sum(map(len, self._pieces)) > 1.25 * self._size:
            self._pieces = [self._rows()]
        return table

    def _rows(self) -> pd.DataFrame:
        return pd.concat(self._pieces, ignore_index=True).nsmallest(self._size, "priority").sort_index()

    def plot(self, source: Path) -> bytes:
        """The plot file, coloured by the input's labels if every record has one, or else by the predicted ones."""
        from pvgenome.plots import disk, disk_page, picture

        rows = self._rows()
        if rows.empty:
            raise InputError("No record could be embedded, so there is nothing to draw. The notes give the reasons.")
        if "label" not in rows:  # a regression's records are coloured by the fifths of their predicted values
            fifths = pd.qcut(rows.value, 5, precision=2, duplicates="drop").astype(str)
            rows = rows.assign(label=fifths, given="", probability=np.nan)
        rows["given"] = [self._names.get(label, label) for label in rows["given"]]
        given = all(map(known_part, rows["given"]))
        part = f"{len(rows):,} of {self._seen:,} records of " if self._seen > len(rows) else ""
        title = f"{part}{Path(source_name(source)).name}, by {'its own' if given else 'predicted'} labels"
        projection, labels = analysis.project(*analysis.points(rows)), rows["given" if given else "label"]
        _log.info("Drawing %s. %s", title, projection)
        if self._form == "html":
            return disk_page(projection, rows, labels, title=title).encode(errors="replace")
        return picture(disk(projection, labels, title=title), self._form)
