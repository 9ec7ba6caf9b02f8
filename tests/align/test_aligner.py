"""The gapped aligner beside Biopython's Smith-Waterman, and its E-values on DNA in which there is nothing to find."""

import random
import re

import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices
from Bio.Seq import reverse_complement
from samples import diverged, dna

from pvgenome.align._scores import bit_score
from pvgenome.library import Library
from pvgenome.sequence import encode
from pvgenome.structure import without_simple_repeats

pytestmark = pytest.mark.slow

FAMILIES = [dna(length, f"family{length}") for length in (300, 1000, 2000)]
PAIRS = substitution_matrices.Array("ACGT", 2, np.array([[5, -7, -2, -7], [-7, 5, -7, -2]] * 2, float))
PAIRS["G"], PAIRS["T"] = [-2, -7, 5, -7], [-7, -2, -7, 5]
SMITH_WATERMAN = PairwiseAligner(mode="local", substitution_matrix=PAIRS, open_gap_score=-22, extend_gap_score=-2)


def hits(query, targets, **options):
    names, codes = [""] * len(targets), encode(query).copy()
    aligner = Library(names, names, list(map(encode, targets))).aligner
    return aligner.align(codes, without_simple_repeats(codes), **options)


def biased(length, gc, seed):
    return "".join(random.Random(seed).choices("ACGT", [1 - gc, gc, gc, 1 - gc], k=length))


def with_indels(text, seed):
    """With a deletion of 40 bases, an insertion of 25, and four short ones of each."""
    rng = random.Random(seed)
    for deleted, inserted in [(40, 0), (0, 25), *((n, 0) for n in range(1, 5)), *((0, n) for n in range(1, 5))]:
        at = rng.randrange(100, len(text) - 140)
        text = text[:at] + dna(inserted, rng.random()) + text[at + deleted :]
    return text


@pytest.mark.parametrize("divergence", [0.05, 0.15, 0.25])
def test_a_copy_is_one_hit_that_scores_as_smith_watermans(divergence):
    ratios = []
    for seed in range(30):
        family = dna(800, seed)
        query = dna(200, -seed - 0.5) + diverged(with_indels(family, seed), divergence, seed) + dna(200, seed + 0.5)
        (hit,) = hits(query, [family])
        ratios.append(hit.score / SMITH_WATERMAN.score(family, query))
    assert 0.99 <= min(ratios) <= max(ratios) == 1
    assert ratios.count(1) >= 27  # an anchor can hold the path a few bases from the best one


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("strand", [1, -1])
def test_the_cigar_joins_both_intervals_and_gives_the_score_and_divergence(seed, strand):
    copy = diverged(with_indels(FAMILIES[1][50:900], seed), 0.2, seed)
    query = dna(500, 2) + (copy if strand > 0 else reverse_complement(copy)) + dna(500, 3)
    (hit,) = hits(query, FAMILIES)
    assert (hit.target, hit.strand) == (1, strand)
    own, other = query[hit.start : hit.end], FAMILIES[1][hit.target_start : hit.target_end]
    other, pairs, score = other if strand > 0 else reverse_complement(other), [], 0
    for length, operation in ((int(n), code) for n, code in re.findall(r"(\d+)(\D)", hit.cigar)):
        pairs += zip(own[:length], other[:length], strict=True) if operation == "M" else []
        score -= (20 + 2 * length) * (operation != "M")
        own, other = own[length * (operation != "D") :], other[length * (operation != "I") :]
    assert own == other == ""
    assert hit.score == score + sum(PAIRS[pair] for pair in pairs)
    assert hit.divergence == sum(first != second for first, second in pairs) / len(pairs)
    assert hit.transitions == sum({*pair} in ({"A", "G"}, {"C", "T"}) for pair in pairs)


def test_a_hit_stays_within_its_query_and_its_target():
    found = hits("".join(FAMILIES[:2]), FAMILIES)
    assert [hit[:6] for hit in found] == [(300, 1300, 1, 0, 1000, 1), (0, 300, 0, 0, 300, 1)]


def test_each_copy_and_each_side_of_a_long_insertion_is_a_hit():
    family = FAMILIES[1]
    query = family + family[:500] + dna(3000, 1) + family[500:]
    found = sorted((hit.start, hit.end, hit.target_start, hit.target_end) for hit in hits(query, FAMILIES))
    assert np.array(found) == pytest.approx(
        np.array([(0, 1000, 0, 1000), (1000, 1500, 0, 500), (4500, 5000, 500, 1000)]), abs=5
    )


def test_a_tandem_array_is_covered_without_a_hit_on_every_diagonal():
    found, covered = hits(dna(20) * 2500, [dna(20) * 100]), np.zeros(50_000, bool)
    for hit in found:
        covered[hit.start : hit.end] = True
    assert covered.all()
    assert len(found) < 2500 / 4


def test_the_nearest_of_many_relatives_comes_first():
    relatives = [diverged(FAMILIES[1], 0.05, seed) for seed in range(40)]
    assert [hits(diverged(relatives[own], 0.1, "copy"), relatives)[0].target for own in (0, 17, 39)] == [0, 17, 39]


@pytest.mark.parametrize("gc", [0.15, 0.3, 0.5, 0.85])
def test_chance_gives_no_more_hits_than_the_evalue_says_whatever_the_composition(gc):
    found = hits(biased(500_000, gc, 1), [biased(1000, gc, -seed) for seed in range(2, 200)], evalue=10)
    assert len(found) <= 20  # a Poisson count with the mean 10 is larger once in 600 times
    assert all(hit.evalue > 0.01 for hit in found)


def test_a_short_copy_in_very_biased_dna_keeps_its_ends():
    family = biased(4000, 0.15, 1)
    query = biased(3000, 0.15, 2) + diverged(family[2000:2300], 0.1, 0) + biased(3000, 0.15, 3)
    (hit,) = hits(query, [family])
    assert (hit.start, hit.end, hit.target_start) == pytest.approx((3000, 3300, 2000), abs=15)


def test_the_evalues_are_those_of_smith_waterman_on_random_dna():
    scores = [SMITH_WATERMAN.score(dna(400, seed), dna(400, -seed - 0.5)) for seed in range(1000)]
    surprises = np.log(2) * np.array(list(map(bit_score, scores))) - np.log(400**2)  # which have Gumbel's distribution
    assert 1 < np.exp(np.euler_gamma - surprises.mean()) < 1.4  # too large by the edges, where no alignment can start
    assert surprises.std() == pytest.approx(np.pi / 6**0.5, rel=0.1)


def test_a_shared_simple_repeat_is_no_hit_but_does_not_cut_one():
    simple = "CAT" * 60
    family = FAMILIES[0] + simple + dna(300, 1)
    assert not hits(dna(300, 2) + simple + dna(300, 3), [family])
    assert [hit.cigar for hit in hits(family, [family])] == ["780M"]


@pytest.mark.parametrize("nothing", ["", "N" * 100, "ACGT"])
def test_nothing_matches_nothing(nothing):
    assert hits(FAMILIES[0], []) == hits(FAMILIES[0], [nothing]) == hits(nothing, [nothing, *FAMILIES]) == []
