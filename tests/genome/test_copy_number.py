from collections import Counter

import numpy as np
import pytest
from Bio.Seq import reverse_complement
from samples import dna

from pvgenome.genome import KmerCounts, count_kmers_of
from pvgenome.genome._copy_number import COPY_TRACKS, _look_up
from pvgenome.sequence import encode

pytestmark = pytest.mark.slow

EVEN, NOTHING = np.eye(129)[[64, 64]], np.zeros((0, 2), int)
TRANSITIONS = str.maketrans("ACGT", "GTAC")


def counted(text, size=None):
    codes, counts = encode(text).copy(), KmerCounts.empty(size or len(text), EVEN)
    counts.add(codes, NOTHING, 2)
    return codes, counts


def tracks(text, size=None):
    (codes, counts), out = counted(text, size), np.zeros((len(text) // 32, COPY_TRACKS), np.float32)
    counts.tracks(codes, 32, out)
    return out


def test_the_counts_are_those_of_a_counter():
    family = dna(300, 1)
    text = "N".join(dna(2000, seed + 2) + (family if seed % 2 else reverse_complement(family)) for seed in range(7))
    (codes, counts), size = counted(text), counted(text)[1].spans[0]
    kmers = [min(kmer := text[at : at + size], reverse_complement(kmer)) for at in range(len(text) - size + 1)]
    expected, (ends, hashes) = Counter(kmers), counts._sample(codes, 0)
    assert 0.45 < len(ends) / len(text) < 0.55
    assert not any("N" in kmers[end + 1 - size] for end in ends)
    right = _look_up(counts.tables[0], hashes) == [expected[kmers[end + 1 - size]] for end in ends]
    assert right.mean() > 0.97  # the others share their check bits, or found their bucket full


def test_only_the_second_kind_survives_transitions():
    family = dna(3200, 1)
    changed = "".join(base.translate(TRANSITIONS) if at % 5 == 0 else base for at, base in enumerate(family))
    exact, transition_free = tracks(family + changed + dna(32_000, 2))[:200, [0, COPY_TRACKS // 2]].mean(0)
    assert exact < 0.05
    assert transition_free > 0.9


def test_counting_in_pieces_gives_the_same_tables():
    codes, whole = counted(dna(500, 1) * 3 + dna(5000, 2))
    pieces = KmerCounts.empty(len(codes), EVEN)
    pieces.add(codes[:1000], NOTHING, 1)
    pieces.add(codes[936:], np.array([[0, 64]]), 1)
    np.testing.assert_array_equal(pieces.tables, whole.tables)


def test_a_second_copy_says_less_in_a_larger_genome():
    text = dna(6400, 1) * 2
    assert tracks(text, 240_000_000)[:, 0].mean() == pytest.approx(tracks(text)[:, 0].mean() / 4, rel=0.15)


@pytest.mark.parametrize("gc", [0.12, 0.5, 0.88])
@pytest.mark.parametrize("fraction", [0.2, 1])
def test_composition_makes_no_copies_and_hides_no_family(gc, fraction):
    """That fraction of the genome has that GC content."""
    rng, size = np.random.default_rng(0), 2**20
    biased = rng.choice(4, int(fraction * size) // 32 * 32, p=np.array([1 - gc, gc, gc, 1 - gc]) / 2)
    codes = np.r_[biased, rng.integers(4, size=size - len(biased))].astype(np.uint8)
    codes[-3200:] = codes[-203_200:-200_000]
    out = np.zeros((size // 32, COPY_TRACKS), np.float32)
    count_kmers_of(codes).tracks(codes, 32, out)
    assert out[: min(len(biased), 800_000) // 32, 0].mean() < 0.04
    assert out[-100:, 0].mean() > 0.5
