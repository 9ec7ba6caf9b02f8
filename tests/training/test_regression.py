"""Continuous targets, from a table to every command."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import TINY, TINY_FLAGS, measured_rows, write_fasta, write_measured_table, write_set, write_table
from scipy.stats import pearsonr, spearmanr

import pvgenome
from pvgenome import InputError

pytestmark = pytest.mark.slow

QUIET = {"regression": True, "overrides": TINY, "device": "cpu", "progress": False, "report": False}
NEW, VALUES = map(list, zip(*measured_rows(50, 5000), strict=True))


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write_measured_table(tmp_path_factory.mktemp("measured") / "measured.csv", 600)


@pytest.fixture(scope="module")
def model(table):
    return pvgenome.train(table, out=table.with_name("run"), epochs=12, **QUIET | {"report": True})


def test_values_are_predicted_in_their_own_units(model):
    found = pvgenome.load(model.path).predict([*NEW, "ACGT"])
    assert found.columns.tolist() == ["id", "length", "value", "note"]
    assert abs(found.value[:-1] - VALUES).mean() < 25
    assert (np.isnan(found.value.iloc[-1]), found.note.iloc[-1][:9]) == (True, "too short")


def test_the_scores_are_scipys_and_evaluate_repeats_them(model, table):
    scores = json.loads(model.path.with_name("metrics.json").read_text())["test"]
    rows = pd.read_csv(table)[pd.read_csv(model.path.with_name("split.tsv"), sep="\t").split == "test"]
    predicted = model.predict(rows.sequence.tolist()).value
    expected = pearsonr(predicted, rows.label)[0], spearmanr(predicted, rows.label)[0]
    assert (scores["pearson"], scores["spearman"]) == pytest.approx(expected)
    assert scores["rmse"] == pytest.approx(np.sqrt(np.square(predicted.to_numpy() - rows.label).mean()))
    assert min(scores["pearson"], scores["kmer_pearson"]) > 0.9
    assert model.evaluate(table) == scores
    assert f"{scores['spearman']:.3f}" in model.path.with_name("report.html").read_text(encoding="utf-8")


def test_variants_and_explain_give_the_change_in_the_value(model):
    text = NEW[3]
    at = text.index("GATTACAG") + 3
    before, after = model.predict([text, f"{text[:at]}C{text[at + 1 :]}"]).value
    assert after < before - 5
    assert model.explain([text]).C[at] == pytest.approx(after - before, abs=0.01)
    write_fasta("genome.fa", [("chr", text)])
    middle, lines = len(text) // 2, ["##fileformat=VCFv4.2", "#CHROM POS ID REF ALT QUAL FILTER INFO"]
    base = "A" if text[middle] == "C" else "C"
    Path("one.vcf").write_text(
        "\n".join([*lines, f"chr {middle + 1} . {text[middle]} {base} . . ."]).replace(" ", "\t")
    )
    changed = model.predict([text[:middle] + base + text[middle + 1 :]]).value[0]
    assert model.variants("one.vcf", "genome.fa").delta_value[0] == pytest.approx(changed - before, abs=0.01)


def test_the_commands(cli, table, model):
    assert cli("train", "--dataset", table).refused("look like measurements", "--regression")
    done = cli("train", "--dataset", table, "--regression", "--epochs", 1, "--folds", 2, *TINY_FLAGS, "--out", "folds")
    assert "Spearman" in done.out
    calls = pd.read_csv("folds/calls.tsv", sep="\t")
    assert (calls.given.tolist(), calls.value.notna().all()) == (pd.read_csv(table).label.tolist(), True)
    assert "Test Pearson r" in cli("train", "--dataset", table, "--regression", "--epochs", 1, *TINY_FLAGS).out
    fasta, flags = write_fasta("new.fa", enumerate(NEW)), ["--model", model.path]
    assert [float(row["value"]) for row in cli("predict", fasta, *flags).rows] == pytest.approx(VALUES, abs=90)
    assert cli("embed", fasta, *flags, "-o", "points.npz", "--plot", "map.html").status == 0
    assert "Test Pearson r 0.9" in cli("evaluate", "--dataset", table, *flags).out
    assert cli("predict", fasta, *flags, "--threshold", 0.5).refused("no class")
    assert cli("relabel", fasta, *flags).refused("no class")


def test_unrelated_values_are_said_to_be_unlearned(caplog):
    values = np.random.default_rng(0).normal(size=2300)  # more than there may be classes
    rows = list(zip((text for text, _ in measured_rows(2300)), values, strict=True))
    pvgenome.train(write_set(Path("noise"), rows[:2100], rows[2100:2200], rows[2200:]), epochs=1, **QUIET)
    assert "no better than chance" in caplog.text


@pytest.mark.parametrize(
    ("labels", "values"),
    [(["0,5", "1,250", "NA", "\u22122e-1"], [0.5, 1.25, -0.2]), (["3", "n/a", "12 %", "-.5"], [3, 12, -0.5])],
)
def test_numbers_are_read_as_people_write_them(labels, values):
    path = write_table(Path("own.csv"), zip(NEW, (f'"{label}"' for label in labels), strict=False), "sequence,value")
    assert pvgenome.load_dataset(path, regression=True).label.tolist() == values


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["1", "high"], "'high', not a number"),
        (["1", "<0.1"], "not a number"),
        (["1,250", "7"], "thousands"),
        (["2"] * 50, "value 2"),
    ],
)
def test_what_is_no_measurement_is_refused(labels, message):
    rows = ((text, f'"{label}"', at) for at, (text, label) in enumerate(zip(NEW, labels, strict=False)))
    with pytest.raises(InputError, match=message):
        pvgenome.train(write_table(Path("own.csv"), rows, "sequence,label,group"), **QUIET)


def test_counts_with_many_values_are_not_taken_for_classes():
    path = write_table(Path("counts.csv"), ((text, 17 * at * at) for at, text in enumerate(NEW)))
    with pytest.raises(InputError, match="--regression"):
        pvgenome.train(path)
