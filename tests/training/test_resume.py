"""However a run is stopped, its last finished epoch is usable and a resume ends with the same files."""

import errno
import itertools
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pandas as pd
import pytest
import torch
from samples import COMMAND, FILES, TINY_FLAGS, dna, write_fasta, write_motif_set

import pvgenome
from pvgenome.training._checkpoint import load_checkpoint

pytestmark = pytest.mark.slow

RESULTS = ["model.safetensors", "checkpoint.safetensors", "history.csv", "metrics.json", "config.yaml"]


def contents(folder):
    return {name: Path(folder, name).read_bytes() for name in RESULTS}


def flags(motif_set, epochs=8):
    return ["train", "--dataset", str(motif_set), "--epochs", str(epochs), "--device", "cpu", *TINY_FLAGS]


def epochs_in(folder):
    return len(pd.read_csv(f"{folder}/history.csv")) if Path(folder, "history.csv").exists() else 0


def test_a_run_that_is_killed_again_and_again_and_moved_ends_as_an_unbroken_one(trained, motif_set, cli):
    stops = [(signal.SIGKILL, 0, -9), (signal.SIGINT, 1, 130), (signal.SIGTERM, 3, 143), (signal.SIGKILL, 5, -9)]
    for number, epochs, status in stops:
        command = [*COMMAND, *flags(motif_set), "--out", "run", "--resume"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            while not (Path("run/config.yaml").exists() and epochs_in("run") >= epochs):
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.005)
            process.send_signal(number)
            assert "Traceback" not in process.communicate()[1]
        assert process.returncode == status
        if epochs:
            assert "unfinished" in cli("predict", motif_set / "test.csv", "--model", "run").err

    done = len(load_checkpoint(Path("run/checkpoint.safetensors")).history)
    outcome = cli("train", "--dataset", motif_set, "--out", Path("run").rename("moved"), "--resume", "--device", "cpu")
    assert f"Resuming after epoch {done}" in outcome.err
    assert contents("moved") == contents(trained.path.parent)


