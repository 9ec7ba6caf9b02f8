"""Measures ``annotate``: its accuracy beside windowmasker and blastn, and its time and memory as a genome grows.

python benchmarks/annotate.py DATA tes.fa WORK accuracy speed scale --page docs/annotation.md

DATA holds the folders genomes, rice_region and te_corpus. WORK holds the TEs models of te_model.py's folds. The
segmenters that it lacks are trained first, each without one species.
"""

import argparse
import shutil
import subprocess
import time
from collections.abc import Iterable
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
from te_groups import ORDERS as ELEMENT_ORDERS
from te_groups import read_corpus, write_fasta

from pvgenome import Annotation
from pvgenome._choices import REPEAT_THRESHOLD
from pvgenome.formats import read_contigs, read_records
from pvgenome.genome._classification import Classifier
from pvgenome.genome._pipeline import Annotator, find_repeats
from pvgenome.genome._stages import Stages
from pvgenome.model import load_model, load_segmenter
from pvgenome.sequence import UNKNOWN, Record, decode, encode
from pvgenome.stored import MODEL_FILE, shipped_model

SEEDS = 0, 1
CASES = "in `TEs`", "left out of `TEs`", "with `--library`"


def repeats_of(contigs: Iterable[Record], model: Path, segmenter: Path, library: Path | None = None) -> pd.DataFrame:
    """The rows of ``annotate``, with any segmenter."""
    header, network, _ = load_model(model)
    annotator = Annotator(Classifier(network, header.scheme, library), load_segmenter(segmenter), REPEAT_THRESHOLD)
    with TemporaryDirectory() as scratch:
        return find_repeats(contigs, annotator, Stages(Path(scratch), lambda *_: lambda _: None)).table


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


def other_tools(genome: Genome, truth: Truth, options: argparse.Namespace) -> "pd.Series[float]":
    """The MCC of windowmasker and of blastn, and the seconds that blastn took. They are kept in the work folder."""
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
            found = {"windowmasker": truth.mcc(letters >= ord("a")), "blastn": np.nan, "seconds": np.nan}
            if library:
                plain_copy(library, folder / "library.fa")
                start = time.perf_counter()
                run("makeblastdb -dbtype nucl -in genome.fa -out genome")
                search = "blastn -task blastn -query library.fa -db genome -evalue 1e-5 -max_target_seqs 1000000"
                run(f"{search} -num_threads 2 -mt_mode 1 -outfmt 6 -out hits.tsv")
                found["seconds"] = time.perf_counter() - start
                hits = pd.read_csv(folder / "hits.tsv", sep="\t", header=None, usecols=[1, 8, 9])
                ends = hits[[8, 9]]
                spans = pd.DataFrame({"contig": hits[1], "start": ends.min(axis=1) - 1, "end": ends.max(axis=1)})
                found["blastn"] = truth.mcc(truth.covered(spans))
        pd.Series(found).to_csv(cache)
    return pd.read_csv(cache, index_col=0).iloc[:, 0]


def accuracy(options: argparse.Namespace) -> dict[str, str]:
    """Each genome, by segmenters that have not seen its species' annotation. Results are kept in the work folder."""
    data, rows = TrainingData(options.data, options.corpus, options.work), []
    for genome in GENOMES:
        truth, library = Truth(genome, options.data), genome.library_file(options.data)
        contigs = list(read_contigs(genome.fasta(options.data)))
        models = shipped_model("TEs"), options.work / genome.fold / MODEL_FILE, shipped_model("TEs")
        tools = other_tools(genome, truth, options)
        for seed in SEEDS[: options.seeds]:
            if not (cache := options.work / f"scores_{genome.name}_{seed}.csv").exists():
                path = options.work / f"segmenter_{genome.species}_{seed}.safetensors"
                trained_segmenter(data, path, genome.species, seed)
                cases = zip(CASES, models, [None, None, library][: 2 + bool(library)], strict=False)
                found = [
                    {"case": case, **scores(truth, repeats_of(contigs, model, path, own))} for case, model, own in cases
                ]
                pd.DataFrame(found).to_csv(cache, index=False)
            rows.append(pd.read_csv(cache).assign(genome=genome.name, seed=seed, **tools))
    return accuracy_tables(pd.concat(rows))


