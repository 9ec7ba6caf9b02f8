"""The module that turns DNA into tracks of evidence, by searching a model's look-up tables."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from pvgenome._track_layout import TRACK_SCALE, track_kinds
from pvgenome.model._rows import as_base_codes
from pvgenome.model._upload import uploaded
from pvgenome.sequence import UNKNOWN, Sequences, canonical

if TYPE_CHECKING:
    from pvgenome.features import Found, Tables


class Tracks(NamedTuple):
    """The evidence for a batch: ``values`` (bins of all rows, tracks) as uint8, and each row's number of ``bins``."""

    values: Tensor
    bins: Tensor

    @classmethod
    def of(cls, found: Found) -> Tracks:
        """Those of a search."""
        return cls(torch.from_numpy(found.tracks), torch.from_numpy(found.bins))


class EvidenceSearch(nn.Module):
    """Holds the look-up tables, and has no parameters. The search runs on the CPU, and passes no gradient.

    Args:
        kinds: Which of ``dna``, ``protein`` and ``structure`` the network may read. The other tracks are zero.
        labels: The number of nodes in the tree of labels.
        gapped: Whether weak protein hits are extended across gaps.
    """

    tables: Tables
    _factors: Tensor

    def __init__(self, kinds: Collection[str], labels: int, *, gapped: bool) -> None:
        super().__init__()
        self.labels, self._gapped = labels, gapped
        factors = [(kind in kinds) / TRACK_SCALE for kind in track_kinds(labels)]
        self.register_buffer("_factors", torch.tensor(factors, dtype=torch.float32, device="cpu"), persistent=False)
        self.width = len(factors)

    def search(self, x: Tensor, lengths: Tensor | None) -> Found:
        """Search codes or one-hot DNA. Each row is read on its canonical strand, so both give the same tracks."""
        from pvgenome.features import search

        codes: NDArray[np.uint8] = as_base_codes(x).clamp_max(UNKNOWN).to("cpu", torch.uint8).numpy()
        ends = [codes.shape[1]] * len(codes) if lengths is None else lengths.tolist()
        rows = Sequences(
            np.frombuffer(canonical(row[:end].tobytes()), np.uint8) for row, end in zip(codes, ends, strict=True)
        )
        return search(self.tables, rows.codes, rows.starts, rows.lengths, torch.get_num_threads(), gapped=self._gapped)

    def forward(self, x: Tensor, lengths: Tensor | None, tracks: Tracks | None = None) -> tuple[Tensor, Tensor]:
        """Floats (bins of all rows, tracks), and each row's number of bins. Given ``tracks``, nothing is searched."""
        tracks = Tracks.of(self.search(x, lengths)) if tracks is None else tracks
        values, bins = uploaded(tracks, x.device)
        return values * self._factors, bins
