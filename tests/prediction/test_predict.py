import itertools

import numpy as np
import pandas as pd
import pytest
import torch
from Bio import SeqIO
from Bio.Seq import reverse_complement
from samples import INPUTS, MOTIF, dna, with_motif

import pvgenome
from pvgenome._shipped import DATA


def test_the_table_has_the_contracted_columns_and_finds_the_motif(trained):
    table = trained.predict([with_motif(50, 5001), dna(50, 5002)])
    assert list(table.columns) == ["id", "length", "label", "probability", "p_motif", "p_plain", "note"]
    assert table[["id", "length", "label", "note"]].to_numpy().tolist() == [
        ["1", 50, "motif", ""],
        ["2", 50, "plain", ""],
    ]
    assert table.probability.tolist() == [table.p_motif[0], table.p_plain[1]]
    assert (table.p_motif + table.p_plain).tolist() == pytest.approx([1, 1])
    assert list(trained.predict([]).columns) == list(table.columns)


def test_probabilities_are_the_softmax_of_the_network(trained):
    text = dna(47)
    x = torch.tensor([[[float(base == letter) for base in text] for letter in "ACGT"]])
    assert trained.predict(text)[["p_motif", "p_plain"]].iloc[0].tolist() == pytest.approx(
        trained.network(x).softmax(-1)[0].tolist(), abs=1e-6
    )


def test_paths_dicts_and_seqrecords_give_one_table(trained):
    path = INPUTS / "p_plain.fa"
    with path.open() as file:
        records = list(SeqIO.parse(file, "fasta"))
    for form in (str(path), records, iter(records), {record.id: record.seq for record in records}):
        pd.testing.assert_frame_equal(trained.predict(form), trained.predict(path))
    with pytest.raises(pvgenome.InputError, match=r"Sequence 2.*protein"):
        trained.predict([dna(30), "MEEPQLFE"])
    with pytest.raises(TypeError, match="sequence 1 is a float"):
        trained.predict([float("nan")])


def test_a_score_does_not_depend_on_the_other_records(trained):
    texts = [dna(20 + 7 * seed, seed) for seed in range(30)]
    alone = [trained.predict([text]).p_motif[0] for text in texts]
    assert trained.predict(texts).p_motif.tolist() == pytest.approx(alone, abs=1e-6)


def test_records_that_cannot_be_scored_keep_their_rows(trained):
    table = trained.predict(["", dna(19), dna(20), dna(30) + "N" * 31, dna(30) + "N" * 30, "-" * 40])
    assert [note.split(":")[0] for note in table.note] == [
        "empty sequence",
        "too short",
        "",
        "mostly N",
        "",
        "empty sequence",
    ]
    assert (table.label == "unclassified").tolist() == table.probability.isna().tolist() == list(table.note != "")


def test_a_long_record_is_the_mean_of_windows_that_cover_every_base(trained):
    parts = [dna(60, 1), with_motif(60, 2), dna(60, 3)]
    table = trained.predict(["".join(parts), *parts])
    assert table.note[0] == "tiled: mean of 3 windows of 60 bases"
    assert table.p_motif[0] == pytest.approx(table.p_motif[1:].mean(), abs=1e-6)

    text = dna(200, 4)
    planted = [text[:at] + MOTIF + text[at + len(MOTIF) :] for at in (0, 94, 188)]
    scores = trained.predict([text, *planted, reverse_complement(planted[0])]).p_motif
    # An end lies in one of the four windows, and the middle in two.
    assert (scores[1:4] - scores[0]).tolist() == pytest.approx([0.25, 0.5, 0.25], abs=0.05)
    assert scores[4] == pytest.approx(scores[1], abs=1e-6)


def test_windows_of_a_gap_carry_no_weight(trained):
    first, last = dna(60, 1), with_motif(60, 2)
    scores = trained.predict([first + "N" * 60 + last, first + last]).p_motif
    assert scores[0] == pytest.approx(scores[1], abs=1e-6)


