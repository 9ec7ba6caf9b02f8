"""The segmenter's training genomes: for the shipped one, and for one for each species that has not seen its annotation.

python benchmarks/segmenter.py DATA tes.fa WORK --out data/segmenter.safetensors

DATA holds the folders genomes, rice_region and te_corpus. WORK holds the TEs models of te_model.py's folds.
"""

import argparse
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from genomes import GENOMES, Truth
from numpy.typing import NDArray
from simulated_genomes import copies_of, random_codes, simulated
from te_groups import FOLDS, ORDERS, SPECIES, read_corpus

from pvgenome.library import Library
from pvgenome.model import load_model, save_segmenter
from pvgenome.sequence import Codes, encode
from pvgenome.stored import MODEL_FILE, shipped_model
from pvgenome.training import Examples, segmenter_examples, train_segmenter

SIMULATED, SIMULATED_SIZE = "simulated", 2**22
CODING_WEIGHT = np.uint8(3)  # a masked gene costs more than a missed element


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
        library = Library.read(path) if path else None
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
        unnamed = Library([""] * len(library), [""] * len(library), library)
        return self._examples(codes, unnamed, fold, truth, np.ones(len(truth), np.uint8))

    def _examples(
        self, codes: Codes, library: Library | None, fold: str, truth: NDArray[np.bool_], weights: NDArray[np.uint8]
    ) -> Examples:
        models = load_model(shipped_model("TEs")), load_model(self._work / fold / MODEL_FILE)
        return segmenter_examples(codes, truth, weights, library, models)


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
