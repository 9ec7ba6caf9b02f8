"""Learns protein profiles from the open reading frames of labelled records.

An open reading frame that resembles no earlier one *founds* a profile. Every record is then aligned to the founders,
and a profile's columns are the residue frequencies of the records that align there.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from pvgenome.align import (
    BLANK,
    BOUNDARY,
    COLUMN,
    FIRST_RESIDUE_STATE,
    FRAME_EDGE,
    GROUPS,
    LENGTH,
    QUERY,
    SCORE,
    STATES,
    STOP,
    UNITS_PER_BIT,
    ProfileIndex,
    base_span,
    best_alignments,
    open_reading_frames,
    profile_index,
    profile_scores,
    profile_starts,
    single_sequence_profiles,
    substitutions,
    translate,
)
from pvgenome.jit import Array, compiled, in_threads
from pvgenome.sequence import Sequences

SHORTEST_FOUNDER, _SHORTEST_MEMBER, _SHORTEST_PROFILE = 100, 40, 30
_LONGEST_GAP = 16  # of blank columns within a profile
_COVERED = 0.5  # an open reading frame founds no profile if close alignments cover this fraction of it
_CLOSE_BITS_PER_RESIDUE = 0.8
_MEMBER_BITS, _MEMBER_DEPTH = 40, 4
_FEWEST_MEMBERS = 3
_NEAR_COPY = 0.9
_PSEUDOCOUNTS = 4.0


def _add_founders(
    states: Array, sequences: Sequences, rows: Array, shortest: int, threads: int, advance: Callable[[int], object]
) -> Array:
    """Append the founders among ``rows``, in growing batches that are each searched against all earlier founders."""
    order = rows[np.argsort(np.random.default_rng(0).gumbel(size=len(rows)) - np.log(sequences.lengths[rows] + 1))]
    done = 0
    while done < len(order):
        batch = order[done : done + 8 + (rows[0] + done) // 10]
        search = partial(_novel_proteins, shortest=shortest, index=profile_index(states, profile_scores()))
        novel = list(chain.from_iterable(in_threads(search, [sequences[row] for row in batch], threads)))
        states, done = np.concatenate([states[:-1], single_sequence_profiles(novel)]), done + len(batch)
        advance(int(sequences.lengths[batch].sum()))
    return states


@compiled
def _novel_proteins(codes: Array, shortest: int, index: ProfileIndex) -> list[Array]:
    residues, novel = translate(codes), []
    for count, start in open_reading_frames(residues, len(codes), shortest):
        protein = np.full(count + 32, FRAME_EDGE, np.uint8)
        protein[16:-16] = residues[start : start + count]
        covered = np.zeros(len(protein), np.uint8)
        for alignment in best_alignments(protein, 3 * count + 96, index, 32, 2):
            if alignment[SCORE] >= _CLOSE_BITS_PER_RESIDUE * UNITS_PER_BIT * alignment[LENGTH]:
                covered[alignment[QUERY] : alignment[QUERY] + alignment[LENGTH]] = 1
        if covered.sum() < _COVERED * count:
            novel.append(protein[16:-16])
    return novel


@dataclass(frozen=True)
class Members:
    """The alignments of records to the founders, from which profiles of any subset of the records can be counted."""

    founders: Array
    training_columns: int  # the founders from the training split come first, and have so many columns
    alignments: Array  # (alignments, 4), by record
    first: Array  # (records + 1), where each record's alignments start

    @classmethod
    def find(
        cls,
        sequences: Sequences,
        training: int,
        threads: int,
        advance: Callable[[int], object],
        shortest: int = SHORTEST_FOUNDER,
    ) -> "Members":
        """Choose the founders, from the first ``training`` records before the others, and align every record."""
        rows = np.arange(len(sequences))
        early = _add_founders(single_sequence_profiles([]), sequences, rows[:training], shortest, threads, advance)
        founders = _add_founders(early, sequences, rows[training:], shortest, threads, advance)
        search, found = partial(_member_alignments, index=profile_index(founders, profile_scores())), []
        for batch in np.array_split(rows, len(rows) // 500 + 1):
            found += in_threads(search, [sequences[row] for row in batch], threads)
            advance(int(sequences.lengths[batch].sum()))
        return cls(founders, len(early), np.concatenate(found), np.cumsum([0, *map(len, found)]))

    def count(
        self, sequences: Sequences, weights: Array, labels: Array, label_count: int
    ) -> tuple[Array, Array, Array]:
        """Of the records with a weight above 0: residue counts (columns, groups), each column's depth, and votes.

        The depth counts the founder's near-copies as one. The votes are (profiles, labels).
        """
        owners = np.cumsum(self.founders == BOUNDARY, dtype=np.int32) - 1
        counts, votes = np.zeros((len(self.founders), 16), np.float32), np.zeros((owners[-1], label_count), np.float32)
        depths = np.zeros((len(self.founders), 2), np.int32)
        rows = sequences.codes, sequences.starts, sequences.lengths
        _count(*rows, weights, labels, self.founders, owners, self.alignments, self.first, counts, depths, votes)
        return counts[:, :STOP], depths[:, 0] + (depths[:, 1] > 0), votes

    def strands(self, lengths: Array) -> tuple[Array, Array, Array]:
        """Each alignment's record, profile, and score with the sign of its strand. ``lengths`` are the records'."""
        records = np.repeat(np.arange(len(lengths)), np.diff(self.first))
        profiles = profile_starts(self.founders).searchsorted(self.alignments[:, COLUMN]) - 1
        return records, profiles, _signed_scores(self.alignments, lengths[records])

    def coding(self, record: int, length: int) -> Array:
        """Which of the record's bases align to several founders, and so are likely to be in a profile."""
        return _aligned_bases(self.alignments[self.first[record] : self.first[record + 1]], length)


