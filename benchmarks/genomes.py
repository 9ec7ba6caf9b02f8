"""The annotated genomes on which the segmenter is trained and ``annotate`` is scored."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from te_groups import FLY, FOLDS, HUMAN, RICE, YEAST

from pvgenome.formats import read_contigs
from pvgenome.sequence import UNKNOWN, Codes

ORDERS = ["", "LTR", "LINE", "SINE", "DNA", "RC", "PLE", "Unknown"]  # the code of each base; 0 is no element
_NOT_ELEMENTS = "Simple_repeat|Low_complexity|Satellite|.*RNA"


class Genome(NamedTuple):
    """A folder of the data, its species' group in ``te_groups``, and that species' library in the corpus."""

    name: str
    folder: str
    species: str
    library: str | None

    @property
    def fold(self) -> str:
        """The fold whose TEs model has not seen the species."""
        return next(fold for fold, groups in FOLDS.items() if self.species in groups)

    def fasta(self, data: Path) -> Path:
        """The genome's file."""
        return next((data / self.folder).glob("*.fa.gz"))

    def library_file(self, data: Path) -> Path | None:
        """The library's file, if there is one."""
        return data / "te_corpus" / "libraries" / f"{self.library}.fa.gz" if self.library else None


GENOMES = [
    Genome("Arabidopsis 1", "genomes/arabidopsis_tair10_chr1", "Arabidopsis", "plant_arabidopsis_panedta"),
    Genome("fly 2R", "genomes/drosophila_dm3_chr2R", FLY, "insect_bergman"),
    Genome("fly 4", "genomes/drosophila_dm6_chr4", FLY, "insect_bergman"),
    Genome("human 22", "genomes/human_hg19_chr22_partial", HUMAN, "mammal_dfam_human"),
    Genome("human 21", "genomes/human_hg38_chr21_2Mb", HUMAN, "mammal_dfam_human"),
    Genome("rice 3", "rice_region", RICE, "plant_rice_edta"),
    Genome("yeast", "genomes/yeast_r64", YEAST, None),
]


class Truth:
    """A genome's annotation, as arrays over its contigs end to end.

    Attributes:
        codes: The bases.
        starts: Where each contig begins, by name.
        orders: The index in ``ORDERS`` of the element at each base. A nested element wins.
        scored: False for N, and for the simple repeats, satellites and RNAs outside elements.
        satellites: The bases of satellites and RNAs, which are repeats but no elements.
        coding: The coding bases outside all annotated repeats.
    """

    def __init__(self, genome: Genome, data: Path) -> None:
        contigs, folder = list(read_contigs(genome.fasta(data))), data / genome.folder
        self.lengths = {contig.id: len(contig.codes) for contig in contigs}
        self.starts = dict(zip(self.lengths, np.cumsum([0, *self.lengths.values()]), strict=False))
        self.codes: Codes = np.concatenate([contig.codes for contig in contigs])
        if (folder / "repeats.bed.gz").exists():
            repeats = read_bed(folder / "repeats.bed.gz", label_column=6)
        else:
            table = pd.read_csv(next(folder.glob("*.out")), sep=r"\s+", skiprows=3, names=range(16))
            repeats = pd.DataFrame({"contig": table[4], "start": table[5] - 1, "end": table[6], "label": table[10]})
        self.orders, others = self.painted(repeats)
        self.scored = (self.codes != UNKNOWN) & ((self.orders > 0) | ~others)
        self.satellites = self.covered(repeats[repeats.label.str.match("Satellite|[a-z]*RNA")]) & ~self.scored
        genes = [read_bed(path) for path in folder.glob("genes.bed.gz")]
        self.coding = self.covered(pd.concat([repeats[:0], *genes])) & self.scored & (self.orders == 0)

    def painted(self, rows: pd.DataFrame) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
        """The code of the order at each base, and the bases of the rows that are no elements."""
        orders, names = np.zeros(len(self.codes), np.uint8), rows.label.str.split("/").str[0].str.rstrip("?")
        other = names.str.fullmatch(_NOT_ELEMENTS)
        elements = rows.assign(code=[ORDERS.index(name if name in ORDERS else "Unknown") for name in names])[~other]
        for row in elements.iloc[np.argsort(elements.start - elements.end)].to_dict("records"):
            orders[self.starts[row["contig"]] :][row["start"] : row["end"]] = row["code"]
        return orders, self.covered(rows[other])

    def covered(self, rows: pd.DataFrame) -> NDArray[np.bool_]:
        """Which bases lie in any row."""
        mask = np.zeros(len(self.codes), bool)
        for contig, start, end in zip(rows.contig, rows.start, rows.end, strict=True):
            mask[self.starts[contig] :][start:end] = True
        return mask

    def mcc(self, found: NDArray[np.bool_]) -> float:
        """The MCC of element against other, over the scored bases."""
        tn, fp, fn, tp = np.bincount((2 * (self.orders > 0).view(np.uint8) + found)[self.scored], minlength=4) / 1e6
        return float((tp * tn - fp * fn) / (np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)) or 1))


def read_bed(path: Path, label_column: int = 0) -> pd.DataFrame:
    """The contig, start, end and label of each row."""
    table = pd.read_csv(path, sep="\t", header=None, dtype={0: str})
    return pd.DataFrame({"contig": table[0], "start": table[1], "end": table[2], "label": table[label_column]})
