"""Measures the families that ``annotate`` builds: on planted elements, given to blastn, and aligned beside LAST.

python benchmarks/families.py DATA tes.fa WORK planted ltr blastn last --page docs/annotation.md

DATA holds the folders genomes, rice_region and te_corpus. WORK holds the TEs models of te_model.py's folds.
"""

import argparse
import resource
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from annotate import blastn, plain_copy, scores
from genomes import GENOMES, Truth
from pages import markdown_table, show_tables
from simulated_genomes import random_codes
from te_groups import FOLDS, FURTHER, elements_of, read_corpus, write_fasta

import pvgenome
from pvgenome import Annotation
from pvgenome.formats import read_contigs
from pvgenome.sequence import UNKNOWN, Codes, decode, encode, other_strand
from pvgenome.stored import MODEL_FILE

ARABIDOPSIS, HUMAN_22 = GENOMES[0], GENOMES[3]
SEEDS = 0, 1, 2


def aged(rng: np.random.Generator, codes: Codes, divergence: float) -> Codes:
    """With exactly that fraction substituted, 60% by transitions, and an indel of 1 to 5 bases for 15 substitutions."""
    codes, places = codes.copy(), rng.choice(len(codes), round(divergence * len(codes)), replace=False)
    codes[places] ^= rng.choice(np.array([2, 2, 2, 1, 3], np.uint8), len(places))
    pieces = np.split(codes, np.sort(places[: len(places) // 15]))
    for at, length in enumerate(rng.integers(1, 6, len(pieces) - 1), 1):
        pieces[at] = pieces[at][length:] if rng.random() < 0.5 else np.r_[random_codes(rng, length), pieces[at]]
    return np.concatenate(pieces)


def with_insertions(
    rng: np.random.Generator, host: Codes, copies: Sequence[Codes], duplication: int, path: Path
) -> pd.DataFrame:
    """Write the host with each copy at a random place and strand. Returns each one's ``start`` and ``end``."""
    known = np.flatnonzero(host[::100] != UNKNOWN)[1:] * 100
    places, order = np.sort(rng.choice(known, len(copies), replace=False)), rng.permutation(len(copies))
    parts, spans, size = [], np.zeros((len(copies), 2), int), 0
    for before, place, number in zip(np.r_[duplication, places], places, order, strict=False):
        copy = copies[number] if rng.random() < 0.5 else other_strand(copies[number])
        parts += [host[before - duplication : place], copy]
        size += len(parts[-2]) + len(copy)
        spans[number] = size - len(copy), size
    write_fasta(path, ["chr1"], [decode(np.concatenate([*parts, host[places[-1] - duplication :]]))])
    return pd.DataFrame(spans, columns=["start", "end"])


def held_out(options: argparse.Namespace) -> pd.DataFrame:
    """The corpus's elements that the model of Arabidopsis's fold has not seen, and that are of other species."""
    corpus = elements_of(read_corpus(options.corpus))
    groups = set(FOLDS[ARABIDOPSIS.fold]) - {"Arabidopsis", *FURTHER}
    own = corpus[corpus.group.isin(groups)]
    return own[~own.sequence.str.contains("N")].assign(length=own.sequence.str.len())


def annotated(options: argparse.Namespace, genome: Path, library: Path | None = None) -> Annotation:
    """By the model that lacks Arabidopsis and the planted elements."""
    model = pvgenome.load(options.work / ARABIDOPSIS.fold / MODEL_FILE, threads=2)
    result = model.annotate(genome, options.work / "out", library=library, force=True)
    assert result
    return result


def copies_in(result: Annotation) -> pd.DataFrame:
    """From repeats.out, each copy's ``start``, ``end`` and percent ``divergence``."""
    table = pd.read_csv(result.folder / "repeats.out", sep=r"\s+", skiprows=3, header=None, na_filter=False)
    table = table.assign(start=table[5] - 1, end=table[6], bases=table[6] - table[5] + 1)
    copies = table.assign(changed=table.bases * table[1]).groupby(14)
    return copies.agg({"start": "min", "end": "max"}).assign(divergence=copies.changed.sum() / copies.bases.sum())


def nearest(truth: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    """For each true span, the one found whose ends are nearest, and the ``error`` of its worse end."""
    errors = [abs(found[["start", "end"]].to_numpy() - span).max(1) for span in truth[["start", "end"]].to_numpy()]
    return found.take(np.argmin(errors, 1)).reset_index(drop=True).assign(error=np.min(errors, 1))


def planted(options: argparse.Namespace) -> dict[str, str]:
    """50 elements of 0.3 to 8 kb, as evenly of each order as may be, each in 20 copies at 2 to 14%."""
    elements, host = held_out(options).query("300 <= length <= 8000"), _host(options)
    rows = []
    for seed in options.seeds:
        rng, shuffled = np.random.default_rng(seed), elements.sample(frac=1, random_state=seed)
        chosen = shuffled.iloc[shuffled.groupby("order").cumcount().argsort(kind="stable")[:50]]
        divergences = rng.uniform(0.02, 0.14, 20 * len(chosen))
        copies = [aged(rng, encode(chosen.sequence.iloc[at // 20]), own) for at, own in enumerate(divergences)]
        truth = with_insertions(rng, host, copies, 0, genome := options.work / "planted.fa")
        result = annotated(options, genome)
        originals = write_fasta(options.work / "originals.fa", map(str, range(len(chosen))), chosen.sequence)
        hits = blastn(originals, result.folder / "families.fa")
        covered = (hits.qend - hits.qstart + 1) / np.maximum(hits.qlen, hits.slen)
        found = nearest(truth, copies_in(result))
        errors = abs(found.divergence - 100 * divergences)[found.error <= 10]
        recovered = hits.qseqid[(hits.pident >= 95) & (covered >= 0.95)].nunique() / len(chosen)
        rows.append([100 * recovered, 100 * (found.error <= 10).mean(), errors.mean(), 100 * (errors <= 1.5).mean()])
    header = ["families recovered", "copies with both ends", "error of their divergence", "within 1.5 points"]
    return {"planted": markdown_table(header, [_spreads(rows, ["%", "%", " points", "%"])])}


def ltr(options: argparse.Namespace) -> dict[str, str]:
    """136 intact elements of 40 families, with 1 to 6 copies each. Their LTRs are 0 to 5% apart."""
    elements, host = held_out(options).query("order == 'LTR' and 3000 <= length <= 9000"), _host(options)
    rows: list[list[float]] = []
    for seed in options.seeds:
        rng, library, copies = np.random.default_rng(seed), dict[str, str](), []
        for number, text in enumerate(elements.sample(40, random_state=seed).sequence):
            # A record may lack its LTRs, or have them at its ends. So its middle gets a new pair.
            inside = encode(text[600:-600])
            repeat = np.r_[encode("TG"), random_codes(rng, int(rng.integers(150, 1200))), encode("CA")]
            library |= {f"e{number}_LTR#LTR": decode(repeat), f"e{number}_INT#LTR": decode(inside)}
            for _ in range(1 + number % 6):
                ends = [aged(rng, repeat, rng.uniform(0, 0.05))] * 2
                parts, age = (ends[0], aged(rng, inside, rng.uniform(0, 0.05)), ends[1]), rng.uniform(0, 0.025)
                copies.append(np.concatenate([aged(rng, part, age) for part in parts]))
        truth = with_insertions(rng, host, copies, 5, genome := options.work / "planted.fa")
        rows.append([])
        for given in (None, write_fasta(options.work / "library.fa", library, library.values())):
            result = annotated(options, genome, given)
            intact = result.ltr_elements.assign(start=result.ltr_elements.start - 1)
            rows[-1] += [100 * (nearest(truth, own).error <= 10).mean() for own in (result.repeats, intact)]
    cells = _spreads(rows, ["%"] * 4)
    header = ["intact LTR elements", "one row, with both ends", "in `ltr_elements.tsv`"]
    return {"ltr": markdown_table(header, [["no library", *cells[:2]], ["their library", *cells[2:]]])}


def given_to_blastn(options: argparse.Namespace) -> dict[str, str]:
    """The shipped model's families of each genome."""
    model, rows = pvgenome.load("TEs", threads=2), []
    for genome in GENOMES:
        truth, path = Truth(genome, options.data), plain_copy(genome.fasta(options.data), options.work / "genome.fa")
        result = model.annotate(path, options.work / "out", force=True)
        assert result
        library = result.folder / "families.fa"
        mccs = scores(truth, result.repeats)["mcc"], truth.mcc(truth.covered(blastn(library, path)))
        own = blastn(library, library).query("qseqid != sseqid and qlen <= slen and pident >= 80")
        redundant = own.qseqid[own.qend - own.qstart + 1 >= np.maximum(0.8 * own.qlen, 80)].nunique()
        rows.append([genome.name, str(len(result.families)), str(redundant), *(f"{mcc:.2f}" for mcc in mccs)])
    return {"blastn": markdown_table(["genome", "families", "redundant", "MCC", "by blastn with them"], rows)}


def last(options: argparse.Namespace) -> dict[str, str]:
    """The human library on chromosome 22, with LAST's seeds and scores for old copies. Time includes indexing."""
    truth, source = Truth(HUMAN_22, options.data), HUMAN_22.library_file(options.data)
    assert source
    with TemporaryDirectory() as name:
        folder = Path(name)
        plain_copy(HUMAN_22.fasta(options.data), folder / "genome.fa"), plain_copy(source, folder / "library.fa")
        ours = _cpu_seconds(
            "pvgenome annotate genome.fa -o out --library library.fa --library-only --threads 1", folder
        )
        theirs = _cpu_seconds(
            "lastdb -uMAM4 db library.fa && lastal -P2 -pHOXD70 -fTAB db genome.fa | grep -v ^# > hits.tsv", folder
        )
        hits = pd.read_csv(folder / "hits.tsv", sep="\t", header=None, usecols=range(6, 11))
        starts = hits[7].where(hits[9] == "+", hits[10] - hits[7] - hits[8])
        spans = pd.DataFrame({"contig": hits[6], "start": starts, "end": starts + hits[8]})
        mccs = scores(truth, Annotation(folder / "out").repeats)["mcc"], truth.mcc(truth.covered(spans))
    rows = zip(("`annotate --library-only`", "LAST"), mccs, (ours, theirs), strict=True)
    return {"last": markdown_table(["tool", "MCC", "CPU s"], [[n, f"{m:.2f}", f"{s:.0f}"] for n, m, s in rows])}


def _cpu_seconds(command: str, folder: Path) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, shell=True, cwd=folder, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def _host(options: argparse.Namespace) -> Codes:
    return next(read_contigs(ARABIDOPSIS.fasta(options.data))).codes


def _spreads(rows: list[list[float]], units: list[str]) -> list[str]:
    columns = zip(np.mean(rows, 0), pd.DataFrame(rows).std(), units, strict=True)
    return [f"{mean:.1f} ± {spread:.1f}{unit}" for mean, spread, unit in columns]


def main() -> None:
    """Print the tables of the chosen parts."""
    parts: dict[str, Callable[[argparse.Namespace], dict[str, str]]]
    parts = {"planted": planted, "ltr": ltr, "blastn": given_to_blastn, "last": last}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds genomes, rice_region and te_corpus")
    parser.add_argument("corpus", type=Path, help="the file that data/build_tes.py wrote")
    parser.add_argument("work", type=Path, help="the folder with the models of the folds")
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS, help="for what is planted")
    parser.add_argument("--page", type=Path, help="a page of the docs, whose marked tables are replaced")
    options = parser.parse_args()
    for name in options.parts:
        show_tables(parts[name](options), options.page)


if __name__ == "__main__":
    main()
