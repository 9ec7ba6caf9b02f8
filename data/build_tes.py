"""Makes the training file of the TEs model from a corpus of repeat libraries. See README.md in this folder.

python data/build_tes.py CORPUS tes.fa
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from pvgenome.formats import read_records
from pvgenome.labels import split_id, superfamily, translation
from pvgenome.sequence import decode

# A source with more records than this counts as if it had the geometric mean of this and its size.
LARGE_SOURCE = 4000
PROGRAM_WEIGHT, PROGRAM_RELIABILITY = 0.5, 0
# Genes are many and easily told. RNAs and satellites are few, and some resemble elements.
LABEL_WEIGHTS = {"Gene": 0.5, "tRNA": 2.0, "rRNA": 2.0, "snRNA": 4.0, "Satellite": 4.0}
# Clades that are left out together when the network learns how far to trust its evidence. "any" never is.
CLADES = {"bird": "sauropsid", "reptile": "sauropsid", "alga": "plant", "mixed": "any", "vertebrate": "any"}


def records(corpus: Path) -> Iterator[str]:
    """Each record that has a class, as FASTA. The corpus lists its files in ``SOURCES.tsv``."""
    for source in pd.read_csv(corpus / "SOURCES.tsv", sep="\t").to_dict("records"):
        by_program, name = source["labelled_by"] == "program", Path(source["file"]).name.split(".")[0]
        weight = (PROGRAM_WEIGHT if by_program else 1) * min(1, (LARGE_SOURCE / source["records"]) ** 0.5)
        clade = CLADES.get(source["clade"], source["clade"])
        for record in read_records(corpus / source["file"]):
            family, label, _ = split_id(record.id)
            if label := superfamily(translation(label).name):
                about = {
                    "source": name,
                    "clade": clade,
                    "weight": f"{weight * LABEL_WEIGHTS.get(label, 1):.3g}",
                    "reliability": PROGRAM_RELIABILITY if by_program else 1,
                }
                notes = " ".join(f"{key}={value}" for key, value in about.items())
                yield f">{family}#{label} {record.description} {notes}\n{decode(record.codes)}\n"


def main() -> None:
    """Write the file."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that holds SOURCES.tsv")
    parser.add_argument("out", type=Path, help="the FASTA file to write")
    arguments = parser.parse_args()
    with arguments.out.open("w", encoding="utf-8") as file:
        file.writelines(records(arguments.corpus))


if __name__ == "__main__":
    main()
