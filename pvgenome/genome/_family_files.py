"""The contents of the files that an annotation has if it is not ``--fast``."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch

from pvgenome.align import Pileup
from pvgenome.formats import stockholm
from pvgenome.genome._assembly import Assembly
from pvgenome.genome._description import has_age
from pvgenome.genome._families import GIVEN
from pvgenome.genome._pipeline import Families
from pvgenome.genome._summary import with_orders
from pvgenome.genome._tables import kimura
from pvgenome.jit import in_threads
from pvgenome.labels import SATELLITE, SIMPLE_REPEAT, UNKNOWN_LABEL, LibraryIds, header_label
from pvgenome.library import Family
from pvgenome.sequence import decode, other_strand

_LINE_WIDTH, _ALIGNED_AT_ONCE = 80, 64
_LETTERS = np.frombuffer(b"ACGTN..", np.uint8)
_FAMILY_COLUMNS = (
    "family label evidence source length copies full_length_copies bases divergence domains terminal_repeats "
    "target_site_duplication"
)


def families_fasta(families: Families) -> Iterator[str]:
    """A name of the user's that RepeatMasker would refuse is changed, and kept as ``original_id=``."""
    ids = LibraryIds()
    for number, name, label in zip(families.table.index, families.table.family, families.table.label, strict=True):
        id_, text = f"{name}#{header_label(label) or UNKNOWN_LABEL}", decode(families.consensus[number].consensus)
        yield f">{(safe := ids.take(id_))}{f' original_id={id_}' * (safe != id_)}\n"
        yield "".join(text[at : at + _LINE_WIDTH] + "\n" for at in range(0, len(text), _LINE_WIDTH))


def families_table(families: Families) -> pd.DataFrame:
    """``divergence`` is Kimura's, in percent."""
    return families.table[_FAMILY_COLUMNS.split()].rename(columns={"label": "class"})


def seed_alignments(families: Families, assembly: Assembly) -> Iterator[str]:
    """Of the families that were built: their best copies, each named by its contig, positions and strand."""
    built, contigs = families.table[families.table.source != GIVEN], assembly.contigs.name.to_numpy()

    def record(row: tuple[int, str, str, str]) -> str:
        number, name, label, duplication = row
        family: Family = families.consensus[number]
        query, hits, shifts = family.aligned()
        spans = np.array([hit[:2] for hit in hits], np.int64).reshape(-1, 2) + shifts[:, None]
        owners, starts, ends, turns = assembly.located(*np.sort(abs(spans)).T)
        places = zip(contigs[owners], starts + 1, ends, np.where(spans[:, 1] * turns > 0, "+", "-"), strict=True)
        consensus, *rows = (
            row.tobytes().decode() for row in _LETTERS[Pileup(family.consensus, query, hits).with_insertions()]
        )
        kind = "Interspersed_Repeat;Unknown" if label == UNKNOWN_LABEL else header_label(label)
        fields = {
            "ID": name,
            "DE": "Repeat family, model-labelled",
            "TP": kind,
            "TD": duplication,
            "BM": "pvgenome annotate",
        }
        return stockholm(
            fields, consensus, list(zip(("{}:{}-{}_{}".format(*place) for place in places), rows, strict=True))
        )

    rows = list(built[["family", "label", "target_site_duplication"]].itertuples(name=None))
    for first in range(0, len(rows), _ALIGNED_AT_ONCE):
        yield from in_threads(record, rows[first : first + _ALIGNED_AT_ONCE], torch.get_num_threads())


def named_fragments(families: Families, assembly: Assembly) -> pd.DataFrame:
    """With what ``repeatmasker_out`` needs. One without a family has its class for a name, and is its own consensus."""
    table, own = families.fragments, families.table.reindex(families.fragments.target)
    is_aligned, bases = table.target >= 0, table.end - table.start
    labels = table.label.map({label: "_".join(label.split()) for label in table.label.unique()})
    names = np.where(is_aligned, own.family, labels.str.replace("/", "_") if len(labels) else labels)
    simple = np.flatnonzero((table.label == SIMPLE_REPEAT) & (table.period > 0))
    turned = assembly.contigs["reversed"].to_numpy()[table.number]
    for row, place, size, period in zip(simple, table.place[simple], bases[simple], table.period[simple], strict=True):
        names[row] = f"({_unit(assembly.row[place : place + size], period, turned[row])})n"
    return table.assign(
        label=labels,
        family=names,
        substituted=100 * (table.transitions + table.transversions) / table.pairs.clip(1),
        deleted=100 * table.deleted / bases,
        inserted=100 * table.inserted / bases,
        contig_length=assembly.contigs.length.to_numpy()[table.number],
        target_end=table.target_end.where(is_aligned, bases),
        family_length=np.where(is_aligned, own.length, bases).astype(np.int64),
    )


def _unit(codes: np.ndarray, period: int, is_turned: bool) -> str:
    """The most common unit of a simple repeat, as the file has it."""
    text = decode(other_strand(codes) if is_turned else codes)[: 20 * period]
    units = [text[at : at + period] for at in range(0, len(text), period)]
    return max(units, key=units.count)


def countable(fragments: pd.DataFrame) -> pd.DataFrame:
    """The ``named_fragments`` whose reads TEtranscripts counts, with their ``order`` and ``superfamily``."""
    table = with_orders(fragments)
    return table[~table.order.str.fullmatch(f"{SIMPLE_REPEAT}|{SATELLITE}|Low_complexity|Organelle|[a-z]*RNA")]


def landscape(families: Families) -> pd.DataFrame:
    """The ``bases`` of each class in each bin of ``divergence``, which is Kimura's in percent, rounded down."""
    table = with_orders(families.fragments[has_age(families.fragments, families.table)])
    table = table.assign(divergence=(100 * kimura(table)).astype(int))
    return table.groupby(["order", "superfamily", "divergence"]).bases.sum().reset_index()


def ltr_table(families: Families, repeats: pd.DataFrame, assembly: Assembly, mutation_rate: float) -> pd.DataFrame:
    """Positions count from 1, and include both ends. ``age`` is in years."""
    table = families.ltr_elements
    rows = repeats.drop_duplicates("copy").set_index("copy").reindex(table["copy"])
    turned = assembly.contigs["reversed"].to_numpy()[table.number] > 0
    first, second = table.inner_start - table.place, table.place + table.end - table.start - table.inner_end
    sites = (assembly.row[place - size : place] for place, size in zip(table.place, table.duplication, strict=True))
    columns = {
        "id": [f"pv{copy}" for copy in table["copy"]],
        "contig": table.contig,
        "start": table.start + 1,
        "end": table.end,
        "strand": rows.strand.to_numpy(),
        "class": rows.label.to_numpy(),
        "family": rows.family.to_numpy(),
        "left_ltr_start": table.start + 1,
        "left_ltr_end": table.start + np.where(turned, second, first),
        "right_ltr_start": table.end - np.where(turned, first, second) + 1,
        "right_ltr_end": table.end,
        "identity": 100 - 100 * (table.transitions + table.transversions) / table.pairs,
        "target_site_duplication": [decode(other_strand(s) if t else s) for s, t in zip(sites, turned, strict=True)],
        "age": (kimura(table) / (2 * mutation_rate)).round().astype(np.int64),
        "mutation_rate": f"{mutation_rate:g}",
    }
    return pd.DataFrame(columns)
