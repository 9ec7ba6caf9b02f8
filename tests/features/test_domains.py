"""Named domains and lineages, in elements that are put together from invented proteins."""

import random

import numpy as np
import pytest
from Bio.Seq import reverse_complement
from element_samples import AMINO_ACIDS, STOPS, homologue, protein, table_builder
from samples import dna

from pvgenome.features import find_domains
from pvgenome.features._kmers import NO_KMER, look_up
from pvgenome.sequence import encode

pytestmark = pytest.mark.slow

ANCESTORS = {"RT": protein(170, "RT"), "INT": protein(200, "INT"), "PROT": protein(70, "PROT")}
LINEAGES = "Ale", "Tork", ""


def domain(name, lineage, seed):
    rng = random.Random(f"{name}{lineage}")
    own = "".join(rng.choice(AMINO_ACIDS) if rng.random() < 0.25 else acid for acid in ANCESTORS[name])
    return homologue(own, f"{name}{lineage}{seed}", radical=0.1)


@pytest.fixture(scope="module")
def tables():
    known = [(name, lineage, seed) for name in ANCESTORS for lineage in LINEAGES for seed in range(6)]
    texts, names = [domain(*key) for key in known], [f"{name}/{lineage}".rstrip("/") for name, lineage, _ in known]
    others = [STOPS + homologue(protein(200, "other"), seed) for seed in range(6)]
    builder = table_builder(texts + others, [1] * len(texts) + [0] * 6, range(2), domains=names + [""] * 6)
    return builder.tables(np.ones(len(texts) + 6, bool))


def found(tables, *texts):
    return find_domains(tables, list(map(encode, texts)), 1)


@pytest.mark.parametrize("lineage", LINEAGES)
def test_domains_are_placed_on_both_strands_and_name_their_lineage(tables, lineage):
    text = dna(100) + domain("PROT", lineage, "new") + dna(90, 1) + domain("RT", lineage, "new") + dna(200, 2)
    forward, reverse = found(tables, text, reverse_complement(text))
    assert [name for name, *_ in forward.places] == ["PROT", "RT"]
    assert [at for _, *span in forward.places for at in span] == pytest.approx([100, 310, 400, 910], abs=20)
    assert reverse.places == [(name, len(text) - end, len(text) - start) for name, start, end in forward.places[::-1]]
    assert forward[1:] == reverse[1:] == (lineage, 1 if lineage else -1)


def test_a_domain_with_a_frameshift_is_one(tables):
    text = domain("INT", "Ale", "new")
    (own,) = found(tables, text[:300] + "G" + text[300:])
    assert own.places == [("INT", pytest.approx(0, abs=20), pytest.approx(600, abs=20))]


def test_domains_of_two_lineages_decide_none(tables):
    (own,) = found(tables, domain("RT", "Ale", "new") + domain("INT", "Tork", "new")[:510])
    assert (len(own.places), own.lineage) == (2, "")


def test_other_dna_has_no_domain(tables):
    texts = [homologue(protein(200, "other"), "new"), "", "ACG", "N" * 200, *(dna(3000, seed) for seed in range(20))]
    assert found(tables, *texts) == [([], "", -1)] * len(texts)


def test_the_made_up_codons_of_a_protein_leave_no_kmers(tables):
    assert (look_up(tables.kmers, encode(domain("RT", "Ale", 0)).copy()) != NO_KMER).mean() < 0.01
