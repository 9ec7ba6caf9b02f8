"""Which model a command takes when it is given none, and what a terminal shows."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from samples import dna, write_fasta, write_set

import pvgenome

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
ELEMENTS = {"SINE_5": "SINE/tRNA", "ATCOPIA78": "LTR/Copia", "ATLINE2": "LINE/L1", "TAG2": "DNA/hAT"}
ELEMENTS |= {"ATLANTYS2": "LTR/Gypsy", "ATREP3": "RC/Helitron"}
VARIANTS = "variants", "calls.vcf", "--genome", "in.fa"


@pytest.fixture(autouse=True)
def small_inputs(own_folders):
    write_fasta("in.fa", [("a", "A" + dna(60))])
    lines = "##fileformat=VCFv4.2", "#CHROM POS ID REF ALT QUAL FILTER INFO", "a 1 . A C,<DEL> . . ."
    Path("calls.vcf").write_text("\n".join(lines).replace(" ", "\t"))


@pytest.fixture
def own_run(trained):
    shutil.copytree(trained.path.parent, "runs/mine")


def test_a_new_user_gets_the_classes_of_the_examples(cli):
    calls = {row["id"]: row["label"] for row in cli("predict", EXAMPLES / "seqs.fasta").rows}
    assert {name: calls[name] for name in ELEMENTS} == ELEMENTS
    assert pvgenome.load().path == pvgenome.load("TEs").path


@pytest.mark.parametrize("command", [*((name, "in.fa") for name in ("predict", "scan", "embed", "explain")), VARIANTS])
def test_the_newest_run_comes_before_tes(cli, scanner, command):
    outcome = cli(*command)
    assert (outcome.status, "the shipped TEs model" in outcome.err) == (0, True)
    shutil.copytree(scanner.path.parent, "runs/mine")
    outcome = cli(*command)
    assert (outcome.status, str(Path("runs/mine")) in outcome.err) == (0, True)


def test_no_run_takes_over_relabel_or_annotate(cli, own_run):
    assert ">ATCOPIA78#LTR/Copia" in cli("relabel", EXAMPLES / "families.fa").out
    assert "the shipped TEs model" in cli("annotate", "in.fa", "-o", "out").err


def test_evaluate_takes_the_shipped_model_of_its_data_set(cli, monkeypatch):
    monkeypatch.setattr("pvgenome.evaluation._scoring.baselines", lambda data, scheme, splits, **_: {splits[0]: {}})
    for name in ("SINEs", "SINE-families"):
        outcome = cli("evaluate", "--dataset", name, "--json")
        assert f"the shipped {name} model" in outcome.err
        assert json.loads(outcome.out)["mcc"] == pytest.approx(pvgenome.load(name).info["scores"]["test"], abs=0.002)
    for path in write_set(Path("downloads"), *[[(dna(50), 1)]] * 3).glob("*.csv"):
        path.rename(path.with_stem(f"{path.stem}_lines"))
    assert cli("evaluate", "--dataset", "LINEs").refused("No shipped model", "--model")


def test_export_asks_which_model(cli):
    assert cli("export", "-o", "model.onnx").refused("Which model", "SINE-families")


def test_a_terminal_gets_a_few_columns_and_a_file_gets_all(cli, monkeypatch):
    (whole,), deltas = cli("predict", "in.fa").rows, cli(*VARIANTS).rows[0]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for command in (("predict", "in.fa"), ("embed", "in.fa"), VARIANTS):
        shown = cli(*command).out.splitlines()
        assert max(map(len, shown)) < 120
    deltas = {name[6:]: float(value) for name, value in deltas.items() if name.startswith("delta_")}
    largest = max(deltas, key=lambda name: abs(deltas[name]))
    assert shown[1].split()[5:] == [largest, f"{deltas[largest]:.3f}"]
    row = cli("predict", "in.fa").out.splitlines()[1].split()
    assert row[:4] == ["a", "61", whole["label"], f"{float(whole['probability']):.3f}"]
    cli("predict", "in.fa", "-o", "calls.tsv")
    assert Path("calls.tsv").read_text().split("\n")[0].split("\t") == list(whole)
    assert len(whole) == 69