def accuracy_tables(results: pd.DataFrame) -> dict[str, str]:
    """A row for each genome, and their mean."""
    means = results.groupby(["case", "seed"], as_index=False).mean(numeric_only=True).assign(genome="**mean**")
    mccs, details = [], []
    for name, rows in pd.concat([results, means]).groupby("genome", sort=False):
        known, left_out, library = (rows[rows.case == case] for case in CASES)
        cells = [known.mcc, left_out.mcc, known.windowmasker[:1], library.mcc, library.blastn[:1]]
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
        "mcc": markdown_table(["genome", *CASES[:2], "windowmasker", CASES[2], "blastn"], mccs),
        "classes": markdown_table(header, details),
    }


def _mean(values: "pd.Series[float]", form: str, *, spread: bool = False) -> str:
    return "" if values.isna().all() else f"{values.mean():{form}}" + f" ± {values.std():{form}}" * spread


def annotated(genome: Path, work: Path, *arguments: object) -> tuple[float, float, int]:
    """The seconds, peak megabytes and masked bases of the whole command on two threads."""
    shutil.rmtree(work / "out", ignore_errors=True)
    cost = measure("annotate", genome, "-o", work / "out", "--threads", 2, *arguments)
    return *cost, int(Annotation(work / "out").summary.bases.sum())


def speed(options: argparse.Namespace) -> dict[str, str]:
    """The four genomes with a library, beside blastn; and a shuffled genome."""
    seconds = np.zeros(2)
    for genome in GENOMES:
        if library := genome.library_file(options.data):
            ours = annotated(genome.fasta(options.data), options.work, "--library", library)[0]
            seconds += ours, other_tools(genome, Truth(genome, options.data), options)["seconds"]
    codes = next(read_contigs(GENOMES[0].fasta(options.data))).codes
    shuffled = np.random.default_rng(0).permutation(codes[codes != UNKNOWN])
    masked = annotated(write_fasta(options.work / "genome.fa", ["shuffled"], [decode(shuffled)]), options.work)[2]
    cells = [*(f"{value:.0f} s" for value in seconds), f"{masked / len(shuffled):.4%}"]
    return {"speed": markdown_table(["`annotate --library`", "blastn", "masked, of a shuffled genome"], [cells])}


def scale(options: argparse.Namespace) -> dict[str, str]:
    """Simulated genomes, of which 45% is mutated copies of 2,000 elements of the corpus."""
    corpus, rng, rows = read_corpus(options.corpus), np.random.default_rng(0), []
    families = list(
        map(
            encode, corpus[corpus.order.isin(ELEMENT_ORDERS) & ~corpus.is_protein].sample(2000, random_state=0).sequence
        )
    )
    for megabases, contigs in ((30, 3), (300, 3), (100, 100_000)):
        copies, path, step = copies_of(rng, families, 0.2), options.work / "genome.fa", megabases * 10**6 // contigs
        with path.open("w") as file:
            for block in range(megabases // 10):
                text = decode(simulated(rng, 10**7, copies, 0.45)[0])
                for at in range(0, len(text), 100):
                    number, within = divmod(block * 10**7 + at, step)
                    file.write(f">contig{number}\n" * (not within) + text[at : at + 100] + "\n")
        seconds, megabytes, bases = annotated(path, options.work)
        masked = bases / megabases / 1e6
        cells = f"{seconds:.0f} s", f"{megabases / seconds:.1f}", f"{megabytes / 1000:.2f} GB", f"{masked:.0%}"
        rows.append([f"{megabases} Mb", f"{contigs:,}", *cells])
    return {"scale": markdown_table(["genome", "contigs", "time", "Mb a second", "peak memory", "masked"], rows)}


def main() -> None:
    """Print the tables of the chosen parts."""
    parts = {part.__name__: part for part in (accuracy, speed, scale)}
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
