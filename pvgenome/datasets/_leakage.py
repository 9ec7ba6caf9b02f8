"""Keeps the records that a model learns from out of the splits that score it."""

import hashlib
import logging
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from pvgenome._errors import InputError
from pvgenome.config import TrainingConfig
from pvgenome.datasets._dataset import Dataset
from pvgenome.sequence import Codes, canonical

_log = logging.getLogger(__name__)

Digests = NDArray[np.int64]

NO_DIGESTS: Digests = np.zeros(0, np.int64)


def digests(rows: Iterable[Codes]) -> Digests:
    """A number for each sequence, which only it and its reverse complement have. Model files store these."""
    hashes = (hashlib.blake2b(canonical(row.tobytes()), digest_size=8).digest() for row in rows)
    return np.frombuffer(b"".join(hashes), "<i8")


def without_leaks(dataset: Dataset, config: TrainingConfig, learned: Digests = NO_DIGESTS) -> Dataset:
    """The set with each sequence in one split only, and with none of the ``learned`` ones held out.

    A shared sequence stays in the later split, so that a benchmark's test split stays whole. A split that was given
    twice is meant, and stays.
    """
    if config.splits_as_given:
        return dataset
    kept, later = {}, NO_DIGESTS
    for name, split in reversed(dataset.splits.items()):
        own = digests(split.sequences)
        known, shared = np.isin(own, NO_DIGESTS if name == "train" else learned), np.isin(own, later)
        if known.all():
            raise InputError(
                f"The initial model has already learned every {name} record of {dataset.name}, so none can score it. "
                "Give records that it has not seen, or add --set splits_as_given=true for scores on its training data."
            )
        if (known | shared).all():
            _log.warning(f"The {name} split is given again in a later split, so the later one is not held out.")
            shared[:] = False
        for rows, why in ((known, "the initial model has learned them"), (shared, "a later split has them too")):
            if rows.any():
                _log.info(f"{rows.sum():,} of {len(rows):,} {name} rows are left out, as {why}.")
        kept[name] = ~known & ~shared
        later = np.append(later, own[kept[name]])
    return dataset.keeping(kept)
