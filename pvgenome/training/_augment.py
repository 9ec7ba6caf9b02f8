"""Random changes to training sequences, which stand for the decay and truncation of real copies."""

import numpy as np

from pvgenome.config._schema import TrainingConfig
from pvgenome.sequence._alphabet import UNKNOWN, Codes

_SHORTEST_CROP = 40


def augment(row: Codes, config: TrainingConfig, window: int, rng: np.random.Generator) -> Codes:
    """A changed copy of ``row`` that fits the window."""
    row = _within(_cropped(row, config.crop, rng), window, rng)
    # Each copy has its own age, so its rates lie anywhere from 0 to twice the configured mean.
    age = 2 * rng.random()
    row = _with_indels(row, age * config.indels, rng)
    return _within(_with_substitutions(row, age * config.substitutions, rng), window, rng)


def decoy(length: int, rng: np.random.Generator) -> Codes:
    """DNA that is no element: a tandem repeat of up to six bases, or random bases of a random composition."""
    if rng.random() < 0.5:
        return np.resize(rng.integers(4, size=rng.integers(1, 7), dtype=np.uint8), length)
    return rng.choice(4, size=length, p=rng.dirichlet([4, 4, 4, 4])).astype(np.uint8)


def _within(row: Codes, window: int, rng: np.random.Generator) -> Codes:
    if len(row) <= window:
        return row
    start = rng.integers(len(row) - window + 1)
    return row[start : start + window]


def _cropped(row: Codes, share: float, rng: np.random.Generator) -> Codes:
    most = min(share * len(row), (len(row) - _SHORTEST_CROP) / 2)
    if most < 1:
        return row
    return row[int(most * rng.random()) : len(row) - int(most * rng.random())]


def _with_indels(row: Codes, rate: float, rng: np.random.Generator) -> Codes:
    """Bases are dropped or doubled, as by slippage. The first is kept, so that no row ends up empty."""
    draw = rng.random(len(row))
    copies = 1 + (draw < rate / 2) - (draw > 1 - rate / 2)
    copies[0] = 1
    return row.repeat(copies)


def _with_substitutions(row: Codes, rate: float, rng: np.random.Generator) -> Codes:
    """Half are transitions (A-G, C-T), which in these codes flip the second bit."""
    hit = np.flatnonzero((rng.random(len(row)) < rate) & (row != UNKNOWN))
    changed = row.copy()
    changed[hit] ^= np.array([1, 2, 2, 3], dtype=np.uint8)[rng.integers(4, size=len(hit))]
    return changed
