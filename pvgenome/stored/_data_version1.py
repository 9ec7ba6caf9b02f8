"""How data versions 1 and 2 read labels and split a file. Their runs get their classes and splits back from this.

Version 1 took all labels for paths and for classes of repeats. Nothing here ever changes.
"""

import math
from collections.abc import Sequence
from itertools import takewhile

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from pvgenome.datasets import LabelledFile, capped, connected_groups
from pvgenome.labels import BACKGROUND, TREE_THRESHOLD, LabelRules, LabelScheme, has_levels
from pvgenome.sequence import Sequences, kmers

_NO_CLASS = {"", "unknown", "unspecified", "unclassified"}
_DNA_SPELLINGS = {"dna", "dnaauto", "dnanona", "mite"}
_WICKER_CODES = {
    "DTA": "DNA/hAT",
    "DTC": "DNA/CMC-EnSpm",
    "DTH": "DNA/PIF-Harbinger",
    "DTM": "DNA/MULE-MuDR",
    "DTT": "DNA/TcMar",
    "RLC": "LTR/Copia",
    "RLG": "LTR/Gypsy",
}


def earlier_scheme(classes: Sequence[str], *, library: bool, translated: bool) -> LabelScheme:
    """That of model formats 1 and 2, where any slash made a tree and only background was no element."""
    tree, background = library or has_levels(classes), [name for name in classes if name == BACKGROUND]
    return LabelScheme(
        classes=list(classes),
        tree=tree,
        threshold=TREE_THRESHOLD if tree else 0.0,
        non_elements=background,
        reported_as_unknown=dict.fromkeys(background * library, "more like background than like any class"),
        vocabulary="repeatmasker" if translated else "own",
    )


class _Version2Rules(LabelRules):
    COLUMNS_AFTER_A_NUMBER = ()


class Version2File(LabelledFile):
    """It overlooked the groups of a table whose numbered labels are in a column of another name than ``label``."""

    Rules = _Version2Rules


class _Version1Rules(_Version2Rules):
    @staticmethod
    def name_and_label(id_: str, description: str) -> tuple[str, str]:
        name, mark, label = id_.rpartition("#")
        return (name, label) if mark else (id_, "")

    @staticmethod
    def are_repeats(labels: Sequence[str]) -> bool:
        return True

    def cleaned(self, labels: Sequence[str]) -> list[str]:
        return [_cleaned(label, translate=self.translate) for label in labels]

    def scheme(self, classes: Sequence[str], *, library: bool) -> LabelScheme:
        if not self.tree:
            return super().scheme(classes, library=library)
        return earlier_scheme(classes, library=library, translated=self.translate)


class Version1File(LabelledFile):
    """It joined near-copies of any order."""

    Rules = _Version1Rules

    @staticmethod
    def near_copies(sequences: Sequences, names: Sequence[str], orders: Sequence[str]) -> NDArray[np.int64]:
        return connected_groups(sequences, names, _similar_pairs(sequences))


def _cleaned(label: str, *, translate: bool) -> str:
    """The known levels of the label, translated if asked."""
    stripped = (level.strip().rstrip("?") for level in label.split("/"))
    levels = list(takewhile(lambda level: level.casefold() not in _NO_CLASS, stripped))
    if not (translate and levels):
        return "/".join(levels)
    name = "/".join(["DNA" if levels[0].casefold() in _DNA_SPELLINGS else levels[0], *levels[1:]])
    if name.casefold() in ("dna/helitron", "rc", "helitron"):
        return "RC/Helitron"
    return _WICKER_CODES.get(name.removeprefix("DNA/").removeprefix("LTR/"), name)


def _similar_pairs(sequences: Sequences) -> NDArray[np.int64]:
    """It thinned the 14-mers of all sequences alike above 20 Mb, and counted those of simple repeats."""
    thinning = min(math.ceil(len(sequences.codes) / 20_000_000), 8)
    distinct = (np.unique(kmers(row, 14, both_strands=True)) for row in sequences)
    samples = [found[(found * 2654435761 >> 16) % thinning == 0].astype(np.int32) for found in distinct]
    (columns, found), sizes = pd.factorize(np.concatenate(samples)), np.array(list(map(len, samples)))
    table = scipy.sparse.csr_array(
        (np.ones(len(columns), np.int32), columns, np.r_[0, sizes.cumsum()]), (len(sizes), len(found) + 1)
    )
    index, blocks = capped(table.T.tocsr()), []
    for start in range(0, len(sequences), 1000):
        common = (table[start : start + 1000] @ index).tocoo()
        pairs = np.stack([common.row + start, common.col])
        blocks.append(pairs[:, common.data >= np.maximum(0.15 * sizes[pairs].min(0), 3)])
    return np.concatenate(blocks, axis=1)
