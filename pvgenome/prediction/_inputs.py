"""The sequences that a caller gives, as records."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeGuard

import pandas as pd
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord

from pvgenome.formats import read_contigs, read_records
from pvgenome.sequence import Record, is_dna, make_record, with_gaps_as_unknown

SequenceInput = str | Path | Mapping[str, str | Seq] | Iterable[str | Seq | SeqRecord]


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
