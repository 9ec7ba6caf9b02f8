import json
import logging
import random
import shutil

import numpy as np
import pytest
import torch
import yaml
from Bio.Seq import reverse_complement
from samples import dna, library_records, write_fasta

import pvgenome
from pvgenome.datasets import NO_DIGESTS
from pvgenome.labels import LabelScheme
from pvgenome.model import Familiarity, read_archive, write_archive
from pvgenome.sequence import Sequences, encode
from pvgenome.stored import CHECKPOINT_FILE

CLASSES = ["DNA/a", "DNA/b", "DNA/c", "DNA/d", "DNA/e", "DNA/f", "LTR/Copia", "background"]
SCHEME = LabelScheme.for_classes(CLASSES, tree=True, library=True)
TRAIN = [dna(400, seed) for seed in range(40)]
NOTE = "unlike the training data"


def sequences(texts):
    return Sequences(map(encode, texts))


def with_a_piece(text, seed):
    return dna(200, seed) + text[100:200] + dna(100, -seed - 0.5)


def fitted(valid=None, train=TRAIN):
    valid = valid or [with_a_piece(text, 100 + number) for number, text in enumerate(TRAIN)]
    return Familiarity.fit(sequences(train), sequences(valid), SCHEME, 0.25)


def kmer_set(text, k):
    found = (text[at : at + k] for at in range(len(text) - k + 1))
    return {min(kmer, reverse_complement(kmer)) for kmer in found if "N" not in kmer}


@pytest.mark.parametrize("text", [TRAIN[3], with_a_piece(TRAIN[0], 77), dna(900, 78), TRAIN[1][:90] + "N" + "AC" * 50])
def test_similarity_is_the_excess_of_shared_kmers_on_either_strand(text):
    familiarity = fitted()
    k = familiarity.scale.k
    held = set().union(*(kmer_set(row, k) for row in TRAIN))
    forwards, backwards = (len(kmer_set(row, k) & held) / len(kmer_set(row, k)) for row in (text, text[::-1]))
    assert familiarity.similarity(encode(text)) == pytest.approx(forwards - backwards)
    assert familiarity.similarity(encode(reverse_complement(text))) == familiarity.similarity(encode(text))


def test_a_large_library_keeps_a_sample_of_longer_kmers(monkeypatch):
    monkeypatch.setattr("pvgenome.model._familiarity._TABLE_BITS", 4**9)
    familiarity = fitted()
    assert (familiarity.gaps < 255).sum() == pytest.approx(40 * 400 / 4, rel=0.1)
    assert familiarity.similarity(encode(TRAIN[0])) > 0.9
    assert abs(familiarity.similarity(encode(dna(4000, 79)))) < 0.03


def test_the_scale_leaves_the_chosen_fraction_of_validation_records_below_it():
    valid = [dna(3000, 200 + number) + text[: 60 + 4 * number] for number, text in enumerate(TRAIN)]
    familiarity = fitted(valid)
    similarities = np.array([familiarity.similarity(encode(text)) for text in valid])
    assert familiarity.is_unfamiliar(similarities).sum() == pytest.approx(10, abs=1)


@pytest.mark.parametrize("valid", [[dna(400, 300 + seed) for seed in range(40)], TRAIN[:5], ["N" * 50] * 30])
def test_without_enough_relatives_in_validation_there_is_no_scale_and_training_says_so(valid, caplog):
    with caplog.at_level(logging.INFO, "pvgenome"):
        assert fitted(valid) is None
    assert "will not notice" in caplog.text


def test_tempering_lowers_the_likeliest_order_and_never_favours_the_one_with_most_classes():
    familiarity = fitted()
    before = np.random.default_rng(0).dirichlet([0.1] * 6 + [0.6, 0.01], 300)
    to_orders = SCHEME.membership(["DNA", "LTR", "background"]).T
    steps = [familiarity.tempered(before, np.full(300, part * familiarity.scale.similarity)) for part in (1, 0.5, 0)]
    orders = np.array(steps) @ to_orders
    assert np.array_equal(steps[0], before)
    assert orders.sum(2) == pytest.approx(1)
    assert (orders.argmax(2) == orders[0].argmax(1)).all()
    assert (np.diff(orders.max(2), axis=0)[:, before.argmax(1) < 7] < 0).all()


def test_background_and_unscored_records_are_not_tempered():
    before = np.array([[0.01] * 7 + [0.93], [np.nan] * 8])
    np.testing.assert_array_equal(fitted().tempered(before, np.array([0, np.nan])), before)


