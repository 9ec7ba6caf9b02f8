"""How much a record is like a model's training records, by shared k-mers, and what that does to its probabilities.

A network that reads composition is confident far from its training data too, and its embedding does not show how far.
"""

import logging
import math
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pvgenome.labels import LabelScheme
from pvgenome.sequence import Codes, Sequences, count_known, kmers
from pvgenome.stored import FamiliarityScale

_log = logging.getLogger(__name__)

_KMERS_PER_BASE = 64  # possible k-mers for each training base, so that chance matches are as rare in any library
_TABLE_BITS = 2**28  # where there are more possible k-mers, only those whose hash lies below this are used
_FEWEST_VALIDATION_RECORDS, _MOST_VALIDATION_RECORDS = 20, 4096
_LOWEST_SCALE, _HIGHEST_SCALE = 0.005, 0.05  # below the first, it is noise; above the second, a record has a relative
_LOWEST_POWER = 0.4
_SKIP = 255  # in the stored gaps between hashes: a step that ends at no hash


def flattened(
    probabilities: NDArray[np.float64], power: NDArray[np.float64] | float, top_levels: NDArray[np.int64]
) -> NDArray[np.float64]:
    """(records, classes), raised to that power and normalised again. ``top_levels`` numbers each class's order.

    The orders are tempered first, and then the classes within each. Otherwise the order with the most superfamilies
    would gain.
    """
    probabilities, under = probabilities.clip(min=1e-300), np.eye(top_levels.max() + 1)[top_levels]
    tops, classes = (probabilities @ under) ** power, probabilities**power
    factors: NDArray[np.float64] = tops / tops.sum(1, keepdims=True) / (classes @ under)
    return classes * factors[:, top_levels]


class Familiarity:
    """The k-mers of the training records, as the ``gaps`` between their sorted hashes: about a byte for each."""

    def __init__(self, scale: FamiliarityScale, gaps: NDArray[np.uint8], scheme: LabelScheme) -> None:
        self._size = min(4**scale.k, _TABLE_BITS)
        if gaps.dtype != np.uint8 or gaps.ndim != 1 or gaps.sum(dtype=np.int64) >= self._size:
            raise ValueError("its training k-mers do not fit their size")
        self.scale, self.gaps = scale, gaps
        self._top_levels = np.unique([scheme.top_level(name) for name in scheme.classes], return_inverse=True)[1]
        self._is_element = np.array([name not in scheme.non_elements for name in scheme.classes])

    @classmethod
    def fit(cls, train: Sequences, valid: Sequences, scheme: LabelScheme, fraction: float) -> Self | None:
        """With the scale below which that fraction of the validation records lies; None if they cannot set one."""
        k = min(max(round(math.log(_KMERS_PER_BASE * len(train.codes), 4)), 10), 16)
        steps = np.diff(_distinct(np.concatenate([_hashes(codes, k) for codes in train])), prepend=np.uint32(0))
        ends = np.cumsum(steps // _SKIP + 1, dtype=np.int64)
        gaps = np.full(ends.max(initial=0), _SKIP, np.uint8)
        gaps[ends - 1] = steps % _SKIP
        familiarity = cls(FamiliarityScale(k=k, similarity=_HIGHEST_SCALE), gaps, scheme)

        rows = np.random.default_rng(0).permutation(len(valid))[:_MOST_VALIDATION_RECORDS]
        similarities = [familiarity.similarity(valid[row]) for row in rows if count_known(valid[row].tobytes()) >= k]
        scale = float(np.quantile(similarities, fraction)) if len(similarities) >= _FEWEST_VALIDATION_RECORDS else 0.0
        if scale < _LOWEST_SCALE:
            _log.info(
                "Too few validation records share k-mers with the training records, so the model will not notice "
                "records that are unlike its training data. Use it only on close relatives of this library."
            )
            return None
        familiarity.scale = FamiliarityScale(k=k, similarity=round(min(scale, _HIGHEST_SCALE), 4))
        return familiarity

    def similarity(self, codes: Codes) -> float:
        """The fraction of the sequence's distinct k-mers that the training records hold, beyond what chance gives.

        Chance is measured on the sequence read backwards, which has the same bases and simple repeats but no relatives.
        """
        return self._fraction_held(codes) - self._fraction_held(codes[::-1])

    def is_unfamiliar(self, similarities: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Which records lie below the scale. NaN, of a record that was not scored, does not."""
        return similarities < self.scale.similarity

    def tempered(self, probabilities: NDArray[np.float64], similarities: NDArray[np.float64]) -> NDArray[np.float64]:
        """(records, classes), raised to a power that falls from 1 at the scale, and normalised again.

        A record whose likeliest class is no element needs no relative, and stays as it is.
        """
        rows = self.is_unfamiliar(similarities) & self._is_element[probabilities.argmax(1)]
        closeness = similarities[rows, None].clip(min=0) / self.scale.similarity
        result = probabilities.copy()
        result[rows] = flattened(probabilities[rows], _LOWEST_POWER + (1 - _LOWEST_POWER) * closeness, self._top_levels)
        return result

    def _fraction_held(self, codes: Codes) -> float:
        hashes = _hashes(codes, self.scale.k)
        return np.count_nonzero(self._table.take(hashes >> 3) >> (hashes & 7) & 1) / max(len(hashes), 1)

    @cached_property
    def _table(self) -> NDArray[np.uint8]:
        """A bit for each hash."""
        hashes = np.cumsum(self.gaps, dtype=np.uint32)[self.gaps != _SKIP]
        table = np.zeros(self._size // 8, np.uint8)
        np.add.at(table, hashes >> 3, (1 << (hashes & 7)).astype(np.uint8))
        return table


def _hashes(codes: Codes, k: int) -> NDArray[np.uint32]:
    """The distinct k-mers of both strands, sorted. An odd factor shuffles them, and no two collide."""
    hashes = (kmers(codes, k, both_strands=True) * 0x2C1B3C6D & 4**k - 1).astype(np.uint32)
    return _distinct(hashes[hashes < _TABLE_BITS])


def _distinct(values: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """As ``np.unique``, which is many times slower."""
    values = np.sort(values)
    return np.concatenate([values[:1], values[1:][values[1:] != values[:-1]]])
