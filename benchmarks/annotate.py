"""Measures ``annotate``: its accuracy beside windowmasker and blastn, and its time and memory as a genome grows.

python benchmarks/annotate.py DATA tes.fa WORK accuracy scale --page docs/annotation.md

DATA holds the folders genomes, rice_region and te_corpus. WORK holds the TEs models of te_model.py's folds. The
segmenters that it lacks are trained first, each without one species.
"""

import argparse
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch
from genomes import GENOMES, ORDERS, Genome, Truth
from measure import measure
from pages import markdown_table, show_tables
from segmenter import TrainingData, trained_segmenter
from simulated_genomes import copies_of, simulated
from te_groups import elements_of, read_corpus, write_fasta

from pvgenome import Annotation
from pvgenome._atomic import atomic_file
from pvgenome._choices import REPEAT_THRESHOLD
from pvgenome.formats import read_contigs, read_records
from pvgenome.genome._classification import Classifier
from pvgenome.genome._pipeline import Annotator, Repeats, find_repeats
from pvgenome.genome._stages import Stages
from pvgenome.model import load_model, load_segmenter
from pvgenome.sequence import Record, decode, encode
from pvgenome.stored import MODEL_FILE, shipped_model

SEEDS = 0, 1
CASES = "in `TEs`", "left out of `TEs`", "with `--library`"
SIZES = (300, 3), (100, 100_000), (3000, 15)  # megabases and contigs
FAST = "`--fast`"


def annotator_of(model: Path, segmenter: Path, library: Path | None = None) -> Annotator:
    """That of ``annotate``, with any segmenter."""
    header, network, _ = load_model(model)
    return Annotator(Classifier(network, header.scheme, library), load_segmenter(segmenter), REPEAT_THRESHOLD)


def repeats_of(contigs: Iterable[Record], annotator: Annotator) -> Repeats:
    """What ``annotate`` finds, without its files."""
    with TemporaryDirectory() as scratch:
        return find_repeats(contigs, annotator, Stages(Path(scratch), lambda *_: int))


def scores(truth: Truth, repeats: pd.DataFrame) -> dict[str, float]:
    """The MCC, and percentages. Simple repeats and satellites count only towards the coding bases that are masked."""
    orders, others = truth.painted(repeats)
    found = (orders > 0) & truth.scored
    named = found & (truth.orders > 0) & (truth.orders != ORDERS.index("Unknown"))
    classified = named & (orders != ORDERS.index("Unknown"))
    return {
        "mcc": truth.mcc(found),
        "precision": 100 * (truth.orders[found] > 0).mean(),
        "recall": 100 * found[truth.scored & (truth.orders > 0)].mean(),
        "classified": 100 * classified.sum() / named.sum(),
        "right": 100 * (orders == truth.orders)[classified].mean(),
        "coding": 100 * (found | others)[truth.coding].mean() if truth.coding.any() else np.nan,
    }


def plain_copy(source: Path, path: Path) -> Path:
    """The file as uncompressed FASTA in upper case."""
    records = list(read_records(source) if "te_corpus" in source.parts else read_contigs(source))
    return write_fasta(path, (record.id for record in records), (decode(record.codes) for record in records))


def blastn(queries: Path, subjects: Path) -> pd.DataFrame:
    """The hits up to an E-value of 1e-5, by BLAST's names, with each subject's ``contig``, ``start`` and ``end``."""
    columns = "qseqid sseqid pident qstart qend sstart send qlen slen"
    search = ["-task", "blastn", "-evalue", "1e-5", "-max_target_seqs", "1000000", "-num_threads", "2", "-mt_mode", "1"]
    with TemporaryDirectory() as folder:
        index, out = Path(folder, "index"), Path(folder, "hits.tsv")
        for command in (
            ["makeblastdb", "-dbtype", "nucl", "-in", subjects, "-out", index],
            ["blastn", *search, "-query", queries, "-db", index, "-outfmt", f"6 {columns}", "-out", out],
        ):
            subprocess.run(list(map(str, command)), check=True, capture_output=True)
        hits = pd.read_csv(out, sep="\t", names=columns.split(), dtype={"qseqid": str, "sseqid": str})
    ends = hits[["sstart", "send"]]
    return hits.assign(contig=hits.sseqid, start=ends.min(axis=1) - 1, end=ends.max(axis=1))


