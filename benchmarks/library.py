"""Trains on a repeat library, and scores its held-out split at the class level, and random DNA."""

import argparse
import json
import random
import tempfile
from pathlib import Path

import pandas as pd
from Bio.SeqIO.FastaIO import SimpleFastaParser
from measure import measure, random_dna
from xopen import xopen

import pvgenome


def without_ends(library: Path, run: Path) -> Path:
    """A file of the test records less 20 bases at each end, as a consensus that is not full length would be."""
    split = pd.read_csv(run / "split.tsv", sep="\t", dtype=str)
    held_out = set(split.id[split.split == "test"])
    with xopen(library) as file:
        records = [(title, text) for title, text in SimpleFastaParser(file) if title.split()[0] in held_out]
    (run / "trimmed.fa").write_text("".join(f">{title}\n{text[20:-20]}\n" for title, text in records))
    return run / "trimmed.fa"


def shown(scores: dict[str, float | None]) -> str:
    """Format the scores that are not None."""
    return ", ".join(f"{name} {value:.3f}" for name, value in scores.items() if value is not None)


def main() -> None:
    """Print a line for each seed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="a curated repeat library, as FASTA")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], help="random seeds, one run for each")
    options = parser.parse_args()
    rng = random.Random(0)
    noise = [random_dna(rng, 1000) for _ in range(500)]
    for seed in options.seeds:
        with tempfile.TemporaryDirectory() as run:
            cost = measure("train", "--dataset", options.library, "--translate", "--seed", seed, "--out", run)
            test = json.loads(Path(run, "metrics.json").read_bytes())["test"]
            model = pvgenome.load(run)
            unknown = (model.predict(noise).label == "Unknown").mean()
            trimmed = model.evaluate(without_ends(options.library, Path(run)))["top_level"]
        print(
            f"seed {seed}: class level: {shown(test['top_level'])}; without ends: {shown(trimmed)}; "
            f"superfamilies: mcc {test['mcc']:.3f}, kmer_mcc {test['kmer_mcc']:.3f}, calibration error "
            f"{test['calibration_error']:.3f}; random DNA Unknown {unknown:.3f}; {cost.seconds:.0f} s",
            flush=True,
        )


if __name__ == "__main__":
    main()
