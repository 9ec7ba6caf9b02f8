"""Which rows of a data set may score a model, and with which look-up tables: never any that have seen each other."""

import copy
import logging
from dataclasses import replace
from functools import partial

import numpy as np

from pvgenome._bar import bar
from pvgenome._errors import InputError
from pvgenome.datasets import (
    Dataset,
    Digests,
    Source,
    announce,
    digests,
    read_dataset,
    without_leaks,
)
from pvgenome.model import Network, Trained, provenance, table_builder
from pvgenome.stored import Header, data_fingerprint, file_reader

_log = logging.getLogger(__name__)


def scoring_data(models: list[Trained], source: Source, split: str) -> tuple[Dataset, list[Network]]:
    """The data set whose ``split`` is to score the models, and the network with which each is scored.

    A file that one of them was trained on is split as it was then. Any other file is a test as a whole, and its
    training split is the records that the models have learned.
    """
    data, header = _read(source, [model.header for model in models])
    if "train" in data.splits:
        data = without_leaks(data, header.config.training)
    networks = [model.network if split == "train" else as_tested(model, data) for model in models]
    if split == "train" and "train" in data.splits:
        return data, networks

    if split == "valid" and "valid" not in data.splits:
        raise InputError(f"{data.name} is one file, so it has no valid split. Leave out --split.")
    rows = data.splits["test" if split == "train" else split]
    learned = np.isin(digests(rows.sequences), np.concatenate([network.learned for network in networks]))
    if split == "train":
        if not learned.any():
            raise InputError(f"{data.name} is one file, with no train split: the model has not learned its records.")
        return replace(data, splits={"train": rows.subset(np.flatnonzero(learned))}), networks
    if learned.all():
        raise InputError(
            f"The model was trained on all {len(learned):,} {split} records of {data.name}, so they cannot test it. "
            "Give records that it has not seen, or add --split train to score it on its training data."
        )
    if learned.any():
        _log.info(f"{learned.sum():,} of {len(learned):,} {split} rows are left out, as the model was trained on them.")
    return data.keeping({split: ~learned}), networks


def as_tested(model: Trained, data: Dataset) -> Network:
    """The network as it was when its run tested it, if that run was on this data.

    The two differ after ``refit_tables``, and then the tables of the training split are built again.
    """
    header, network = model.header, model.network
    config = header.config.training
    if header.data.fingerprint != data_fingerprint(data, config):
        return network
    training, replaced = digests(data.splits["train"].sequences), dict[int, object]()
    learned: Digests = np.union1d(network.learned, training)  # which not every model file lists
    if network.evidence and config.refit_tables and not config.init and "test" in header.scores:
        _log.info("The model's tables hold every record of this data, so those of the training split are built again.")
        sequences, records = provenance(data, header.scheme)
        with bar() as bars:
            advance = partial(bars.advance, bars.add_task("profiles", total=2 * len(sequences.codes), status=""))
            tables = table_builder(sequences, records, header.scheme, advance).tables(records.training.to_numpy())
        replaced[id(network.evidence.tables)], learned = tables, training
    tested = copy.deepcopy(network, replaced) if replaced else copy.copy(network)
    tested.learned = learned
    return tested


def _read(source: Source, headers: list[Header]) -> tuple[Dataset, Header]:
    """The data set, and the header of the model by whose rules it was read."""
    if not source.is_one_file:
        return announce(read_dataset(source), source), headers[0]
    file = file_reader(headers[0].config.training).read(source.files["test"], measured=source.measured)
    fingerprint = file.whole().fingerprint()
    header = next((header for header in headers if header.data.file == fingerprint), headers[0])
    if type(file) is not (reader := file_reader(header.config.training)):
        file = reader.read(file.path)
    rules = file.label_rules(file.labels, header.config)
    if header.data.file == fingerprint:
        data = file.split(rules)
        return announce(data.within(header.scheme) if header.scheme.partial_labels else data, source), header
    if file.has_labels_in_headers or header.data.file:
        file = file.known(replace(rules, tree=rules.tree or header.scheme.tree)).within(header.scheme)
    return announce(file.whole(), source), header
