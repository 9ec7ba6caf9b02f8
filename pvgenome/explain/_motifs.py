"""The first layer's filters as motifs."""

import numpy as np
import torch

from pvgenome.analysis import Floats
from pvgenome.model import Network

_RELATIVE_SCORE = 0.8
_BISECTIONS = 40


def filter_motifs(network: Network) -> Floats:
    """(filters, width, 4): the bases of the random DNA to which each filter responds strongly.

    A filter's response rises with the sum of its weights at the window's bases. Among windows with a given high sum,
    the bases at each position are found in proportion to exp(beta weight). Beta is set so that the sum lies 80% of
    the way from its mean to its greatest value.
    """
    with torch.no_grad():
        weights = network.first_filters().mT.to("cpu", torch.float64).numpy()
    loss = weights.max(-1, keepdims=True) - weights
    loss /= loss.mean((1, 2), keepdims=True).clip(min=1e-300)
    low, high = np.zeros((len(loss), 1, 1)), np.full((len(loss), 1, 1), 64.0)
    for _ in range(_BISECTIONS):
        beta = (low + high) / 2
        probabilities: Floats = np.exp(-beta * loss)
        probabilities /= probabilities.sum(-1, keepdims=True)
        weak = (probabilities * loss).sum(-1, keepdims=True).mean(1, keepdims=True) > 1 - _RELATIVE_SCORE
        low, high = np.where(weak, beta, low), np.where(weak, high, beta)
    return probabilities


def meme_text(motifs: Floats, *, both_strands: bool) -> str:
    """MEME's minimal format. Readers round probabilities to counts out of ``nsites``, so that is large."""
    lines = ["MEME version 4", "", "ALPHABET= ACGT", "", "strands: + -" if both_strands else "strands: +", ""]
    lines += ["Background letter frequencies", "A 0.25 C 0.25 G 0.25 T 0.25", ""]
    for number, motif in enumerate(motifs, start=1):
        lines.append(f"MOTIF filter_{number}")
        lines.append(f"letter-probability matrix: alength= 4 w= {len(motif)} nsites= 1000 E= 0")
        lines += [*(" ".join(f"{probability:.6f}" for probability in position) for position in motif), ""]
    return "\n".join(lines) + "\n"
