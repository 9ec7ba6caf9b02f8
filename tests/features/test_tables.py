"""The table of k-mers, and the checks on stored tables."""

import numpy as np
import pytest
from Bio.Seq import reverse_complement
from element_samples import STOPS, homologue, protein, table_builder
from samples import dna

from pvgenome.features import Tables
from pvgenome.features._kmers import NO_KMER, K, kmer_hashes, look_up
from pvgenome.sequence import encode

pytestmark = pytest.mark.slow

LTR, COPIA, GYPSY, DNA, HAT = range(5)
TOPS = [LTR, LTR, LTR, DNA, DNA]
SHARED = dna(300, "shared")


def test_hashes_are_equal_exactly_for_a_kmer_and_its_reverse_complement():
    text = dna(3000) + "N" + reverse_complement(dna(3000)[500:900]) + dna(3000)[:100]
    hashes = kmer_hashes(encode(text).copy()).tolist()
    kmers = [text[max(end - K, 0) : end] for end in range(1, len(text) + 1)]
    names = [min(kmer, reverse_complement(kmer)) if len(kmer) == K and "N" not in kmer else None for kmer in kmers]
    assert [hashed == NO_KMER for hashed in hashes] == [name is None for name in names]
    assert len(set(zip(hashes, names, strict=True))) == len(set(hashes)) == len(set(names)) < len(text) - 400


def labels_found(tables, text):
    """The labels of more of the text's k-mers than chance gives."""
    found = look_up(tables.kmers, encode(text).copy())
    return np.flatnonzero(np.bincount(found[found != NO_KMER], minlength=1) > 0.05 * len(text)).tolist()


def test_a_record_is_found_on_either_strand_unless_it_is_left_out():
    texts = [dna(500, seed) for seed in range(4)]
    tables = table_builder([*texts, "CA" * 99], [COPIA, GYPSY, HAT, HAT, HAT], TOPS).tables(np.arange(5) != 3)
    for strand in (texts, map(reverse_complement, texts)):
        assert [labels_found(tables, text) for text in strand] == [[COPIA], [GYPSY], [HAT], []]
    assert labels_found(tables, "CA" * 99) == []
    assert (look_up(tables.kmers, encode(dna(20_000, 9)).copy()) != NO_KMER).mean() < 0.005


@pytest.mark.parametrize(
    ("holders", "left_out", "found"),
    [
        ([COPIA, COPIA], [], [COPIA]),
        ([COPIA, GYPSY], [], [LTR]),
        ([COPIA, HAT], [], []),
        ([LTR, LTR, COPIA], [], [COPIA]),
        ([HAT, *[GYPSY] * 9], [], [GYPSY]),
        ([HAT], [COPIA], [HAT]),
        ([GYPSY], [COPIA], [GYPSY]),
        ([LTR], [COPIA], [LTR]),
    ],
)
def test_a_shared_kmer_has_the_label_on_which_its_holders_agree(holders, left_out, found):
    labels, included = np.array(left_out + holders), np.array([False] * len(left_out) + [True] * len(holders))
    for order in (slice(None), slice(None, None, -1)):
        builder = table_builder([SHARED] * len(labels), labels[order].copy(), TOPS)
        assert labels_found(builder.tables(included[order]), SHARED) == found


@pytest.fixture(scope="module")
def arrays():
    texts = [STOPS + homologue(protein(150, 0), seed) + STOPS for seed in range(8)]
    return table_builder(texts, [HAT] * 8, TOPS, domains=["", "TPase"] * 4).tables(np.ones(8, bool)).arrays()


def test_stored_tables_come_back_unchanged(arrays):
    np.testing.assert_equal(Tables.from_arrays(arrays, len(TOPS)).arrays(), arrays)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("kmers", lambda kmers: kmers.astype(np.int32), "wrong type"),
        ("kmers", lambda kmers: kmers[:0], "wrong shapes"),
        ("kmers", lambda kmers: np.full_like(kmers, -1), "name labels"),
        ("states", lambda states: states[None], "wrong shapes"),
        ("states", lambda states: np.r_[states, states[1:2]], "no ends"),
        ("states", lambda states: np.r_[states[1:2], states], "no ends"),
        ("scores", lambda scores: scores[:100], "wrong shapes"),
        ("scores", lambda scores: scores.clip(-20), "no ends"),
        ("votes", lambda votes: votes[1:], "wrong shapes"),
        ("votes", lambda votes: votes[:, 1:], "wrong shapes"),
        ("kmer_strands", lambda strands: strands[1:], "wrong shapes"),
        ("senses", lambda senses: senses[1:], "wrong shapes"),
        ("tailed", lambda tailed: tailed[1:], "wrong shapes"),
        ("domain_states", lambda states: np.r_[states, states[1:2]], "no ends"),
        ("domain_names", lambda names: names[:0], "wrong shapes"),
        ("domain_labels", lambda labels: labels + 9, "name labels"),
        ("tops", lambda tops: tops + 2, "name labels"),
        ("tops", lambda tops: tops - 1, "name labels"),
    ],
)
def test_damaged_tables_are_refused(arrays, name, change, message):
    with pytest.raises(ValueError, match=message):
        Tables.from_arrays({**arrays, name: change(arrays[name])}, len(TOPS))
