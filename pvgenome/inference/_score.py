"""Class probabilities of whole records: the one path of prediction, validation and evaluation."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from pvgenome._errors import NotFiniteError
from pvgenome.model._network import Network
from pvgenome.sequence._alphabet import Codes, canonical, count_known, one_hot
from pvgenome.sequence._record import why_unscorable

# A batch's bounds, with padding: its bases, and the values that one strand makes in the widest layer.
_BATCH_BASES = 2**15
_BATCH_VALUES = 2**24
_CHROMOSOME_SIZED = 100_000


class Scores(NamedTuple):
    """``probabilities`` is (records, classes), and NaN in the row of a record that was not scored."""

    probabilities: NDArray[np.float64]
    notes: list[str]

    def calls(self) -> NDArray[np.int64]:
        """The likeliest class of each record, or -1 where there is none."""
        return np.where(np.isnan(self.probabilities[:, 0]), -1, self.probabilities.argmax(1))


def score(network: Network, rows: Sequence[Codes]) -> Scores:
    """Score each record as the mean over its windows, weighted by their known bases. The network is in eval mode."""
    notes = [why_unscorable(row) for row in rows]
    # Equal windows are scored once, so that they get equal scores to the last bit.
    owners: defaultdict[bytes, list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        if not notes[index]:
            # One strand stands for both, so that a reverse complement is cut at the same places.
            windows = _windows(canonical(row) if network.config.strand == "both" else row, network.window)
            for window in windows:
                owners[window.tobytes()].append(index)
            notes[index] = _tiling_note(len(row), len(windows), network.window)

    totals = np.zeros((len(rows), network.num_classes))
    for batch in _batches(network, sorted(owners, key=len, reverse=True)):
        windows = [np.frombuffer(tile, dtype=np.uint8) for tile in batch]
        for tile, window, probabilities in zip(batch, windows, _probabilities(network, windows), strict=True):
            weighted = count_known(window) * probabilities
            for index in owners[tile]:
                totals[index] += weighted
    mass = totals.sum(1, keepdims=True)
    return Scores(totals / np.where(mass > 0, mass, np.nan), notes)


def _windows(row: Codes, window: int) -> list[Codes]:
    """The fewest full windows that cover every base, evenly spaced."""
    if len(row) <= window:
        return [row]
    steps = math.ceil(len(row) / window) - 1
    starts = (step * (len(row) - window) // steps for step in range(steps + 1))
    return [row[start : start + window] for start in starts]


def _tiling_note(length: int, windows: int, window: int) -> str:
    if windows == 1:
        return ""
    note = f"tiled: mean of {windows} windows of {window} bases"
    if length >= _CHROMOSOME_SIZED:
        note += "; one label says little about so long a record: to find its elements scan it piece by piece"
    return note


def _batches(network: Network, tiles: list[bytes]) -> Iterator[list[bytes]]:
    """Runs of tiles, which come longest first, that fit the budget once padded."""
    budget = min(_BATCH_BASES, _BATCH_VALUES // max(network.config.widths))
    start = 0
    while start < len(tiles):
        length = network.window if network.config.readout == "flatten" else len(tiles[start])
        size = max(1, budget // length)
        yield tiles[start : start + size]
        start += size


@torch.no_grad()
def _probabilities(network: Network, windows: list[Codes]) -> NDArray[np.float64]:
    x, lengths = (torch.from_numpy(array).to(network.device) for array in one_hot(windows))
    # TF32, cuDNN's default, keeps three digits, and a score would then depend on its batch's shape.
    with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
        logits = network(x, lengths)
    if not logits.isfinite().all():
        raise NotFiniteError("The network gave a score that is not finite. Train with a lower training.learning_rate.")
    probabilities: NDArray[np.float64] = logits.cpu().double().softmax(-1).numpy()
    return probabilities