def fill_disk_at(monkeypatch, write):
    """The given write, counted from 0, stops half way."""
    writes, write_bytes = itertools.count(), Path.write_bytes

    def failing(path, content):
        if next(writes) == write:
            write_bytes(path, content[: len(content) // 2])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, content)

    monkeypatch.setattr(Path, "write_bytes", failing)


def test_a_full_disk_at_any_write_loses_no_finished_epoch(motif_set, cli, monkeypatch):
    cli(*flags(motif_set, 2), "--out", "whole")
    for write in range(9):  # the config; a model, checkpoint and history for each epoch; the model and the metrics
        folder = f"run{write}"
        with monkeypatch.context() as patch:
            fill_disk_at(patch, write)
            outcome = cli(*flags(motif_set, 2), "--out", folder)
        assert (outcome.status, outcome.out) == (1, "")
        assert "No space left on device" in outcome.err
        assert not list(Path(folder).glob(".partial*"))
        if write > 1:
            assert len(pvgenome.load(folder).predict([dna(40)])) == 1
        resumed = cli(*flags(motif_set, 2), "--out", folder, "--resume").err
        assert ("starts afresh" if write < 3 else f"Resuming after epoch {write // 3}") in resumed
        assert contents(folder) == contents("whole")


def test_a_locator_goes_on_from_its_checkpoint_unless_its_background_has_changed(cli, monkeypatch):
    data = write_motif_set(Path("set"), labels=("background", "motif"), train=40)
    arguments = [*flags(data, 1), "--set", "locator_steps=11"]
    first, other = (["--background", write_fasta(f"{seed}.fa", [("chr", dna(9000, seed))])] for seed in (1, 2))
    assert "locator 9/9  loss" in cli(*arguments, *first, "--out", "whole").err
    with monkeypatch.context() as patch:
        fill_disk_at(patch, 4 + 5)  # the config and the epoch's three files, then five of the locator's checkpoints
        assert cli(*arguments, *first, "--out", "run").status == 1
    shutil.copytree("run", "changed")

    resumed = cli(*arguments, *first, "--out", "run", "--resume").err
    assert ("Resuming the locator after step 6" in resumed, "locator 5/9" in resumed) == (True, False)
    assert contents("run") == contents("whole")
    assert {path.name for path in Path("run").glob("[!.]*")} == {*RESULTS, "report.html"}

    restarted = cli(*arguments, *other, "--out", "changed", "--resume").err
    assert ("another background" in restarted, "locator 1/9" in restarted) == (True, True)


def test_resume_without_out_takes_the_unfinished_run(motif_set, cli, monkeypatch):
    with monkeypatch.context() as patch:
        fill_disk_at(patch, 4)
        cli(*flags(motif_set, 2))
    assert "shipped" in str(pvgenome.load())
    assert "going on from epoch 2 of 2" in cli("train", "--dataset", motif_set, "--resume").err
    assert [pvgenome.load().path.parent] == list(Path("runs").iterdir())


@pytest.fixture
def finished(trained):
    folder = shutil.copytree(trained.path.parent, "run")
    yield folder
    assert contents(folder) == contents(trained.path.parent)


def test_another_config_or_other_data_is_refused(finished, motif_set, cli):
    resume = ["--out", finished, "--resume"]
    assert cli(*flags(motif_set, 9), *resume).refused("training.epochs was 8 and is now 9")
    assert cli(*flags(motif_set), "--config", "euclidean", *resume).refused("model.conv was pv")
    assert cli(*flags(write_motif_set(Path("other"), train=241)), *resume).refused("other data")
    config = Path(finished, "config.yaml")
    text = config.read_text()
    config.write_text(text.replace("seed: 0", "seed: 1"))
    assert cli(*flags(motif_set), *resume).refused("training.seed was 0 and is now 1")
    config.write_text(text)


def test_resuming_a_finished_run_reports_it_again(finished, motif_set, cli):
    outcome = cli(*flags(motif_set), "--out", finished, "--resume")
    assert "already finished" in outcome.err
    assert "Test MCC" in outcome.out


def test_a_damaged_checkpoint_is_refused_and_the_model_is_kept(trained, motif_set, cli):
    checkpoint = Path(shutil.copytree(trained.path.parent, "run"), "checkpoint.safetensors")
    checkpoint.write_bytes(checkpoint.read_bytes()[:-9])
    assert cli(*flags(motif_set), "--out", "run", "--resume").refused(checkpoint, "damaged")
    assert Path("run/model.safetensors").read_bytes() == trained.path.read_bytes()


def test_a_format_1_run_folder_still_resumes(cli):
    """The files in ``files/format1`` stand for what users have stored. Never make them anew."""
    stored = FILES / "format1/pv"
    shutil.copytree(stored, "run")
    outcome = cli("train", "--dataset", FILES / "format1/set", "--out", "run", "--resume")
    assert "going on from epoch 5 of 6" in outcome.err
    assert Path("run/history.csv").read_text().startswith((stored / "history.csv").read_text())
    before, after = (load_checkpoint(folder / "checkpoint.safetensors") for folder in (stored, Path("run")))
    assert torch.equal(after.optimizer["head.z/step"], before.optimizer["head.z/step"] * 6 / 4)


@pytest.mark.parametrize("changes", [[], ["--epochs", "2"]])
def test_a_run_of_a_preset_that_has_changed_since_goes_on_with_the_command_that_began_it(cli, motif_set, changes):
    Path("released.yaml").write_text(
        "model: {widths: [64, 32], kernels: [7, 5], pools: [1, 2], readout: flatten, spectrum: 5, strand: forward,"
        " dropout: 0.4, fc_width: 64, fc_activation: relu}\n"
        "training: {initial_scale: 0.2, learning_rate: 0.004, weight_decay: 0.6, indels: 0, crop: 0, decoys: 0}"
    )
    command = ["train", "--dataset", motif_set, "--out", "run", "--device", "cpu", "--set", "batch_size=64", *changes]
    assert cli(*command, "--config", "released.yaml").status == 0
    whole = contents("run")
    Path("run/metrics.json").unlink()
    assert cli(*command, "--resume", "--config", "binding").refused("another config")
    assert cli(*command, "--resume", "--config", "promoter").status == 0
    assert contents("run") == whole
