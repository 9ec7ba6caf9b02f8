from collections import Counter
from itertools import pairwise, permutations

import numpy as np
import pytest
from samples import dna, shuffled_negatives

from pvgenome.sequence._alphabet import decode, encode
from pvgenome.sequence._shuffle import shuffled_class, with_shuffled
from pvgenome.sequence._store import Sequences


def shuffled(texts, rows):
    sequences = Sequences(map(encode, texts))
    codes = with_shuffled(sequences, np.array(rows, dtype=int), np.random.default_rng(0))
    assert [decode(row) for row in sequences] == texts
    return [decode(part) for part in np.split(codes, sequences.starts[1:])]


def test_a_shuffle_keeps_each_rows_ends_and_dinucleotides_and_leaves_other_rows_alone():
    texts = [dna(30 + seed, seed) + "N" * (seed % 3) + dna(9, seed + 99) for seed in range(60)]
    texts += ["A", "AC", "A" * 40 + "C" * 40 + "G" * 40]
    chosen = [row for row in range(len(texts)) if row % 4 != 3]
    for row, (old, new) in enumerate(zip(texts, shuffled(texts, chosen), strict=True)):
        assert (Counter(pairwise(new)), new[0], new[-1]) == (Counter(pairwise(old)), old[0], old[-1])
        assert (new != old) == (row in chosen and row < 60)
    assert shuffled(texts, []) == texts


def test_the_orders_of_the_loops_are_equally_likely():
    drawn = Counter(shuffled(["ACAGATAN"] * 3000, range(3000)))
    assert set(drawn) == {f"A{'A'.join(order)}AN" for order in permutations("CGT")}
    assert list(drawn.values()) == pytest.approx([500] * 6, abs=80)


@pytest.mark.slow
@pytest.mark.parametrize("label", [0, 1])
def test_another_librarys_shuffles_are_told_from_their_originals(label):
    real, negatives = shuffled_negatives(300)
    classes = np.repeat([1 - label, label], 300)
    assert shuffled_class(Sequences(map(encode, real + negatives)), classes) == label


def test_no_other_class_is_taken_for_shuffles():
    real, _ = shuffled_negatives(300)
    random, classes = [dna(len(real[0]), 1000 + seed) for seed in range(300)], np.repeat([0, 1], 300)
    for texts in (real + random, real + real, random + shuffled(random, range(300))):
        assert shuffled_class(Sequences(map(encode, texts)), classes) is None
