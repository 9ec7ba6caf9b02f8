"""The table of predictions, a chunk of records at a time."""

import logging
from array import array
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import chain, islice
from pathlib import Path
from typing import TypeGuard

import numpy as np
import pandas as pd
import torch
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from numpy.typing import NDArray

from pvgenome.formats import read_contigs, read_records
from pvgenome.labels import Calls, LabelScheme
from pvgenome.model import Network
from pvgenome.prediction._details import DETAIL_COLUMNS, ReferenceLibrary, details
from pvgenome.prediction._novelty import Unfamiliar
from pvgenome.prediction._score import Scores, Tiles, evaluation_mode, probabilities, score
from pvgenome.sequence import UNCLASSIFIED, Record, is_dna, make_record, with_gaps_as_unknown

SequenceInput = str | Path | Mapping[str, str | Seq] | Iterable[str | Seq | SeqRecord]

_log = logging.getLogger(__name__)

_THREADS_TO_SPARE_ONE = 4  # with fewer, a thread for reading only gets in the way of the network's
_CHUNK_RECORDS = 4096
_CHUNK_CHARACTERS = 4_000_000


def as_records(sequences: SequenceInput) -> Iterator[Record]:
    """The records of a path, of one sequence, of sequences by id, or of a series of sequences or SeqRecords."""
    return read_records(Path(sequences)) if _is_path(sequences) else _given_records(sequences, str)


def as_contigs(genome: SequenceInput) -> Iterator[Record]:
    """The same for a genome, in which a gap keeps its position."""
    return read_contigs(Path(genome)) if _is_path(genome) else _given_records(genome, with_gaps_as_unknown)


def _is_path(sequences: SequenceInput) -> TypeGuard[str | Path]:
    return isinstance(sequences, Path) or (isinstance(sequences, str) and not is_dna(sequences))


def _given_records(sequences: SequenceInput, tidied: Callable[[str], str]) -> Iterator[Record]:
    assert not isinstance(sequences, Path)
    if isinstance(sequences, str | Seq | SeqRecord):
        sequences = [sequences]
    if isinstance(sequences, pd.DataFrame):
        raise TypeError("pass the table's column of sequences, or a dict of them by id, not the whole table")
    named = sequences.items() if isinstance(sequences, Mapping) else ((None, item) for item in sequences)
    for number, (id_, item) in enumerate(named, start=1):
        if isinstance(item, SeqRecord):
            id_, item = id_ or item.id, item.seq
        if not isinstance(item, str | Seq):
            raise TypeError(f"sequence {number} is a {type(item).__name__}, not text, a Seq or a SeqRecord")
        yield make_record(f"Sequence {number}", str(number if id_ is None else id_), tidied(str(item)))


def columns(classes: list[str]) -> list[str]:
    """The table's column names."""
    return ["id", "length", "label", "probability", *(f"p_{name}" for name in classes), "note"]


def tables(
    network: Network,
    scheme: LabelScheme,
    records: Iterable[Record],
    threshold: float,
    shard: tuple[int, int] = (1, 1),
    reference: ReferenceLibrary | None = None,
    *,
    detailed: bool = False,
    ids_repeat: bool = False,
) -> Iterator[pd.DataFrame]:
    """A row for each of the shard's records, in order.

    The ``DETAIL_COLUMNS`` are added if asked for, and wherever there is evidence or a reference to report. Unless
    ``ids_repeat``, a duplicate id gets a warning.
    """
    names, chunk, unfamiliar = columns(scheme.classes), None, Unfamiliar()
    detailed = detailed or network.evidence is not None or reference is not None
    records = records if ids_repeat else warning_of_duplicates(records)
    for chunk, scores in _scored(network, chunks(islice(records, shard[0] - 1, None, shard[1]))):
        scores, matches = reference.apply(chunk, scores) if reference else (scores, None)
        called = calls(scheme, scores, threshold)
        ids, lengths = [record.id for record in chunk], np.array([len(record.codes) for record in chunk], np.int64)
        values = [ids, lengths, called.labels, called.probabilities, *scores.probabilities.T, called.notes]
        table = pd.DataFrame(dict(zip(names, values, strict=True)))
        if detailed:
            table = table.join(
                details(scheme, chunk, scores, called, (reference, matches) if reference and matches else None)
            )
        unfamiliar.count(scheme, table)
        yield table
    unfamiliar.warn()
    if chunk is None:
        yield pd.DataFrame(columns=names + DETAIL_COLUMNS * detailed)


def calls(scheme: LabelScheme, scores: Scores, threshold: float) -> Calls:
    """The scheme's calls, with the notes of scoring added. A record that was not scored is ``unclassified``."""
    called = scheme.calls(scores.probabilities, threshold)
    unscored = np.isnan(called.probabilities)
    called.labels[unscored] = called.nodes[unscored] = UNCLASSIFIED
    notes = [f"{a}; {b}" if a and b else a or b for a, b in zip(called.notes, scores.notes, strict=True)]
    return called._replace(notes=notes)


def _scored(network: Network, pieces: Iterable[list[Record]]) -> Iterator[tuple[list[Record], Scores]]:
    """The network works on a thread of its own, while this one reads the next chunk and hands on the last."""
    if network.evidence or (network.device.type == "cpu" and torch.get_num_threads() < _THREADS_TO_SPARE_ONE):
        yield from ((chunk, score(network, [record.codes for record in chunk])) for chunk in pieces)
        return
    waiting: deque[tuple[list[Record], Tiles, list[Future[NDArray[np.float64]]]]] = deque()
    worker = ThreadPoolExecutor(1)
    try:
        for chunk in chain(pieces, [[]]):
            tiles = Tiles(network, [record.codes for record in chunk])
            training = any(module.training for module in network.modules())
            with evaluation_mode(network):
                futures = [worker.submit(probabilities, network, batch) for batch in tiles.batches()]
                if training:
                    wait(futures)  # the caller's mode must not come back while the worker runs
            waiting.append((chunk, tiles, futures))
            if len(waiting) > 1:
                ready, tiles, futures = waiting.popleft()
                yield ready, tiles.tempered(tiles.scores(future.result() for future in futures))
    finally:
        worker.shutdown(cancel_futures=True)


def chunks(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Consecutive lists of records, each small enough to score at once."""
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


def warning_of_duplicates(records: Iterable[Record]) -> Iterator[Record]:
    """Pass the records on, and warn after the last if an id occurred twice. That stores 8 bytes for each."""
    seen = array("q")
    for record in records:
        seen.append(hash(record.id))
        yield record
    id_hashes = pd.Series(np.asarray(seen))
    repeats = np.flatnonzero(id_hashes.duplicated())
    if len(repeats):
        first = (id_hashes == id_hashes[repeats[0]]).argmax()
        message = "%d record(s) have a duplicate id, such as records %d and %d. Each keeps its own row."
        _log.warning(message, len(repeats), first + 1, repeats[0] + 1)
