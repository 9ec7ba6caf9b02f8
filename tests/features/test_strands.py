"""Strands come from curators, proteins and tails, and never from the way that a program wrote a record."""

import numpy as np
import pytest
from Bio.Seq import reverse_complement
from element_samples import STOPS, homologue, protein, support, table_builder
from samples import dna, mutated

pytestmark = pytest.mark.slow

TAIL = "A" * 14


def strands(builder, count, text, label=0):
    """Of the text, and of its reverse complement."""
    return support(builder.tables(np.ones(count, bool)), [text, reverse_complement(text)], label).strand.tolist()


@pytest.mark.parametrize(("oriented", "wanted"), [(False, [0, 0]), (True, [1, -1])])
def test_kmers_have_a_strand_only_if_their_record_has(oriented, wanted):
    family = dna(400, "family")
    builder = table_builder([family, dna(3000)], [0, 1], range(2), oriented=oriented)
    assert strands(builder, 2, mutated(family, 0.05, 0)) == wanted
    assert strands(builder, 2, dna(400, "other")) == [0, 0]


def test_curators_who_disagree_give_no_strand():
    family = dna(400, "family")
    assert strands(table_builder([family, reverse_complement(family)], [0, 0], [0], oriented=True), 2, family) == [0, 0]


def test_an_open_reading_frame_on_the_other_strand_does_not_turn_an_element_round():
    """As Alu has one."""
    copies = [reverse_complement(STOPS + homologue(protein(110, 0), seed, 0.05) + STOPS) for seed in range(9)]
    builder = table_builder(copies[:8], [0] * 8, [0], oriented=True)
    assert support(builder.tables(np.ones(8, bool)), copies[8:], 0).kind.tolist() == ["protein"]
    assert strands(builder, 8, copies[8]) == [1, -1]
    assert strands(table_builder(copies[:8], [0] * 8, [0]), 8, copies[8]) == [0, 0]


@pytest.mark.parametrize("known_protein", [False, True])
def test_a_protein_orients_the_rest_of_its_record(known_protein):
    """A frame of 120 codons is too short to decide by itself."""
    ancestor, end = protein(120 if known_protein else 300, 0), dna(300, "end")
    texts = [reverse_complement(STOPS + homologue(ancestor, seed, 0.05) + STOPS + end) for seed in range(6)]
    texts += [homologue(ancestor, "known", 0.05), dna(5000)]
    builder = table_builder(texts, [0] * 7 + [1], range(2), domains=[""] * 6 + ["any" * known_protein, ""])
    assert strands(builder, 8, end) == [1, -1]


def test_a_tail_tells_the_strand_in_the_orders_whose_oriented_records_have_one():
    texts = [dna(200, seed) + TAIL * (seed < 8) for seed in range(16)]
    unoriented = dna(300, "unoriented")
    texts += [reverse_complement(unoriented + TAIL), dna(5000, "other")]
    builder = table_builder(texts, [0] * 8 + [1] * 8 + [0, 1], range(2), oriented=[True] * 16 + [False] * 2)
    new = dna(300, "new")
    assert strands(builder, 18, new + TAIL) == strands(builder, 18, unoriented) == [1, -1]
    assert strands(builder, 18, new + TAIL, label=1) == strands(builder, 18, "T" * 14 + new + TAIL) == [0, 0]
