"""How a promoter model's variant scores correlate with the effects that Kircher et al. (2019) measured.

python benchmarks/variant_effects.py MPRA GUE/prom/prom_core_all --page docs/benchmarks.md

MPRA holds elements.fa, whose descriptions start with chr:start-end, and variants.GRCh38.tsv.gz.
"""

import argparse
import re
import tempfile
from pathlib import Path

import pandas as pd
from Bio import SeqIO
from Bio.Seq import reverse_complement
from pages import markdown_table, show_tables
from te_groups import write_fasta

import pvgenome

# One experiment for each promoter, and the strand of its gene.
PROMOTERS = {"F9": "+", "FOXE1": "+", "GP1BA": "+", "HNF4A": "+", "LDLR": "+"}
PROMOTERS |= {"HBB": "-", "HBG1": "-", "MSMB": "-", "PKLR-48h": "-", "TERT-HEK": "-"}
FEWEST_BARCODES = 10


def substitutions(mpra: Path, folder: Path) -> pd.DataFrame:
    """The measured substitutions. They are written to ``folder`` as a genome and a VCF, on each gene's strand."""
    table = pd.read_csv(mpra / "variants.GRCh38.tsv.gz", sep="\t", dtype={"Chrom": str})
    table = table[(table.Alt != "-") & (table.Barcodes >= FEWEST_BARCODES)]
    parts, texts = [], {}
    for record in SeqIO.parse(mpra / "elements.fa", "fasta"):
        if strand := PROMOTERS.get(record.id):
            start, end = map(int, re.findall(r":(\d+)-(\d+)", record.description)[0])
            own, turned = table[table.Element == record.id], str if strand == "+" else reverse_complement
            positions = own.Pos - start + 1 if strand == "+" else end - own.Pos + 1
            parts.append(own.assign(Pos=positions, Ref=own.Ref.map(turned), Alt=own.Alt.map(turned)))
            texts[record.id] = turned(str(record.seq))
    rows: pd.DataFrame = pd.concat(parts, ignore_index=True)
    write_fasta(folder / "genome.fa", texts, texts.values())
    lines = (f"{row.Element} {row.Pos} . {row.Ref} {row.Alt} . . ." for row in rows.itertuples())
    header = "##fileformat=VCFv4.2", "#CHROM POS ID REF ALT QUAL FILTER INFO"
    (folder / "calls.vcf").write_text("\n".join([*header, *lines]).replace(" ", "\t"))
    return rows


def main() -> None:
    """Print Spearman's correlation for each promoter, as the mean and standard deviation over the seeds."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mpra", type=Path, help="the folder with the elements and the measured effects")
    parser.add_argument("dataset", help="a data set of promoters, labelled 1, and other DNA")
    parser.add_argument("--seeds", type=int, default=3, help="the number of models to train")
    parser.add_argument("--page", type=Path, help="a page of the docs, whose marked table is replaced")
    options, found = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as name:
        rows = substitutions(options.mpra, folder := Path(name))
        for seed in range(options.seeds):
            run = folder / str(seed)
            model = pvgenome.train(options.dataset, config="promoter-large", seed=seed, out=run, report=False)
            rows["score"] = model.variants(folder / "calls.vcf", folder / "genome.fa").delta_1
            found.append({key: own.score.corr(own.Coefficient, "spearman") for key, own in rows.groupby("Element")})
    table = pd.DataFrame(found).rename(columns=lambda key: key.split("-")[0])
    table["**mean**"] = table.mean(axis=1)
    cells = [f"{values.mean():.2f} ± {values.std():.2f}" for _, values in table.items()]
    print(f"{rows.score.notna().sum():,} of {len(rows):,} substitutions were scored.")
    show_tables({"variant-effects": markdown_table(list(table.columns), [cells])}, options.page)


if __name__ == "__main__":
    main()
