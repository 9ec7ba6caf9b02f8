"""The segmenter: a small network that joins the tracks along a genome, and says how much of each bin is repeat."""

from pathlib import Path

import torch
from torch import Tensor, nn

from pvgenome import nn as pvnn
from pvgenome._shipped import DATA
from pvgenome._track_layout import GENOME_BIN_SIZE, GENOME_TRACKS
from pvgenome.model._archive import read_archive, write_archive

SHIPPED_SEGMENTER = DATA / "segmenter.safetensors"

_KEY, _FORMAT = "pvgenome-segmenter", 1
_WIDTH, _DILATIONS = 24, (1, 2, 4, 8, 16)


class Segmenter(nn.Module):
    """PV convolutions that reach ever further, each with a GyroBN. A PV MLR reads the output of them all."""

    reach = sum(_DILATIONS) * GENOME_BIN_SIZE  # no track further from a bin, in bases, changes its logit

    def __init__(self) -> None:
        super().__init__()
        curvature = pvnn.Curvature(0.5, learnable=True)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                pvnn.PVConv1d(inputs, _WIDTH, 3, padding=dilation, dilation=dilation, curvature=curvature),
                pvnn.GyroBatchNorm(_WIDTH, statistics="centroid", scale=2.0, dim=1, curvature=curvature),
                nn.ReLU(),
            )
            for inputs, dilation in zip([len(GENOME_TRACKS), *[_WIDTH] * len(_DILATIONS)], _DILATIONS, strict=False)
        )
        self.head = pvnn.PVMLR(_WIDTH * len(_DILATIONS), 1, curvature=curvature)
        pvnn.set_fused(self, True)

    def forward(self, tracks: Tensor) -> Tensor:
        """(batch, bins, tracks) -> logits (batch, bins)."""
        x, outputs = tracks.mT, []
        for block in self.blocks:
            x = block(x)
            outputs.append(x.mT)
        logits: Tensor = self.head(torch.cat(outputs, dim=-1).flatten(0, 1))
        return logits.view(tracks.shape[:2])


def save_segmenter(path: Path, segmenter: Segmenter) -> None:
    """Write its weights."""
    write_archive(path, _KEY, {"format": _FORMAT}, segmenter.state_dict())


def load_segmenter(path: Path = SHIPPED_SEGMENTER) -> Segmenter:
    """On the CPU, in evaluation mode."""
    with torch.random.fork_rng([]):
        segmenter = Segmenter()
    segmenter.load_state_dict(read_archive(path, _KEY, "segmenter", _FORMAT)[1])
    return segmenter.eval()
