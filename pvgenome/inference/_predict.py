"""The table of predictions, a chunk of records at a time."""

import logging
from array import array
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from pvgenome.inference._score import score
from pvgenome.model._network import Network
from pvgenome.sequence._reader import read_records
from pvgenome.sequence._record import UNCLASSIFIED, Record, is_dna, make_record

SequenceInput = str | Path | Mapping[str, str | Seq] | Iterable[str | Seq | SeqRecord]

_log = logging.getLogger(__name__)

_CHUNK_RECORDS = 4096
_CHUNK_CHARACTERS = 4_000_000


def as_records(sequences: SequenceInput) -> Iterator[Record]:
    """The records of a path, of one sequence, of sequences by id, or of a series of sequences or SeqRecords."""
    if isinstance(sequences, Seq | SeqRecord) or (isinstance(sequences, str) and is_dna(sequences)):
        sequences = [sequences]
    if isinstance(sequences, str | Path):
        yield from read_records(Path(sequences))
        return
    if isinstance(sequences, pd.DataFrame):
        raise TypeError("pass the table's column of sequences, or a dict of them by id, not the whole table")
    named = sequences.items() if isinstance(sequences, Mapping) else ((None, item) for item in sequences)
    for number, (id_, item) in enumerate(named, start=1):
        if isinstance(item, SeqRecord):
            id_, item = id_ or item.id, item.seq
        if not isinstance(item, str | Seq):
            raise TypeError(f"sequence {number} is a {type(item).__name__}, not text, a Seq or a SeqRecord")
        yield make_record(f"Sequence {number}", str(number if id_ is None else id_), str(item))


def columns(classes: list[str]) -> list[str]:
    """The table's column names."""
    return ["id", "length", "label", "probability", *(f"p_{name}" for name in classes), "note"]


def tables(network: Network, classes: list[str], records: Iterable[Record], threshold: float) -> Iterator[pd.DataFrame]:
    """A row for each record, in order. Only 8 bytes a record outlast a chunk, to notice duplicate ids."""
    id_hashes = array("q")
    for chunk in _chunks(records):
        ids, rows = [record.id for record in chunk], [record.codes for record in chunk]
        id_hashes.extend(map(hash, ids))
        scores = score(network, rows)
        best = scores.probabilities.max(1)
        labels = np.array([*classes, UNCLASSIFIED], dtype=object)[scores.calls()]
        labels[best < threshold] = "Unknown"
        values = [ids, [len(row) for row in rows], labels, best, *scores.probabilities.T, scores.notes]
        yield pd.DataFrame(dict(zip(columns(classes), values, strict=True)))
    _warn_of_duplicates(pd.Series(np.asarray(id_hashes)))


def _chunks(records: Iterable[Record]) -> Iterator[list[Record]]:
    chunk: list[Record] = []
    size = 0
    for record in records:
        chunk.append(record)
        size += len(record.codes) + len(record.id)
        if len(chunk) == _CHUNK_RECORDS or size >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _warn_of_duplicates(id_hashes: "pd.Series[int]") -> None:
    repeats = np.flatnonzero(id_hashes.duplicated())
    if len(repeats):
        first = (id_hashes == id_hashes[repeats[0]]).argmax()
        message = "%d record(s) have a duplicate id, such as records %d and %d. Each keeps its own row."
        _log.warning(message, len(repeats), first + 1, repeats[0] + 1)
