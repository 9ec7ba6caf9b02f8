"""Finds named protein domains in records, and the lineage that they speak for."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from pvgenome.align import (
    COLUMN,
    LENGTH,
    QUERY,
    SCORE,
    UNITS_PER_BIT,
    ProfileIndex,
    base_span,
    best_alignments,
    new_matrix,
    profile_starts,
    translate,
    with_gaps,
)
from pvgenome.features._tables import Tables
from pvgenome.jit import Array, as_table, compiled, in_threads
from pvgenome.sequence import Codes, canonical
from pvgenome.structure import without_simple_repeats

_LEAST_BITS, _SIGNIFICANT_BITS, _DEPTH = 24, 36, 24
_LONGEST_BREAK = 300  # bases between two pieces of one domain, as a frameshift or an intron leaves
_LEAST_LEAD_BITS, _LEAST_LEAD, _LEAST_BITS_PER_BASE = 15, 1.12, 0.35  # of a lineage over the next, and of its own


class Domains(NamedTuple):
    """Those of one record.

    Attributes:
        places: Each domain's name, first base counted from 0, and the base after its last, in order.
        lineage: Such as ``Tekay``, or empty if the domains do not decide it.
        label: The label that the lineage belongs to, or -1.
    """

    places: list[tuple[str, int, int]]
    lineage: str
    label: int

    @property
    def text(self) -> str:
        """The places, counted from 1 and with both ends."""
        return " ".join(f"{name}:{start + 1}-{end}" for name, start, end in self.places)


def find_domains(tables: Tables, records: Sequence[Codes], threads: int) -> list[Domains]:
    """Each record is read on its canonical strand, so that a reverse complement has the mirrored result."""
    parts = [name.partition("/") for name in tables.domains]
    (domains, names), (lineages, kinds) = (pd.factorize(pd.Series([p[at] for p in parts])) for at in (0, 2))
    labels = dict(zip(lineages.tolist(), tables.domain_labels.tolist(), strict=True))
    profiles = tables.domain_index, profile_starts(tables.domain_states), domains, lineages
    strands = [canonical(codes.tobytes()) for codes in records]
    results = in_threads(partial(_search, *profiles), [np.frombuffer(row, np.uint8) for row in strands], threads)
    found, domain_names, lineage_names = [], names.tolist(), [*kinds, ""]
    for codes, strand, (places, lineage) in zip(records, strands, results, strict=True):
        if strand != codes.tobytes():
            places[:, :2] = len(codes) - places[:, 1::-1]
        spans = [(domain_names[domain], start, end) for start, end, domain in sorted(places.tolist())]
        found.append(Domains(spans, lineage_names[lineage], labels[lineage] if lineage_names[lineage] else -1))
    return found


@compiled
def _search(index: ProfileIndex, starts: Array, domains: Array, lineages: Array, codes: Array) -> tuple[Array, int]:
    """(domains, 3): start, end and domain. And the lineage, or -1."""
    residues = translate(without_simple_repeats(codes.copy()))
    alignments = best_alignments(residues, len(codes), index, _LEAST_BITS, _DEPTH)
    profiles = np.searchsorted(starts, alignments[:, COLUMN]) - 1
    places, taken, matrix = [(0, 0, 0)][:0], np.zeros(len(codes), np.bool_), new_matrix()
    for row, ungapped in enumerate(alignments):
        first, last, _ = base_span(len(codes), ungapped[QUERY], ungapped[LENGTH])
        if 2 * taken[first:last].sum() < last - first:
            alignment = with_gaps(residues, index, alignments[row : row + 1], 2**20, matrix)[0]
            if alignment[SCORE] >= _SIGNIFICANT_BITS * UNITS_PER_BIT:
                first, last, _ = base_span(len(codes), alignment[QUERY], alignment[LENGTH])
                taken[first:last] = True
                places.append((first, last, domains[profiles[row]]))
    return _joined(places), _lineage(alignments, profiles, domains, lineages) if len(places) else -1


@compiled
def _joined(places: list[tuple[int, int, int]]) -> Array:
    places.sort()
    joined = places[:1]
    for start, end, domain in places[1:]:
        if domain == joined[-1][2] and start - joined[-1][1] <= _LONGEST_BREAK:
            joined[-1] = joined[-1][0], max(end, joined[-1][1]), domain
        else:
            joined.append((start, end, domain))
    return as_table(joined, 3)


@compiled
def _lineage(alignments: Array, profiles: Array, domains: Array, lineages: Array) -> int:
    """The lineage whose best profiles lead each other's, in the domains that the other has. No lineage is one too."""
    of_profiles = np.zeros((len(domains), 2))
    for row, profile in enumerate(profiles):
        of_profiles[profile, 0] += alignments[row, SCORE] / UNITS_PER_BIT
        of_profiles[profile, 1] += 3 * alignments[row, LENGTH]
    best = np.zeros((lineages.max() + 2, domains.max() + 1, 2))
    for profile in profiles:
        if of_profiles[profile, 0] > best[lineages[profile], domains[profile], 0]:
            best[lineages[profile], domains[profile]] = of_profiles[profile]
    bits, bases = best[..., 0].sum(1), best[..., 1].sum(1)
    first = bits.argmax()
    for other in range(len(best)):
        own, rival = (best[first, :, 0] * (best[other, :, 0] > 0)).sum(), best[other, :, 0].sum()
        if other != first and rival and own < max(rival + _LEAST_LEAD_BITS, _LEAST_LEAD * rival):
            return -1
    return int(first) if bits[first] >= max(_LEAST_BITS_PER_BASE * bases[first], 2 * _SIGNIFICANT_BITS) else -1
