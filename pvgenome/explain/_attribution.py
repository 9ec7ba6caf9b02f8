"""How much each base of one window adds to one logit."""

from collections.abc import Collection
from functools import cache
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from pvgenome.analysis import Floats
from pvgenome.model import Network, exact_inference, one_hot
from pvgenome.sequence import UNKNOWN, Codes

_NODES, _FIRST_PIECES, _MOST_PIECES = 4, 4, 128
_VALUES_AT_ONCE = 2**22


class Integral(NamedTuple):
    """``shares`` (length) should sum to ``change``, by which the logit rises along the path."""

    shares: Floats
    change: float

    @classmethod
    def total(cls, parts: Collection[Self]) -> Self:
        """Their sum."""
        return cls(np.sum([part.shares for part in parts], axis=0), sum(part.change for part in parts))

    @property
    def error(self) -> float:
        """By how much they do not."""
        return float(abs(self.shares.sum() - self.change))

    @property
    def tolerance(self) -> float:
        """1% of the change, or 0.005."""
        return max(0.01 * abs(self.change), 0.005)


def mutagenesis(network: Network, codes: Codes, target: int) -> Floats:
    """(length, 4): the change in the logit if that position becomes A, C, G or T."""
    row, changes = torch.tensor(codes, device=network.device), np.zeros((len(codes), 4))
    positions, bases = np.nonzero(codes[:, None] != np.arange(4))
    size = network.rows_at_once(len(codes))
    with exact_inference():
        logit = network(row.unsqueeze(0))[0, target]
        for start in range(0, len(positions), size):
            at, base = positions[start : start + size], bases[start : start + size]
            mutants = row.repeat(len(at), 1)
            mutants[torch.arange(len(at)), torch.tensor(at)] = torch.tensor(base).to(row)
            changes[at, base] = (network(mutants)[:, target] - logit).cpu().numpy()
    return changes


def integrated_gradients(network: Network, codes: Codes, target: int) -> Integral:
    """Along the straight path from unknown bases (all zeros) to the sequence.

    The logit is known at the ends of each piece of the path, so the piece that misses its change most is halved.
    """
    with exact_inference():
        path = _Path(network, codes, target)
        pieces = {span: path.integral(*span) for span in pairwise(np.linspace(0, 1, _FIRST_PIECES + 1).tolist())}
        while True:
            whole = Integral.total(pieces.values())
            if len(pieces) >= _MOST_PIECES or sum(piece.error for piece in pieces.values()) <= whole.tolerance:
                return whole
            start, end = max(pieces, key=lambda span: pieces[span].error)
            del pieces[start, end]
            pieces |= {span: path.integral(*span) for span in pairwise([start, (start + end) / 2, end])}


class _Path:
    """Counting words has no gradient, so the word counts move along a straight path of their own."""

    def __init__(self, network: Network, codes: Codes, target: int) -> None:
        self._network, self._target, self._row = network, target, torch.tensor(codes, device=network.device)
        ends = torch.stack([torch.full_like(self._row, UNKNOWN), self._row])
        self._x = one_hot(ends[1:], next(network.parameters()).dtype)
        self._words = network.spectrum(ends, None) if network.spectrum else self._x.new_zeros(2, 0)
        self._rule = torch.tensor(np.column_stack(np.polynomial.legendre.leggauss(_NODES))).to(self._x)
        self._at_once = max(_VALUES_AT_ONCE // (max(network.config.widths) * len(codes)), 1)
        self._logit = cache(lambda along: float(self._logits(*self._at(self._x.new_tensor([along])))))

    def integral(self, start: float, end: float) -> Integral:
        """By a Gauss-Legendre rule."""
        half, shares = (end - start) / 2, torch.zeros_like(self._x[0, 0])
        for nodes, weights in (part.T for part in self._rule.split(self._at_once)):
            inputs = [part.requires_grad_() for part in self._at(start + half * (nodes + 1))]
            with torch.enable_grad():
                total = self._logits(*inputs) @ (half * weights)
                on_bases, on_words = torch.autograd.grad(total, inputs, materialize_grads=True)
            shares += (on_bases * self._x).sum((0, 1))
            if spectrum := self._network.spectrum:
                shares += spectrum.shares(self._row, on_words.sum(0) * (self._words[1] - self._words[0]))
        return Integral(shares.to("cpu", torch.float64).numpy(), self._logit(end) - self._logit(start))

    def _at(self, along: Tensor) -> tuple[Tensor, Tensor]:
        return along.view(-1, 1, 1) * self._x, torch.lerp(self._words[0], self._words[1], along.view(-1, 1))

    def _logits(self, x: Tensor, words: Tensor) -> Tensor:
        return self._network.classify(self._network.embed_with_words(x, words))[:, self._target]