def other_tools(genome: Genome, truth: Truth, options: argparse.Namespace) -> "pd.Series[float]":
    """The MCC of windowmasker and of blastn. They are kept in the work folder."""
    cache, library = options.work / f"tools_{genome.name}.csv", genome.library_file(options.data)
    if not cache.exists():
        with TemporaryDirectory() as name:
            folder = Path(name)

            def run(command: str) -> str:
                return subprocess.run(command.split(), cwd=folder, check=True, capture_output=True, text=True).stdout

            plain_copy(genome.fasta(options.data), folder / "genome.fa")
            run("windowmasker -mk_counts -in genome.fa -out counts")
            masked = run("windowmasker -ustat counts -in genome.fa -outfmt fasta").splitlines()
            letters = np.frombuffer("".join(line for line in masked if line[0] != ">").encode(), np.uint8)
            found = {"windowmasker": truth.mcc(letters >= ord("a")), "blastn": np.nan}
            if library:
                plain_copy(library, folder / "library.fa")
                hits = blastn(folder / "library.fa", folder / "genome.fa")
                found["blastn"] = truth.mcc(truth.covered(hits))
        pd.Series(found).to_csv(cache)
    return pd.read_csv(cache, index_col=0).iloc[:, 0]


def accuracy(options: argparse.Namespace) -> dict[str, str]:
    """Each genome, by segmenters that have not seen its species' annotation. Results are kept in the work folder."""
    data, rows = TrainingData(options.data, options.corpus, options.work), []
    for genome in GENOMES:
        truth, library = Truth(genome, options.data), genome.library_file(options.data)
        contigs = list(read_contigs(genome.fasta(options.data)))
        tools = other_tools(genome, truth, options)
        for seed in SEEDS[: options.seeds]:
            if not (cache := options.work / f"scores_{genome.name}_{seed}.csv").exists():
                path = options.work / f"segmenter_{genome.species}_{seed}.safetensors"
                trained_segmenter(data, path, genome.species, seed)
                cases = {
                    CASES[0]: annotator_of(shipped_model("TEs"), path),
                    CASES[1]: annotator_of(options.work / genome.fold / MODEL_FILE, path),
                    FAST: replace(annotator_of(shipped_model("TEs"), path), fast=True),
                } | ({CASES[2]: annotator_of(shipped_model("TEs"), path, library)} if library else {})
                found = [{"case": case, **scores(truth, repeats_of(contigs, own).table)} for case, own in cases.items()]
                pd.DataFrame(found).to_csv(cache, index=False)
            rows.append(pd.read_csv(cache).assign(genome=genome.name, seed=seed, **tools))
    return accuracy_tables(pd.concat(rows))


def accuracy_tables(results: pd.DataFrame) -> dict[str, str]:
    """A row for each genome, and their mean."""
    means = results.groupby(["case", "seed"], as_index=False).mean(numeric_only=True).assign(genome="**mean**")
    mccs, details = [], []
    for name, rows in pd.concat([results, means]).groupby("genome", sort=False):
        known, left_out, library = (rows[rows.case == case] for case in CASES)
        cells = [
            known.mcc,
            left_out.mcc,
            rows.mcc[rows.case == FAST],
            known.windowmasker[:1],
            library.mcc,
            library.blastn[:1],
        ]
        mccs.append([str(name), *(_mean(values, ".2f", spread=len(values) > 1) for values in cells)])
        pairs = [
            (known, "precision", "recall"),
            *((part, "classified", "right") for part in (known, left_out, library)),
        ]
        texts = [f"{_mean(part[a], '.0f')} / {_mean(part[b], '.0f')}" * bool(len(part)) for part, a, b in pairs]
        details.append(
            [
                str(name),
                *texts,
                " / ".join(filter(None, (_mean(part.coding, ".1f") for part in (known, left_out, library)))),
            ]
        )
    header = ["genome", "precision / recall", *(f"order, {case}" for case in CASES), "coding bases masked"]
    return {
        "mcc": markdown_table(["genome", *CASES[:2], FAST, "windowmasker", CASES[2], "blastn"], mccs),
        "classes": markdown_table(header, details),
    }


