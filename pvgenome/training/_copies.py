"""The training data of a network with evidence: copies of the records, each searched with tables that leave it out.

A network that saw a record's tracks from tables built on that record would learn that the tables are always right. So
the records are cross-fitted twice. Folds of similarity groups imitate a new family in a known clade, and folds of
whole clades imitate a genome far from all training data.
"""

import logging
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from pvgenome._bar import bar
from pvgenome._track_layout import LONGEST_COPY
from pvgenome.features import Tables, search
from pvgenome.model import provenance, read_archive, table_builder, write_archive
from pvgenome.planning import Plan
from pvgenome.sequence import Codes, Sequences, padded, reverse_complement
from pvgenome.stored import with_all_tables
from pvgenome.training._augment import Augmenter

_log = logging.getLogger(__name__)

_Array = NDArray[Any]

_KEY, _FORMAT = "pvgenome-evidence", 1
_FOLDS, _CLADE_FOLDS = 4, 5
_PIECE_LENGTHS = 80, 1500
_DECOY_LENGTHS = 50, 2 * LONGEST_COPY  # so that many have the full length of a copy
_MORE_RANDOM_DNA = 7  # for each tandem repeat, which is far easier to learn
_OVEREXTENDED, _LONGEST_FLANK = 0.25, 300  # the fraction of copies with wrong ends that are too long, and by how much
_PIECE_WEIGHT = 0.6
_GROUP_PIECES, _CLADE_PIECES = 2, 1  # of each record, in each kind of fold
_CLADE_WEIGHT = 2.5  # the copies that find no relative are the ones that teach the filters
_FEWEST_COPIES = 2000  # of whole records, for fine-tuning
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Copies:
    """Cropped and mutated copies of the training records, and decoys. Each array but two has an entry for a copy.

    Attributes:
        codes: The bases of all copies, end to end.
        tracks: (bins of all copies, tracks), uint8.
        lengths: The copy's length in bases.
        bins: Its length in bins.
        truth: Its class.
        weights: How often it is drawn, before classes are balanced.
        reliability: The ``reliability=`` of its record.
    """

    codes: _Array
    tracks: _Array
    lengths: _Array
    bins: _Array
    truth: _Array
    weights: _Array
    reliability: _Array

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        """All the parts' copies."""
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


@dataclass(frozen=True)
class PreparedEvidence:
    """``tables`` are those of the training split, and ``final_tables`` those of all three splits."""

    copies: Copies
    tables: Tables
    final_tables: Tables


def inherited_evidence(plan: Plan, tables: Tables) -> PreparedEvidence:
    """For fine-tuning: several copies of each training record, searched with the tables of the pretrained model."""
    sequences, records = provenance(plan.dataset, plan.scheme)
    usable = _copied(records)
    usable = pd.concat([usable] * math.ceil(_FEWEST_COPIES / len(usable)))
    copier = _Copier(plan)
    parts = copier.copies(sequences, usable, usable, tables)
    return PreparedEvidence(Copies.joined([*parts, copier.decoys(parts, tables)]), tables, tables)


def prepared_evidence(plan: Plan, path: Path | None, *, progress: bool) -> PreparedEvidence:
    """Build the tables and copies, and keep them in the file at ``path``; or read them, if that file is there."""
    if path and path.exists():
        document, tensors = read_archive(path, _KEY, "evidence file", _FORMAT)
        if document["fingerprint"] == plan.fingerprint:
            _log.info("The look-up tables and tracks are read from %s.", path)
            parts: dict[str, dict[str, _Array]] = {}
            for key, tensor in tensors.items():
                part, name = key.split(".")
                parts.setdefault(part, {})[name] = tensor.numpy()
            tables = (
                Tables.from_arrays(with_all_tables(parts[part]), len(plan.scheme.nodes))
                for part in ("tables", "final_tables")
            )
            return PreparedEvidence(Copies(**parts["copies"]), *tables)

    prepared = _prepare(plan, progress=progress)
    if path:
        parts = {"copies": vars(prepared.copies), "tables": prepared.tables.arrays()}
        parts["final_tables"] = prepared.final_tables.arrays()
        tensors = {f"{part}.{name}": torch.from_numpy(a) for part in parts for name, a in parts[part].items()}
        write_archive(path, _KEY, {"format": _FORMAT, "fingerprint": plan.fingerprint}, tensors)
    return prepared


