"""A SINE model on a species that it never saw: known loci against three times as many matched windows."""

import argparse
import gzip
import statistics
from pathlib import Path

import numpy as np
import pandas as pd
from Bio.SeqIO.FastaIO import SimpleFastaParser
from sklearn.metrics import matthews_corrcoef

import pvgenome

WINDOWS_PER_LOCUS = 3
CANDIDATES = 5000


def matched_windows(chromosome: str, loci: list[tuple[int, int]], seed: int) -> list[str]:
    """For each locus, windows of its length and within 1% of its GC content that touch no locus and no gap."""
    rng, letters = np.random.default_rng(seed), np.frombuffer(chromosome.encode(), np.uint8)
    barred = ~np.isin(letters, list(b"ACGT"))
    for start, end in loci:
        barred[start:end] = True
    gc, bad = (np.r_[0, mask.cumsum()] for mask in (np.isin(letters, list(b"GC")), barred))
    windows = []
    for start, end in loci:
        length = end - start
        starts = rng.integers(len(chromosome) - length, size=CANDIDATES)
        starts = starts[bad[starts + length] == bad[starts]]
        miss = np.maximum(np.abs(gc[starts + length] - gc[starts] - (gc[end] - gc[start])) - 0.01 * length, 0)
        windows += [chromosome[at : at + length] for at in starts[np.argsort(miss, kind="stable")[:WINDOWS_PER_LOCUS]]]
    return windows


def main() -> None:
    """Print the MCC over several draws of the windows."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, required=True, help="folder with arenosa_chr1.fa.gz and arenosa_chr1.all.bed"
    )
    parser.add_argument("--model", default="SINEs")
    parser.add_argument("--draws", type=int, default=10)
    arguments = parser.parse_args()

    with gzip.open(arguments.data / "arenosa_chr1.fa.gz", "rt") as file:
        chromosome = next(SimpleFastaParser(file))[1].upper()
    bed = pd.read_csv(arguments.data / "arenosa_chr1.all.bed", sep="\t", header=None)
    loci = list(zip(bed[1], bed[2], strict=True))
    model = pvgenome.load(arguments.model)
    found = list(model.predict([chromosome[start:end] for start, end in loci]).label == "SINE")

    scores, false_calls = [], []
    for seed in range(arguments.draws):
        called = list(model.predict(matched_windows(chromosome, loci, seed)).label == "SINE")
        scores.append(matthews_corrcoef([True] * len(found) + [False] * len(called), found + called))
        false_calls.append(sum(called))
    print(f"{sum(found)} of {len(loci)} loci found")
    print(f"{statistics.mean(false_calls):.1f} of {WINDOWS_PER_LOCUS * len(loci)} windows called SINE, on average")
    print(f"MCC {statistics.mean(scores):.4f}, from {min(scores):.4f} to {max(scores):.4f} over {len(scores)} draws")


if __name__ == "__main__":
    main()
