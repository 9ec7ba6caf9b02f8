"""Measures what the TEs model says beside an element's class: its strand, its lineage, and that it is no element.

python benchmarks/te_details.py DATA tes.fa WORK strand hosts lineage --page docs/te-model.md

DATA holds the folders genomes and te_corpus_2. WORK holds the models of te_model.py's folds.
"""

import argparse
import random
from pathlib import Path

import numpy as np
import pandas as pd
from Bio.Seq import reverse_complement
from genomes import GENOMES
from pages import markdown_table, show_tables
from te_groups import FOLDS, ORDERS, host_folds, read_corpus, read_table
from te_model import pair, predicted

import pvgenome
from pvgenome.features import Known, TableBuilder, find_domains
from pvgenome.formats import read_contigs
from pvgenome.sequence import Sequences, decode, encode

STRAND_GENOMES = "human 22", "human 21", "fly 4"
SHORTEST_COPY, PIECE_LENGTHS, PIECES = 250, (100, 2000), 3
PLANT_MITOCHONDRIA = "NC_001284.2", "NC_015121.1"


def strand(corpus: pd.DataFrame, options: argparse.Namespace) -> str:
    """RepeatMasker's copies of retrotransposons, by the shipped model and by the one that never saw the species."""
    rows = []
    for genome in (genome for genome in GENOMES if genome.name in STRAND_GENOMES):
        contigs = {contig.id: contig.codes for contig in read_contigs(genome.fasta(options.data))}
        bed = pd.read_csv(options.data / genome.folder / "repeats.bed.gz", sep="\t", header=None, dtype={0: str})
        bed = bed[bed[6].str.match("SINE|LINE|LTR") & (bed[2] - bed[1] >= SHORTEST_COPY)]
        texts = [decode(contigs[contig][start:end]) for contig, start, end in bed[[0, 1, 2]].to_numpy()]
        shipped, unseen = pvgenome.load("TEs"), pvgenome.load(options.work / genome.fold)
        found = [model.predict(texts).strand.set_axis(bed.index) for model in (shipped, unseen)]
        other = shipped.predict(list(map(reverse_complement, texts))).strand.set_axis(bed.index)
        opposite = (other == found[0].replace({"+": "-", "-": "+"})).mean()
        cells = [pair((100 * (own != "").mean(), 100 * (own == bed[5])[own != ""].mean())) for own in found]
        rows.append([genome.name, f"{len(bed):,}", *cells, f"{100 * opposite:.0f}%"])
    return markdown_table(["genome", "copies", "in `TEs`", "left out of `TEs`", "opposite when reversed"], rows)


def hosts(corpus: pd.DataFrame, options: argparse.Namespace) -> str:
    """Random pieces of host sequence, by a model that never saw its genus."""
    rng, records = random.Random(0), corpus.assign(fold=host_folds(corpus)).query("fold != ''")
    kinds = records.label.replace({"Organelle": "other organelles", "rRNA": "rDNA", "Gene": "NLR genes"})
    records = records.assign(kind=kinds.mask(records.id.str.startswith(PLANT_MITOCHONDRIA), "plant mitochondria"))
    families = read_table(options.data / "te_corpus_2" / "negatives" / "cds_families_tair10_chr1.fa.gz")
    records = pd.concat(
        [records, families.assign(label="Gene", fold="a", kind="gene families of *Arabidopsis*")] * PIECES
    )

    def piece(text: str) -> str:
        length = round(PIECE_LENGTHS[0] * (PIECE_LENGTHS[1] / PIECE_LENGTHS[0]) ** rng.random())
        start = rng.randrange(max(len(text) - length, 0) + 1)
        return text[start : start + length]

    records = records.assign(sequence=records.sequence.map(piece)).reset_index(drop=True)
    scored = pd.concat(predicted(pvgenome.load(options.work / fold), records[records.fold == fold]) for fold in FOLDS)
    rows = []
    for kind, part in [*scored.groupby("kind"), ("**all**", scored)]:
        named = (part.call == part.label) | ((part.label == "Gene") & part.note.str.startswith("likely host gene"))
        elements = part.called_order.isin([*ORDERS, "Retroposon"])
        rows.append([str(kind), f"{len(part):,}", f"{100 * elements.mean():.1f}%", f"{100 * named.mean():.0f}%"])
    return markdown_table(["", "pieces", "called elements", "named as what they are"], rows)


def lineage(corpus: pd.DataFrame, options: argparse.Namespace) -> str:
    """The rice library's LTR elements beside TEsorter's results, by profiles of the other sources' proteins."""
    domains = corpus[(corpus.source == "rice_tesorter") & corpus.label.isin(["LTR/Copia", "LTR/Gypsy"])]
    theirs = domains.protein_domain.str.partition("/").set_axis(domains.id.str.extract("__(.*)#")[0])
    records = corpus[corpus.source == "plant_rice_edta"].set_index(
        corpus.id.str.split("#").str[0][corpus.source == "plant_rice_edta"]
    )
    records = records[records.index.isin(theirs.index) & ~records.index.duplicated()]
    proteins = corpus[corpus.is_protein & (corpus.source != "rice_tesorter")]
    (labels, names), everything = pd.factorize(proteins.label), np.ones(len(proteins), bool)
    known = Known(labels, everything.astype(float), everything, proteins.protein_domain.to_numpy(object))
    builder = TableBuilder(
        Sequences(map(encode, proteins.sequence)), len(proteins), known, np.arange(len(names)), 1, int
    )
    ours = pd.DataFrame(find_domains(builder.tables(everything), list(map(encode, records.sequence)), 1), records.index)
    theirs = theirs[theirs.index.isin(ours.index)]
    found = [domain in [place[0] for place in ours.places[str(name)]] for name, domain in theirs[0].items()]
    agreed = theirs[2].groupby(level=0).agg(lambda names: names.iloc[0] if names.nunique() == 1 else "")
    called = ours.lineage[agreed.index[agreed != ""]]
    rates = 100 * (called != "").mean(), 100 * (called == agreed[called.index])[called != ""].mean()
    cells = [f"{len(theirs):,}", f"{100 * sum(found) / len(found):.1f}%", f"{len(called):,}", pair(rates)]
    return markdown_table(["TEsorter's domains", "found", "its elements of one lineage", "lineage"], [cells])


def main() -> None:
    """Print the tables of the chosen parts."""
    parts = {part.__name__: part for part in (strand, hosts, lineage)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds genomes and te_corpus_2")
    parser.add_argument("corpus", type=Path, help="the file that data/build_tes.py wrote")
    parser.add_argument("work", type=Path, help="the folder with the models of the folds")
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--page", type=Path, help="a page of the docs, whose marked tables are replaced")
    options = parser.parse_args()
    corpus = read_corpus(options.corpus)
    for name in options.parts:
        show_tables({name: parts[name](corpus, options)}, options.page)


if __name__ == "__main__":
    main()
