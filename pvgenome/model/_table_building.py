"""From a labelled data set to the look-up tables of a network with evidence."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import torch

from pvgenome.datasets import Dataset
from pvgenome.labels import LabelScheme
from pvgenome.sequence import Sequences, why_unscorable

if TYPE_CHECKING:
    from pvgenome.features import TableBuilder


def provenance(dataset: Dataset, scheme: LabelScheme) -> tuple[Sequences, pd.DataFrame]:
    """The records of all splits, with their provenance, their class as ``truth``, and whether they are ``training``.

    A record that is of no use weighs nothing.
    """
    sequences = Sequences(row for split in dataset.splits.values() for row in split.sequences)
    tables = (split.provenance().assign(training=name == "train") for name, split in dataset.splits.items())
    records = pd.concat(tables, ignore_index=True)
    names = [scheme.nearest_class(dataset.class_name(label)) for label in records.label]
    records["truth"] = pd.Index(scheme.classes).get_indexer(pd.Index(names))
    unscorable = np.array([bool(why_unscorable(row.tobytes())) for row in sequences])
    records.loc[(records.truth < 0) | unscorable, "weight"] = 0.0
    return sequences, records


def table_builder(
    sequences: Sequences, records: pd.DataFrame, scheme: LabelScheme, advance: Callable[[int], object]
) -> "TableBuilder":
    """For the results of ``provenance``. ``advance`` gets numbers that add up to twice the number of bases."""
    from pvgenome.features import Known, TableBuilder  # numba loads slowly

    nodes = pd.Index(scheme.nodes)
    labels = nodes.get_indexer(pd.Index(scheme.classes))[records.truth]
    tops = nodes.get_indexer(pd.Index(map(scheme.top_level, nodes))).astype(np.int64)
    known = Known(
        labels, records.weight.to_numpy(), records.oriented.to_numpy() > 0, records.protein_domain.to_numpy(object)
    )
    return TableBuilder(sequences, int(records.training.sum()), known, tops, torch.get_num_threads(), advance)
