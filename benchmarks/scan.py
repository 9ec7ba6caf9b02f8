"""The shipped model on a chromosome that it never saw: what it finds, how fast beside nhmmer, and in what memory."""

import argparse
import gzip
import os
import subprocess
import tempfile
import time
from pathlib import Path

from measure import measure
from overlap import boundary_error, fraction_overlapped, read_bed

import pvgenome

PARTS = ("loci", "speed", "shapes")


def loci(data: Path, model: str) -> None:
    """Compare the hits with nhmmer's loci."""
    hits = pvgenome.load(model).scan(data / "arenosa_chr1.fa.gz")
    every, strong = (read_bed(data / f"arenosa_chr1.{name}.bed") for name in ("all", "strong"))
    print(
        f"{len(hits)} hits, {(hits.end - hits.start).sum():,} bases; strong loci overlapped "
        f"{fraction_overlapped(strong, hits):.3f}, all loci {fraction_overlapped(every, hits):.3f}; hits on a locus "
        f"{fraction_overlapped(hits, every):.3f}; median boundary error {boundary_error(every, hits):.0f} bases"
    )


def write_genome(path: Path, contigs: list[str]) -> int:
    """Write FASTA with 60 bases a line, and return the number of bases."""
    with path.open("w") as file:
        for number, text in enumerate(contigs):
            file.write(f">c{number}\n")
            file.writelines(f"{text[at : at + 60]}\n" for at in range(0, len(text), 60))
    return sum(map(len, contigs))


def main() -> None:
    """Print a line for each figure."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder with arenosa_chr1.* and crucifer_sines.hmm.gz")
    parser.add_argument("--model", default="SINEs")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    chromosome = "".join(gzip.decompress((options.data / "arenosa_chr1.fa.gz").read_bytes()).decode().splitlines()[1:])
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as scratch:
        genome, profiles = Path(scratch, "genome.fa"), Path(scratch, "profiles.hmm")

        def scan(name: str, bases: int) -> float:
            cost = measure(
                "scan", genome, "--model", options.model, "--threads", cores, "-o", Path(scratch, "hits.bed")
            )
            print(
                f"{name}: {cost.seconds:.1f} s, {bases / cost.seconds / 1e6:.2f} Mb/s, {cost.megabytes:.0f} MB",
                flush=True,
            )
            return cost.seconds

        if "speed" in options.parts:
            bases = write_genome(genome, [chromosome] * 4)
            profiles.write_bytes(gzip.decompress((options.data / "crucifer_sines.hmm.gz").read_bytes()))
            ours, start = scan(f"scan of {bases / 1e6:.0f} Mb", bases), time.perf_counter()
            subprocess.run(
                ["nhmmer", "--cpu", str(cores), "-E", "1e-5", "-o", os.devnull, profiles, genome], check=True
            )
            theirs = time.perf_counter() - start
            print(f"nhmmer: {theirs:.1f} s, which is {theirs / ours:.1f} times as long", flush=True)
        if "shapes" in options.parts:
            scan("one contig of 252 Mb", write_genome(genome, [chromosome * 11]))
            pieces = [chromosome[at : at + 900] for at in range(0, 100_000 * 225, 225)]
            scan("100,000 contigs of 900 bases", write_genome(genome, pieces))
    if "loci" in options.parts:
        loci(options.data, options.model)


if __name__ == "__main__":
    main()
