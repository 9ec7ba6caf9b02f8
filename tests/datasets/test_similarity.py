import random

from Bio.Seq import reverse_complement
from samples import dna

from pvgenome.datasets._similarity import similar_pairs, similarity_groups
from pvgenome.sequence import Sequences, encode


def groups_of(texts, **options):
    return similarity_groups(Sequences(map(encode, texts)), **options).tolist()


def substituted(text, every):
    return "".join("CGTA"["ACGT".index(base)] if at % every == every - 1 else base for at, base in enumerate(text))


def test_short_near_copies_are_found_when_long_sequences_are_only_sampled(monkeypatch):
    monkeypatch.setattr("pvgenome.datasets._similarity._INDEXED_KMERS", 1000)
    monkeypatch.setattr("pvgenome.datasets._similarity._BASES_AT_ONCE", 10_000)
    texts = []
    for seed in range(30):
        long, short = dna(5000, seed), dna(45, 100 + seed)
        texts += [long, substituted(long, 20), reverse_complement(substituted(long[900:950], 20))]
        texts += [short, substituted(short, 20)]
    assert groups_of(texts) == [2 * seed + group for seed in range(30) for group in (0, 0, 0, 1, 1)]


def test_simple_repeats_and_tails_link_nothing(monkeypatch):
    rng, texts = random.Random(0), []
    for seed in range(40):
        unit = rng.choice(["A", "CA", "TTAGGG"])
        repeat = "".join(rng.choice("ACGT") if rng.random() < 0.03 else base for base in unit * (300 // len(unit)))
        texts.append(dna(25, seed) + repeat)
    assert len(set(groups_of(texts))) == 40
    monkeypatch.setattr("pvgenome.datasets._similarity._are_simple", lambda kmers: kmers < 0)
    assert len(set(groups_of(texts))) <= 3


def test_a_chain_makes_one_group_but_pairs_only_its_links():
    texts = [dna(200, 1), dna(200, 1) + dna(200, 2), dna(200, 2)]
    assert groups_of(texts) == [0, 0, 0]
    assert {tuple(sorted(pair)) for pair in similar_pairs(Sequences(map(encode, texts))).T} == {(0, 1), (1, 2)}


def test_sequences_without_a_kmer_are_grouped_only_if_equal():
    assert groups_of(["ACGTT", "N" * 30, "AACGT", ""]) == [0, 1, 0, 2]


def test_near_copies_of_different_kinds_are_joined_only_if_identical():
    host, nested = dna(300, 1) + dna(200, 2), dna(200, 2)
    texts, kinds = [host, nested, substituted(host, 40), nested], ["LTR", "DNA", "LTR", "SINE"]
    assert groups_of(texts) == [0, 0, 0, 0]
    assert groups_of(texts, kinds=kinds) == [0, 1, 0, 1]
