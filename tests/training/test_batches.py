import itertools
import re

import numpy as np
import pytest
import torch
from samples import dna, shuffled_negatives

from pvgenome.config._resolve import resolve
from pvgenome.evaluation._evaluate import LabelledSequences
from pvgenome.sequence._alphabet import UNKNOWN, encode
from pvgenome.sequence._store import Sequences
from pvgenome.training._batches import Batches

CPU = torch.device("cpu")
PLAIN = {"substitutions": 0, "indels": 0, "crop": 0, "decoys": 0, "batch_size": 64}


def epoch(texts, window=600, number=0, **changes):
    """Each row's codes and class. Record i has the class i + 1, and 0 is the background."""
    records = LabelledSequences(Sequences(map(encode, texts)), np.arange(1, len(texts) + 1), ["background"])
    batches = Batches(records, resolve("default", PLAIN | changes).training, window, 0, CPU)
    rows = itertools.chain.from_iterable(zip(*batch, strict=True) for batch in batches.epoch(number))
    return [(codes[:length].numpy(), int(truth)) for codes, length, truth in rows]


def text_of(codes):
    return "".join("ACGTN"[code] for code in codes)


def test_an_epoch_has_each_usable_record_once_in_an_order_of_its_own():
    texts = [dna(20 + seed, seed) for seed in range(200)]
    first, second = (epoch([*texts, "ACGT"], number=number) for number in (0, 1))
    assert sorted((truth, text_of(codes)) for codes, truth in first) == list(enumerate(texts, start=1))
    assert [truth for _, truth in first] != [truth for _, truth in second]


def test_substitutions_have_their_rate_are_half_transitions_and_keep_unknown_bases():
    text = dna(500) + "N" * 20
    flips = np.array([codes for codes, _ in epoch([text] * 400, substitutions=0.1)]) ^ encode(text)
    assert (flips[:, :500] > 0).mean() == pytest.approx(0.1, abs=0.01)
    assert np.bincount(flips[flips > 0])[1:] / (flips > 0).sum() == pytest.approx([0.25, 0.5, 0.25], abs=0.02)
    assert not flips[:, 500:].any()


def test_indels_drop_and_double_bases_equally_often():
    rows = [codes for codes, _ in epoch(["ACGT" * 100] * 400, indels=0.02)]
    steps = np.concatenate([np.diff(codes.astype(int)) % 4 for codes in rows])
    assert np.bincount(steps)[[0, 2]] / len(steps) == pytest.approx([0.01, 0.01], abs=0.002)
    assert np.mean(list(map(len, rows))) == pytest.approx(400, abs=1)


@pytest.mark.parametrize(("window", "crop", "shortest", "longest"), [(600, 0.2, 180, 300), (100, 0, 100, 100)])
def test_crops_and_windows_are_pieces_from_all_over_the_record(window, crop, shortest, longest):
    text = dna(300)
    pieces = [text_of(codes) for codes, _ in epoch([text] * 2000, window, crop=crop)]
    assert all(piece in text and shortest <= len(piece) <= longest for piece in pieces)
    assert any(map(text.startswith, pieces))
    assert any(map(text.endswith, pieces))
    assert min(map(len, pieces)) < shortest + 10


def test_recombination_takes_one_stretch_in_place_from_a_row_of_the_same_class():
    texts = ["A" * 60, "AC" * 45, "G" * 60, "GT" * 45] * 500
    records = LabelledSequences(Sequences(map(encode, texts)), np.tile([0, 0, 1, 1], 500), ["weak", "strong"])
    batches = Batches(records, resolve("default", PLAIN | {"recombination": 0.6}).training, 600, None, CPU)
    changed = []
    for codes, length, truth in itertools.chain.from_iterable(zip(*batch, strict=True) for batch in batches.epoch(0)):
        text = text_of(codes[:length]).translate(str.maketrans("GTAC", "ACxx") if truth else {})
        assert re.fullmatch("(AA)*(AC)*(AA)*" if length == 60 else "(AC)*(AA)*(AC){15,}", text)
        changed.append(text not in texts)
    assert np.mean(changed) == pytest.approx(0.6 / 2, abs=0.04)  # half of the donors equal the row


def test_decoys_are_background_and_a_third_of_them_repeats():
    decoys = [codes for codes, truth in epoch([dna(90)] * 2000, decoys=0.2) if truth == 0]
    assert len(decoys) == pytest.approx(400, abs=60)
    repeats = [any((codes[period:] == codes[:-period]).all() for period in range(1, 7)) for codes in decoys]
    assert np.mean(repeats) == pytest.approx(1 / 3, abs=0.06)
    assert np.bincount(np.concatenate(decoys), minlength=UNKNOWN + 1) / (90 * len(decoys)) == pytest.approx(
        [0.25, 0.25, 0.25, 0.25, 0], abs=0.03
    )


@pytest.mark.slow
def test_reshuffle_draws_a_class_of_shuffles_anew_in_each_epoch_and_no_other():
    real, negatives = shuffled_negatives(200)
    records = LabelledSequences(Sequences(map(encode, real + negatives)), np.repeat([0, 1], 200), ["bound", "control"])

    def texts(number, reshuffle=True):
        batches = Batches(records, resolve("default", PLAIN | {"reshuffle": reshuffle}).training, 70, None, CPU)
        rows = [
            (text_of(row), truth)
            for codes, _, truths in batches.epoch(number)
            for row, truth in zip(codes, truths, strict=True)
        ]
        return [{text for text, truth in rows if truth == own} for own in (0, 1)]

    (bound, first), (again, second) = texts(0), texts(1)
    assert bound == again == set(real)
    assert len(first | second | set(negatives)) == 600
    assert texts(1) == [again, second]
    assert texts(1, reshuffle=False) == [set(real), set(negatives)]
