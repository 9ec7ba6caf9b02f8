"""Class probabilities of whole records: the one path of prediction, validation and evaluation."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from pvgenome._errors import NotFiniteError
from pvgenome.model import Network, Tracks, exact_inference, uploaded
from pvgenome.prediction._novelty import UNFAMILIAR_NOTE
from pvgenome.sequence import Codes, canonical, count_known, padded, why_unscorable

_CHROMOSOME_SIZED = 100_000
# ``annotate`` has a thread for each core. They search at once, but a batch takes gigabytes of a GPU, so they queue.
_GPU_TURN = threading.Lock()


class Scores(NamedTuple):
    """``probabilities`` is (records, classes), and NaN in the row of a record that was not scored.

    For a regression, its one column has the predicted values. A network with evidence also gives ``matches``, as
    ``evidence.Found`` has them, on each record's own strand.
    """

    probabilities: NDArray[np.float64]
    notes: list[str]
    matches: NDArray[np.float32] | None = None

    def calls(self) -> NDArray[np.int64]:
        """The likeliest class of each record, or -1 where there is none."""
        return np.where(np.isnan(self.probabilities[:, 0]), -1, self.probabilities.argmax(1))

    def known(self) -> NDArray[np.float64]:
        """The probabilities, with zeros for a record that was not scored, which so reaches no threshold."""
        return np.nan_to_num(self.probabilities)


@contextmanager
def evaluation_mode(network: torch.nn.Module) -> Iterator[None]:
    """Put the network in evaluation mode for the block, and afterwards each module back in the mode it was in."""
    training = [module for module in network.modules() if module.training]
    if training:
        network.eval()
    try:
        yield
    finally:
        for module in training:
            module.training = True


def score(network: Network, rows: Sequence[Codes], *, tempered: bool = True) -> Scores:
    """Score each record as the mean over its windows, weighted by their known bases, in evaluation mode.

    Unless ``tempered`` is off, the network is less sure of records that are unlike its training data.
    """
    tiles = Tiles(network, rows)
    with evaluation_mode(network):
        scores = tiles.scores(tiles.results(lambda *batch, **evidence: outputs(network, network(*batch, **evidence))))
    return tiles.tempered(scores) if tempered else scores


class Tiles:
    """The distinct windows of some records. Equal windows are scored once, so their scores are identical."""

    def __init__(self, network: Network, rows: Sequence[Codes]) -> None:
        self._network, self.notes = network, []
        owners: list[int] = []
        tiles: list[bytes] = []
        self._origins: list[tuple[int, int, bool]] = []  # where each window lies in its record, and if it is reversed
        both, window = network.config.strand == "both", network.window
        for index, row in enumerate(map(np.ndarray.tobytes, rows)):
            if not (note := why_unscorable(row)):
                # One strand stands for both, so that a reverse complement is cut at the same places.
                strand = canonical(row) if both else row
                starts = window_starts(len(row), window)
                windows = [strand[start : start + window] for start in starts]
                if network.evidence:
                    self._origins += _origins(row, strand, starts, windows)
                tiles += windows
                owners += [index] * len(windows)
                note = _tiling_note(len(row), len(windows), window)
            self.notes.append(note)
        self._distinct = sorted(dict.fromkeys(tiles), key=len, reverse=True)
        place = {tile: index for index, tile in enumerate(self._distinct)}
        self._places, self._owners = np.array([place[tile] for tile in tiles]), np.array(owners, np.int64)
        self._weights = np.array(list(map(count_known, tiles)))
        self._matches = [np.zeros((0, 2, network.evidence.labels, 4), np.float32)] if network.evidence else []

    def batches(self) -> Iterator[list[bytes]]:
        """Runs of windows, longest first, that fit the network's budget once padded."""
        start = 0
        while start < len(self._distinct):
            size = self._network.rows_at_once(len(self._distinct[start]))
            yield self._distinct[start : start + size]
            start += size

    def results(self, function: Callable[..., NDArray[np.float64]]) -> Iterator[NDArray[np.float64]]:
        """The function of each batch's codes, lengths and any ``tracks``, whose matches are kept."""
        network = self._network
        for batch in self.batches():
            inputs, evidence = list(map(torch.from_numpy, padded(batch))), {}
            if network.evidence:
                evidence["tracks"] = Tracks.of(found := network.evidence.search(*inputs))
                self._matches.append(found.matches)
            with exact_inference(), _GPU_TURN if evidence and network.device.type != "cpu" else nullcontext():
                result = function(*uploaded(inputs, network.device), **evidence)
            yield result

    def tiled(self) -> NDArray[np.bool_]:
        """Which records have several windows."""
        return np.bincount(self._owners, minlength=len(self.notes)) > 1

    def means(self, results: Iterable[NDArray[np.float64]], width: int) -> NDArray[np.float64]:
        """Each record's weighted mean of its windows' values, from (windows, width) for each batch."""
        totals = np.zeros((len(self.notes), width))
        places, owners, weights, start = self._places, self._owners, self._weights, 0
        for result in results:
            here = (places >= start) & (places < start + len(result))
            np.add.at(totals, owners[here], weights[here, None] * result[places[here] - start])
            start += len(result)
        total_weights = np.bincount(owners, weights, len(totals))[:, None]
        return totals / np.where(total_weights > 0, total_weights, np.nan)

    def matches(self) -> NDArray[np.float32] | None:
        """Each record's best matches, in its own coordinates, once ``results`` has searched every window."""
        if not self._network.evidence:
            return None
        from pvgenome.features import best_of_windows

        origins = np.array(self._origins, np.int64).reshape(-1, 3)
        windows = np.concatenate(self._matches)[self._places.astype(np.int64)]
        return np.asarray(best_of_windows(windows, self._owners, origins, len(self.notes)))

    def scores(self, results: Iterable[NDArray[np.float64]]) -> Scores:
        """The records' scores, from the ``probabilities`` of each batch."""
        return Scores(self.means(results, self._network.num_classes), self.notes, self.matches())

    def tempered(self, scores: Scores) -> Scores:
        """The scores, with lower probabilities and a note for the records that are unlike the training data."""
        if (unmatched := self._network.unmatched) and scores.matches is not None:
            return scores._replace(probabilities=unmatched.tempered(scores.probabilities, scores.matches))
        if (familiarity := self._network.familiarity) is None:
            return scores
        of_windows = np.array([familiarity.similarity(np.frombuffer(tile, np.uint8)) for tile in self._distinct])
        similarities, notes = self.means([of_windows[:, None]] if self._distinct else [], 1)[:, 0], list(scores.notes)
        for row in np.flatnonzero(familiarity.is_unfamiliar(similarities)):
            notes[row] = "; ".join(filter(None, [UNFAMILIAR_NOTE, notes[row]]))
        return Scores(familiarity.tempered(scores.probabilities, similarities), notes)


