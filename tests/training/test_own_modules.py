"""A researcher's own layers and modules in ``train``, in model files and in fine-tuning."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from samples import TINY, dna, stop_after_one_epoch, with_motif, write_motif_set
from torch.testing import assert_close

import pvgenome
from pvgenome import InputError, nn

pytestmark = pytest.mark.slow

TEXTS = [with_motif(50, 5001), dna(41, 5002), dna(60, 5003)]
QUIET = {"device": "cpu", "progress": False, "report": False}


class Gated(nn.PVLinear):
    def __init__(self, *sizes, **options):
        super().__init__(*sizes, **options)
        self.gate = torch.nn.Parameter(torch.zeros(self.out_features))

    def forward(self, x):
        return super().forward(x) * self.gate.sigmoid()


def gated(network):
    network.fc = Gated(network.fc.in_features, 5, curvature=network.fc.curvature)
    network.head = nn.BusemannMLR(5, network.num_classes, curvature=network.fc.curvature)
    return network


class Small(torch.nn.Module):
    def __init__(self, classes):
        super().__init__()
        self.conv, self.norm = torch.nn.Conv1d(4, 16, 9), torch.nn.BatchNorm1d(16)
        self.head = nn.PVMLR(16, classes, curvature=nn.Curvature(0.3))

    def forward(self, x):
        return self.head(self.norm(self.conv(x).amax(-1)))


class Counting(torch.nn.Linear):
    def forward(self, x, lengths):
        return super().forward(x.sum(-1) / lengths.unsqueeze(1))


@pytest.fixture(scope="module")
def new_set(tmp_path_factory):
    folder = write_motif_set(tmp_path_factory.mktemp("sets") / "other", train=60)
    for path in folder.iterdir():  # so that no record is one that ``trained`` has learned
        table = pd.read_csv(path)
        table.assign(sequence="T" + table.sequence).to_csv(path, index=False)
    return folder


@pytest.mark.parametrize(("network", "dimensions"), [(gated, 5), (Small, 16), (Small(2), 16)])
def test_it_is_trained_resumed_reported_and_loaded_only_with_its_code(network, dimensions, motif_set, cli):
    options = {"network": network, "overrides": TINY, "epochs": 8, "device": "cpu", "progress": False}
    model = pvgenome.train(motif_set, out="whole", **options)
    assert model.info["scores"]["test"] > 0.7
    assert "The test records in the disk" in Path("whole/report.html").read_text(encoding="utf-8")
    stop_after_one_epoch(motif_set, out="broken", **options)
    assert cli("train", "--dataset", motif_set, "--out", "broken", "--resume").refused("network=")
    with pytest.raises(InputError, match="other layers"):
        pvgenome.train(motif_set, out="broken", resume=True, **options | {"network": Counting(4, 2)})
    resumed = pvgenome.train(motif_set, out="broken", resume=True, report=False, **options)
    assert resumed.path.read_bytes() == model.path.read_bytes()

    assert cli("predict", motif_set / "test.csv", "--model", "whole").refused("no code", "network=")
    with pytest.raises(InputError, match="do not fit that network"):
        pvgenome.load("whole", network=Counting(4, 2))
    loaded = pvgenome.load("whole", network=network, device="cpu")
    alone = pd.concat([loaded.predict([text]) for text in TEXTS], ignore_index=True)
    pd.testing.assert_frame_equal(model.predict(TEXTS).drop(columns="id"), alone.drop(columns="id"), atol=1e-5)
    points = loaded.embed(TEXTS)
    assert points.filter(like="pv_").shape == (3, dimensions)
    assert points.curvature[0] == pytest.approx(pd.read_csv("whole/history.csv").iloc[loaded.info["epoch"] - 1, -1])
    for method in ("ism", "ig"):
        assert loaded.explain(TEXTS[:1], method=method).importance.abs().max() > 0


def test_each_fold_gets_a_fresh_copy_and_a_module_needs_no_embedding(motif_set):
    module = Counting(4, 2)
    before = module.weight.clone()
    result = pvgenome.cross_validate(motif_set, folds=2, network=module, overrides={"epochs": 1}, progress=False)
    assert (len(result.calls), torch.equal(module.weight, before)) == (360, True)
    model = pvgenome.load(min(result.folder.glob("*/")), network=module, device="cpu")
    expected = model.network.module(torch.eye(4).repeat(1, 1, 6), torch.tensor([24])) / model.info["temperature"]
    assert model.predict(["ACGT" * 6]).filter(like="p_").iloc[0].tolist() == pytest.approx(
        expected.softmax(1)[0].tolist()
    )
    with pytest.raises(InputError, match="'head'"):
        model.embed(TEXTS)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"network": Small(3)}, r"\(2, 3\), and it must be \(2, 2\)"),
        ({"network": lambda network: None}, "must return the network"),
        ({"network": "Small"}, "takes a torch module"),
        ({"freeze": ["block"]}, "blocks"),
        ({"freeze": ["*"]}, "nothing can be learned"),
    ],
)
def test_a_mistake_leaves_no_run(motif_set, options, message):
    with pytest.raises(InputError, match=message):
        pvgenome.train(motif_set, overrides=TINY, out="run", **options, **QUIET)
    assert not Path("run").exists()


def test_the_curvature_does_not_depend_on_the_type_of_the_head(trained):
    model = pvgenome.load(trained.path, device="cpu")
    before, head = model.embed(TEXTS, chart="poincare"), model.network.head
    model.network.head = torch.nn.Sequential(torch.nn.Dropout(), head).eval()
    pd.testing.assert_frame_equal(model.embed(TEXTS, chart="poincare"), before)
    model.network.head = torch.nn.Sequential(nn.PVMLR(8, 2, curvature=2.0))
    assert model.embed(TEXTS).curvature[0] == pytest.approx(-2)
    model.network.head = torch.nn.Sequential(nn.Exp0(curvature=head.curvature), head)
    with pytest.raises(InputError, match="embedding_curvature"):
        model.embed(TEXTS)
    model.network.embedding_curvature = 0
    assert model.embed(TEXTS).curvature[0] == 0


def test_save_keeps_what_was_changed_and_drops_the_old_temperature(trained, motif_set):
    model, temperature = pvgenome.load(trained.path, device="cpu"), trained.info["temperature"]
    assert temperature != 1
    assert model.save("same.safetensors").read_bytes() == trained.path.read_bytes()
    points = torch.ones(2, 8)
    assert_close(model.network.train().classify(points), temperature * model.network.eval().classify(points))
    with torch.no_grad():
        model.network.double().head.z.mul_(0.5)
    saved = pvgenome.load(model.save("halved.safetensors"), device="cpu")
    assert (saved.info["temperature"], saved.info["scores"], "changed since" in str(saved)) == (1, {}, True)
    model.network.float()
    pd.testing.assert_frame_equal(saved.predict(TEXTS), model.predict(TEXTS))
    assert model.calibrate(motif_set) == pytest.approx(max(temperature / 2, 0.25), abs=0.01)

    gated(model.network)
    model.save("gated.safetensors")
    with pytest.raises(InputError, match="network="):
        pvgenome.load("gated.safetensors")
    loaded = pvgenome.load("gated.safetensors", network=gated, device="cpu")
    pd.testing.assert_frame_equal(loaded.predict(TEXTS), model.predict(TEXTS), atol=1e-5)
    with pytest.raises(InputError, match="another name"):
        model.save(trained.path)


@pytest.mark.parametrize("head", ["pv", "busemann", "euclidean"])
def test_frozen_layers_compute_what_they_did_under_a_head_of_any_family(trained, new_set, head):
    model = pvgenome.load(trained.path, device="cpu")
    with torch.no_grad():
        model.network.fc.r.add_(0.1)  # which the file lacks
    tuned = pvgenome.train(new_set, init=model, freeze=["blocks", "fc"], overrides={"head": head}, epochs=12, **QUIET)
    codes = torch.randint(4, (3, 50), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
    assert_close(tuned.network.embed(codes), model.network.embed(codes), rtol=0, atol=0)
    assert tuned.info["scores"]["test"] > 0.7
    assert all(weight.requires_grad for weight in model.network.parameters())


def test_a_changed_network_keeps_its_shape_and_what_it_has_learned(trained, new_set, motif_set):
    network = gated(pvgenome.load(trained.path, device="cpu").network)
    model = pvgenome.train(new_set, network=network, epochs=1, **QUIET)
    assert model.info["config"]["model"]["widths"] == TINY["widths"]
    assert np.isin(trained.network.learned, model.network.learned).all()
    again = pvgenome.train(new_set, init=model, freeze=["fc"], epochs=1, **QUIET)
    assert torch.equal(again.network.fc.gate, model.network.fc.gate)


def test_fine_tuning_fits_a_temperature_of_its_own(new_set, motif_set):
    model = pvgenome.train(motif_set, overrides=TINY | {"temperature": 3.3}, epochs=1, **QUIET)
    assert pvgenome.train(new_set, init=model, epochs=1, **QUIET).info["temperature"] != 3.3
