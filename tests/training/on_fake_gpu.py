"""The tests that ``test_fake_gpu.py`` runs in a process of their own."""

from pathlib import Path

import fake_gpu
import pandas as pd
import pytest
import torch
from element_samples import EVIDENCE_PRESETS, PLAIN_PRESETS, SMALL, element_records
from fake_gpu import DEVICE, transfers
from samples import TINY, dna, stop_after_one_epoch, write_fasta, write_measured_table, write_motif_set

import pvgenome
from pvgenome.training import _loop, _progress

EXAMPLES = Path(__file__).parents[2] / "examples"
QUIET = {"progress": False, "report": False}

fake_gpu.use()


def test_the_device_refuses_mixed_operations_and_counts_transfers():
    transfers.clear()
    x = torch.ones(3).to(DEVICE) + torch.tensor([1, 2, 3], device=DEVICE)
    assert (x.sum().item(), x.tolist()) == (9, [2, 3, 4])
    assert +transfers == {"up": 2, "down": 2}
    with pytest.raises(RuntimeError, match="same device"):
        x + torch.ones(3)
    with pytest.raises((RuntimeError, TypeError)):
        x.numpy()


@pytest.fixture
def motif_set():
    return write_motif_set(Path("motifs"), train=48)


@pytest.fixture
def steps(monkeypatch):
    """The transfers from the end of one training step to that of the next, but for each epoch's first."""
    counted, ended = [], _progress.Reporter.step_ended

    def count(self, loss):
        is_first = self._step_in_epoch == 0
        ended(self, loss)
        counted.extend([(transfers["up"], transfers["down"])] * (not is_first))
        transfers.clear()

    monkeypatch.setattr(_progress.Reporter, "step_ended", count)
    monkeypatch.setattr(_loop.Task, "statistics_batches", 1)
    return counted


@pytest.mark.parametrize("preset", PLAIN_PRESETS)
def test_a_step_of_a_preset_makes_no_transfer(preset, motif_set, steps):
    data = write_measured_table("measured.csv", 60) if preset == "regression" else motif_set
    pvgenome.train(data, config=preset, overrides={"batch_size": 16, "fc_width": 8}, epochs=1, report=False)
    assert set(steps) == {(0, 0)}


@pytest.mark.parametrize("preset", EVIDENCE_PRESETS)
def test_a_step_with_evidence_makes_one_upload(preset, steps, monkeypatch):
    monkeypatch.setattr("pvgenome.training._evidence_task._FEWEST_STEPS", 4)
    library = write_fasta("library.fa", element_records(150))
    model = pvgenome.train(library, config=preset, overrides=SMALL, epochs=1, report=False)
    assert set(steps) == {(1, 0)}
    pd.testing.assert_frame_equal(model.predict(library), on_cpu(model).predict(library), atol=1e-4)


def test_a_step_of_the_locator_makes_one_upload(motif_set, steps, monkeypatch):
    monkeypatch.setattr("pvgenome.training._locator_task._SEARCHES", 0)
    background = write_fasta("background.fa", [("chr", dna(5000))])
    pvgenome.train(motif_set, overrides=TINY | {"locator_steps": 3}, epochs=1, background=background, report=False)
    assert set(steps) == {(0, 0), (1, 0)}


def on_cpu(model):
    return pvgenome.load(model.path, device="cpu")


def test_a_resumed_run_ends_as_an_unbroken_one_and_its_model_serves_on_a_cpu(motif_set):
    options = {"overrides": TINY, "epochs": 2, "progress": False}
    whole = pvgenome.train(motif_set, out="whole", **options)
    stop_after_one_epoch(motif_set, out="broken", **options)
    resumed = pvgenome.train(motif_set, out="broken", resume=True, **options)
    assert resumed.path.read_bytes() == whole.path.read_bytes()
    assert (whole.network.device.type, Path("whole/report.html").exists()) == (DEVICE.type, True)
    tuned = pvgenome.train(motif_set, init=whole, freeze=["blocks"], epochs=1, **QUIET)
    saved = pvgenome.load(tuned.save("tuned.safetensors"), device="cpu")
    pd.testing.assert_frame_equal(tuned.predict([dna(50)]), saved.predict([dna(50)]), atol=1e-4)


@pytest.mark.parametrize("name", ["SINEs", "TEs"])
def test_predict_embed_and_explain_agree_with_the_cpu(name):
    model, texts = pvgenome.load(name), pvgenome.load_dataset("bundled:SINEs").sequence[:4].tolist()
    calls = [lambda own: own.predict(texts), lambda own: own.embed(texts), lambda own: own.explain([texts[0][:40]])]
    calls += [lambda own: own.explain([texts[0][:40]], method="ig")] * (name == "SINEs")
    cpu = on_cpu(model)
    for call in calls:
        pd.testing.assert_frame_equal(call(model), call(cpu), atol=2e-3)
    assert model.motifs() == pytest.approx(cpu.motifs(), abs=1e-4)


def test_annotate_agrees_with_the_cpu():
    model = pvgenome.load("TEs")
    found, expected = (
        own.annotate(EXAMPLES / "genome.fa.gz", name).repeats for own, name in ((model, "a"), (on_cpu(model), "b"))
    )
    assert len(expected)
    pd.testing.assert_frame_equal(found, expected, atol=1e-2)
