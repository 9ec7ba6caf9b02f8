import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
import torch
from filelock import FileLock
from samples import TINY, TINY_FLAGS, dna, motif_rows, with_motif, write_motif_set, write_set

import pvgenome
from pvgenome.config._resolve import resolve
from pvgenome.stored._run_folder import new_folder
from pvgenome.training._optimizer import learning_rate


def train(dataset, changes=(), **arguments):
    return pvgenome.train(dataset, overrides={**TINY, **dict(changes)}, **{"epochs": 1, "progress": False, **arguments})


@pytest.mark.slow
def test_a_run_learns_moves_its_curvature_and_keeps_its_best_epoch(trained):
    folder = trained.path.parent
    history, metrics = pd.read_csv(folder / "history.csv"), json.loads((folder / "metrics.json").read_text())
    assert list(history.columns) == ["epoch", "train_loss", "valid_loss", "valid_mcc", "curvature"]
    assert history.epoch.tolist() == list(range(1, 9))
    assert metrics["test"]["mcc"] > 0.9
    assert metrics["test"]["baseline_mcc"] < 0.2
    assert metrics["valid"]["mcc"] == pytest.approx(history.valid_mcc.max())
    assert metrics["curvature"]["curvature"] == pytest.approx(history.curvature[metrics["best_epoch"] - 1])
    assert abs(history.curvature.iloc[-1] + 0.5) > 0.005


@pytest.mark.slow
def test_an_earlier_epoch_is_kept_when_later_ones_validate_worse():
    inverted = motif_rows(range(1000, 1060), labels=("motif", "plain"))
    model = train(write_set(Path("set"), motif_rows(range(240)), inverted, inverted), epochs=6)
    history = pd.read_csv(model.path.with_name("history.csv"))
    assert model.info["epoch"] < 6
    assert model.evaluate("set", split="valid")["mcc"] == pytest.approx(history.valid_mcc.max())


@pytest.mark.slow
def test_the_same_seed_gives_the_same_file_and_leaves_the_process_as_it_was(motif_set, capfd, monkeypatch):
    monkeypatch.setenv("SLURM_NTASKS", "4")
    state = torch.get_rng_state()
    first = train(motif_set, seed=5)
    again = pvgenome.train(motif_set, config=first.path.with_name("config.yaml"), progress=False)
    assert first.path != again.path
    assert first.path.read_bytes() == again.path.read_bytes() != train(motif_set, seed=6).path.read_bytes()
    assert torch.equal(torch.get_rng_state(), state)
    assert not torch.are_deterministic_algorithms_enabled()
    assert [path.name for path in Path().iterdir()] == ["runs"]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("preset", "changes", "epochs"),
    [("euclidean", TINY, 8), ("default", {**TINY, "curvature": "per_layer", "statistics": "frechet"}, 8)],
)
@pytest.mark.slow
def test_other_networks_learn(motif_set, preset, changes, epochs):
    model = pvgenome.train(motif_set, config=preset, overrides=changes, epochs=epochs, progress=False)
    assert model.info["scores"]["test"] > 0.85


@pytest.mark.slow
def test_the_paper_preset_learns_a_motif_at_a_fixed_place():
    def rows(seeds):
        return [
            (dna(10, seed) + ("TATAAAAG" if seed % 2 else dna(8, -seed)) + dna(8, seed + 9999), seed % 2)
            for seed in seeds
        ]

    folder = write_set(Path("set"), rows(range(1, 1000)), rows(range(1000, 1100)), rows(range(1100, 1200)))
    assert pvgenome.train(folder, config="paper", epochs=4, progress=False).info["scores"]["test"] > 0.85


