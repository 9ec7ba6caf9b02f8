"""The setting ``compile``, with backends that are quick and need no C++ compiler."""

import logging

import pytest
import torch
from samples import TINY_FLAGS
from torch import nn
from torch._dynamo.backends.common import aot_autograd
from torch.testing import assert_close

from pvgenome.config import resolve
from pvgenome.model import Network, Tracks
from pvgenome.planning import find_ranks
from pvgenome.training import Checkpoint, Task, fit, launched
from pvgenome.training._compiled import CompiledStep

pytestmark = pytest.mark.slow


@pytest.fixture
def use_backend(monkeypatch):
    torch.compiler.reset()
    compile_with = torch.compile
    return lambda backend: monkeypatch.setattr(
        torch, "compile", lambda function, options, **named: compile_with(function, backend=backend, **named)
    )


class Regression(Task):
    statistics_batches = 0

    def __init__(self, config, dropout):
        torch.manual_seed(0)
        layers = nn.Linear(3, 6, bias=False), nn.BatchNorm1d(6), nn.Dropout(dropout), nn.Linear(6, 1)
        self.network = nn.Sequential(*layers)
        self.config, self.epoch_steps = config.training, [4, 4]

    def batches(self, epoch):
        generator = torch.Generator().manual_seed(epoch)
        return ((torch.randn(rows, 3, generator=generator),) for rows in (128, 128, 127, 127))

    def loss(self, batch):
        return nn.functional.mse_loss(self.network(batch[0]), batch[0][:, :1])


def trained(compiled, dropout=0.3):
    config = resolve("default", {"learning_rate": 0.1, "compile": compiled})
    checkpoint = Checkpoint(config, "")
    with launched(find_ranks(1, 1), torch.device("cpu")) as fabric:
        fit(Regression(config, dropout), checkpoint, fabric, lambda: None, progress=False)
    return checkpoint.weights


def unchanged(graph, inputs):
    return graph.forward


def broken(graph, inputs):
    raise RuntimeError("no C++ compiler\nand many more lines")


def changing(change):
    return lambda graph, inputs: lambda *arguments: [x if x is None else change(x) for x in graph(*arguments)]


def warnings_in(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno >= logging.WARNING]


def test_one_graph_serves_all_steps_and_gives_the_plain_result(use_backend, caplog):
    graphs, passes = [], []

    def counting(graph, inputs):
        graphs.append(graph)
        return lambda *arguments: passes.append(1) or graph(*arguments)

    use_backend(aot_autograd(fw_compiler=counting, bw_compiler=unchanged))
    assert_close(trained(True), trained(False))
    assert (len(graphs), len(passes), warnings_in(caplog)) == (1, 1 + 8, [])


@pytest.mark.parametrize(
    ("backend", "cause"),
    [
        (broken, "no C++ compiler"),
        (aot_autograd(fw_compiler=unchanged, bw_compiler=broken), "no C++ compiler"),
        (changing(lambda x: 2 * x), "error of the loss"),
        (aot_autograd(fw_compiler=unchanged, bw_compiler=changing(lambda x: -x)), "error of the gradients is 200"),
        (changing(lambda x: x * torch.nan), "error of the loss is nan"),
    ],
    ids=["forward", "backward", "wrong loss", "wrong gradients", "not finite"],
)
def test_a_failure_costs_one_line_and_leaves_the_plain_run(use_backend, caplog, capfd, backend, cause):
    use_backend(backend)
    assert_close(trained(True), trained(False), atol=0, rtol=0)
    (line,) = warnings_in(caplog)
    assert ("plain PyTorch" in line, cause in line, "\n" in line) == (True, True, False)
    assert capfd.readouterr().err.strip() == ""


def test_a_backward_pass_that_fails_in_a_later_step_is_repeated_plainly(use_backend, caplog):
    def failing_later(graph, inputs):
        outcomes = iter([unchanged] * 4 + [broken])
        return lambda *arguments: next(outcomes)(graph, inputs)(*arguments)

    use_backend(aot_autograd(fw_compiler=unchanged, bw_compiler=failing_later))
    assert_close(trained(True, dropout=0)["0.weight"], trained(False, dropout=0)["0.weight"])
    assert len(warnings_in(caplog)) == 1


@pytest.mark.parametrize("preset", ["default", "TEs"])
def test_a_network_compiles_once_for_any_rows_and_lengths(use_backend, caplog, preset):
    graphs, network = [], Network(resolve(preset, {"widths": [8], "window": 256}).model, 2, 2)
    use_backend(lambda graph, inputs: graphs.append(graph) or graph.forward)

    def step(batch):
        network.zero_grad()
        bins = batch[1] // 20
        values = torch.randint(99, (int(bins.sum()), network.evidence.width)).byte() if network.evidence else None
        loss = (network(*batch, tracks=None if values is None else Tracks(values, bins)) - 1).square().mean()
        loss.backward()
        return loss.detach()

    torch.manual_seed(0)
    compiled = CompiledStep(step, network, "float32")
    for rows, width in [(128, 128), (127, 128), (127, 160)]:
        compiled((torch.randint(4, (rows, width), dtype=torch.uint8), torch.randint(40, width, (rows,))))
    assert (len(graphs), warnings_in(caplog)) == (1, [])


def test_the_command_compiles_only_when_asked(use_backend, cli, motif_set):
    use_backend(broken)
    command = "train", "--dataset", motif_set, "--epochs", 1, "--device", "cpu", *TINY_FLAGS
    assert "ompiling" not in cli(*command, "--out", "plain").err
    outcome = cli(*command, "--set", "compile=true", "--out", "compiled")
    assert (outcome.status, outcome.err.count("Compiling failed"), "Traceback" in outcome.err) == (0, 1, False)
