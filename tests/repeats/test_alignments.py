import numpy as np
import pytest
from Bio.Seq import reverse_complement
from samples import dna, mutated

from pvgenome.repeats import FamilyIndex, disjoint, tandem_arrays
from pvgenome.repeats._tandem import direct_repeats, inverted_repeats
from pvgenome.sequence import Sequences, encode

pytestmark = pytest.mark.slow

FAMILIES = [dna(length, f"family{length}") for length in (300, 1000, 2000)]


def codes(text):
    return encode(text).copy()


@pytest.fixture(scope="module")
def index():
    return FamilyIndex(Sequences(map(encode, FAMILIES)))


@pytest.mark.parametrize("strand", [1, -1])
def test_an_old_copy_with_indels_is_one_alignment(index, strand):
    copy = mutated(FAMILIES[1][:300] + FAMILIES[1][305:700] + "GAT" + FAMILIES[1][700:], 0.2, 1)
    text = dna(5000, 2) + (copy if strand > 0 else reverse_complement(copy)) + dna(5000, 3)
    ((start, end, family, own_strand, _),) = index.align(codes(text))
    assert (family, own_strand) == (1, strand)
    assert (start, end) == pytest.approx((5000, 5000 + len(copy)), abs=25)


def test_a_genome_that_is_one_family_stays_within_its_ends(index):
    assert index.align(codes(FAMILIES[0]))[:, :4].tolist() == [[0, 300, 0, 1]]


def test_unrelated_dna_has_no_strong_alignment(index):
    assert (index.align(codes(dna(500_000, 4)))[:, 4] < 20).all()


@pytest.mark.parametrize("families", [[], ["N" * 100], [""]])
def test_a_library_without_seeds_matches_nothing(families):
    assert not len(FamilyIndex(Sequences(map(encode, families))).align(codes(dna(1000))))


@pytest.mark.parametrize(("unit", "copies"), [("A", 40), ("CA", 30), ("TTAGGG", 20), (dna(171, 5), 12)])
def test_tandem_arrays_have_their_ends_and_period(unit, copies):
    ends, simple = unit * (copies // 3), len(unit) <= 10
    array = ends + mutated(ends, 0.04, 1) + ends
    repeats = direct_repeats(codes(dna(3000, 6) + array + dna(3000, 7)))
    ((start, end, period),) = tandem_arrays(repeats, simple)
    assert (start, end, period) == pytest.approx((3000, 3000 + len(array), len(unit)), abs=8)


def test_a_duplication_is_no_array_and_random_dna_has_none():
    repeats = direct_repeats(codes(dna(200_000, 8) + dna(500, 9) * 2))
    assert repeats[:, 2].tolist() == [500]
    assert not len(tandem_arrays(repeats, False))


def test_a_cluster_of_interspersed_copies_is_no_array():
    element, tail = dna(300, 20), dna(14, 21) * 3
    cluster = "".join(mutated(element, 0.1, seed) + tail + dna(100 * seed, seed) for seed in range(8))
    repeats = direct_repeats(codes(dna(3000, 22) + cluster + dna(3000, 23)))
    assert len(repeats) > 8
    assert not len(tandem_arrays(repeats, False))


def test_terminal_inverted_repeats_give_the_element():
    end = dna(30, 10)
    found = inverted_repeats(codes(dna(1000, 11) + end + dna(400, 12) + reverse_complement(end) + dna(1000, 13)))
    assert found[found[:, 2].argmax(), :2] == pytest.approx([1000, 1460], abs=5)


def test_later_spans_cut_earlier_ones_and_gaps_cut_both():
    bases = codes("NN" + dna(120) + "N" * 46 + dna(24))
    gaps = (bases.reshape(-1, 32) == 4).all(1)
    pieces = disjoint(bases, gaps, np.array([0, 40]), np.array([192, 60]))
    assert pieces.tolist() == [[0, 2, 40], [1, 40, 60], [0, 60, 122], [0, 168, 192]]