@pytest.mark.slow
def test_the_command_reports_progress_and_a_summary_with_labels_as_text(cli):
    labels = ("[/bold] x", "=a\x1b[2J")
    outcome = cli("train", "--dataset", write_motif_set(Path("my [set]"), labels), "--epochs", 2, *TINY_FLAGS)
    (folder,) = Path("runs").iterdir()
    assert folder.name.startswith("my_set-20")
    test = json.loads((folder / "metrics.json").read_text())["test"]
    assert "epoch 2/2  loss" in outcome.err
    for phrase in (f"Test MCC {test['mcc']:.3f} (95%", "length and GC", "precision", "Confusion", f"--model {folder}"):
        assert phrase in outcome.out
    assert "[/bold] x" in outcome.out
    assert "=a\\x1b[2J" in outcome.out
    assert pvgenome.load().classes == sorted(labels)


@pytest.mark.slow
def test_flaws_are_warned_of_and_long_records_are_not_cut_in_silence(cli):
    train_rows = [*motif_rows(range(33)), ("ACGT", "plain")]
    folder = write_set(
        Path("set"), train_rows, motif_rows(range(10)), [*motif_rows(range(50, 60)), (dna(40, 99), "new")]
    )
    outcome = cli("train", "--dataset", folder, "--epochs", 1, "--set", "window=50", *TINY_FLAGS)
    assert outcome.status == 0
    for phrase in (
        "10 of 34 train rows are left out",
        "missing from the train split",
        "longer than the window of 50",
    ):
        assert phrase in outcome.err


@pytest.mark.slow
def test_a_diverging_run_stops_and_leaves_no_result(motif_set, cli):
    flags = [*TINY_FLAGS, "--config", "euclidean", "--set", "learning_rate=1e30", "--set", "norm=none"]
    outcome = cli("train", "--dataset", motif_set, "--out", "run", *flags)
    assert (outcome.status, outcome.out) == (1, "")
    assert "not finite" in outcome.err
    assert [path.name for path in Path("run").glob("[!.]*")] == ["config.yaml"]


@pytest.mark.slow
def test_no_run_takes_anothers_folder(trained, motif_set, cli):
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(new_folder, ["set"] * 16))) == 16
    shutil.copytree(trained.path.parent, "old")
    assert cli("train", "--dataset", motif_set, "--out", "old").refused("already holds a run")
    assert Path("old/model.safetensors").read_bytes() == trained.path.read_bytes()
    Path("busy").mkdir()
    with FileLock("busy/.lock"):
        assert cli("train", "--dataset", motif_set, "--out", "busy", "--resume").refused("Another run is writing")


def test_the_schedules():
    paper = resolve("paper", {}).training
    rates = [learning_rate(paper, epoch * 10, 1000) for epoch in (0, 59, 60, 84, 85, 99)]
    assert rates == pytest.approx([1e-4, 1e-4, 1e-5, 1e-5, 1e-6, 1e-6])
    default = resolve("default", {"learning_rate": 1}).training
    cycle = [learning_rate(default, step, 1000) for step in range(1000)]
    assert (cycle[0], max(cycle), cycle[-1]) == pytest.approx((0, 1, 0), abs=0.005)


@pytest.mark.slow
def test_the_default_learns_a_small_set_in_which_length_goes_with_class():
    def rows(seeds):
        return [(with_motif(30, seed), "short") if seed % 2 else (dna(120, seed), "long") for seed in seeds]

    folder = write_set(Path("set"), rows(range(100)), rows(range(100, 140)), rows(range(140, 180)))
    info = pvgenome.train(folder, epochs=2, progress=False).info
    assert info["scores"]["test"] > 0.9
    assert (info["config"]["training"]["batch_size"], info["config"]["training"]["learning_rate"]) == (8, 0.015 / 4)


@pytest.mark.slow
def test_initial_scale_shrinks_the_filters_and_the_fc_matrix_alone(motif_set):
    still = TINY | {"learning_rate": 1e-12}
    usual, small = (
        pvgenome.train(motif_set, overrides=still | {"initial_scale": scale}, epochs=1, out=str(scale), report=False)
        for scale in (1, 0.25)
    )
    for (name, old), new in zip(usual.network.named_parameters(), small.network.parameters(), strict=True):
        torch.testing.assert_close(new, old * (0.25 if name.endswith(("conv.z", "fc.z")) else 1))