def _mean(values: "pd.Series[float]", form: str, *, spread: bool = False) -> str:
    return "" if values.isna().all() else f"{values.mean():{form}}" + f" ± {values.std():{form}}" * spread


def annotated(genome: Path, work: Path, *arguments: object) -> tuple[float, float, int]:
    """The seconds, peak megabytes and masked bases of the whole command on two threads."""
    shutil.rmtree(work / "out", ignore_errors=True)
    cost = measure("annotate", genome, "-o", work / "out", "--threads", 2, *arguments)
    return *cost, int(Annotation(work / "out").summary.bases.sum())


def simulated_genome(options: argparse.Namespace, megabases: int, contigs: int) -> Path:
    """45% of it is copies of 2,000 elements of the corpus, up to 30% from those. It is kept in the work folder."""
    if (path := Path(options.work, f"simulated_{megabases}.fa")).exists():
        return path
    families = list(map(encode, elements_of(read_corpus(options.corpus)).sample(2000, random_state=0).sequence))
    rng, step = np.random.default_rng(0), megabases * 10**6 // contigs
    copies = copies_of(rng, families, 0.2)
    with atomic_file(path) as scratch, scratch.open("w") as file:
        for block in range(megabases // 10):
            text = decode(simulated(rng, 10**7, copies, 0.45)[0])
            for at in range(0, len(text), 100):
                number, within = divmod(block * 10**7 + at, step)
                file.write(f">contig{number}\n" * (not within) + text[at : at + 100] + "\n")
    return path


def scale(options: argparse.Namespace) -> dict[str, str]:
    """Simulated genomes. The largest is not run with --fast."""
    rows = []
    for megabases, contigs in SIZES:
        path = simulated_genome(options, megabases, contigs)
        rows.append([f"{megabases:,} Mb", f"{contigs:,}", *[""] * (megabases > 1000)])
        for mode in (["--fast"], [])[megabases > 1000 :]:
            seconds, megabytes, bases = annotated(path, options.work, *mode)
            rows[-1].append(f"{seconds:,.0f} s, {megabases / seconds:.1f} Mb/s, {megabytes / 1000:.1f} GB")
        rows[-1] += [f"{len(Annotation(options.work / 'out').families):,}", f"{bases / megabases / 1e6:.0%}"]
        print(*rows[-1], sep=" | ", file=sys.stderr)
    return {"scale": markdown_table(["genome", "contigs", FAST, "default", "families", "masked"], rows)}


def main() -> None:
    """Print the tables of the chosen parts."""
    parts = {part.__name__: part for part in (accuracy, scale)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds genomes, rice_region and te_corpus")
    parser.add_argument("corpus", type=Path, help="the file that data/build_tes.py wrote")
    parser.add_argument("work", type=Path, help="the folder with the models of the folds, and for all that is kept")
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--seeds", type=int, default=len(SEEDS), help="segmenters for each species")
    parser.add_argument("--threads", type=int, default=2, help="for accuracy")
    parser.add_argument("--page", type=Path, help="a page of the docs, whose marked tables are replaced")
    options = parser.parse_args()
    example = Path(__file__).parent.parent / "examples"
    annotated(example / "genome.fa.gz", options.work, "--library", example / "families.fa")  # compiles, if nothing has
    torch.set_num_threads(options.threads)
    for name in options.parts:
        show_tables(parts[name](options), options.page)


if __name__ == "__main__":
    main()
