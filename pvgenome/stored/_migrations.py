"""Brings what earlier releases stored up to date, as it is loaded. No other package knows of their formats.

A setting that a stored config lacks needs no step here: its default in the schema is what those releases did.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from pvgenome._shipped import DATA
from pvgenome.config import Config, TrainingConfig
from pvgenome.datasets import NO_DIGESTS, Dataset, Digests, LabelledFile
from pvgenome.stored._data_version1 import Version1File, Version2File, earlier_scheme
from pvgenome.stored._header import Header

FIRST_FORMAT_WITH_HEADER_CHECKSUM = 3


class _EarlierHeader(BaseModel):
    config: Config
    classes: list[str]


def read_header(document: dict[str, Any]) -> Header:
    """Validate the JSON document of a model file. Formats 1 and 2 lack ``scheme``, and 1 the keys with defaults."""
    if document["format"] < 3 and "scheme" not in document:
        earlier = _EarlierHeader.model_validate(document)
        library, translated = bool(earlier.config.model.library), earlier.config.training.translate
        document = {**document, "scheme": earlier_scheme(earlier.classes, library=library, translated=translated)}
    return Header.model_validate(document)


def unlisted_digests(header: Header) -> Digests:
    """A model file of format 3 or earlier does not list the records that it learned. For a shipped one, its data do."""
    stored = {path.stem: path for path in (DATA / "models" / "learned").glob("*.npy")}
    path = stored.get(header.data.fingerprint[:16])
    return np.load(path) if path else NO_DIGESTS


def with_all_tables(arrays: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Look-up tables of format 3 have no domains, weigh all k-mers alike, and take every profile for a sense strand."""
    if arrays.keys() != {"kmers", "states", "scores", "votes", "tops"}:
        return arrays
    return arrays | {
        "kmer_strands": np.zeros(0, np.uint8),
        "kmer_bits": np.full((17, *arrays["tops"].shape[:1]), 9, np.float32),
        "senses": np.ones(arrays["votes"].shape[:1], np.int8),
        "tailed": np.zeros(arrays["tops"].shape, np.bool_),
        "domain_states": np.zeros(1, np.uint8),
        "domain_labels": np.zeros(0, np.int64),
        "domain_names": np.zeros(0, np.uint8),
    }


def with_all_scores(scores: dict[str, Any]) -> dict[str, Any]:
    """One split of a run's metrics, with None for the scores that its release did not take."""
    return scores | {key: None for key in ("kmer_mcc", "auroc", "average_precision") if key not in scores}


def file_reader(config: TrainingConfig) -> type[LabelledFile]:
    """What reads, cleans and splits labelled data as the run's release did."""
    earlier: dict[int | None, type[LabelledFile]] = {1: Version1File, 2: Version2File}
    return earlier.get(config.data_version, LabelledFile)


def data_fingerprint(dataset: Dataset, config: TrainingConfig) -> str:
    """As the run's release took it. Before data version 3, it did not cover the records' provenance."""
    return dataset.fingerprint(provenance=config.data_version not in (1, 2))
