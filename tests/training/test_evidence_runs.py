"""Training a network with evidence: its copies, its run folder, and libraries that are small or odd."""

import errno
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from element_samples import LABELS, SMALL_FLAGS, element, element_records
from samples import COMMAND, dna, motif_rows, mutated, write_fasta, write_set, write_table

import pvgenome
from pvgenome.config import MAX_EVIDENCE_LABELS
from pvgenome.model import read_archive
from pvgenome.prediction import score
from pvgenome.sequence import encode
from pvgenome.training import _copies, _run

pytestmark = pytest.mark.slow

NEW = [element(label, f"new {label}") for label in LABELS]
QUICK = [*SMALL_FLAGS, "--epochs", "1", "--out", "run"]


@pytest.fixture
def few_steps(monkeypatch):
    monkeypatch.setattr("pvgenome.training._evidence_task._FEWEST_STEPS", 3)
    monkeypatch.setattr("pvgenome.training._report.report_page", lambda *_: "")


def stop_after_an_epoch(monkeypatch):
    save = _run._Run._save_epoch

    def failing(run):
        save(run)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(_run._Run, "_save_epoch", failing)


def test_a_resumed_run_reads_its_evidence_back_and_ends_with_the_same_files(te_model, cli, monkeypatch):
    arguments = ["train", "--dataset", te_model.path.parents[1] / "library.fa", *SMALL_FLAGS, "--out", "run"]
    with monkeypatch.context() as patch:
        stop_after_an_epoch(patch)
        assert cli(*arguments).status == 1
    assert pvgenome.load("run").predict(NEW[:1]).evidence[0] == "protein"

    monkeypatch.delattr(_copies, "_prepare")
    assert "going on from epoch 2 of 2" in cli(*arguments, "--resume").err
    for name in ("model.safetensors", "checkpoint.safetensors", "history.csv", "metrics.json"):
        assert Path("run", name).read_bytes() == te_model.path.with_name(name).read_bytes()
    assert not Path("run/evidence.safetensors").exists()


def test_a_partial_label_teaches_the_order_without_becoming_a_rival_class(te_model):
    table = te_model.predict(NEW[:2])
    assert (table.p_LTR < 1e-3).all()
    assert table.label.tolist() == ["LTR/Copia", "LTR/Gypsy"]


def test_no_copy_is_searched_with_tables_that_hold_its_record(cli, monkeypatch, few_steps):
    """Unrelated records have only themselves to find. The finished model's tables hold them all, test split too."""
    records = [(f"r{n}#{LABELS[n % 3]} clade={'ab'[n % 2]}", dna(600, n)) for n in range(45)]
    arguments = ["train", "--dataset", write_fasta("library.fa", records), *QUICK]
    with monkeypatch.context() as patch:
        stop_after_an_epoch(patch)
        cli(*arguments)
    tracks = read_archive(Path("run/evidence.safetensors"), _copies._KEY, "evidence", _copies._FORMAT)[1][
        "copies.tracks"
    ]
    unfinished = pvgenome.load("run")
    assert tracks[:, : unfinished.network.evidence.labels].max() < 90  # a record that finds itself has about 150

    def finds_itself(model):
        return score(model.network, [encode(text) for _, text in records]).matches[:, 0, :, 0].max(1) > 200

    in_training = np.loadtxt("run/split.tsv", str, comments=None, skiprows=1)[:, -1] == "train"
    assert finds_itself(unfinished).tolist() == in_training.tolist()
    assert cli(*arguments, "--resume").status == 0
    assert finds_itself(pvgenome.load("run")).all()


@pytest.mark.skipif(sys.platform != "linux", reason="the loopback interface is named as on Linux")
def test_two_processes_learn_the_families(te_model, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    library = te_model.path.parents[1] / "library.fa"
    subprocess.run([*COMMAND, "train", "--dataset", library, *QUICK, "--devices", "2"], check=True, timeout=600)
    assert pvgenome.load("run").predict(NEW).best_guess.tolist() == LABELS


def short_records(labels, count=36):
    return [(f"r{n}#{labels[n % len(labels)]}", mutated(dna(80, n % len(labels)), 0.3, n)) for n in range(count)]


DECOYS = ["Simple_repeat", "background"]
SMALL_SETS = {
    "30 records": (lambda: write_fasta("a.fa", element_records(30)), ["DNA", "Gene", "LTR", "SINE", *DECOYS]),
    "no reading frames": (
        lambda: write_fasta("a.fa", short_records(["SINE/tRNA", "DNA/hAT"])),
        ["DNA/hAT", "SINE/tRNA", *DECOYS],
    ),
    "records that cannot be scored": (
        lambda: write_fasta("a.fa", [*short_records(["SINE", "DNA"]), ("n#DNA", "N" * 99), ("e#SINE", "")]),
        ["DNA", "SINE", *DECOYS],
    ),
    "flat labels": (lambda: write_table(Path("a.csv"), motif_rows(range(40))), ["motif", "plain", *DECOYS]),
    "three files": (
        lambda: write_set(Path("set"), *(motif_rows(range(n, n + 20), ("background", "motif")) for n in (0, 50, 90))),
        ["background", "motif", "Simple_repeat"],
    ),
}


@pytest.mark.parametrize("name", SMALL_SETS)
def test_a_small_set_trains_to_a_usable_model(cli, few_steps, name):
    write, classes = SMALL_SETS[name]
    outcome = cli("train", "--dataset", write(), *QUICK)
    assert outcome.status == 0, outcome.err
    model = pvgenome.load("run")
    assert model.classes == classes
    assert model.predict(NEW).filter(regex="^p_").sum(axis=1).tolist() == pytest.approx([1] * len(NEW))


@pytest.mark.parametrize("change", ["decoys=0", "library=false"])
def test_a_run_needs_no_decoys(cli, few_steps, change):
    library = write_fasta("a.fa", short_records(["SINE/tRNA", "DNA/hAT"]))
    outcome = cli("train", "--dataset", library, *QUICK, "--set", change)
    assert outcome.status == 0, outcome.err
    assert {"SINE/tRNA", "DNA/hAT"} <= set(pvgenome.load("run").classes)


def test_what_cannot_be_trained_is_refused(cli):
    def train(records, *flags):
        return cli("train", "--dataset", write_fasta("a.fa", records), *SMALL_FLAGS, *flags)

    records = short_records(["SINE/tRNA", "DNA/hAT"])
    assert train([(f"{name} weight=much", text) for name, text in records]).refused("weight='much'", "a number")
    assert train(records, "--set", "strand=forward").refused("set strand=both")
    assert train(records, "--background", write_fasta("b.fa", [("chr", dna(9000))])).refused("cannot learn to scan")
    many = [(f"r{n}#Order{n % 130}", dna(40, n)) for n in range(10 * 130)]
    assert train(many).refused(f"hold up to {MAX_EVIDENCE_LABELS}")