def _origins(row: bytes, strand: bytes, starts: Sequence[int], windows: list[bytes]) -> list[tuple[int, int, bool]]:
    """Each window's start and end in ``row``, and whether it is searched on the other strand than the row's."""
    flipped, size = strand != row, len(windows[0])
    firsts = [len(row) - start - size if flipped else start for start in starts]
    if len(windows) == 1:
        return [(0, size, flipped)]
    return [
        (at, at + size, flipped != (canonical(window) != window)) for at, window in zip(firsts, windows, strict=True)
    ]


def window_starts(length: int, window: int) -> Sequence[int]:
    """Where the fewest full windows start that cover every base, evenly spaced."""
    if length <= window:
        return (0,)
    steps = math.ceil(length / window) - 1
    return [step * (length - window) // steps for step in range(steps + 1)]


def _tiling_note(length: int, windows: int, window: int) -> str:
    if windows == 1:
        return ""
    note = f"tiled: mean of {windows} windows of {window} bases"
    if length >= _CHROMOSOME_SIZED:
        note += "; one label says little about so long a record: to find its elements use pvgenome scan"
    return note


def probabilities(network: Network, windows: list[bytes]) -> NDArray[np.float64]:
    """(windows, classes)."""
    with exact_inference():
        return outputs(network, network(*as_batch(network, windows)))


def as_batch(network: Network, windows: list[bytes]) -> tuple[torch.Tensor, ...]:
    """The windows' codes and lengths, on the network's device."""
    return uploaded(list(map(torch.from_numpy, padded(windows))), network.device)


def outputs(network: Network, logits: torch.Tensor) -> NDArray[np.float64]:
    """The probabilities or a regression's values, if the logits are finite."""
    logits = logits.cpu()
    if not logits.isfinite().all():
        raise NotFiniteError("The network gave a score that is not finite. Train with a lower training.learning_rate.")
    result: NDArray[np.float64] = (
        logits.double() if network.config.regression else logits.double().softmax(-1)
    ).numpy()
    return result