def test_a_chromosome_sized_record_gets_a_caution(trained):
    assert "scan" in trained.predict([dna(100_000)]).note[0]


def test_the_threshold_gives_unknown_and_keeps_the_probabilities(trained):
    texts = [dna(50, seed) for seed in range(20)] + ["ACGT"]
    plain = trained.predict(texts)
    cut = plain.probability.median()
    table = trained.predict(texts, threshold=cut)
    assert table.label.tolist() == np.where(plain.probability < cut, "Unknown", plain.label).tolist()
    pd.testing.assert_frame_equal(table.drop(columns="label"), plain.drop(columns="label"))


def test_chunks_come_before_the_input_ends(trained):
    first = next(trained.predict_chunks(itertools.repeat(dna(20))))
    assert first.id.tolist() == [str(number + 1) for number in range(len(first))]


def test_a_score_that_is_not_finite_is_no_result(trained):
    model = pvgenome.load(trained.path)
    model.network.head.r.data[0] = torch.nan
    with pytest.raises(pvgenome.NotFiniteError):
        model.predict([dna(30)])


class TestShippedModel:
    @pytest.fixture
    def model(self):
        return pvgenome.load("sines")

    def test_it_is_small_and_says_what_it_learned_from(self, model):
        assert model.path.stat().st_size < 2_000_000
        assert model.classes == ["background", "SINE"]
        assert str(model) == "the shipped SINEs model, trained on the bundled SINEs set (not TEB)"

    def test_it_reaches_its_recorded_score(self, model):
        assert model.evaluate("bundled:SINEs")["mcc"] == pytest.approx(model.info["scores"]["test"], abs=0.002)
        assert model.info["scores"]["test"] >= 0.96

    def test_it_labels_the_examples_as_their_headers_do(self, model):
        table = model.predict(DATA.parent / "examples/seqs.fasta")
        assert table.label.tolist() == ["SINE" if id_.startswith("SINE") else "background" for id_ in table.id]

    def test_it_calls_no_random_or_simple_sequence_a_sine(self, model):
        repeats = [
            unit * (length // len(unit)) for unit in ("A", "T", "G", "AT", "GAA", "TTTAGGG") for length in (40, 300)
        ]
        assert (
            set(model.predict(INPUTS / "15_not_a_te.fa").label) == set(model.predict(repeats).label) == {"background"}
        )

    @pytest.mark.parametrize(("name", "rows"), [("03_u_and_t.fa", 3), ("04_iupac.fa", 2), ("14_strand_and_case.fa", 3)])
    def test_spellings_of_one_sequence_score_alike(self, model, name, rows):
        scores = model.predict(INPUTS / name).p_SINE[:rows]
        assert scores.tolist() == [scores[0]] * rows

    def test_the_long_sample_is_tiled(self, model):
        assert model.predict(INPUTS / "05_long_record.fa").note[0].startswith("tiled")


def test_threads_change_no_row_and_leave_the_callers_setting_and_hooks_in_order(trained, monkeypatch):
    model, before = pvgenome.load(trained.path, device="cpu"), torch.get_num_threads()
    texts, sizes = [dna(40 + n % 20, n) for n in range(90)], []
    monkeypatch.setattr(model.network, "rows_at_once", lambda length: 7)
    monkeypatch.setattr("pvgenome.prediction._predict._CHUNK_RECORDS", 40)
    try:
        torch.set_num_threads(1)
        alone = model.predict(texts)
        torch.set_num_threads(3)
        pieces = model.predict_chunks(texts)
        first = next(pieces)
        assert torch.get_num_threads() == 3
        pd.testing.assert_frame_equal(pd.concat([first, *pieces], ignore_index=True), alone, check_exact=True)
        model.network.head.register_forward_hook(lambda layer, inputs, output: sizes.append(len(output)))
        model.predict(texts)
    finally:
        torch.set_num_threads(before)
    assert sizes == [*[7] * 5, 5] * 2 + [7, 3]
