"""Dinucleotide shuffles, the usual negatives for binding sites: how to make them, and how to recognise them."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from pvgenome.sequence._alphabet import UNKNOWN, Codes, kmers
from pvgenome.sequence._store import Sequences

_Rows = NDArray[np.int64]

_LETTERS = UNKNOWN + 1
_BASES_AT_ONCE = 2**20
_SAMPLE = 2_000
_K = 4


def with_shuffled(sequences: Sequences, rows: _Rows, rng: np.random.Generator) -> Codes:
    """A copy of the buffer with those rows shuffled. Each keeps its ends and its count of every dinucleotide."""
    codes = sequences.codes.copy()
    for part in np.array_split(rows, 1 + sequences.lengths[rows].sum() // _BASES_AT_ONCE):
        _shuffle(codes, sequences.starts[part], sequences.lengths[part], rng)
    return codes


def _shuffle(codes: Codes, starts: _Rows, lengths: _Rows, rng: np.random.Generator) -> None:
    """A row is a walk from letter to letter. Walk it again, with each letter's exits in another order.

    The last exit from each letter stays last, so that the walk cannot end before it has taken them all.
    """
    steps = lengths - 1
    row = np.repeat(np.arange(len(starts)), steps)
    places = np.arange(len(row)) + (starts - (steps.cumsum() - steps))[row]
    letters = row * _LETTERS + codes[places]
    counts = np.bincount(letters, minlength=len(starts) * _LETTERS)
    turns = rng.random(len(places))
    turns[np.argsort(letters, kind="stable")[counts.cumsum()[counts > 0] - 1]] = 1
    exits, following = codes[places[np.lexsort((turns, letters))] + 1], counts.cumsum() - counts
    for step in range(steps.max(initial=0)):
        going = np.flatnonzero(steps > step)
        letter = going * _LETTERS + codes[starts[going] + step]
        codes[starts[going] + step + 1] = exits[following[letter]]
        following[letter] += 1


def shuffled_class(sequences: Sequences, classes: _Rows) -> int | None:
    """The class that was made by shuffling the rows of others, if one clearly was.

    A quarter or more of its rows have exactly the dinucleotide counts of a row of another class. That goes for the
    originals too, but only they lose their longer k-mers in a shuffle.
    """
    counts = [hash(_dinucleotides(row).tobytes()) for row in sequences]
    anywhere, in_class = Counter(counts), Counter(zip(counts, classes, strict=True))
    paired = np.array([anywhere[key] > in_class[key, own] for key, own in zip(counts, classes, strict=True)])
    suspects = [int(own) for own in np.unique(classes) if paired[classes == own].mean() >= 0.25]
    changes = sorted((_change_by_shuffling(sequences, np.flatnonzero(classes == own)), own) for own in suspects)
    return changes[0][1] if len(changes) > 1 and changes[0][0] < 1.5 < changes[1][0] else None


def _dinucleotides(codes: Codes) -> _Rows:
    return np.bincount(codes[:-1] * _LETTERS + codes[1:], minlength=_LETTERS**2)


def _change_by_shuffling(sequences: Sequences, rows: _Rows) -> float:
    """The mean chi-squared of the k-mer counts before and after a shuffle. It is about 1 or less for shuffled rows."""
    rng = np.random.default_rng(0)
    sample = Sequences(sequences[row] for row in rng.permutation(rows)[:_SAMPLE])
    shuffled = with_shuffled(sample, np.arange(len(sample)), rng)
    before, after = (
        np.bincount(kmers(codes, _K, both_strands=False), minlength=4**_K) for codes in (sample.codes, shuffled)
    )
    return float(((before - after) ** 2 / np.maximum(before + after, 1)).mean())