def _prepare(plan: Plan, *, progress: bool) -> PreparedEvidence:
    sequences, records = provenance(plan.dataset, plan.scheme)
    training = records.training.to_numpy()

    copier = _Copier(plan)
    folds = list(_folds(_copied(records), copier.rng))
    with bar(shown=progress) as bars:
        _log.info("Building protein profiles and k-mer tables from %s bases.", f"{len(sequences.codes):,}")
        advance = partial(bars.advance, bars.add_task("profiles", total=2 * len(sequences.codes), status=""))
        builder = table_builder(sequences, records, plan.scheme, advance)

        _log.info("Searching each training record with tables that leave it out, in %d folds.", len(folds))
        task, parts = bars.add_task("tracks", total=len(folds) + 1, status=""), []
        for held_out, pieces in folds:
            tables = builder.tables(training & ~records.index.isin(held_out.index))
            parts += copier.copies(sequences, held_out, pd.concat([held_out] * pieces), tables)
            bars.advance(task)
        tables = builder.tables(training)
        parts.append(_Copier(plan).decoys(parts, tables))
        return PreparedEvidence(Copies.joined(parts), tables, builder.tables(np.ones_like(training)))


def _copied(records: pd.DataFrame) -> pd.DataFrame:
    """The records that the network learns from. A protein's codons are made up."""
    return records.query("training and weight > 0 and protein_domain == ''")


def _folds(records: pd.DataFrame, rng: np.random.Generator) -> Iterator[tuple[pd.DataFrame, int]]:
    """The records of each fold, and how many short, mutated pieces each also gives."""
    groups = pd.factorize(records.group)[0]
    group_folds, broken_up = rng.integers(_FOLDS, size=groups.max() + 1), rng.random(groups.max() + 1) < 0.5
    # Half of the groups are spread over the folds, so that some records do find their near-copies, as users' will.
    folds = np.where(broken_up[groups], rng.integers(_FOLDS, size=len(groups)), group_folds[groups])
    yield from ((fold, _GROUP_PIECES) for _, fold in records.groupby(folds))

    named = records[records.clade != "any"]
    if named.clade.nunique() > 1:
        sizes, clade_folds = np.zeros(_CLADE_FOLDS), {}
        for clade, size in named.clade.value_counts().sort_index().sort_values(ascending=False, kind="stable").items():
            clade_folds[clade] = int(sizes.argmin())
            sizes[clade_folds[clade]] += size
        named = named.assign(weight=_CLADE_WEIGHT * named.weight)
        yield from ((fold, _CLADE_PIECES) for _, fold in named.groupby(named.clade.map(clade_folds)))


