"""Measures how time and memory grow: for predict with the number of records, for train with the number of bases."""

import argparse
import random
import tempfile
from pathlib import Path

from measure import measure, random_dna

# The rows and mean length of the bundled SINEs set.
ROWS = {"train": 18_950, "valid": 1_376, "test": 1_436}
LENGTH = 180


def predicting(folder: Path, rng: random.Random) -> None:
    """Time the shipped model on 100,000 and on 1,000,000 distinct records of 50 to 150 bases."""
    for records in (100_000, 1_000_000):
        with (folder / "in.fa").open("w") as file:
            file.writelines(f">r{n}\n{random_dna(rng, rng.randint(50, 150))}\n" for n in range(records))
        cost = measure("predict", folder / "in.fa", "--model", "SINEs", "-o", folder / "out.tsv")
        print(f"predict, {records:,} records: {cost.seconds:.0f} s, {cost.megabytes:.0f} MB", flush=True)


def training(folder: Path, rng: random.Random) -> None:
    """Time one epoch of the default preset on random data of the SINEs set's size, and of ten times that."""
    peaks = []
    for times in (1, 10):
        for split, rows in ROWS.items():
            with (folder / f"{split}.csv").open("w") as file:
                file.write("sequence,label\n")
                file.writelines(f"{random_dna(rng, LENGTH)},{n % 2}\n" for n in range(times * rows))
        cost = measure("train", "--dataset", folder, "--epochs", 1, "--out", folder / f"run{times}")
        peaks.append(cost.megabytes)
        print(f"train, {times} x SINEs: {cost.seconds:.0f} s, {cost.megabytes:.0f} MB", flush=True)
    print(f"train: {(peaks[1] - peaks[0]) * 1e6 / (9 * LENGTH * sum(ROWS.values())):.1f} bytes for each further base")


def main() -> None:
    """Run the measurement that the command line names."""
    jobs = {"predict": predicting, "train": training}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    with tempfile.TemporaryDirectory() as scratch:
        jobs[parser.parse_args().job](Path(scratch), random.Random(0))


if __name__ == "__main__":
    main()
