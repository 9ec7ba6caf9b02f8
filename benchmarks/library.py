"""Trains on a repeat library, and scores its held-out split at the class level, random DNA and other libraries."""

import argparse
import random
import tempfile
from pathlib import Path
from typing import cast

import pandas as pd
from Bio.SeqIO.FastaIO import SimpleFastaParser
from measure import measure, random_dna
from xopen import xopen

import pvgenome
from pvgenome.labels import translation
from pvgenome.model import Network

ORDERS = ["LTR", "LINE", "SINE", "PLE", "DNA", "RC"]


def held_out(library: Path, run: Path, trim: int) -> Path:
    """A file of the test records less ``trim`` bases at each end, as a consensus that is not full length would be."""
    split = pd.read_csv(run / "split.tsv", sep="\t", dtype=str)
    names, path = set(split.id[split.split == "test"]), run / f"test_less_{trim}.fa"
    with xopen(library) as file:
        records = [(title, text) for title, text in SimpleFastaParser(file) if title.split()[0] in names]
    path.write_text("".join(f">{title}\n{text[trim : len(text) - trim]}\n" for title, text in records))
    return path


def calls_on(model: pvgenome.Model, library: Path) -> str:
    """How many of a library's labelled elements get the right order, how many a wrong one, and how many are noted."""
    table = model.relabel(library).table
    truth = pd.Series([translation(label).name.split("/")[0].rstrip("?") for label in table.old])
    table, truth = table[truth.isin(ORDERS)], truth[truth.isin(ORDERS)]
    called, right = table.call != "Unknown", table.call.str.split("/").str[0] == truth
    unlike = table.note.str.contains("unlike the training data").mean()
    return f"{len(table)} elements, {right.sum()} right, {(called & ~right).sum()} wrong, {unlike:.0%} unlike"


def shown(scores: dict[str, float | None]) -> str:
    """Format the scores that are not None."""
    return ", ".join(f"{name} {value:.3f}" for name, value in scores.items() if value is not None)


def report(run: Path, library: Path, foreign: list[Path]) -> None:
    """Print a run's figures as it is, and then without its check for unfamiliar records."""
    rng, model = random.Random(0), pvgenome.load(run)
    noise, trimmed = [random_dna(rng, 1000) for _ in range(500)], held_out(library, run, 20)
    for title in ("as trained", "with unfamiliar=0"):
        test, unknown = model.evaluate(library), (model.predict(noise).label == "Unknown").mean()
        print(
            f"  {title}: class level: {shown(test['top_level'])}; "
            f"without ends: {shown(model.evaluate(trimmed)['top_level'])}; "
            f"superfamilies: mcc {test['mcc']:.3f}, kmer_mcc {test['kmer_mcc']:.3f}, calibration error "
            f"{test['calibration_error']:.3f}; random DNA Unknown {unknown:.3f}"
        )
        for path in (held_out(library, run, 0), *foreign):
            print(f"    {path.name}: {calls_on(model, path)}", flush=True)
        cast(Network, model.network).familiarity = None


def main() -> None:
    """Train and report for each seed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="a curated repeat library, as FASTA")
    parser.add_argument("--foreign", type=Path, nargs="+", default=[], help="labelled libraries of other species")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], help="random seeds, one run for each")
    options = parser.parse_args()
    for seed in options.seeds:
        with tempfile.TemporaryDirectory() as run:
            cost = measure("train", "--dataset", options.library, "--translate", "--seed", seed, "--out", run)
            print(f"seed {seed}: {cost.seconds:.0f} s")
            report(Path(run), options.library, options.foreign)


if __name__ == "__main__":
    main()
