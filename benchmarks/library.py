"""Trains on a repeat library, and scores its held-out split at the class level, and random DNA."""

import argparse
import json
import random
import tempfile
from pathlib import Path

from measure import measure, random_dna

import pvgenome


def main() -> None:
    """Print a line for each seed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options = parser.parse_args()
    rng = random.Random(0)
    noise = [random_dna(rng, 1000) for _ in range(500)]
    for seed in options.seeds:
        with tempfile.TemporaryDirectory() as run:
            cost = measure("train", "--dataset", options.library, "--translate", "--seed", seed, "--out", run)
            test = json.loads(Path(run, "metrics.json").read_bytes())["test"]
            unknown = (pvgenome.load(run).predict(noise).label == "Unknown").mean()
        top = ", ".join(f"{name} {value:.3f}" for name, value in test["top_level"].items())
        print(
            f"seed {seed}: class level: {top}; superfamilies: mcc {test['mcc']:.3f}, kmer_mcc {test['kmer_mcc']:.3f}, "
            f"calibration error {test['calibration_error']:.3f}; random DNA Unknown {unknown:.3f}; {cost.seconds:.0f} s",
            flush=True,
        )


if __name__ == "__main__":
    main()
