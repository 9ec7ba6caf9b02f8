import re

import pytest
from Bio.Seq import reverse_complement
from samples import dna, mutated

from pvgenome.sequence import encode
from pvgenome.structure import inverted_repeats, tandem_arrays, tandem_repeats

pytestmark = pytest.mark.slow


def codes(text):
    return encode(text).copy()


@pytest.mark.parametrize(("unit", "copies"), [("A", 40), ("CA", 30), ("TTAGGG", 20), (dna(171, 5), 12)])
def test_tandem_arrays_have_their_ends_and_period(unit, copies):
    ends, simple = unit * (copies // 3), len(unit) <= 10
    array = ends + mutated(ends, 0.04, 1) + ends
    repeats = tandem_repeats(codes(dna(3000, 6) + array + dna(3000, 7)))
    ((start, end, period),) = tandem_arrays(repeats, simple)
    assert (start, end, period) == pytest.approx((3000, 3000 + len(array), len(unit)), abs=8)


def test_every_short_microsatellite_is_found_whatever_came_before_it():
    text = "".join(
        dna(100, seed) + (dna(seed % 10 + 1, -seed) * 4) + dna(100, seed + 0.5) + "TA" * 11 for seed in range(50)
    )
    starts, ends, _ = tandem_arrays(tandem_repeats(codes(text)), True).T
    places = [match.start() for match in re.finditer("(TA){11}", text)]
    assert len(places) == 50
    assert all(((starts <= place) & (ends >= place + 22)).any() for place in places)


def test_a_duplication_is_no_array_and_random_dna_has_none():
    repeats = tandem_repeats(codes(dna(200_000, 8) + dna(500, 9) * 2))
    assert repeats[:, 2].tolist() == [500]
    assert not len(tandem_arrays(repeats, False))


def test_a_cluster_of_interspersed_copies_is_no_array():
    element, tail = dna(300, 20), dna(14, 21) * 3
    cluster = "".join(mutated(element, 0.1, seed) + tail + dna(100 * seed, seed) for seed in range(8))
    repeats = tandem_repeats(codes(dna(3000, 22) + cluster + dna(3000, 23)))
    assert len(repeats) > 8
    assert not len(tandem_arrays(repeats, False))


def test_terminal_inverted_repeats_give_the_element():
    end = dna(30, 10)
    found = inverted_repeats(codes(dna(1000, 11) + end + dna(400, 12) + reverse_complement(end) + dna(1000, 13)))
    assert found[found[:, 2].argmax(), :2] == pytest.approx([1000, 1460], abs=5)