@compiled
def _member_alignments(codes: Array, index: ProfileIndex) -> Array:
    """Short stop-free stretches are left out, which saves most of the time and loses only decayed copies."""
    residues, start = translate(codes), 0
    for end in range(len(residues)):
        if residues[end] == STOP or residues[end] == FRAME_EDGE:
            if end - start < _SHORTEST_MEMBER:
                residues[start:end] = STOP
            start = end + 1
    return best_alignments(residues, len(codes), index, _MEMBER_BITS, _MEMBER_DEPTH).copy()


@compiled
def _signed_scores(alignments: Array, lengths: Array) -> Array:
    scores = np.empty(len(alignments))
    for row, alignment in enumerate(alignments):
        scores[row] = alignment[SCORE] * base_span(lengths[row], alignment[QUERY], alignment[LENGTH])[2]
    return scores


@compiled
def _aligned_bases(alignments: Array, length: int) -> Array:
    depth = np.zeros(length, np.int64)
    for alignment in alignments:
        first, last, _ = base_span(length, alignment[QUERY], alignment[LENGTH])
        depth[first:last] += 1
    return depth > 1


@compiled
def _count(
    codes: Array,
    starts: Array,
    lengths: Array,
    weights: Array,
    labels: Array,
    founders: Array,
    owners: Array,
    alignments: Array,
    first: Array,
    counts: Array,
    depths: Array,
    votes: Array,
) -> None:
    for record in range(len(starts)):
        if weights[record] <= 0 or first[record] == first[record + 1]:
            continue
        residues = translate(codes[starts[record] : starts[record] + lengths[record]])
        for at, column, length, score in alignments[first[record] : first[record + 1]]:
            identical = 0
            for offset in range(length):
                identical += residues[at + offset] + FIRST_RESIDUE_STATE == founders[column + offset]
            near_copy = int(identical >= _NEAR_COPY * length)
            for offset in range(length):
                counts[column + offset, residues[at + offset]] += weights[record]
                depths[column + offset, near_copy] += 1
            votes[owners[column], labels[record]] += weights[record] * score * identical / length


def column_frequencies(counts: Array, depths: Array) -> tuple[Array, Array]:
    """Which columns have enough members, and their residue frequencies with BLOSUM62's pseudocounts."""
    deep = np.flatnonzero((depths >= _FEWEST_MEMBERS) & counts.any(1))
    observed = counts[deep] / counts[deep].sum(1, keepdims=True)
    effective = np.sqrt(depths[deep, None].clip(max=50), dtype=np.float32) * 1.3  # members are related to each other
    expected = observed @ substitutions()[1].astype(np.float32)
    return deep, (effective * observed + _PSEUDOCOUNTS * expected) / (effective + _PSEUDOCOUNTS)


def learn_prototypes(frequencies: Array) -> Array:
    """Typical columns, by k-means under the Kullback-Leibler divergence."""
    rng, count = np.random.default_rng(0), STATES - FIRST_RESIDUE_STATE - len(GROUPS)
    if not len(frequencies):
        return np.tile(substitutions()[0], (count, 1))
    sample = frequencies[rng.integers(len(frequencies), size=min(len(frequencies), 100_000))]
    prototypes = sample[rng.integers(len(sample), size=count)]
    for _ in range(10):
        sums = 1e-3 * prototypes
        np.add.at(sums, _nearest(sample, prototypes), sample)
        prototypes = sums / sums.sum(1, keepdims=True)
    return prototypes


def quantise(founders: Array, deep: Array, frequencies: Array, prototypes: Array) -> Array:
    """The states of the profiles: each deep column's nearest prototype. Nothing of a founder remains but its length."""
    states = np.where(founders == BOUNDARY, BOUNDARY, BLANK).astype(np.uint8)
    states[deep] = FIRST_RESIDUE_STATE + len(GROUPS) + _nearest(frequencies, prototypes)
    return states


def compacted(states: Array) -> tuple[Array, Array]:
    """The states without short profiles and long blank stretches, and which profiles are kept."""
    from scipy.ndimage import maximum_filter1d

    boundaries, informative = states == BOUNDARY, states > BLANK
    owners = np.cumsum(boundaries, dtype=np.int32) - 1
    kept = np.bincount(owners[informative], minlength=owners[-1] + 1) >= _SHORTEST_PROFILE
    needed = kept[owners] & (boundaries | maximum_filter1d(informative, _LONGEST_GAP + 1))
    needed[-1] = True
    return states[needed], kept[:-1]


def _nearest(frequencies: Array, prototypes: Array) -> Array:
    logs = np.log(prototypes.T).astype(np.float32)
    return np.concatenate(
        [(part @ logs).argmax(1) for part in np.array_split(frequencies, len(frequencies) // 1024 + 1)]
    )
