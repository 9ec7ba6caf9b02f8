"""From fragments in the assembly's row to tables with the file's contigs and positions."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pvgenome.genome._assembly import Assembly
from pvgenome.jit import Array

_STRANDS = np.array([".", "+", "-"], dtype=object)
_MOST_DIVERGENCE = 0.99


def located(table: pd.DataFrame, assembly: Assembly) -> pd.DataFrame:
    """In the file's order, with ``contig``, and with its ``start``, ``end`` and ``strand``.

    The contig's ``number``, and the ``place`` in the row, are added.
    """
    places, signs = table.start.to_numpy(), table.strand.to_numpy()
    numbers, starts, ends, turns = assembly.located(places, table.end.to_numpy())
    table = table.assign(start=starts, end=ends, strand=_STRANDS[signs * turns], number=numbers, place=places)
    table.insert(0, "contig", assembly.contigs.name.to_numpy()[numbers])
    return table.iloc[np.lexsort((starts, numbers))].reset_index(drop=True)


def numbered(fragments: pd.DataFrame, others: Array) -> tuple[pd.DataFrame, Array]:
    """With the copies counted from 1 in the table's order, and the new numbers of the copies ``others``."""
    numbers, old = pd.factorize(fragments["copy"])
    return fragments.assign(copy=numbers + 1), old.get_indexer(pd.Index(others)) + 1


def repeats_table(fragments: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """A row for each run of ``located`` fragments that touch and are of one copy.

    All rows of a copy have the label, strand and family of its longest fragment, and an alignment counts first.
    """
    starts, ends, copies = (fragments[name].to_numpy() for name in ("start", "end", "copy"))
    firsts = np.flatnonzero(np.append(True, (starts[1:] != ends[:-1]) | (np.diff(copies) != 0))[: len(starts)])
    order = np.lexsort((ends - starts, fragments.target >= 0, copies))
    main = fragments.iloc[order[copies[order].searchsorted(copies[firsts], "right") - 1]]
    lengths = np.add.reduceat(ends - starts, firsts)
    columns = {
        "contig": main.contig.to_numpy(),
        "start": starts[firsts],
        "end": starts[firsts] + lengths,
        "label": main.label.to_numpy(),
        "score": main.probability.to_numpy(float),
        "strand": main.strand.to_numpy(),
        "family": np.array([*names, ""], dtype=object)[main.target],
        "copy": copies[firsts],
    }
    return pd.DataFrame(columns)


def kimura(table: pd.DataFrame) -> Array:
    """Kimura's two-parameter distance, from ``pairs``, ``transitions`` and ``transversions``. CpG sites count too."""
    p, q = (table[name].to_numpy() / table.pairs.to_numpy().clip(1) for name in ("transitions", "transversions"))
    distance = -np.log((1 - 2 * p - q).clip(1e-9)) / 2 - np.log((1 - 2 * q).clip(1e-9)) / 4
    return abs(distance).clip(max=_MOST_DIVERGENCE)
