"""The runner of the studies, on small folders in the layouts of GUE and TEB."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from pages import abridged, markdown_table, show_tables
from samples import TINY, dna, motif_rows, write_motif_set, write_set, write_table
from scipy.stats import ttest_rel
from sklearn.metrics import matthews_corrcoef

import pvgenome

ROOT = Path(__file__).parent.parent
TEB_STEMS = ["sines", "lines", "ltr_copia", "dna_cmc", "dna_hat_ac", "processed_pseudogenes", "unprocessed_pseudogenes"]

pytestmark = pytest.mark.slow


def study(*arguments, status=0):
    command = [sys.executable, ROOT / "benchmarks/study.py", "--jobs", "1", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == status, done.stderr
    return done


def test_teb_and_any_gue_task_are_run_and_set_beside_the_published_scores(tmp_path):
    for stem in TEB_STEMS:
        for number, split in enumerate(("train", "valid", "test")):
            rows = motif_rows(range(100 * number, 100 * number + 8), "01")
            write_table(tmp_path / f"teb/{split}_{stem}.csv", rows, "seq,y")
    write_motif_set(tmp_path / "gue/tf/1", "01", train=8)
    write_set(tmp_path / "gue/virus/covid", *([(dna(40, n + at), n % 9) for n in range(18)] for at in (0, 100, 200)))

    done = study("gue", "teb", "--gue", "gue", "--teb", "teb", "--epochs", 1, "--seeds", 1)
    results = pd.read_csv("study-runs/results.csv", keep_default_na=False)
    assert results.groupby("study")["dataset"].nunique().to_dict() == {"gue": 2, "teb": 7}
    assert len(results.query("dataset == 'covid'")) == 3
    papers = {"cnn", "hcnn-s", "paper", "paper-code", "Shimizu", "pseudo-Busemann", "BMLR-P", "Lorentz", "BMLR-L"}
    assert set(results.query("dataset == 'TEB LINEs'").arm) == {"default", "euclidean", *papers}
    assert "Not run: gue on mouse/0" in done.stderr
    (line,) = (line for line in done.stdout.splitlines() if "TEB SINEs" in line)
    ours = results.query("dataset == 'TEB SINEs' and arm == 'cnn'")["test"].item()
    assert all(text in line for text in ("other row counts than TEB's", "PV 93.78", f"| {100 * ours:.1f} |"))
    assert "74.09" in done.stdout


def test_a_comparison_chooses_on_validation_pairs_its_seeds_and_resumes(tmp_path):
    write_motif_set(tmp_path / "gue/toy", train=96)
    settings = TINY | {"epochs": 3, "fraction": 0.5, "candidates": [{"learning_rate": 1e-9}, {"learning_rate": 0.02}]}
    plan = {"panel": "Toy", "seeds": 3, "datasets": {"gue:toy": settings}}
    plan["arms"] = {"Euclidean": {"config": "euclidean"}, "PV": {}}
    Path("list.yaml").write_text(yaml.safe_dump({"studies": {"toy": plan}}, sort_keys=False))
    flags = ["--list", "list.yaml", "--gue", "gue", "--results", "results.csv"]
    study(*flags)
    whole = pd.read_csv("results.csv")
    for _, rows in whole.groupby("arm"):
        best = rows.loc[rows.query("seed == 0")["valid"].idxmax(), "candidate"]
        assert rows.query("seed > 0")["candidate"].tolist() == [best] * 2

    whole[:-1].to_csv("results.csv", index=False)
    done = study(*flags, "--figure", "figure.png")
    assert done.stderr.count("validation MCC") == 1
    pd.testing.assert_frame_equal(pd.read_csv("results.csv").drop(columns="seconds"), whole.drop(columns="seconds"))
    chosen = whole[whole["candidate"] == whole.groupby("arm")["candidate"].transform("last")]
    scores = 100 * chosen.pivot(index="seed", columns="arm", values="test")
    low, high = ttest_rel(scores["PV"], scores["Euclidean"]).confidence_interval()
    assert f"({low:+.1f} to {high:+.1f})" in done.stdout
    assert Path("figure.png").read_bytes().startswith(b"\x89PNG")


def test_an_ensemble_scores_the_mean_probabilities_of_its_seeds(tmp_path):
    data = write_set(tmp_path / "gue/toy", *([(dna(40, n + at), n % 3) for n in range(90)] for at in (0, 100, 200)))
    plan = {"seeds": 3, "ensemble": True, "datasets": {"gue:toy": TINY | {"epochs": 3}}, "arms": {"PV": {}}}
    plan["published"] = {"toy": {"Other": 50}}
    Path("list.yaml").write_text(yaml.safe_dump({"studies": {"toy": plan}}))
    table = study("--list", "list.yaml", "--gue", "gue").stdout

    rows = pvgenome.load_dataset(data)
    models = [pvgenome.train(data, overrides=TINY, epochs=3, seed=seed, threads=1, report=False) for seed in range(3)]
    total = sum(model.predict(rows.sequence.tolist())[["p_0", "p_1", "p_2"]].to_numpy() for model in models)
    expected = matthews_corrcoef(rows.label.astype(int), total.argmax(1))
    *singles, together = pd.read_csv("study-runs/results.csv").test
    assert together == pytest.approx(expected, abs=1e-4)
    assert together not in singles
    assert f"| {100 * together:.1f} | {100 * together - 50:+.1f} |" in table
    assert [path.name for path in Path("study-runs").iterdir()] == ["results.csv"]


def test_the_docs_tables_are_those_of_the_results_file():
    text = (ROOT / "docs/study.md").read_text(encoding="utf-8")
    tables = study("--no-runs", "--results", ROOT / "benchmarks/results.csv").stdout
    printed = dict(part.strip().split("\n\n") for part in tables.split("## ")[1:])
    assert {"gue", "geometry", "tenth", "dimensions", "ablation", "presets"} <= set(printed)
    for name, table in printed.items():
        assert f"<!-- {name} -->\n{abridged(name, table)}\n<!-- end -->" in text


def test_a_page_gets_fewer_columns_than_are_printed(capsys):
    table = markdown_table(["data", "test", "CPU s", "diverged"], [["a", "1.0", "9", ""], ["", "2.0", "8", "1"]])
    page = Path("page.md")
    page.write_text("".join(f"<!-- {name} -->\n<!-- end -->\n" for name in ("geometry", "tenth", "other")))
    show_tables({"geometry": table, "tenth": "Not run.", "other": table}, page)
    assert capsys.readouterr().out.count(table) == 2
    short = markdown_table(["data", "test", "diverged"], [["a", "1.0", ""], ["", "2.0", "1"]])
    assert all(f"-->\n{shown}\n<!--" in page.read_text() for shown in (short, "Not run.", table))


@pytest.mark.parametrize(("arguments", "phrase"), [(["gu"], "Choose from gue"), (["--gue", "."], "no train.csv")])
def test_mistakes_are_named(arguments, phrase):
    assert phrase in study(*arguments, status=2).stderr
