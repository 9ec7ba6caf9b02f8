"""Trains the segmenter of ``annotate``: the shipped one, and one for each species that has not seen its annotation.

python benchmarks/segmenter.py DATA tes.fa WORK --out data/segmenter.safetensors

DATA holds the folders genomes, rice_region and te_corpus. WORK holds the TEs models of te_model.py's folds.
"""

import argparse
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from genomes import GENOMES, Truth
from lightning.fabric import Fabric
from numpy.typing import NDArray
from simulated_genomes import copies_of, random_codes, simulated
from te_groups import FOLDS, ORDERS, SPECIES, read_corpus

from pvgenome._tracks import GENOME_BIN_SIZE as BIN
from pvgenome._tracks import GENOME_TRACKS
from pvgenome.config import resolve
from pvgenome.evidence import without_simple_repeats
from pvgenome.formats import read_records
from pvgenome.model import Segmenter, load_model, save_segmenter
from pvgenome.repeats import FamilyIndex, GenomeSearch, KmerCounts
from pvgenome.repeats._tracks import CPG, GC, KNOWN, ORF_LENGTH
from pvgenome.runs import MODEL_FILE, shipped_model
from pvgenome.sequence import UNKNOWN, Codes, Sequences, encode
from pvgenome.training._checkpoint import Checkpoint
from pvgenome.training._loop import Batch, Task, fit

Examples = NDArray[np.float16]  # (bins, 2 tracks + 2): two views of the tracks, the target, and its weight

SIMULATED, SIMULATED_SIZE, REGION = "simulated", 2**22, 2**21
ROWS, BINS, STEPS = 32, 256, 1200
CODING_WEIGHT = np.uint8(3)  # a masked gene costs more than a missed element
CONFIG = resolve("default", {"learning_rate": 0.02, "weight_decay": 0.05})
_FIRST_LIBRARY_TRACK = GENOME_TRACKS.index("covered by a family of the library")
# The source of each track: 0 for the model's tables, 1 for the library, and 2 for the copy numbers.
SOURCES = np.digitize(range(len(GENOME_TRACKS)), [_FIRST_LIBRARY_TRACK, _FIRST_LIBRARY_TRACK + 3])
FIRST_VIEW_ODDS = 0.5, 0.3, 0.7  # for each source


def views(codes: Codes, library: list[Codes], fold_model: Path) -> list[NDArray[np.float32]]:
    """The tracks with the most evidence and with the least.

    The first has the shipped tables, the library, and the whole genome's copy numbers. The second has tables without
    the species, no library, and the copy numbers within each region.
    """

    def counted(codes: Codes) -> KmerCounts:
        counts = KmerCounts.empty(int((codes != UNKNOWN).sum()))
        counts.add(without_simple_repeats(codes), 0, 1)
        return counts

    families = FamilyIndex(Sequences(map(without_simple_repeats, library))) if library else None
    regions, found = np.split(codes, range(REGION, len(codes), REGION)), []
    for path, whole in ((shipped_model("TEs"), counted(codes)), (fold_model, None)):
        header, network, _ = load_model(path)
        assert network.evidence is not None
        known = network.evidence.tables, np.array(list(map(header.scheme.is_element, header.scheme.nodes)))
        searches = (GenomeSearch(*known, whole or counted(part), families if whole else None) for part in regions)
        found.append(np.concatenate([search(part).tracks for search, part in zip(searches, regions, strict=True)]))
    return found


class TrainingData:
    """The examples of each genome, which are made once and kept in ``work``."""

    def __init__(self, data: Path, corpus: Path, work: Path) -> None:
        self._data, self._corpus_path, self._work = data, corpus, work

    def by_species(self) -> dict[str, list[Examples]]:
        """Those of the real genomes, and of a simulated one for each fold."""
        found: dict[str, list[Examples]] = {}
        for species, name in [*((genome.species, genome.name) for genome in GENOMES), *((SIMULATED, f) for f in FOLDS)]:
            path = self._work / f"tracks_{name.replace(' ', '_')}.npy"
            if not path.exists():
                np.save(path, self._simulated(name) if species == SIMULATED else self._real(name))
            found.setdefault(species, []).append(np.load(path))
        return found

    @cached_property
    def _corpus(self) -> pd.DataFrame:
        return read_corpus(self._corpus_path)

    def _real(self, name: str) -> Examples:
        """Satellites and RNA genes are neither positive nor negative. Simple repeats are negative."""
        genome = next(genome for genome in GENOMES if genome.name == name)
        truth, path = Truth(genome, self._data), genome.library_file(self._data)
        library = [record.codes.copy() for record in read_records(path)] if path else []
        weights = np.where(truth.coding, CODING_WEIGHT, ~truth.satellites)
        return self._examples(truth.codes, library, genome.fold, truth.orders > 0, weights)

    def _simulated(self, fold: str) -> Examples:
        """Elements and gene families of the fold's groups, and families of random DNA that only their copies betray."""
        rng, groups = np.random.default_rng(list(FOLDS).index(fold)), set(FOLDS[fold]) - {*SPECIES, "Arabidopsis"}
        unseen = self._corpus[self._corpus.group.isin(groups)]
        genes = unseen[unseen.order == "Gene"]
        genes = genes if len(genes) >= 100 else self._corpus[self._corpus.source == "cds_wheat"]
        elements = unseen[unseen.order.isin(ORDERS)].sample(100, random_state=0)
        library = [encode(text).copy() for text in elements.sequence]
        library += [random_codes(rng, round(150 * 30 ** rng.random()), rng.uniform(0.3, 0.55)) for _ in range(25)]
        families = [encode(text) for text in genes.sample(100, random_state=0).sequence]
        codes, truth = simulated(
            rng, SIMULATED_SIZE, copies_of(rng, library, 0.16), 0.35, copies_of(rng, families, 0.1)
        )
        return self._examples(codes, library, fold, truth, np.ones(len(truth), np.uint8))

    def _examples(
        self, codes: Codes, library: list[Codes], fold: str, truth: NDArray[np.bool_], weights: NDArray[np.uint8]
    ) -> Examples:
        size = len(codes) // BIN * BIN
        known, elements, bin_weights = (
            mask[:size].reshape(-1, BIN).mean(1, keepdims=True)
            for mask in (codes != UNKNOWN, truth & (codes != UNKNOWN), weights * (codes != UNKNOWN))
        )
        tracks = views(codes[:size].copy(), library, self._work / fold / MODEL_FILE)
        return np.concatenate([*tracks, elements / known.clip(1 / BIN), bin_weights], axis=1, dtype=np.float16)


