"""Says which files a data set was read from."""

import logging

from pvgenome.datasets._dataset import Dataset, describe
from pvgenome.datasets._locate import Source

_log = logging.getLogger(__name__)


def announce(dataset: Dataset, source: Source) -> Dataset:
    """Log one line that says what the data set is, and give it back."""
    rows = ", ".join(f"{len(split.labels):,} {name}" for name, split in dataset.splits.items())
    folder = next(iter(source.files.values())).parent
    where = "" if source.place == "bundled" else f" in {folder}"
    doubt = ""
    if source.entry and dataset.origin == "local":
        doubt = f" This is not TEB, whose row counts are {', '.join(f'{n:,}' for n in source.entry.rows)}."
    _log.info("Data: %s%s; rows: %s.%s", describe(dataset.name, dataset.origin), where, rows, doubt)
    return dataset
