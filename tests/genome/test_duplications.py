"""Haplotypes, duplications and arrays are told from the copies of an element."""

import random

import pytest
from Bio.Seq import reverse_complement
from samples import diverged, dna, mutated

from pvgenome.genome import _assembly
from pvgenome.genome._survey import survey
from pvgenome.sequence import Record, encode

pytestmark = pytest.mark.slow

HOST = dna(200_000, "host")


@pytest.fixture
def surveyed(tmp_path, monkeypatch):
    monkeypatch.setattr(_assembly, "_PART_SIZE", 2**15)
    monkeypatch.setattr(_assembly, "landmark", lambda codes: (0, False))  # so that places are the texts' own

    def of(*texts):
        contigs = _assembly.read_assembly([Record("", encode(text)) for text in texts], tmp_path / "bases", int)
        return survey(_assembly.Assembly(tmp_path / "bases", contigs), int)

    return of


@pytest.mark.parametrize(("ploidy", "divergence", "contig"), [(2, 0.01, 10**6), (4, 0.05, 10**6), (4, 0.01, 4000)])
def test_the_depth_is_the_ploidy(surveyed, ploidy, divergence, contig):
    rng, contigs = random.Random(0), []
    for text in [HOST, *(mutated(HOST, divergence, seed) for seed in range(1, ploidy))]:
        first = rng.randrange(min(contig, 1000))
        contigs += [text[max(at, 0) : at + contig] for at in range(-first, len(text), contig)]
    rng.shuffle(contigs)
    found = surveyed(*(rng.choice([text, reverse_complement(text)]) for text in contigs))
    assert found.depth == pytest.approx(ploidy, rel=0.25)


def test_a_duplication_is_followed_across_indels(surveyed):
    found = surveyed(HOST + reverse_complement(diverged(HOST[50_000:80_000], 0.03, 0)) + dna(9000))
    assert found.duplicates.ravel().tolist() == pytest.approx([200_000, 230_000], abs=600)
    assert not len(found.arrays)


@pytest.mark.parametrize("unit", [170, 2500, 12_000])
def test_a_tandem_array_is_a_duplicate_but_for_its_first_unit(surveyed, unit):
    found = surveyed(HOST[:100_000] + "".join(mutated(dna(unit, 1), 0.01, seed) for seed in range(8)) + HOST[100_000:])
    assert found.arrays.ravel().tolist() == pytest.approx([100_000, 100_000 + 8 * unit], abs=200)
    assert found.duplicates.ravel().tolist() == pytest.approx([100_000 + unit, 100_000 + 8 * unit], abs=200)


@pytest.mark.parametrize(("length", "spacer"), [(300, 300), (3000, 3000), (5000, 9000)])
def test_copies_of_an_element_are_no_duplicates_even_at_equal_distances(surveyed, length, spacer):
    found = surveyed("".join(dna(spacer, seed) + mutated(dna(length, "element"), 0.01, seed) for seed in range(20)))
    assert found.depth < 1.06


def test_the_gc_content_is_that_of_the_known_bases(surveyed):
    assert surveyed("GGCA" * 50 + "N" * 99, "AT" * 50).gc == 0.5
    assert (surveyed("N" * 99).gc, surveyed("").depth) == (0, 1)
