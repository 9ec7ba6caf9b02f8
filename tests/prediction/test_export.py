import json
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, RuntimeException
from samples import FILES, dna, onehot

import pvgenome


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SINEs", "format1/paper", "format1/euclidean", "format2/library", "format2/busemann"])
def test_onnx_runtime_gives_pytorchs_results_at_any_batch_and_length(cli, tmp_path, name):
    model = pvgenome.load(name if name == "SINEs" else FILES / name)
    outcome = cli("export", "--model", model.path, "-o", "model.onnx")
    assert (outcome.status, outcome.out, len(outcome.err.splitlines())) == (0, "", 2)
    assert [path.name for path in tmp_path.iterdir()] == ["model.onnx"]
    onnx.checker.check_model("model.onnx")
    assert sys.prefix.encode() not in (tmp_path / "model.onnx").read_bytes()

    session, window = onnxruntime.InferenceSession("model.onnx"), model.network.window
    assert session.get_inputs()[0].shape == ["batch", 4, "length"]
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == model.classes
    pooled = model.network.config.readout == "pool"
    for rows, length in [(1, 20), (5, 37), (2, min(window, 600)), *[(3, 1100)] * pooled]:
        x = torch.cat([onehot("NN" + dna(length - 2, seed)) for seed in range(rows)])
        with torch.no_grad():
            expected = model.network(x), model.network(x).softmax(-1), model.network.embed(x)
        results = session.run(None, {"one_hot": x.numpy()})
        for theirs, ours, relative in zip(results, expected, [0, 0, 1e-4], strict=True):  # coordinates can be huge
            np.testing.assert_allclose(theirs, ours, relative, 1e-4)
    if not pooled:
        with pytest.raises((Fail, InvalidArgument, RuntimeException)):
            session.run(None, {"one_hot": onehot(dna(window + 1)).numpy()})


def test_mistakes_are_refused(cli, trained, monkeypatch):
    assert cli("export", "--model", trained.path, "-o", trained.path).refused("overwritten")
    assert cli("export", "--model", "SINEs", "-o", "-").refused("model.onnx")
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    assert cli("export", "--model", "SINEs", "-o", "model.onnx").refused("pip install")
