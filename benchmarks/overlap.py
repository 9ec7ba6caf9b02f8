"""Compares a scan's hits with reference loci. Both are tables with the columns contig, start and end."""

from pathlib import Path

import pandas as pd


def read_bed(path: Path) -> pd.DataFrame:
    """A BED file's first three columns."""
    return pd.read_csv(path, sep="\t", usecols=[0, 1, 2], names=["contig", "start", "end"], dtype={"contig": str})


def overlaps(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Each overlapping pair, with the first's ``index`` and the bases ``shared``. The second's columns end in 2."""
    pairs = first.reset_index().merge(second[["contig", "start", "end"]], on="contig", suffixes=("", "2"))
    pairs["shared"] = pairs[["end", "end2"]].min(axis=1) - pairs[["start", "start2"]].max(axis=1)
    return pairs[pairs.shared > 0]


def fraction_overlapped(first: pd.DataFrame, second: pd.DataFrame) -> float:
    """The fraction of the first table's intervals that overlap one of the second's."""
    return overlaps(first, second)["index"].nunique() / max(len(first), 1)


def boundary_error(loci: pd.DataFrame, hits: pd.DataFrame) -> float:
    """The median distance from an end of a found locus to that end of the hit that overlaps it most."""
    best = overlaps(loci, hits).sort_values("shared").drop_duplicates("index", keep="last")
    return float(pd.concat([best.start - best.start2, best.end - best.end2]).abs().median())
