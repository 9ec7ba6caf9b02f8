"""Measures the aligner beside blastn and LAST: sensitivity, false hits, and CPU time with indexing.

python benchmarks/aligner.py tes.fa GENOME --page docs/annotation.md

Each of 1,000 elements of the corpus has a whole copy and a fragment of 100 to 300 bases at each divergence. They are
planted in GENOME read backwards, which keeps its composition and simple repeats and is related to nothing. Each tool's
threshold is that at which it expects 0.01 chance hits in the whole search.
"""

import argparse
import resource
import subprocess
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from pages import markdown_table, show_tables
from simulated_genomes import mutated
from te_groups import elements_of, read_corpus, write_fasta

from pvgenome.formats import read_contigs
from pvgenome.library import Library
from pvgenome.sequence import UNKNOWN, Codes, decode, encode
from pvgenome.structure import without_simple_repeats

SIZE, FAMILIES, DIVERGENCES, CHANCE_HITS = 20_000_000, 1000, (0.1, 0.2, 0.3), 0.01
PART = 2**20  # bases that ``annotate`` aligns at once
TRANSITIONS = {"60%": 3, "33%": 1}


def planted(
    rng: np.random.Generator, families: list[Codes], background: Codes, transitions: int
) -> tuple[Codes, pd.DataFrame]:
    """The genome, and the start, end, divergence and wholeness of each copy."""
    copies = []
    for codes in families:
        for divergence in DIVERGENCES:
            length = min(int(rng.integers(100, 301)), len(codes))
            for piece in (codes, codes[rng.integers(len(codes) - length + 1) :][:length]):
                copy = mutated(rng, piece, -np.log1p(-divergence), transitions)  # some bases are drawn twice
                copies.append((copy, divergence, piece is codes))
    table = pd.DataFrame(copies, columns=["codes", "divergence", "whole"]).sample(frac=1, random_state=0)
    lengths = table.codes.map(len).to_numpy()
    spacers = background[: SIZE - lengths.sum()]
    spacers = spacers[: len(spacers) // len(table) * len(table)].reshape(len(table), -1)
    ends = (lengths + spacers.shape[1]).cumsum()
    genome = np.concatenate([piece for pair in zip(spacers, table.codes, strict=True) for piece in pair])
    return genome, table.assign(start=ends - lengths, end=ends)


def output_of(folder: Path, *commands: str) -> StringIO:
    """What the last of them prints."""
    runs = [subprocess.run(line.split(), cwd=folder, check=True, capture_output=True, text=True) for line in commands]
    return StringIO(runs[-1].stdout)


def pvgenome(folder: Path) -> np.ndarray:
    """(hits, 2): the start and end of each in the genome, as for the other tools."""
    aligner, (genome,) = Library.read(folder / "library.fa").aligner, read_contigs(folder / "genome.fa")
    spans = []
    for start in range(0, len(genome.codes), PART):
        codes = genome.codes[start : start + PART + 2**13].copy()
        hits = aligner.align(codes, without_simple_repeats(codes), evalue=CHANCE_HITS * PART / SIZE)
        spans += [(start + hit.start, start + hit.end) for hit in hits]
    return np.array(spans)


def blastn(folder: Path) -> np.ndarray:
    """With the genome as the database, which is the faster way."""
    search = f"blastn -task blastn -query library.fa -db genome -evalue {CHANCE_HITS / FAMILIES} -outfmt 6"
    table = output_of(folder, "makeblastdb -dbtype nucl -in genome.fa -out genome", search)
    return np.sort(np.loadtxt(table, np.int64, usecols=(8, 9))) - [1, 0]


def last(folder: Path) -> np.ndarray:
    """With its default seeds and scores, and with simple repeats masked."""
    search = f"lastal -D{SIZE / CHANCE_HITS:.0f} -fBlastTab library genome.fa"
    table = output_of(folder, "lastdb -c library library.fa", search)
    return np.sort(np.loadtxt(table, np.int64, usecols=(6, 7))) - [1, 0]


def cpu_seconds() -> float:
    """Of this process and of its children that have ended."""
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def scores(spans: np.ndarray, copies: pd.DataFrame) -> list[str]:
    """A copy is found if hits cover half of it. A hit is false if it touches no copy."""

    def sums(intervals: np.ndarray) -> np.ndarray:
        depth = np.bincount(intervals[:, 0], minlength=SIZE + 1) - np.bincount(intervals[:, 1], minlength=SIZE + 1)
        return np.append(0, (depth.cumsum() > 0).cumsum())

    covered, true = sums(spans), sums(copies[["start", "end"]].to_numpy())
    found = 2 * (covered[copies.end] - covered[copies.start]) >= copies.end - copies.start
    percents = 100 * found.groupby([copies.divergence, copies.whole]).mean()
    cells = [f"{percents[divergence, True]:.1f} / {percents[divergence, False]:.1f}" for divergence in DIVERGENCES]
    return [*cells, str((true[spans[:, 1]] == true[spans[:, 0]]).sum())]


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="the file that data/build_tes.py wrote")
    parser.add_argument("genome", type=Path, help="a FASTA file with 15 Mb or more")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--page", type=Path, help="a page of the docs, whose marked table is replaced")
    options = parser.parse_args()
    corpus, rng, rows = read_corpus(options.corpus), np.random.default_rng(options.seed), []
    elements = elements_of(corpus).sample(FAMILIES, random_state=options.seed).sequence
    background = np.concatenate([contig.codes for contig in read_contigs(options.genome)])[::-1]
    families = [encode(text).copy() for text in elements]
    Library([""], [""], families[:1]).aligner.align(families[0], families[0])  # compiles, if nothing has
    with TemporaryDirectory() as name:
        write_fasta(Path(name, "library.fa"), (f"family{number}" for number in range(FAMILIES)), elements)
        for share, transitions in TRANSITIONS.items():
            genome, copies = planted(rng, families, background[background != UNKNOWN], transitions)
            write_fasta(Path(name, "genome.fa"), ["genome"], [decode(genome)])
            for tool, search in {"pvgenome": pvgenome, "blastn": blastn, "LAST": last}.items():
                start, spans = cpu_seconds(), search(Path(name))
                seconds = cpu_seconds() - start
                rows.append([share, tool, *scores(spans, copies), f"{seconds:.1f}"])
    header = ["transitions", "tool", *(f"found at {value:.0%}" for value in DIVERGENCES), "false hits", "CPU s"]
    show_tables({"aligner": markdown_table(header, rows)}, options.page)


if __name__ == "__main__":
    main()