class _Copier:
    """Makes copies and searches them. Its seed is fixed, so that runs with other seeds can share one evidence file."""

    def __init__(self, plan: Plan) -> None:
        self._config, self._scheme, self._gapped = plan.config.training, plan.scheme, plan.config.model.gapped
        self.rng = np.random.default_rng(0)
        self._augmenter = Augmenter(self._config, LONGEST_COPY, torch.device("cpu"), torch.Generator().manual_seed(0))

    def copies(self, sequences: Sequences, whole: pd.DataFrame, pieces: pd.DataFrame, tables: Tables) -> list[Copies]:
        """A cropped copy of each of the records ``whole``, and a mutated piece of each of ``pieces``."""
        cropped = [self._cropped(sequences[row]) for row in whole.index]
        short = [self._window(sequences[row], self._log_uniform(*_PIECE_LENGTHS)) for row in pieces.index]
        lighter = pieces.assign(weight=_PIECE_WEIGHT * pieces.weight)
        return [self._searched(cropped, whole, tables), self._searched(self._mutated(short), lighter, tables)]

    def decoys(self, copies: list[Copies], tables: Tables) -> Copies:
        """Random DNA, simple repeats and, if that is a class, satellites; ``config.decoys`` times as many as copies."""
        kinds: dict[int, Callable[[int], Codes]] = {}
        for index, units in self._scheme.decoy_classes().items():
            kinds[index] = partial(self._tandem_repeat, *units) if units else self._random_dna
        weights = np.concatenate([part.weights for part in copies])
        count = round(self._config.decoys * len(weights)) if kinds else 0
        truth = self.rng.choice([*kinds, *[self._scheme.background or 0] * _MORE_RANDOM_DNA], count)
        rows = [kinds[index](self._log_uniform(*_DECOY_LENGTHS))[:LONGEST_COPY] for index in truth.tolist()]
        about = pd.DataFrame({"truth": truth, "weight": weights.mean(), "reliability": 1.0})
        return self._searched(self._mutated(rows), about, tables)

    def _searched(self, rows: list[Codes], about: pd.DataFrame, tables: Tables) -> Copies:
        flipped = (np.frombuffer(reverse_complement(row.tobytes()), np.uint8) for row in rows)
        copies = Sequences(row if self.rng.random() < 0.5 else other for row, other in zip(rows, flipped, strict=True))
        tracks, bins, _ = search(
            tables, copies.codes, copies.starts, copies.lengths, torch.get_num_threads(), gapped=self._gapped
        )
        columns = about.truth.to_numpy(np.int64), about.weight.to_numpy(float), about.reliability.to_numpy(np.float32)
        return Copies(copies.codes, tracks, copies.lengths, bins, *columns)

    def _cropped(self, codes: Codes) -> Codes:
        """The record whole, or with wrong ends: some of it lost, or some unrelated DNA gained."""
        if self.rng.random() < self._config.uncropped:
            return self._window(codes, LONGEST_COPY)
        if self.rng.random() < _OVEREXTENDED:
            left, right = (self.rng.random(2) ** 2 * min(self._config.crop * len(codes), _LONGEST_FLANK)).astype(int)
            flanks = self._random_dna(left + right)
            codes = np.concatenate([flanks[:left], codes, flanks[left:]])
        else:
            left, right = (self.rng.random(2) ** 2 * self._config.crop * len(codes)).astype(int)
            codes = codes[left : len(codes) - right]
        return self._window(codes, LONGEST_COPY)

    def _window(self, codes: Codes, length: int) -> Codes:
        start = self.rng.integers(max(len(codes) - length, 0) + 1)
        return codes[start : start + length]

    def _mutated(self, rows: list[Codes]) -> list[Codes]:
        mutated = []
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            codes, lengths = map(
                torch.from_numpy, padded([row.tobytes() for row in rows[first : first + _ROWS_AT_ONCE]])
            )
            codes, lengths = self._augmenter.mutate(codes, lengths.unsqueeze(1), codes.shape[1])
            mutated += [row[:length] for row, length in zip(codes.numpy(), lengths.flatten().tolist(), strict=True)]
        return mutated

    def _log_uniform(self, low: int, high: int) -> int:
        return round(float(low * (high / low) ** self.rng.random()))

    def _random_dna(self, length: int) -> Codes:
        gc = self.rng.uniform(0.15, 0.85)
        return self.rng.choice(4, length, p=np.array([1 - gc, gc, gc, 1 - gc]) / 2).astype(np.uint8)

    def _tandem_repeat(self, shortest: int, longest: int, length: int) -> Codes:
        unit = self._random_dna(self._log_uniform(shortest, longest))
        return np.resize(unit, max(length, 3 * len(unit)))
