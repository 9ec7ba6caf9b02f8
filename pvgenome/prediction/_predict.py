"""The table of predictions, a chunk of records at a time."""

import logging
from array import array
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from pvgenome._choices import checked_threshold
from pvgenome._errors import InputError
from pvgenome.datasets import VALUE
from pvgenome.labels import HOST_GENE_NOTE, UNKNOWN_LABEL, Calls, LabelScheme
from pvgenome.model import Network, Trained, one_thread_each
from pvgenome.nn import is_unmodified
from pvgenome.prediction._details import detail_columns, details
from pvgenome.prediction._inputs import SequenceInput, as_records
from pvgenome.prediction._novelty import Unfamiliar
from pvgenome.prediction._reference import Reference
from pvgenome.prediction._regions import region_tables
from pvgenome.prediction._score import Scores, Tiles, evaluation_mode, probabilities, score
from pvgenome.sequence import UNCLASSIFIED, Record

_log = logging.getLogger(__name__)

_CHUNK_RECORDS = 4096
_CHUNK_CHARACTERS = 4_000_000
_CHUNKS_IN_LIBRARY = 8  # that are read at once, so that all but the largest libraries are seen whole


def predict(
    model: Trained,
    sequences: SequenceInput,
    threshold: float | None,
    shard: tuple[int, int],
    regions: str | Path | None,
    reference: str | Path | None,
    coordinates: str | None,
) -> Iterator[pd.DataFrame]:
    """The ``tables`` of the sequences or, if there are ``regions``, of those intervals of a genome."""
    if model.network.config.regression and (threshold is not None or reference is not None):
        raise InputError("This model predicts a value and no class, so it takes no --threshold or --reference.")
    threshold = checked_threshold(model.scheme.threshold if threshold is None else threshold)
    families = None if reference is None else Reference.read(Path(reference), model.scheme)
    of_records = partial(tables, model.network, model.scheme, threshold=threshold, shard=shard, reference=families)
    if regions is None:
        if coordinates is not None:
            raise InputError("--coordinates is about the file given as --regions. Give that too, or neither.")
        return of_records(as_records(sequences))
    if not isinstance(sequences, str | Path):
        raise TypeError("with regions, pass the path of the genome's FASTA file")
    return region_tables(partial(of_records, ids_repeat=True), Path(sequences), Path(regions), coordinates, shard)


def library_predictor(
    model: Trained, threshold: float, reference: str | Path | None
) -> Callable[[Iterable[Record]], Iterator[pd.DataFrame]]:
    """What gives ``relabel`` the ``tables`` of a library's records."""
    if model.network.config.regression:
        raise InputError("This model predicts a value and no class, so it cannot label a library. Use --model TEs.")
    if not model.scheme.classifies_libraries:
        _log.warning(
            "This model cannot classify a repeat library: it knows one kind of element, or gives any DNA a class. "
            "Use --model TEs."
        )
    families = None if reference is None else Reference.read(Path(reference), model.scheme)
    return partial(tables, model.network, model.scheme, threshold=threshold, reference=families, is_library=True)


def columns(classes: list[str]) -> list[str]:
    """The table's column names."""
    return ["id", "length", "label", "probability", *(f"p_{name}" for name in classes), "note"]