def with_other_gc(rows: NDArray[np.float32], rng: np.random.Generator) -> NDArray[np.float32]:
    """Shift the GC content of most rows (rows, bins, tracks) in place, and the CpGs and reading frames that follow it.

    In most of the training genomes, elements are richer in GC than their host. That must not be taken for a rule.
    """
    shifts = rng.uniform(-0.3, 0.7, (len(rows), 1)) * (rng.random((len(rows), 1)) < 0.7)
    rows[..., GC] += shifts * rows[..., KNOWN]
    rows[..., CPG] *= np.exp(1.5 * shifts + rng.normal(0, 0.5, shifts.shape))
    rows[..., ORF_LENGTH] = (rows[..., ORF_LENGTH] + 0.35 * shifts * rows[..., KNOWN]).clip(0)
    return rows


class SegmenterTask(Task):
    """Each species counts alike. A row takes each source's tracks from one view or the other, on either strand."""

    def __init__(self, species: list[list[Examples]], seed: int) -> None:
        torch.manual_seed(seed)
        self.network, self.config, self.epoch_steps = Segmenter(), CONFIG.training, [STEPS]
        self._genomes, self._seed = [examples for genomes in species for examples in genomes], seed
        self._centres = [np.flatnonzero(examples[: -BINS // 2, -1]) for examples in self._genomes]
        sizes = [np.sqrt([(examples[:, -1] > 0).sum() for examples in genomes]) for genomes in species]
        self._odds = np.concatenate([size / size.sum() for size in sizes]) / len(species)

    def batches(self, epoch: int) -> Iterator[Batch]:
        rng = np.random.default_rng(self._seed)
        for _ in range(STEPS):
            rows = []
            for genome in rng.choice(len(self._odds), ROWS, p=self._odds):
                start = max(rng.choice(self._centres[genome]) - BINS // 2, 0)
                second = (rng.random(3) > FIRST_VIEW_ODDS)[SOURCES]
                columns = np.r_[np.arange(len(second)) + len(second) * second, -2, -1]
                rows.append(self._genomes[genome][start : start + BINS, columns][:: rng.choice([1, -1])])
            yield (torch.from_numpy(with_other_gc(np.stack(rows).astype(np.float32), rng)),)

    def loss(self, batch: Batch) -> torch.Tensor:
        tracks, target, weight = batch[0][..., :-2].contiguous(), batch[0][..., -2], batch[0][..., -1]
        return torch.nn.functional.binary_cross_entropy_with_logits(self.network(tracks), target, weight)


def trained_segmenter(data: TrainingData, path: Path, left_out: str = "", seed: int = 0) -> Path:
    """Train one on all species but that, unless the file exists."""
    if not path.exists():
        task = SegmenterTask([genomes for name, genomes in data.by_species().items() if name != left_out], seed)
        fit(task, Checkpoint(CONFIG, ""), Fabric(accelerator="cpu"), lambda: None, progress=True)
        assert isinstance(task.network, Segmenter)
        save_segmenter(path, task.network)
    return path


def main() -> None:
    """Train the segmenter that ships."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds genomes, rice_region and te_corpus")
    parser.add_argument("corpus", type=Path, help="the file that data/build_tes.py wrote")
    parser.add_argument("work", type=Path, help="the folder with the models of the folds")
    parser.add_argument("--out", type=Path, required=True, help="the file to write")
    options = parser.parse_args()
    options.out.unlink(missing_ok=True)
    trained_segmenter(TrainingData(options.data, options.corpus, options.work), options.out)


if __name__ == "__main__":
    main()
