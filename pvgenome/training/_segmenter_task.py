"""The segmenter's task, and its examples from an annotated genome.

The segmenter must serve in a species that the model knows and in one that it does not, and in a whole genome as in a
small piece. So each example has two *views* of its tracks, with the most evidence and with the least, and a training
row takes each source of evidence from one or the other.
"""

from collections.abc import Iterator

import numpy as np
import torch
from lightning.fabric import Fabric
from numpy.typing import NDArray

from pvgenome._track_layout import GENOME_BIN_SIZE as BIN
from pvgenome._track_layout import GENOME_TRACKS
from pvgenome.config import resolve
from pvgenome.genome import GenomeSearch, count_kmers_of
from pvgenome.model import Segmenter, Trained
from pvgenome.sequence import UNKNOWN, Codes
from pvgenome.training._checkpoint import Checkpoint
from pvgenome.training._loop import Batch, Task, fit

Examples = NDArray[np.float16]  # (bins, 2 tracks + 2): two views of the tracks, the target, and its weight

_REGION = 2**21
_ROWS, _BINS, _STEPS = 32, 256, 1200
_SETTINGS = {"learning_rate": 0.02, "weight_decay": 0.05}
_KNOWN, _GC, _CPG, _ORF_LENGTH, _FIRST_OF_COPIES = map(
    GENOME_TRACKS.index,
    ["known bases", "GC fraction", "CpG", "length of the open reading frame", "exact k-mers with 2 copies"],
)
# The source of each track: 0 for the model's tables, and 1 for the copy numbers.
_SOURCES = np.digitize(range(len(GENOME_TRACKS)), [_FIRST_OF_COPIES])
_FIRST_VIEW_ODDS = 0.5, 0.7  # for each source


def segmenter_examples(
    codes: Codes,
    truth: NDArray[np.bool_],
    weights: NDArray[np.uint8],
    models: tuple[Trained, Trained],
) -> Examples:
    """Those of a genome, with the truth and the weight of each base.

    The first view has the first model's tables and the whole genome's copy numbers. The second has the
    tables of the second model, which has not seen the species, and the copy numbers within each region.
    """
    codes = codes[: len(codes) // BIN * BIN].copy()
    known, regions = codes != UNKNOWN, np.split(codes, range(_REGION, len(codes), _REGION))

    def search(model: Trained, counted: Codes) -> GenomeSearch:
        return GenomeSearch.of(model.network, model.scheme, count_kmers_of(counted))

    whole = search(models[0], codes)
    views = [np.hstack([whole(region).tracks, search(models[1], region)(region).tracks]) for region in regions]
    shares, elements, bin_weights = (
        (values[: len(codes)] * known).reshape(-1, BIN).mean(1, keepdims=True) for values in (known, truth, weights)
    )
    return np.hstack([np.concatenate(views), elements / shares.clip(1 / BIN), bin_weights], dtype=np.float16)


def train_segmenter(species: list[list[Examples]], seed: int, *, progress: bool) -> Segmenter:
    """On the CPU, from the examples of each species' genomes."""
    task = SegmenterTask(species, seed)
    fit(task, Checkpoint(resolve("default", _SETTINGS), ""), Fabric(accelerator="cpu"), lambda: None, progress=progress)
    return task.network


def _with_other_gc(rows: NDArray[np.float32], rng: np.random.Generator) -> NDArray[np.float32]:
    """Shift the GC content of most rows (rows, bins, tracks) in place, and the CpGs and reading frames that follow it.

    In most of the training genomes, elements are richer in GC than their host. That must not be taken for a rule.
    """
    shifts = rng.uniform(-0.3, 0.7, (len(rows), 1)) * (rng.random((len(rows), 1)) < 0.7)
    rows[..., _GC] += shifts * rows[..., _KNOWN]
    rows[..., _CPG] *= np.exp(1.5 * shifts + rng.normal(0, 0.5, shifts.shape))
    rows[..., _ORF_LENGTH] = (rows[..., _ORF_LENGTH] + 0.15 * shifts * rows[..., _KNOWN]).clip(0)
    return rows


class SegmenterTask(Task):
    """Each species counts alike. A row takes each source's tracks from one view or the other, on either strand."""

    network: Segmenter

    def __init__(self, species: list[list[Examples]], seed: int) -> None:
        torch.manual_seed(seed)
        self.network, self.config, self.epoch_steps = Segmenter(), resolve("default", _SETTINGS).training, [_STEPS]
        self._genomes, self._seed = [examples for genomes in species for examples in genomes], seed
        self._centres = [np.flatnonzero(examples[: -_BINS // 2, -1]) for examples in self._genomes]
        sizes = [np.sqrt([(examples[:, -1] > 0).sum() for examples in genomes]) for genomes in species]
        self._odds = np.concatenate([size / size.sum() for size in sizes]) / len(species)

    def batches(self, epoch: int) -> Iterator[Batch]:
        rng = np.random.default_rng(self._seed)
        for _ in range(_STEPS):
            rows = []
            for genome in rng.choice(len(self._odds), _ROWS, p=self._odds):
                start = max(rng.choice(self._centres[genome]) - _BINS // 2, 0)
                second = (rng.random(2) > _FIRST_VIEW_ODDS)[_SOURCES]
                columns = np.r_[np.arange(len(second)) + len(second) * second, -2, -1]
                rows.append(self._genomes[genome][start : start + _BINS, columns][:: rng.choice([1, -1])])
            yield (torch.from_numpy(_with_other_gc(np.stack(rows).astype(np.float32), rng)),)

    def loss(self, batch: Batch) -> torch.Tensor:
        tracks, target, weight = batch[0][..., :-2].contiguous(), batch[0][..., -2], batch[0][..., -1]
        return torch.nn.functional.binary_cross_entropy_with_logits(self.network(tracks), target, weight)