def tables(
    network: Network,
    scheme: LabelScheme,
    records: Iterable[Record],
    threshold: float,
    shard: tuple[int, int] = (1, 1),
    reference: Reference | None = None,
    *,
    is_library: bool = False,
    ids_repeat: bool = False,
) -> Iterator[pd.DataFrame]:
    """A row for each of the shard's records, in order.

    The ``detail_columns`` are added for a library, and wherever there is evidence or a reference to report. In a
    library, a record that would stay Unknown leans to the class of a relative there, if the model has ``relatives``.
    Unless ``ids_repeat``, a duplicate id gets a warning.
    """
    names, chunk, unfamiliar = columns(scheme.classes), None, Unfamiliar()
    relatives = network.config.relatives * is_library
    detailed = is_library or network.evidence is not None or reference is not None
    records = records if ids_repeat else warning_of_duplicates(records)
    pieces = chunks(islice(records, shard[0] - 1, None, shard[1]), _CHUNKS_IN_LIBRARY if relatives else 1)
    if network.config.regression:
        yield from _value_tables(_scored(network, pieces))
        return
    for chunk, scores in _scored(network, pieces):
        scores, hits = reference.apply(chunk, scores, np.ones(len(chunk), bool)) if reference else (scores, {})
        called = calls(scheme, scores, threshold)
        if relatives:
            unknown = (called.labels == UNKNOWN_LABEL) & [not note.startswith(HOST_GENE_NOTE) for note in called.notes]
            scores, more = Reference.of_calls(chunk, called, scheme, relatives).apply(chunk, scores, unknown)
            called, hits = calls(scheme, scores, threshold), more | hits
        ids, lengths = [record.id for record in chunk], np.array([len(record.codes) for record in chunk], np.int64)
        values = [ids, lengths, called.labels, called.probabilities, *scores.probabilities.T, called.notes]
        table = pd.DataFrame(dict(zip(names, values, strict=True)))
        if detailed:
            table = table.join(details(network, scheme, chunk, scores, called, hits))
        unfamiliar.count(scheme, table)
        yield table
    unfamiliar.warn()
    if chunk is None:
        yield pd.DataFrame(columns=names + detail_columns(network) * detailed)


def _value_tables(scored: Iterator[tuple[list[Record], Scores]]) -> Iterator[pd.DataFrame]:
    for chunk, scores in chain([next(scored, ([], Scores(np.zeros((0, 1)), [])))], scored):
        ids, lengths = [record.id for record in chunk], np.array([len(record.codes) for record in chunk], np.int64)
        yield pd.DataFrame({"id": ids, "length": lengths, VALUE: scores.probabilities[:, 0], "note": scores.notes})


def calls(scheme: LabelScheme, scores: Scores, threshold: float) -> Calls:
    """The scheme's calls, with the notes of scoring added. A record that was not scored is ``unclassified``."""
    called = scheme.calls(scores.probabilities, threshold)
    unscored = np.isnan(called.probabilities)
    called.labels[unscored] = called.nodes[unscored] = UNCLASSIFIED
    notes = [f"{a}; {b}" if a and b else a or b for a, b in zip(called.notes, scores.notes, strict=True)]
    return called._replace(notes=notes)


def _scored(network: Network, pieces: Iterable[list[Record]]) -> Iterator[tuple[list[Record], Scores]]:
    """The network works on other threads, while this one reads the next chunk and hands on the last.

    On a CPU each thread takes whole batches, so that none waits for another's small steps.
    """
    is_cpu = network.device.type == "cpu"
    if network.evidence or (is_cpu and (torch.get_num_threads() == 1 or not _can_run_at_once(network))):
        yield from ((chunk, score(network, [record.codes for record in chunk])) for chunk in pieces)
        return
    waiting: deque[tuple[list[Record], Tiles, list[Future[NDArray[np.float64]]]]] = deque()
    with one_thread_each() if is_cpu else ThreadPoolExecutor(1) as workers:
        for chunk in chain(pieces, [[]]):
            tiles = Tiles(network, [record.codes for record in chunk])
            training = any(module.training for module in network.modules())
            with evaluation_mode(network):
                futures = [workers.submit(probabilities, network, batch) for batch in tiles.batches()]
                if training:
                    wait(futures)  # the caller's mode must not come back while the workers run
            waiting.append((chunk, tiles, futures))
            if len(waiting) > 1:
                ready, tiles, futures = waiting.popleft()
                yield ready, tiles.tempered(tiles.scores(future.result() for future in futures))


def _can_run_at_once(network: Network) -> bool:
    """The user's layers and hooks may keep what they see, and so get the batches in order."""
    return all(
        type(layer).__module__.startswith(("pvgenome.", "torch.")) and is_unmodified(layer, type(layer))
        for layer in network.modules()
    )


def chunks(records: Iterable[Record], factor: int = 1) -> Iterator[list[Record]]:
    """Consecutive lists of records, each small enough to score at once, or so many times that."""
    chunk: list[Record] = []
    size = 0
    for record in records:
        chunk.append(record)
        size += len(record.codes) + len(record.id)
        if len(chunk) == factor * _CHUNK_RECORDS or size >= factor * _CHUNK_CHARACTERS:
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
