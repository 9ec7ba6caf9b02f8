"""What the search has left of each bin of the whole genome, for the stages that follow it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pvgenome._track_layout import GENOME_BIN_SIZE as BIN
from pvgenome.genome._evidence import SIGNS
from pvgenome.genome._rows import GAP, PartRepeats
from pvgenome.jit import Array, compiled


class Means(NamedTuple):
    """Of some spans: the segmenter's ``probability``, and the fractions that are ``gaps`` or have each of the signs."""

    probability: Array
    gaps: Array
    frames: Array
    long_frames: Array
    host_protein: Array
    element_protein: Array


class Bins:
    """From all parts, in order."""

    def __init__(self, parts: Iterable[PartRepeats]) -> None:
        self.percents, self._signs = map(np.concatenate, zip(*((p.percents, p.signs) for p in parts), strict=True))

    def means(self, spans: Array) -> Means:
        """In each span of the assembly's row."""
        return Means(*_means(self.percents, self._signs, spans).T)

    def overall(self, spans: Array) -> Means:
        """In all of the spans together."""
        return Means(*np.average(self.means(spans), 1, spans[:, 1] - spans[:, 0]))


@compiled
def _means(percents: Array, signs: Array, spans: Array) -> Array:
    means = np.zeros((len(spans), 2 + SIGNS), np.float32)
    for own, span in enumerate(spans):
        first, last = span[0] // BIN, min(-(-span[1] // BIN), len(percents))
        for bin_ in range(first, last):
            means[own, 0] += percents[bin_] / 100 * (percents[bin_] != GAP)
            means[own, 1] += percents[bin_] == GAP
            for sign in range(SIGNS):
                means[own, 2 + sign] += signs[bin_] >> sign & 1
        means[own] /= max(last - first, 1)
    return means
