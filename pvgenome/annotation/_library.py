"""A user's library of families, each with a class in RepeatMasker's names."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pvgenome._errors import InputError, listed
from pvgenome.formats import read_records, source_name
from pvgenome.labels import HOST_GENE_NOTE, UNKNOWN_LABEL, LabelScheme, is_within, parse_header, translation
from pvgenome.model import Network
from pvgenome.prediction import score
from pvgenome.sequence import Sequences

if TYPE_CHECKING:
    from pvgenome.repeats import FamilyIndex

_log = logging.getLogger(__name__)

_LARGEST_LIBRARY = 200_000_000


class Library(NamedTuple):
    """The families' names and classes, and the index that aligns a genome to them."""

    names: list[str]
    labels: list[str]
    seeds: "FamilyIndex"


def read_library(path: Path, network: Network, scheme: LabelScheme) -> Library:
    """The model classifies the Unknown families, and refines an order. Those that are likely host genes are dropped."""
    from pvgenome.evidence import without_simple_repeats
    from pvgenome.repeats import FamilyIndex

    records = list(read_records(path))
    if sum(len(record.codes) for record in records) > _LARGEST_LIBRARY:
        limit = f"has over {_LARGEST_LIBRARY:,} bases"
        raise InputError(f"The library {source_name(path)} {limit}. Give consensus sequences, not a genome.")
    headers = [parse_header(record.id, record.description) for record in records]
    labels = [translation(record.label or header.label).name for record, header in zip(records, headers, strict=True)]
    unsure = [at for at, label in enumerate(labels) if not label or scheme.has_children(label)]
    calls, unknown, genes = scheme.calls(score(network, [records[at].codes for at in unsure]).known()), 0, set()
    for at, call, note in zip(unsure, calls.labels, calls.notes, strict=True):
        unknown += not labels[at]
        if not labels[at] and note == HOST_GENE_NOTE:
            genes.add(at)
        elif not labels[at] or is_within(call, labels[at]):
            labels[at] = call

    kept, classified = [at for at in range(len(records)) if at not in genes], unknown - labels.count(UNKNOWN_LABEL)
    _log.info(
        f"Library: {len(records):,} families. Of the {unknown:,} without a class, {classified - len(genes):,} got one, "
        f"and {len(genes):,} are likely host genes, which are not masked."
    )
    if genes:
        _log.info(f"The likely host genes: {listed([headers[at].name for at in sorted(genes)], len(genes))}.")
    index = FamilyIndex(Sequences(without_simple_repeats(records[at].codes.copy()) for at in kept))
    return Library([headers[at].name for at in kept], [labels[at] for at in kept], index)
