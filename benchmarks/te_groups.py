"""The groups that the benchmarks of the TEs model leave out of training, and the files without them."""

import zlib
from collections.abc import Hashable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pvgenome.align import ProteinAligner
from pvgenome.datasets import similar_pairs
from pvgenome.formats import read_records
from pvgenome.labels import split_id
from pvgenome.sequence import Sequences, decode, encode

ORDERS = ["LTR", "LINE", "SINE", "PLE", "DNA", "RC"]
FLY, RICE, HUMAN, YEAST = "Drosophila melanogaster", "Oryza sativa", "Homo sapiens", "Saccharomyces cerevisiae"
SPECIES = [FLY, RICE, HUMAN, YEAST]  # which are left out too, so that their genomes can be annotated as new ones

# Each training run leaves out groups that are far apart. That cuts the cost, and can only lower the scores.
FOLDS = {
    "a": ["Arabidopsis", "fishes", "protists", YEAST],
    "b": ["Basidiomycota", "nematodes", "algae", FLY, RICE],
    "c": ["birds and reptiles", "molluscs", "snakes", "Solanales", HUMAN],
}
FURTHER = ["snakes", "Solanales"]  # which are short fragments, and count in no mean

_CLADES = {"fish": "fishes", "nematode": "nematodes", "sauropsid": "birds and reptiles", "mollusc": "molluscs"}
_CLADES |= {"protist": "protists", "alga": "algae"}
_SOURCES = {"reptile_snakes": "snakes", "plant_solanales": "Solanales"}
_NEAR_PROTEIN_BITS, _NEAR_BITS_PER_RESIDUE = 60, 1.4  # about 80% identity
_BASIDIOMYCOTA = (
    "Agaricus Ceratobasidium Coprinopsis Cryptococcus Heterobasidion Microbotryum Mixia Phanerochaete Pleurotus Postia "
    "Rhodotorula Serendipita Serendiptia Sporobolomyces Tilletiaria Tulasnella Wolfiporia"
)


def read_table(path: Path) -> pd.DataFrame:
    """A row for each record of a library: its header, sequence, label, and the ``key=value`` pairs of its header."""
    return pd.DataFrame(
        {
            "id": record.id,
            "header": f"{record.id} {record.description}",
            "sequence": decode(record.codes),
            "label": split_id(record.id).label,
            **dict(pair.split("=", 1) for pair in record.description.split() if "=" in pair),
        }
        for record in read_records(path)
    )


def elements_of(corpus: pd.DataFrame) -> pd.DataFrame:
    """The records that are DNA of an element."""
    return corpus[corpus.order.isin(ORDERS) & ~corpus.is_protein]


def read_corpus(path: Path) -> pd.DataFrame:
    """The file from ``data/build_tes.py``, with each record's ``group``. That goes by genus, in every source."""
    table = read_table(path)
    genus = table.species.str.split("_").str[0]
    groups = {name: _CLADES[clade] for name, clade in zip(genus, table.clade, strict=True) if clade in _CLADES}
    groups.pop("unspecified", None)
    groups |= {"Arabidopsis": "Arabidopsis", **dict.fromkeys(_BASIDIOMYCOTA.split(), "Basidiomycota")}
    species = table.species.str.replace("_", " ")
    table["group"] = (
        table.source.map(_SOURCES).fillna(genus.map(groups)).fillna("").mask(species.isin(SPECIES), species)
    )
    table["is_protein"] = table.protein_domain.notna()
    return table.assign(order=table.label.str.split("/").str[0])


def write_fasta(path: Path, headers: Iterable[object], sequences: Iterable[str]) -> Path:
    """Write the records, and return the path."""
    path.write_text("".join(f">{header}\n{text}\n" for header, text in zip(headers, sequences, strict=True)))
    return path


def near_copies(corpus: pd.DataFrame, work: Path) -> NDArray[np.int64]:
    """(2, pairs): the rows of the corpus that are near-copies of each other. They are kept in ``work``."""
    if not (path := work / "near_copies.npy").exists():
        np.save(path, similar_pairs(Sequences(map(encode, corpus.sequence))))
    return np.asarray(np.load(path))


def near_proteins(corpus: pd.DataFrame, left_out: NDArray[np.bool_]) -> list[Hashable]:
    """The proteins that a left-out element codes for, or nearly. Their sources seldom name a species."""
    elements = elements_of(corpus[left_out]).sequence
    aligner = ProteinAligner([encode(text).copy() for text in elements])
    hits = {
        row: aligner.best(encode(text).copy(), _NEAR_PROTEIN_BITS)
        for row, text in corpus.sequence[corpus.is_protein].items()
    }
    return [row for row, hit in hits.items() if hit and 3 * hit.bits >= _NEAR_BITS_PER_RESIDUE * (hit.end - hit.start)]


def host_folds(corpus: pd.DataFrame) -> "pd.Series[str]":
    """The fold that leaves out each organelle, rDNA unit and NLR gene, by genus where that is known."""
    genus = corpus.species.str.split("_").str[0]
    genus = genus.mask(genus == "unknown", corpus.id.str.extract(r"([A-Z][a-z]{3,})")[0]).fillna(corpus.id)
    folds = genus.map(lambda name: list(FOLDS)[zlib.crc32(name.encode()) % len(FOLDS)])
    return folds.where(corpus.source.str.match("organelle|rdna|cds_nlr"), "")


def training_file(corpus: pd.DataFrame, fold: str, work: Path) -> Path:
    """The corpus without the fold's groups and host records, and without the groups' near-copies."""
    if not (path := work / f"without_{fold}.fa").exists():
        pairs, left_out = near_copies(corpus, work), corpus.group.isin(FOLDS[fold]).to_numpy()
        dropped = np.union1d(np.flatnonzero(left_out), pairs[:, left_out[pairs].any(0)])
        kept = corpus.drop(index=[*dropped, *near_proteins(corpus, left_out)])
        kept = kept[host_folds(corpus)[kept.index] != fold]
        write_fasta(path, kept.header, kept.sequence)
    return path