def related_records():
    """A library in which each record has a short piece in common with others, too short to group them."""
    rng, pieces = random.Random(0), [dna(24, 500 + seed) for seed in range(12)]
    return [(name, text[:150] + rng.choice(pieces) + text[150:]) for name, text in library_records(180)]


def foreign_records(count):
    """The ends of the library's classes around DNA that it has never seen."""
    records = enumerate(library_records(count, seed=9))
    return [(name, text[:10] + dna(400, 900 + number) + text[-10:]) for number, (name, text) in records]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("novelty")
    library = write_fasta(folder / "library.fa", related_records())
    return pvgenome.train(library, epochs=8, out=folder / "run", device="cpu", progress=False)


@pytest.mark.slow
def test_foreign_records_get_a_note_a_lower_probability_and_one_warning(model, cli):
    foreign, own = write_fasta("foreign.fa", foreign_records(30)), write_fasta("own.fa", related_records()[:30])
    plain = pvgenome.load(model.path)
    plain.network.familiarity = None
    table, before = model.predict(foreign, threshold=0), plain.predict(foreign, threshold=0)
    lowered = table.note.str.contains(NOTE) & (before.label != "Unknown")
    assert table.note.str.contains(NOTE).all()
    assert lowered.sum() >= 10
    assert (table.probability < before.probability)[lowered].all()
    assert model.predict(own).equals(plain.predict(own))

    def warnings(*arguments):
        return cli(*arguments, "--model", model.path).err.count("unlike the model's training data")

    assert [warnings(command, foreign, "-o", f"{command}.tsv") for command in ("predict", "relabel", "embed")] == [
        1
    ] * 3
    assert warnings("predict", own) == warnings("predict", foreign, "--reference", foreign) == 0


@pytest.mark.slow
def test_the_commands_agree_whatever_the_strand_and_the_other_records(model, monkeypatch):
    records = [*foreign_records(12), *related_records()[:6], ("long#LTR/Copia", dna(20_000, 1)), ("n#LTR/Copia", "N")]
    path = write_fasta("mixed.fa", records)
    table = model.predict(path)
    assert table.note[18].count(NOTE) == table.note[18].count("tiled") == 1
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    flipped = model.predict([reverse_complement(text) for _, text in records])
    for other in (flipped, model.relabel(path).table, model.embed(path)):
        np.testing.assert_allclose(other.probability, table.probability, atol=1e-5)
        assert other.note.tolist() == table.note.tolist()
    assert model.predict([records[0][1]]).probability[0] == pytest.approx(table.probability[0], abs=1e-5)
    assert model.predict(["N"]).label.tolist() == ["unclassified"]
    classified = (~table.label.isin(["Unknown", "unclassified"])).mean()
    monkeypatch.setattr(model.network, "learned", NO_DIGESTS)  # so that every record counts
    assert model.evaluate(path)["top_level"]["classified"] == pytest.approx(classified)


@pytest.mark.slow
def test_a_model_file_whose_kmers_do_not_fit_is_refused(model, tmp_path):
    header, tensors = read_archive(model.path, "pvgenome", "model", 4)
    gaps = tensors.pop("familiarity.gaps")
    for wrong in ({}, {"familiarity.gaps": gaps.repeat(2)}, {"familiarity.gaps": gaps.float()}):
        write_archive(tmp_path / "model.safetensors", "pvgenome", header, tensors | wrong)
        with pytest.raises(pvgenome.InputError, match="training k-mers"):
            pvgenome.load(tmp_path / "model.safetensors")


@pytest.mark.slow
def test_a_run_from_before_the_setting_resumes_without_it(model, cli, tmp_path):
    run = shutil.copytree(model.path.parent, tmp_path / "run")
    metrics = json.loads((run / "metrics.json").read_text())
    (run / "metrics.json").unlink()
    config = yaml.safe_load((run / "config.yaml").read_text())
    del config["training"]["unfamiliar"]
    (run / "config.yaml").write_text(yaml.safe_dump(config))
    document, tensors = read_archive(run / CHECKPOINT_FILE, "pvgenome-checkpoint", "checkpoint", 99)
    del document["config"]["training"]["unfamiliar"]
    write_archive(run / CHECKPOINT_FILE, "pvgenome-checkpoint", document, tensors)
    library = model.path.parents[1] / "library.fa"
    outcome = cli("train", "--dataset", library, "--config", "library", "--epochs", 8, "--resume", "--out", run)
    assert outcome.status == 0, outcome.err
    resumed = pvgenome.load(run)
    assert resumed.info["familiarity"] is None
    assert resumed.info["scores"]["test"] == metrics["test"]["mcc"]
