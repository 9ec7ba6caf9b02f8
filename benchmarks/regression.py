"""A regression on measured effects of substitutions (Kircher et al. 2019), tested at positions that it has not seen.

python benchmarks/regression.py MPRA --page docs/benchmarks.md

MPRA holds elements.fa, whose descriptions start with chr:start-end, and variants.GRCh38.tsv.gz.
"""

import argparse
import re
import tempfile
from pathlib import Path

import pandas as pd
from Bio import SeqIO
from pages import markdown_table, show_tables
from variant_effects import FEWEST_BARCODES

import pvgenome
from pvgenome.stored import read_metrics

ELEMENTS = "SORT1", "LDLR", "PKLR-48h", "IRF4"


def mutants(mpra: Path, element: str) -> pd.DataFrame:
    """The element with each substitution: its ``sequence``, log2 change in expression, and place as ``group``."""
    record = SeqIO.to_dict(SeqIO.parse(mpra / "elements.fa", "fasta"))[element]
    text, start = str(record.seq), int(re.findall(r":(\d+)-", record.description)[0])
    table = pd.read_csv(mpra / "variants.GRCh38.tsv.gz", sep="\t", dtype={"Chrom": str})
    table = table[(table.Element == element) & (table.Alt != "-") & (table.Barcodes >= FEWEST_BARCODES)]
    texts = [text[:at] + base + text[at + 1 :] for at, base in zip(table.Pos - start, table.Alt, strict=True)]
    return pd.DataFrame({"sequence": texts, "value": table.Coefficient, "group": table.Pos})


def main() -> None:
    """Print the test scores of each element, as the mean and standard deviation over the seeds."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mpra", type=Path, help="the folder with the elements and the measured effects")
    parser.add_argument("--seeds", type=int, default=3, help="the number of models to train")
    parser.add_argument("--page", type=Path, help="a page of the docs, whose marked table is replaced")
    options, rows = parser.parse_args(), []
    for element in ELEMENTS:
        with tempfile.TemporaryDirectory() as folder:
            mutants(options.mpra, element).to_csv(table := Path(folder, "mutants.csv"), index=False)
            runs = [Path(folder, str(seed)) for seed in range(options.seeds)]
            for seed, run in enumerate(runs):
                pvgenome.train(table, regression=True, seed=seed, out=run, progress=False, report=False)
            scores = pd.DataFrame(read_metrics(run)["test"] for run in runs)
        spreads = [f"{scores[key].mean():.2f} ± {scores[key].std():.2f}" for key in ("pearson", "spearman")]
        rows.append([element, str(scores.rows[0]), *spreads, f"{scores.kmer_pearson[0]:.2f}"])
    header = ["element", "test rows", "Pearson", "Spearman", "Pearson of 6-mers"]
    show_tables({"regression": markdown_table(header, rows)}, options.page)


if __name__ == "__main__":
    main()
