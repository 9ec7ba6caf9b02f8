"""The segmenter's training genomes: for the shipped one, and for one for each species that has not seen its annotation.

python benchmarks/segmenter.py DATA tes.fa WORK --out data/segmenter.safetensors

DATA holds the folders genomes, rice_region and te_corpus. WORK holds the TEs models of te_model.py's folds.
"""

import argparse
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
from genomes import GENOMES, Genome, Truth
from numpy.typing import NDArray
from simulated_genomes import copies_of, host_codes, random_codes, simulated
from te_groups import FOLDS, FURTHER, ORDERS, SPECIES, read_corpus

from pvgenome.model import load_model, save_segmenter
from pvgenome.sequence import UNKNOWN, Codes, encode
from pvgenome.stored import MODEL_FILE, shipped_model
from pvgenome.training import Examples, segmenter_examples, train_segmenter

SIMULATED, SIMULATED_SIZE = "simulated", 2**22
BIASED, BIASED_SIZE, BIASED_GC = "biased", 2**21, (14, 19, 24, 32, 43, 57, 68, 77, 86)
CODING_WEIGHT = np.uint8(3)  # a masked gene costs more than a missed element


class TrainingData:
    """The examples of each genome, which are made once and kept in ``work``."""

    def __init__(self, data: Path, corpus: Path, work: Path) -> None:
        self._data, self._corpus_path, self._work = data, corpus, work

    def by_species(self) -> dict[str, list[Examples]]:
        """Those of the real genomes, of a simulated one for each fold, and of one for each unusual GC content."""
        makers = [(genome.species, genome.name, partial(self._real, genome)) for genome in GENOMES]
        makers += [(SIMULATED, fold, partial(self._simulated, fold)) for fold in FOLDS]
        makers += [(BIASED, f"GC {gc}", partial(self._biased, gc)) for gc in BIASED_GC]
        found: dict[str, list[Examples]] = {}
        for species, name, make in makers:
            if not (path := self._work / f"tracks_{name.replace(' ', '_')}.npy").exists():
                np.save(path, make())
            found.setdefault(species, []).append(np.load(path))
        return found

    @cached_property
    def _corpus(self) -> pd.DataFrame:
        return read_corpus(self._corpus_path).query("not is_protein and weight != '0'")

    def _real(self, genome: Genome) -> Examples:
        """Satellites and RNA genes are neither positive nor negative. Simple repeats are negative."""
        truth = Truth(genome, self._data)
        weights = np.where(truth.coding, CODING_WEIGHT, ~truth.satellites)
        return self._examples(truth.codes, genome.fold, truth.orders > 0, weights)

    def _simulated(self, fold: str) -> Examples:
        """Elements and gene families of the fold's groups, and families of random DNA that only their copies betray."""
        rng, groups = np.random.default_rng(list(FOLDS).index(fold)), set(FOLDS[fold]) - {*SPECIES, "Arabidopsis"}
        unseen = self._corpus[self._corpus.group.isin(groups - set(FURTHER))]
        genes = unseen[unseen.order == "Gene"]
        genes = genes if len(genes) >= 100 else self._corpus[self._corpus.source == "cds_wheat"]
        elements = unseen[unseen.order.isin(ORDERS)].sample(100, random_state=0)
        library = [encode(text).copy() for text in elements.sequence]
        library += [random_codes(rng, round(150 * 30 ** rng.random()), rng.uniform(0.3, 0.55)) for _ in range(25)]
        families = [encode(text) for text in genes.sample(100, random_state=0).sequence]
        codes, truth = simulated(
            rng, SIMULATED_SIZE, copies_of(rng, library, 0.16), 0.35, copies_of(rng, families, 0.1)
        )
        return self._examples(codes, fold, truth, np.ones(len(truth), np.uint8))

    def _biased(self, percent: int) -> Examples:
        """A few elements in host DNA of that GC content, a fifth of it in short contigs. Some have its composition."""
        rng, fold = np.random.default_rng(percent), list(FOLDS)[percent % len(FOLDS)]
        gc, size = percent / 100, BIASED_SIZE
        codes = np.r_[
            host_codes(rng, size // 2, gc, 0.3 * abs(gc - 0.5) / 0.35),
            host_codes(rng, size // 4, gc, 0.02),
            random_codes(rng, size // 4, gc),
        ]
        unseen = self._corpus[
            self._corpus.group.isin(set(FOLDS[fold]) - {*SPECIES, "Arabidopsis"}) & self._corpus.order.isin(ORDERS)
        ]
        library = [encode(text).copy() for text in unseen.sample(15, random_state=percent).sequence]
        library += [host_codes(rng, round(200 * 15 ** rng.random()), (2 * gc + 0.45) / 3, 0.02) for _ in range(10)]
        truth, copies = np.zeros(size, bool), copies_of(rng, library, 0.12)
        while truth.mean() < 0.08:
            copy = next(copies)
            start = rng.integers(size - len(copy))
            codes[start : start + len(copy)], truth[start : start + len(copy)] = copy, True
        for first in range(0, size, size // 20):
            for start in first + np.cumsum(1024 + 50 * 20 ** rng.random(15)).astype(int):
                codes[start : start + 1024] = UNKNOWN
        return self._examples(codes, fold, truth, np.ones(size, np.uint8))

    def _examples(self, codes: Codes, fold: str, truth: NDArray[np.bool_], weights: NDArray[np.uint8]) -> Examples:
        models = load_model(shipped_model("TEs")), load_model(self._work / fold / MODEL_FILE)
        return segmenter_examples(codes, truth, weights, models)


def trained_segmenter(data: TrainingData, path: Path, left_out: str = "", seed: int = 0) -> Path:
    """Train one on all species but that, unless the file exists."""
    if not path.exists():
        species = [genomes for name, genomes in data.by_species().items() if name != left_out]
        save_segmenter(path, train_segmenter(species, seed, progress=True))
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
