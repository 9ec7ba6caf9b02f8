"""DNA that holds no element, from which a model learns what a genome looks like around them."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from pvgenome._errors import InputError
from pvgenome.datasets._dataset import Dataset, Split
from pvgenome.datasets._splitting import SPLIT_FRACTIONS
from pvgenome.formats import read_contigs
from pvgenome.labels import BACKGROUND
from pvgenome.sequence import UNKNOWN, Codes, Sequences

_log = logging.getLogger(__name__)

BACKGROUND_FILE = "background.fa.gz"
MOST_BACKGROUND = 100_000_000

_LEAST_BACKGROUND = 1000


def with_background(dataset: Dataset, path: Path) -> Dataset:
    """The set with that FASTA's known bases as its background and, if it has no such class, rows cut from them."""
    bases = _read(path)
    if dataset.has_background:
        return replace(dataset, background=bases)
    rng, splits = np.random.default_rng(0), {}
    stretches = np.split(bases, (SPLIT_FRACTIONS.cumsum()[:-1] * len(bases)).astype(int))
    for (name, split), stretch in zip(dataset.splits.items(), stretches, strict=True):
        lengths = split.sequences.lengths.clip(max=len(stretch))
        starts = rng.integers(len(stretch) - lengths + 1)
        rows = [stretch[start : start + length] for start, length in zip(starts, lengths, strict=True)]
        labels = pd.Categorical([*split.labels, *[BACKGROUND] * len(rows)])
        ids = [*split.ids, *(f"{BACKGROUND}_{number}" for number in range(1, len(rows) + 1))]
        splits[name] = Split(Sequences([*split.sequences, *rows]), labels, ids=ids)
    _log.info("Each split gets as many background rows as it has records, of their lengths, from %s.", path)
    return replace(dataset, splits=splits, background=stretches[0])


def elements_and_background(dataset: Dataset) -> tuple[Sequences, Codes]:
    """The training split's rows that are not background, and the known bases that are."""
    train = dataset.splits["train"]
    names = np.array([dataset.class_name(label) for label in train.labels.categories])
    is_background = (names == BACKGROUND)[train.labels.codes]
    elements = Sequences(train.sequences[index] for index in np.flatnonzero(~is_background).tolist())
    if dataset.background is not None:
        return elements, dataset.background
    bases = train.sequences.codes[is_background.repeat(train.sequences.lengths)]
    return elements, bases[bases != UNKNOWN]


def _read(path: Path) -> Codes:
    known = bytearray()
    for contig in read_contigs(path):
        known += contig.codes.tobytes().replace(bytes([UNKNOWN]), b"")
        if len(known) > MOST_BACKGROUND:
            _log.info(f"Only the first {MOST_BACKGROUND:,} known bases of {path} serve as background.")
            del known[MOST_BACKGROUND:]
            break
    if len(known) < _LEAST_BACKGROUND:
        raise InputError(f"{path} has {len(known)} known bases, and a background needs {_LEAST_BACKGROUND:,} or more.")
    return np.frombuffer(known, np.uint8)
