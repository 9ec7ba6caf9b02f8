"""Makes the training file of the TEs model from corpora of repeat libraries. See README.md in this folder.

python data/build_tes.py CORPUS CORPUS_2 --out tes.fa
"""

import argparse
import gzip
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from Bio.SeqIO.FastaIO import SimpleFastaParser

from pvgenome.align import back_translated
from pvgenome.labels import ORGANELLE, split_id, superfamily, translation
from pvgenome.sequence import decode

# The first is for non-commercial use only. The second is of a chromosome on which `annotate` is scored.
LEFT_OUT = {"rrna_nematode18S", "cds_families_tair10_chr1"}
# A source with more records than this counts as if it had the geometric mean of this and its size.
LARGE_SOURCE = 4000
PROGRAM_WEIGHT, PROGRAM_RELIABILITY = 0.5, 0
# Genes are many and easily told. RNAs and satellites are few, and some resemble elements.
LABEL_WEIGHTS = {"Gene": 0.5, "tRNA": 2.0, "rRNA": 2.0, "snRNA": 4.0, "Satellite": 4.0}
HOST_LABELS = {"CDS": "Gene", "organelle": ORGANELLE}
# Clades that are left out together when the network learns how far to trust its evidence. "any" never is.
CLADES = {"bird": "sauropsid", "reptile": "sauropsid", "mixed": "any", "vertebrate": "any"}
# Curators have put the consensuses of these sources on the sense strand.
ORIENTED = re.compile(
    r"(mammal|insect|mollusc|invertebrate)_dfam.*|insect_bergman|plant_maize_mtec_l.*|fungus_podospora"
)
# REPET's names for a family that it takes for a host gene, or in which it finds no element's protein or class. Many
# are segmental duplications. Another program labelled them all the same, so they are scored, but teach nothing.
DOUBTFUL = "PotentialHostGene", "RXX-LARD", "noCat"
CLUSTERED = "plant_solanales"  # short contigs that were labelled by the cluster, so each cluster is made one record
SPACER = "N" * 30
ORGANELLE_PIECE = 2000
SINES_PER_FAMILY = 25

# REXdb's names for GyDB's domains and plant lineages. GyDB's Tork spans several of REXdb's, so it names no domain.
GYDB_DOMAINS = {"AP": "PROT", "RNaseH": "RH", "CHR": "CHD", "GAGCOAT": "GAG"} | {
    name: name for name in ("GAG", "RT", "INT", "ENV", "MOV")
}
OTHER_NAMES = {"DEL": "Tekay", "RETROFIT": "Ale", "ORYCO": "Ivana", "OGRE": "Tat", "RETAND": "Tat"}
PLANT_LINEAGES = (
    "Ale Alesia Angela Bianca Bryco Gymco-I Gymco-II Gymco-III Gymco-IV Ikeros Ivana Lyco Osser SIRE TAR Tork "
    "Athila Chlamyvir CRM Galadriel Phygy Reina Selgy Tat Tcn1 Tekay"
)
LINEAGES = {name.upper(): name for name in PLANT_LINEAGES.split()} | OTHER_NAMES


def fasta(path: Path) -> Iterator[tuple[str, str, str, str]]:
    """The name, label, description and sequence of each record."""
    with gzip.open(path, "rt") as file:
        for title, sequence in SimpleFastaParser(file):
            id_, _, description = title.partition(" ")
            yield *split_id(id_)[:2], description, sequence.upper()


def entry(name: str, label: str, description: str, sequence: str, **about: object) -> str:
    """One record as FASTA, with a ``key=value`` for each value that is not empty."""
    notes = " ".join(f"{key}={value}" for key, value in about.items() if value != "")
    return f">{name}#{label} {description} {notes}\n{sequence}\n"


def folded(label: str) -> str:
    """The label in the model's tree, or an empty string."""
    return HOST_LABELS.get(label.partition("/")[0]) or superfamily(translation(label).name)


