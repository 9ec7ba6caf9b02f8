"""How much each base of one window adds to one logit."""

from collections.abc import Collection
from functools import cache
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from pvgenome.analysis import Floats
from pvgenome.model import Network, Substitutions, exact_inference, one_hot
from pvgenome.sequence import UNKNOWN, Codes

_NODES, _FIRST_PIECES, _MOST_PIECES = 4, 4, 128
_VALUES_AT_ONCE = 2**22


class Integral(NamedTuple):
    """``importances`` (length) should sum to ``change``, the logit's rise along the path."""

    importances: Floats
    change: float

    @classmethod
    def total(cls, parts: Collection[Self]) -> Self:
        """The integral over all the pieces of a path."""
        return cls(np.sum([part.importances for part in parts], axis=0), sum(part.change for part in parts))

    @property
    def error(self) -> float:
        """How far the sum of the importances is from the change."""
        return float(abs(self.importances.sum() - self.change))

    @property
    def tolerance(self) -> float:
        """1% of the change, or 0.005."""
        return max(0.01 * abs(self.change), 0.005)


def mutagenesis(network: Network, codes: Codes, target: int) -> Floats:
    """(length, 4): the change in the logit if that position becomes A, C, G or T."""
    row, changes = torch.tensor(codes, device=network.device), np.zeros((len(codes), 4))
    positions, bases = np.nonzero(codes[:, None] != np.arange(4))
    with exact_inference():
        logit = network(row.unsqueeze(0))[0, target]
        variants = Substitutions(network, row)
        for start in range(0, len(positions), variants.at_once):
            at, base = positions[start : start + variants.at_once], bases[start : start + variants.at_once]
            logits = variants.logits(torch.tensor(at, device=row.device), torch.tensor(base).to(row))
            changes[at, base] = (logits[:, target] - logit).cpu().numpy()
    return changes


def integrated_gradients(network: Network, codes: Codes, target: int) -> Integral:
    """Along the straight path from unknown bases (all zeros) to the sequence.

    The logit is known at the ends of each piece of the path, so each piece's error is too.
    The piece with the largest error is halved, until the errors sum to less than the tolerance.
    """
    with exact_inference():
        path = _Path(network, codes, target)
        pieces = {span: path.integral(*span) for span in pairwise(np.linspace(0, 1, _FIRST_PIECES + 1).tolist())}
        for _ in range(_MOST_PIECES - _FIRST_PIECES):  # a piece in which the logit jumps keeps its error, however small
            if sum(piece.error for piece in pieces.values()) <= Integral.total(pieces.values()).tolerance:
                break
            start, end = max(pieces, key=lambda span: pieces[span].error)
            del pieces[start, end]
            pieces |= {span: path.integral(*span) for span in pairwise([start, (start + end) / 2, end])}
        return Integral.total(pieces.values())


class _Path:
    """Counting k-mers has no gradient, so their features move along a straight path of their own."""

    def __init__(self, network: Network, codes: Codes, target: int) -> None:
        self._network, self._target, self._row = network, target, torch.tensor(codes, device=network.device)
        ends = torch.stack([torch.full_like(self._row, UNKNOWN), self._row])
        self._x = one_hot(ends[1:], next(network.parameters()).dtype)
        self._kmers = network.spectrum(ends, None) if network.spectrum else self._x.new_zeros(2, 0)
        self._rule = torch.tensor(np.column_stack(np.polynomial.legendre.leggauss(_NODES))).to(self._x)
        self._at_once = max(_VALUES_AT_ONCE // (max(network.config.widths) * len(codes)), 1)
        self._logit = cache(lambda fraction: float(self._logits(*self._at(self._x.new_tensor([fraction])))))

    def integral(self, start: float, end: float) -> Integral:
        """By a Gauss-Legendre rule."""
        half, importances = (end - start) / 2, torch.zeros_like(self._x[0, 0])
        for nodes, weights in (part.T for part in self._rule.split(self._at_once)):
            inputs = [part.requires_grad_() for part in self._at(start + half * (nodes + 1))]
            with torch.enable_grad():
                total = self._logits(*inputs) @ (half * weights)
                on_bases, on_kmers = torch.autograd.grad(total, inputs, materialize_grads=True)
            importances += (on_bases * self._x).sum((0, 1))
            if spectrum := self._network.spectrum:
                importances += spectrum.attribute_to_bases(
                    self._row, on_kmers.sum(0) * (self._kmers[1] - self._kmers[0])
                )
        return Integral(importances.to("cpu", torch.float64).numpy(), self._logit(end) - self._logit(start))

    def _at(self, fraction: Tensor) -> tuple[Tensor, Tensor]:
        return fraction.view(-1, 1, 1) * self._x, torch.lerp(self._kmers[0], self._kmers[1], fraction.view(-1, 1))

    def _logits(self, x: Tensor, kmers: Tensor) -> Tensor:
        network = self._network
        logits: Tensor = network.classify(network.embed(x, kmer_features=kmers)) if network.spectrum else network(x)
        return logits[:, self._target]
