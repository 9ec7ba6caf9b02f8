"""Makes a network's probabilities mean what they say, on the validation split."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from pvgenome.evaluation import LabelledSequences
from pvgenome.model import Network
from pvgenome.prediction import Tiles, probabilities

_BOUNDS = 0.25, 4.0
_MOST_ROWS = 4096


def best_temperature(network: Network, valid: LabelledSequences) -> float:
    """The divisor of the logits that gives whole records the least cross-entropy. The network has none yet."""
    known = np.flatnonzero(valid.truth < network.num_classes)
    rows = np.random.default_rng(0).permutation(known)[:_MOST_ROWS]
    tiles = Tiles(network, [valid.sequences[row] for row in rows])
    logits = [np.log(probabilities(network, batch).clip(min=1e-300)) for batch in tiles.batches()]
    if not logits:
        return 1.0
    # Platt's targets: n right answers do not show that the next is certain.
    doubt = 1 / (len(rows) + 2)
    targets = np.full((len(rows), network.num_classes), doubt / (network.num_classes - 1))
    targets[np.arange(len(rows)), valid.truth[rows]] = 1 - doubt

    def loss(temperature: float) -> float:
        scores = tiles.scores(softmax(batch / temperature, axis=1) for batch in logits).probabilities
        return -float(np.nansum(targets * np.log(scores.clip(min=1e-300))))

    return round(float(minimize_scalar(loss, bounds=_BOUNDS, method="bounded", options={"xatol": 1e-3}).x), 3)