def clustered(records: Iterator[tuple[str, str, str, str]]) -> Iterator[tuple[str, str, str, str]]:
    """The contigs of each cluster, joined."""
    clusters = defaultdict(list)
    for name, label, description, sequence in records:
        clusters["_".join(name.split("_")[:2]), label, description].append(sequence)
    return ((*key, SPACER.join(contigs)) for key, contigs in clusters.items())


def library(path: Path, name: str, source: dict[Any, Any]) -> Iterator[str]:
    """Each record that has a class. An organelle's genome comes in pieces."""
    by_program, records = source["labelled_by"] == "program", fasta(path)
    weight = (PROGRAM_WEIGHT if by_program else 1) * min(1, (LARGE_SOURCE / source["records"]) ** 0.5)
    for family, own, description, sequence in clustered(records) if name == CLUSTERED else records:
        if label := folded(own):
            about = {
                "source": name,
                "clade": CLADES.get(source["clade"], source["clade"]),
                "weight": f"{weight * LABEL_WEIGHTS.get(label, 1) * (not family.startswith(DOUBTFUL)):.3g}",
                "reliability": PROGRAM_RELIABILITY if by_program else 1,
                "oriented": 1 if ORIENTED.fullmatch(name) else "",
            }
            if label != ORGANELLE:
                yield entry(family, label, description, sequence, **about)
                continue
            for at in range(0, len(sequence) - ORGANELLE_PIECE // 4, ORGANELLE_PIECE):
                yield entry(f"{family}:{at + 1}", label, description, sequence[at : at + ORGANELLE_PIECE], **about)


def bundled_sines() -> Iterator[str]:
    """Some copies of each plant family, from the training splits of the bundled sets."""
    crucifers = pd.read_csv(Path(__file__).parent / "sines" / "train_sines.csv.gz").query("label == 1")
    plants = pd.read_csv(Path(__file__).parent / "sine_families" / "train_sine_families.csv.gz")
    plants = plants.assign(family=plants.label)[~plants.label.isin(crucifers.family)]
    copies = pd.concat([crucifers, plants], ignore_index=True).sample(frac=1, random_state=0)
    about = {"source": "plant_sines", "clade": "plant", "weight": PROGRAM_WEIGHT, "reliability": 1}
    for number, copy in copies.groupby("family").head(SINES_PER_FAMILY).sort_index().iterrows():
        species = "Arabidopsis_sp." if re.search("^AtSB|_ALy$", copy.family) else "unspecified"
        species = "Oryza_sativa" if re.search("_OS$|^OsSN|^F524", copy.family) else species
        yield entry(f"{copy.family}_{number}", "SINE/tRNA", f"species={species}", copy.sequence, **about)


def proteins(path: Path, name: str) -> Iterator[str]:
    """Each protein as DNA, with its domain and lineage where its source gives them."""
    rng = np.random.default_rng(0)
    for protein, own, description, sequence in fasta(path):
        label, lineage = folded(own), LINEAGES.get(own.rpartition("/")[2].upper(), "")
        if name == "gydb_cores":
            domain = "" if own.endswith("TORK") else GYDB_DOMAINS.get(protein.partition("_")[0], "")
        elif name == "transposonpsi":
            domain = "YR" if label == "DNA/Crypton" else "TPase" if label.startswith("DNA") else ""
        else:
            domain = protein.partition("__")[0].rpartition("-")[2]
        about = {
            "source": name,
            "clade": "any",
            "protein_domain": f"{domain}/{lineage}".rstrip("/") if domain else "any",
        }
        yield entry(protein, label, description, decode(back_translated(sequence, rng)), **about)


def main() -> None:
    """Write the file."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="+", help="folders that each hold a SOURCES.tsv")
    parser.add_argument("--out", type=Path, required=True, help="the FASTA file to write")
    options = parser.parse_args()
    with options.out.open("w", encoding="utf-8") as file:
        for corpus in options.corpora:
            for source in pd.read_csv(corpus / "SOURCES.tsv", sep="\t").to_dict("records"):
                path = corpus / source["file"]
                if (name := path.name.partition(".")[0]) not in LEFT_OUT:
                    file.writelines(proteins(path, name) if ".faa" in path.suffixes else library(path, name, source))
        file.writelines(bundled_sines())


if __name__ == "__main__":
    main()
