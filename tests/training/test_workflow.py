"""Stopping early, fine-tuning, cross-validation and loggers."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import torch
from element_samples import LABELS, element, element_records
from samples import TINY, TINY_FLAGS, dna, motif_rows, mutated, write_fasta, write_motif_set, write_set, write_table
from sklearn.metrics import matthews_corrcoef

import pvgenome
from pvgenome.stored import find_model, shipped_model

pytestmark = pytest.mark.slow

QUIET = {"device": "cpu", "progress": False, "report": False}


@pytest.fixture
def noise():
    splits = range(60), range(100, 140), range(200, 240)
    return write_set(Path("noise"), *([(dna(40, seed), "ab"[seed % 2]) for seed in seeds] for seeds in splits))


def test_patience_stops_that_many_epochs_after_the_best_and_a_useless_run_says_so(cli, noise):
    outcome = cli("train", "--dataset", noise, "--epochs", 40, "--patience", 2, "--out", "run", *TINY_FLAGS)
    metrics, history = json.loads(Path("run/metrics.json").read_text()), pd.read_csv("run/history.csv")
    assert len(history) == metrics["epochs"] == metrics["best_epoch"] + 2 < 40
    assert history.valid_mcc[metrics["best_epoch"] - 1] == history.valid_mcc.max()
    assert "Stopping early" in outcome.err
    assert "Warning: The model is no better than chance" in outcome.err
    assert "labels may not belong" in Path("run/report.html").read_text()

    Path("run/metrics.json").unlink()
    assert cli("train", "--dataset", noise, "--out", "run", "--resume").status == 0
    assert len(pd.read_csv("run/history.csv")) == len(history)


def test_the_validation_loss_can_choose_the_epoch(noise):
    settings = TINY | {"monitor": "valid_loss", "learning_rate": 0.05}
    model = pvgenome.train(noise, overrides=settings, epochs=12, out="run", **QUIET)
    history = pd.read_csv("run/history.csv", index_col="epoch")
    best = json.loads(Path("run/metrics.json").read_text())["best_epoch"]
    assert best == history.valid_loss.idxmin() != history.valid_mcc.idxmax()
    assert model.info["scores"]["valid"] == pytest.approx(history.valid_mcc[best])


def test_fine_tuning_keeps_the_body_and_the_head_of_the_classes_that_stay(trained):
    data = write_motif_set(Path("renamed"), labels=("another", "motif"))
    frozen = {"learning_rate": 1e-12, "weight_decay": 0}
    tuned = pvgenome.train(data, init=trained.path.parent, overrides=frozen, epochs=1, out="run", **QUIET)
    assert (trained.classes, tuned.classes) == (["motif", "plain"], ["another", "motif"])
    before, after = dict(trained.network.named_parameters()), dict(tuned.network.named_parameters())
    for name in before.keys() - {"head.z", "head.r"}:
        torch.testing.assert_close(after[name], before[name])
    torch.testing.assert_close(after["head.z"][1], before["head.z"][0])
    assert not torch.allclose(after["head.z"][0], before["head.z"][1], atol=0.01)


def test_fine_tuning_beats_a_fresh_start_on_few_records(trained):
    data = write_motif_set(Path("few"), train=16)
    tuned = pvgenome.train(data, init=trained.path, epochs=2, out="tuned", **QUIET)
    fresh = pvgenome.train(data, overrides=TINY, epochs=2, out="fresh", **QUIET)
    assert tuned.compare(fresh, data)["difference_interval"][0] > 0.4


def test_weights_that_do_not_fit_are_refused(cli, trained, motif_set):
    outcome = cli("train", "--dataset", motif_set, "--init", trained.path, "--set", "fc_width=9")
    assert outcome.refused("do not fit this network", "fc.")
    assert cli("train", "--dataset", motif_set, "--init", "SINE").refused("Did you mean SINEs")


def test_a_model_with_tables_keeps_them_and_all_its_classes(cli, te_model):
    records = [
        (name.replace("DNA/hAT", "DNA/hAT-Ac"), text) for name, text in element_records(230)[150:] if "Gene" not in name
    ]
    library = write_fasta("few.fa", records)
    tuned = pvgenome.train(library, init=te_model.path, epochs=1, out="run", **QUIET)
    assert tuned.classes == te_model.classes
    assert (tuned.network.evidence.tables.kmers == te_model.network.evidence.tables.kmers).all()
    assert tuned.predict([element(label, 999) for label in LABELS[:3]]).best_guess.tolist() == LABELS[:3]
    assert tuned.evaluate(library)["mcc"] == pytest.approx(tuned.info["scores"]["test"])

    write_fasta("other.fa", [(name.replace("DNA/hAT", "LINE/L1"), text) for name, text in element_records(80)])
    assert cli("train", "--dataset", "other.fa", "--init", te_model.path).refused("keeps its classes", "LINE/L1")


def test_each_record_is_called_once_by_a_model_that_saw_none_of_its_near_copies(cli):
    rows = [(text + dna(60, -seed), label) for seed, (text, label) in enumerate(motif_rows(range(90)), start=500)]
    rows += [(mutated(text, 0.02, 0), label) for text, label in rows[:30]]
    write_table(Path("mine.csv"), rows)
    command = "train", "--dataset", "mine.csv", "--folds", 3, "--epochs", 2, "--out", "runs/cv", *TINY_FLAGS
    outcome = cli(*command)
    calls, folds = (pd.read_csv(f"runs/cv/{name}.tsv", sep="\t") for name in ("calls", "folds"))
    assert calls.given.tolist() == [label for _, label in rows]
    assert calls.fold[:30].tolist() == calls.fold[90:].tolist()
    for fold, own in calls.groupby("fold"):
        model = pvgenome.load(f"runs/cv/fold-{fold}-of-3")
        assert sum(model.info["data"]["rows"].values()) == 120
        assert model.info["data"]["rows"]["test"] == len(own)
        assert model.predict([rows[row][0] for row in own.index]).p_motif.tolist() == pytest.approx(
            own.p_motif.tolist(), abs=1e-5
        )
        assert folds.mcc[fold - 1] == pytest.approx(matthews_corrcoef(own.given, own.label), abs=1e-6)
    assert f"{folds.mcc.std():.3f}" in outcome.out.split("standard deviation")[1]
    assert find_model(None) == shipped_model("TEs")
    assert cli(*command).refused("already holds a run")
    assert cli(*command, "--resume").out == outcome.out


def test_more_folds_than_the_data_allows_are_refused(cli, noise):
    assert cli("train", "--dataset", noise, "--folds", 500).refused("--folds must be from 2 to 70")


def test_tensorboard_reads_the_scores_of_every_epoch(cli, motif_set):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    assert not cli(
        "train", "--dataset", motif_set, "--epochs", 2, "--logger", "tensorboard", "--out", "run", *TINY_FLAGS
    ).status
    events = EventAccumulator("run/tensorboard").Reload()
    logged = {event.step: event.value for event in events.Scalars("valid_mcc")}
    assert logged == pytest.approx(pd.read_csv("run/history.csv", index_col="epoch").valid_mcc.to_dict())
    assert events.Scalars("test_mcc")[0].value == pytest.approx(pvgenome.load("run").info["scores"]["test"])


def test_mlflow_reads_the_settings_and_scores_from_the_run_folder(cli, motif_set, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    from mlflow import MlflowClient

    for out in ("a", "my run"):
        assert not cli(
            "train", "--dataset", motif_set, "--epochs", 2, "--logger", "mlflow", "--out", out, *TINY_FLAGS
        ).status
    client = MlflowClient(f"sqlite:///{Path(shutil.move(out, 'b'), 'mlflow/mlflow.db').resolve()}")
    (run,) = client.search_runs([client.get_experiment_by_name("pvgenome").experiment_id])
    assert (run.info.status, run.data.params["training/epochs"]) == ("FINISHED", "2")
    logged = [metric.value for metric in client.get_metric_history(run.info.run_id, "valid_mcc")]
    assert logged == pytest.approx(pd.read_csv("b/history.csv").valid_mcc.tolist())
    assert {path.name for path in Path().iterdir()} == {"a", "b"}


def test_each_run_is_its_own_in_wandb_and_the_users_goes_on(motif_set, monkeypatch):
    for name, value in {"MODE": "offline", "ERROR_REPORTING": "false", "SILENT": "true"}.items():
        monkeypatch.setenv(f"WANDB_{name}", value)
    import wandb

    try:
        with wandb.init(dir="mine") as own:
            for out in "ab":
                pvgenome.train(motif_set, overrides=TINY, epochs=1, out=out, logger="wandb", **QUIET)
            assert (wandb.run, dict(own.config)) == (own, {})
    finally:
        wandb.teardown()
    for out in "ab":
        (log,) = Path(out).glob("wandb/offline-run-*/*.wandb")
        assert log.read_bytes().count(b"test_mcc") in (1, 2)  # in the history, and perhaps in the summary


def test_any_lightning_logger_serves_and_a_missing_one_names_its_extra(cli, motif_set, monkeypatch):
    from lightning.fabric.loggers import CSVLogger

    pvgenome.train(motif_set, overrides=TINY, epochs=2, out="run", logger=CSVLogger("logs", "", ""), **QUIET)
    assert pd.read_csv("logs/metrics.csv").epoch.dropna().tolist() == [1, 2]
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    assert cli("train", "--dataset", motif_set, "--logger", "wandb").refused("pvgenome[wandb]")


def test_a_given_temperature_divides_the_logits(motif_set):
    settings = (TINY | {"temperature": temperature} for temperature in (1, 2))
    cold, warm = (pvgenome.train(motif_set, overrides=own, epochs=1, **QUIET) for own in settings)
    x = torch.eye(4).repeat(1, 1, 10)
    torch.testing.assert_close(cold.network(x), 2 * warm.network(x))


def test_a_busemann_fc_layer_learns_behind_dropout_and_a_relu(motif_set):
    settings = TINY | {"fc": "busemann", "fc_activation": "relu", "fc_width": 32, "dropout": 0.3}
    assert pvgenome.train(motif_set, overrides=settings, epochs=10, out="run", **QUIET).info["scores"]["test"] > 0.85
