import json
from pathlib import Path

import pytest
from samples import dna, motif_rows, write_set, write_table
from sklearn.metrics import matthews_corrcoef

import pvgenome
from pvgenome._shipped import DATA


@pytest.mark.parametrize("split", ["valid", "test"])
def test_evaluation_repeats_the_runs_metrics(trained, motif_set, cli, split):
    printed = cli("evaluate", "--dataset", motif_set, "--model", trained.path, "--split", split, "--json").out
    assert json.loads(printed) == json.loads(trained.path.with_name("metrics.json").read_text())[split]


def test_the_score_is_that_of_predict_and_what_the_model_cannot_know_counts_as_an_error(trained):
    rows = [*motif_rows(range(3000, 3040)), (dna(40, "other"), "other"), ("ACGT", "plain")]
    scores = trained.evaluate(write_table(Path("mine.csv"), rows))
    assert scores["mcc"] == pytest.approx(
        matthews_corrcoef([row[1] for row in rows], trained.predict("mine.csv").label)
    )
    assert list(scores["classes"]) == ["motif", "plain", "other", "unclassified"]
    assert (scores["rows"], scores["baseline_mcc"]) == (42, None)


def test_classes_are_matched_by_name_and_not_by_position(trained):
    scores = trained.evaluate(write_table(Path("mine.csv"), motif_rows(range(3000, 3040, 2))))
    assert (scores["classes"]["motif"]["rows"], scores["classes"]["motif"]["recall"]) == (0, None)
    assert scores["classes"]["plain"]["recall"] >= 0.9


@pytest.mark.slow
def test_numbered_labels_are_read_as_the_training_files_numbered_them():
    model = pvgenome.load("SINEs")
    assert model.evaluate(DATA / "sines") == model.evaluate("SINEs")


def test_a_set_with_none_of_the_models_classes_is_refused(trained, cli):
    assert cli("evaluate", "--dataset", "SINEs", "--model", trained.path).refused("knows none of the labels")


@pytest.mark.parametrize("giveaway", [lambda seed: dna(70, seed), lambda seed: dna(50, seed).replace("A", "G")])
def test_the_baseline_exposes_a_set_that_length_or_gc_decides(trained, giveaway):
    def rows(seeds):
        return [(giveaway(seed), "motif") if seed % 2 else (dna(50, seed), "plain") for seed in seeds]

    folder = write_set(Path("set"), rows(range(200)), rows(range(200, 300)), rows(range(300, 400)))
    assert trained.evaluate(folder)["baseline_mcc"] > 0.8
