"""Learns the profiles of named protein domains, apart for each label and lineage."""

import numpy as np
import pandas as pd

from pvgenome.align import BOUNDARY
from pvgenome.features._profile_learning import Members, column_frequencies, compacted, quantise
from pvgenome.jit import Array
from pvgenome.sequence import Sequences

_UNNAMED = "", "any"
_SHORTEST_DOMAIN = 40


def learn_domains(sequences: Sequences, labels: Array, domains: Array, prototypes: Array) -> tuple[Array, Array, Array]:
    """The ``domain_states``, ``domain_labels`` and ``domain_names`` of ``Tables``, from those of each record."""
    table = pd.DataFrame({"label": labels, "domain": domains})
    states, about = [np.array([BOUNDARY], np.uint8)], []
    for (label, domain), rows in table[~table.domain.isin(_UNNAMED)].groupby(["label", "domain"]):
        own = Sequences(sequences[row] for row in rows.index)
        members = Members.find(own, len(own), 1, lambda _: None, _SHORTEST_DOMAIN)
        counts, depths, _ = members.count(own, np.ones(len(own), np.float32), np.zeros(len(own), np.int64), 1)
        profiles, kept = compacted(quantise(members.founders, *column_frequencies(counts, depths), prototypes))
        states.append(profiles[1:])
        about += [(label, domain)] * kept.sum()
    names = "".join(f"{domain}\n" for _, domain in about).encode()
    return np.concatenate(states), np.array([label for label, _ in about], np.int64), np.array(list(names), np.uint8)
