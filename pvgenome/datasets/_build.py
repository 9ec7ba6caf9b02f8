"""Builds a data set folder from a genome and its annotation."""

import gzip
import logging
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pvgenome._atomic import atomic_directory
from pvgenome._errors import InputError, listed, quoted
from pvgenome.config import MAX_CLASSES
from pvgenome.datasets._background import BACKGROUND_FILE, MOST_BACKGROUND
from pvgenome.datasets._catalogue import SPLITS
from pvgenome.datasets._interval_classes import classified
from pvgenome.datasets._similarity import similarity_groups
from pvgenome.datasets._splitting import assign_splits
from pvgenome.datasets._unannotated import Unannotated, merged
from pvgenome.formats import Genome, Interval, check_within, is_simple_repeat, open_genome, read_annotation, table_text
from pvgenome.labels import BACKGROUND, LabelRules, known_part
from pvgenome.sequence import Sequences, decode, encode, why_unscorable

_log = logging.getLogger(__name__)

_MOST_OF_A_CLASS = 20_000
_LEAST_HELD_OUT = 0.05


def build(
    genome_path: Path,
    annotation: Path,
    out: Path,
    label: str | None,
    seed: int,
    *,
    translate: bool,
    class_from: str | None = None,
    coordinates: str | None = None,
) -> None:
    """Write the three tables and the background file, all or none."""
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(f"{out} already exists. Give --out a new or an empty folder.")
    if label is not None and (known_part(label) in ("", BACKGROUND) or is_simple_repeat(label)):
        raise InputError(f"{quoted(label)} cannot be the class of the elements. Give --label another name.")
    if label is not None and class_from is not None:
        raise InputError("--label and --class-from both set the class. Give one of them.")
    intervals, summary, name_source = read_annotation(annotation, class_from=class_from, coordinates=coordinates)
    _log.info(summary)
    rng = np.random.default_rng(seed)
    with open_genome(genome_path) as genome:
        if missing := dict.fromkeys(row.contig for row in intervals if row.contig not in genome.lengths):
            kept = [row for row in intervals if row.contig in genome.lengths]
            if not kept:
                raise InputError(f"{genome.lacks(missing)} Use the same names in it and in {annotation}.")
            _log.warning(f"{genome.lacks(missing)} {len(intervals) - len(kept):,} interval(s) there are left out.")
            intervals = kept
        if not intervals:
            raise InputError(f"{annotation} has no intervals but whole contigs. Annotate the elements.")
        for interval in intervals:
            check_within(genome, interval, annotation)

        rows, rules = classified(pd.DataFrame(intervals), label, "" if class_from else name_source, translate=translate)
        elements = _elements(genome, intervals, rows, rules, rng)
        if elements.empty:
            raise InputError(f"{annotation} has no element with a class and enough known bases. Try --label NAME.")
        if (classes := elements.label.nunique()) >= MAX_CLASSES:
            cure = "Give --class-from a column or attribute with fewer values, or give --label NAME."
            raise InputError(f"{annotation} gives {classes:,} classes, and the limit is {MAX_CLASSES - 1:,}. {cure}")
        elements["split"] = _splits(elements, annotation)
        unannotated = Unannotated(genome, rows, rng)
        table = pd.concat([elements, unannotated.matching(elements)], ignore_index=True).sample(
            frac=1, random_state=rng
        )
        table["source"] = [f"{c}:{s + 1}-{e}" for c, s, e in zip(table.contig, table.start, table.end, strict=True)]
        with atomic_directory(out) as folder:
            for split, part in table.groupby("split"):
                text = table_text(part[["sequence", "label", "source"]], spreadsheet=True)
                (folder / f"{split!s}_elements.csv").write_bytes(text.encode())
            _write_background(folder / BACKGROUND_FILE, unannotated.stretches("train"))
    counts = ", ".join(f"{(table.split == split).sum():,} {split}" for split in SPLITS)
    _log.info(f"Wrote {out}: {classes:,} class(es) and background; rows: {counts}.")


def _elements(
    genome: Genome, intervals: list[Interval], rows: pd.DataFrame, rules: LabelRules, rng: np.random.Generator
) -> pd.DataFrame:
    """The rows that become elements, with their bases. A message counts the others."""
    labelled = rows[rows.excluded == ""]
    named = labelled.drop_duplicates(["contig", "start", "end", "blocks"])
    sample = named.sample(frac=1, random_state=rng).groupby("label").head(_MOST_OF_A_CLASS).sort_index()
    if len(sample) < len(named):
        _log.info(f"Each class keeps {_MOST_OF_A_CLASS:,} of its intervals at most, drawn at random.")
    texts = [decode(intervals[index].bases(genome)) for index in sample.index]
    usable = np.array([not why_unscorable(encode(text).tobytes()) for text in texts], dtype=bool)
    left = Counter(rows.excluded[rows.excluded != ""].tolist())
    left += Counter({"duplicates": len(labelled) - len(named), "too short or mostly N": int((~usable).sum())})
    if left:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in left.most_common())
        _log.info(f"{left.total():,} of {len(rows):,} intervals are only kept out of the background: {kinds}.")
    elements = sample.assign(sequence=texts)[usable].reset_index(drop=True)
    return elements.assign(label=rules.folded(elements.label.tolist())) if len(elements) else elements


def _splits(elements: pd.DataFrame, annotation: Path) -> NDArray[np.str_]:
    """By similarity or, where a few families hold nearly all copies, by place alone. Overlaps always stay together."""
    labels, loci = elements.label.tolist(), merged(elements)[0]
    groups = similarity_groups(Sequences(map(encode, elements.sequence)), list(map(str, loci)))
    splits = assign_splits(labels, groups)
    if min((splits == split).mean() for split in SPLITS) >= _LEAST_HELD_OUT:
        _log.info(f"Split by similarity over both strands: {groups.max() + 1:,} groups.")
        return splits
    splits = assign_splits(labels, loci)
    if set(splits) != set(SPLITS):
        raise InputError(f"{annotation} has under three separate elements ({listed(set(labels))}). Annotate more.")
    _log.warning("Nearly all elements are copies of each other, so they are split by place. That flatters the scores.")
    return splits


def _write_background(path: Path, stretches: Iterable[tuple[str, str]]) -> None:
    with gzip.GzipFile(path, "wb", compresslevel=1, mtime=0) as file:
        for name, text in stretches:
            if file.tell() + len(text) > MOST_BACKGROUND:
                return
            file.write(f">{name}\n{text}\n".encode())
