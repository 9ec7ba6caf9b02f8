"""No record is scored by weights or tables that have seen it.

The library is unrelated families with arbitrary labels, which a split keeps whole. So a network learns to trust its
tables, and yet a score above chance can only be a leak.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from Bio.Seq import reverse_complement
from element_samples import SMALL
from samples import TINY, dna, motif_rows, mutated, write_fasta, write_set, write_table

import pvgenome
from pvgenome.model import read_archive, write_archive

pytestmark = pytest.mark.slow

LABELS = ["LTR/Copia", "LTR/Gypsy", "DNA/hAT"]
RECORDS = [(f"r{n}#{LABELS[n // 4 % 3]}", mutated(dna(400, f"f{n // 4}"), 0.02, n)) for n in range(240)]
QUIET = {"device": "cpu", "progress": False, "report": False}
SETTINGS = {key: value for key, value in SMALL.items() if key != "refit_tables"} | {"epochs": 1}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return write_fasta(tmp_path_factory.mktemp("leaks") / "library.fa", RECORDS)


@pytest.fixture(scope="module")
def refitted(library):
    settings = SETTINGS | {"refit_tables": True}
    return pvgenome.train(library, config="TEs", overrides=settings, out=library.parent / "run", **QUIET)


def metrics(model):
    return json.loads(model.path.with_name("metrics.json").read_text())


def test_the_calls_of_cross_validation_are_those_that_its_scores_count(library):
    result = pvgenome.cross_validate(library, folds=2, config="TEs", overrides=SETTINGS, out="cv", **QUIET)
    best = result.calls.filter(regex="^p_").idxmax(axis=1).str[2:]
    assert (best == result.calls.given).groupby(result.calls.fold).mean().tolist() == result.scores.accuracy.tolist()
    held_out = [RECORDS[row][1] for row in result.calls.query("fold == 1").index]
    assert (pvgenome.load("cv/fold-1-of-2").predict(held_out).evidence == "DNA").sum() == 0


def test_by_default_a_models_tables_hold_only_its_training_split(library):
    model = pvgenome.train(library, config="TEs", overrides=SETTINGS, out="run", **QUIET)
    held_out = pd.read_csv("run/split.tsv", sep="\t").split != "train"
    assert "DNA" not in set(model.predict(library).evidence[held_out])


@pytest.mark.parametrize("stored_format", [3, 4])
@pytest.mark.parametrize("split", ["valid", "test"])
def test_refitted_tables_never_score_their_own_data(refitted, library, split, stored_format):
    header, tensors = read_archive(refitted.path, "pvgenome", "model", 4)
    tensors = {name: value for name, value in tensors.items() if name != "learned" or stored_format == 4}
    write_archive(Path("model"), "pvgenome", header | {"format": stored_format}, tensors)
    model = pvgenome.load("model")
    assert model.evaluate(library, split=split) == metrics(refitted)[split]
    assert model.compare(refitted, library, split=split)["other_mcc"] == pytest.approx(metrics(refitted)[split]["mcc"])
    assert (model.predict(library).evidence == "DNA").all()  # it has its own tables back


def test_training_records_in_any_other_file_count_only_as_the_training_split(cli, trained):
    old = [(reverse_complement(text), label) for text, label in motif_rows(range(20))]
    assert trained.evaluate(write_table(Path("old.csv"), old), split="train")["rows"] == 20
    assert cli("evaluate", "--dataset", "old.csv", "--model", trained.path).refused(
        "trained on all 20", "--split train"
    )
    new = trained.evaluate(write_table(Path("new.csv"), motif_rows(range(3000, 3030))))
    assert trained.evaluate(write_table(Path("both.csv"), [*old, *motif_rows(range(3000, 3030))])) == new
    assert "trained on 20 of these records" in cli("embed", "both.csv", "--model", trained.path).err


def test_a_shipped_model_knows_its_training_records_wherever_its_file_lies():
    rows = pd.concat([pvgenome.load_dataset("SINE-families", split=split).head(30) for split in ("train", "test")])
    rows.to_csv("mixed.csv", index=False)
    assert pvgenome.load(shutil.copy(pvgenome.load("SINE-families").path, "copy")).evaluate("mixed.csv")["rows"] == 30
    assert len(pvgenome.load("TEs").network.learned) > 80_000


def test_a_sequence_in_two_given_splits_is_kept_in_the_later_one():
    train, valid, test = (motif_rows(range(first, first + 40)) for first in (0, 100, 200))
    leaked = [*valid[:5], *((reverse_complement(text), label) for text, label in test[:7])]
    sets = (
        write_set(Path("clean"), train, valid, test),
        write_set(Path("leaky"), train + leaked, valid + test[:3], test),
    )
    clean, leaky = (pvgenome.train(data, overrides=TINY, epochs=1, **QUIET) for data in sets)
    assert leaky.info["data"]["rows"] == {"train": 40, "valid": 40, "test": 40}
    assert leaky.evaluate("leaky") == metrics(leaky)["test"] == metrics(clean)["test"]


def test_fine_tuning_is_not_scored_on_what_the_initial_model_learned(cli, trained):
    old, new = motif_rows(range(60)), motif_rows(range(3000, 3060))
    command = "train", "--init", trained.path, "--epochs", 1, "--dataset"
    assert cli(*command, write_table(Path("old.csv"), old)).refused("already learned every", "splits_as_given")
    assert cli(*command, "old.csv", "--set", "splits_as_given=true").status == 0
    assert cli(*command, write_table(Path("both.csv"), old + new), "--out", "run").status == 0
    assert set(pd.read_csv("run/split.tsv", sep="\t").split[:60]) == {"train", "none"}
    assert cli("evaluate", "--dataset", "old.csv", "--model", "run").refused("trained on all 60")
    assert cli(*command, "both.csv", "--folds", 2, "--out", "cv").status == 0
    assert pd.read_csv("cv/calls.tsv", sep="\t").label.isna().tolist() == [True] * 60 + [False] * 60


@pytest.mark.parametrize("change", ["weight=2", "clade=fish", "species=Danio", "reliability=0"])
def test_a_run_is_not_resumed_on_records_of_another_provenance(cli, refitted, change):
    shutil.copytree(refitted.path.parent, "run")
    command = "train", "--dataset", "library.fa", "--out", "run", "--resume"
    write_fasta("library.fa", [(f"{name} a remark", text) for name, text in RECORDS])
    assert cli(*command).status == 0
    write_fasta("library.fa", [(f"{RECORDS[0][0]} {change}", RECORDS[0][1]), *RECORDS[1:]])
    assert cli(*command).refused("other data")
