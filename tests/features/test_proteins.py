"""Translation, alignment and profiles, against Biopython, brute force and planted families."""

import random

import numpy as np
import pytest
from Bio.Seq import reverse_complement, translate
from element_samples import STOPS, homologue, protein, support, table_builder
from samples import dna

from pvgenome.align import _profiles, _protein_scores, _translation
from pvgenome.align._translation import FRAME_EDGE, GROUPS, MARGIN, MASKED, STOP
from pvgenome.sequence import encode

pytestmark = pytest.mark.slow

GROUP_OF = {acid: index for index, group in enumerate(GROUPS) for acid in group} | {"*": STOP}


def residues_of(text):
    codons = (text[at : at + 3] for at in range(0, len(text) - 2, 3))
    return [MASKED if "N" in codon else GROUP_OF[translate(codon)] for codon in codons]


def translated(text):
    return _translation.translate(encode(text).copy())


@pytest.mark.parametrize("text", ["", "AC", "ATG", dna(300), dna(301), dna(40) + "N" + dna(60, 1)], ids=len)
def test_the_six_frames_are_biopythons_and_each_residue_knows_its_codon(text):
    residues, stride = translated(text), _translation.frame_stride(len(text))
    frames = [residues_of(strand[shift:]) for strand in (text, reverse_complement(text)) for shift in range(3)]
    assert residues.tolist() == [FRAME_EDGE] * MARGIN + [
        r for frame in frames for r in (frame + [FRAME_EDGE] * stride)[:stride]
    ]
    for at in np.flatnonzero(residues != FRAME_EDGE).tolist():
        start, end, strand = _translation.base_span(len(text), at, 1)
        assert residues_of(text[start:end] if strand == 1 else reverse_complement(text[start:end])) == [residues[at]]


@pytest.mark.parametrize("strand", [1, -1])
def test_the_longest_open_reading_frame_lies_between_its_stop_codons(strand):
    text = dna(50) + "TAA" + homologue(protein(300, 0), 0) + "TGA" + dna(50, 1)
    text = text if strand == 1 else reverse_complement(text)
    ((count, start),) = _translation.open_reading_frames(translated(text), len(text), 100)
    assert _translation.base_span(len(text), start, count) == (53, 953, strand)


def best_segment(residues, states, scores):
    """The best score of any stretch of any diagonal."""
    best, previous = 0, np.zeros(len(states) + 1, int)
    for residue in residues:
        previous[1:] = (previous[:-1] + scores[states, residue]).clip(0)
        best = max(best, previous.max())
    return best


@pytest.mark.parametrize("seed", range(8))
def test_the_best_alignment_is_the_best_ungapped_segment(seed):
    rng, proteins = random.Random(seed), [protein(150, 10 * seed + n) for n in range(5)]
    states = _protein_scores.single_sequence_profiles([np.array([GROUP_OF[a] for a in p], np.uint8) for p in proteins])
    scores, start = _protein_scores.profile_scores(), rng.choice([0, 30, 70])
    text = dna(rng.choice([0, 50, 100]), seed) + homologue(proteins[seed % 5][start : start + 80], seed) + dna(seed)
    residues = translated(rng.choice([text, reverse_complement(text)]))

    found = _profiles._alignments(residues, _profiles.profile_index(states, scores), 20)
    assert found[0, _profiles.SCORE] == best_segment(residues, states, scores)
    for at, column, length, score in found:
        assert scores[states[column : column + length], residues[at : at + length]].sum() == score


FAMILIES = [protein(200, seed) for seed in range(4)]
SIZES = [10, 10, 2, 1]
LABELS = np.repeat(range(4), SIZES)


def member(family, seed, radical=0.1):
    return STOPS + homologue(FAMILIES[family], seed, radical) + STOPS


@pytest.fixture(scope="module")
def builder():
    others = [dna(3000, seed) for seed in range(30)]
    texts = [member(family, seed) for seed, family in enumerate(LABELS)]
    return table_builder([*texts, *others], [*LABELS, *[4] * len(others)], range(5))


def test_a_distant_homologue_is_found_for_its_own_label_on_its_strand(builder):
    tables, text = builder.tables(np.ones(53, bool)), dna(488) + member(1, "new", radical=0.3) + dna(88, 1)
    found = support(tables, [text, reverse_complement(text), text, dna(1200, 99)], [1, 1, 0, 1])
    assert (found.kind.tolist(), found.strand.tolist()) == (["protein", "protein", "", ""], [1, -1, 0, 0])
    assert [*found.start[:2], *found.end[:2]] == pytest.approx([500, 100, 1100, 700], abs=15)


def test_pieces_that_gaps_part_are_a_match_only_together(builder):
    tables, rng = builder.tables(np.ones(53, bool)), random.Random(0)
    texts = []
    for seed in range(20):
        pieces = [FAMILIES[1][at : at + 12] for at in range(0, 188, rng.choice([14, 15]))]
        texts.append(STOPS + homologue("".join(pieces), f"gapped{seed}", radical=0.3) + STOPS)
    without, with_gaps = (support(tables, texts, 1, gapped) for gapped in (False, True))
    assert (without.kind == "protein").sum() + 5 <= (with_gaps.kind == "protein").sum()
    assert np.median(without.end - without.start) < 150 < 400 < np.median(with_gaps.end - with_gaps.start)


def test_gaps_make_no_match_of_an_unrelated_protein(builder):
    texts = [homologue(protein(400, f"unrelated{seed}"), seed) for seed in range(100)]
    assert "protein" not in support(builder.tables(np.ones(53, bool)), texts, 1).kind


def test_a_protein_of_one_or_two_records_leaves_no_profile(builder):
    tables = builder.tables(np.ones(53, bool))
    found = support(tables, [member(family, "new") for family in range(4)], range(4))
    assert found.kind.tolist() == ["protein", "protein", "", ""]
    assert not tables.votes[:, 2:].any()


def test_tables_hold_nothing_of_a_family_that_they_leave_out(builder):
    own = [member(family, seed) for seed, family in enumerate(LABELS)]
    tables = builder.tables(np.r_[LABELS != 0, [True] * 30])
    assert ((support(tables, own, LABELS).kind != "") == (LABELS != 0)).all()
    assert not tables.votes[:, 0].any()


def test_the_tables_do_not_depend_on_the_number_of_threads():
    texts = [member(seed % 2, seed) for seed in range(24)]
    builders = (table_builder(texts, np.arange(24) % 2, range(2), threads=threads) for threads in (1, 3))
    one, three = (builder.tables(np.ones(24, bool)).arrays() for builder in builders)
    assert len(one["votes"])
    np.testing.assert_equal(one, three)
