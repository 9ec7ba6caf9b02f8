"""A network is ordinary modules: hooks, subclasses and swapped layers take effect, with or without the kernels."""

import copy
import subprocess
import sys

import pytest
import torch
from layer_samples import disturbed
from samples import TINY
from tangermeme.deep_lift_shap import deep_lift_shap, integrated_gradients_op
from torch.nn.functional import max_pool1d
from torch.testing import assert_close

from pvgenome import nn
from pvgenome.config._resolve import resolve
from pvgenome.model import Locator, Network, one_hot

both_paths = pytest.mark.parametrize("fused", [True, False], ids=["fused", "plain"])
CODES = torch.randint(4, (4, 40), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
CLOSE = {"rtol": 1e-4, "atol": 2e-5}


def build(preset="default", fused=True, **changes):
    torch.manual_seed(0)
    network = Network(resolve(preset, {"window": 40, "dropout": 0, "norm_scale": 1, **TINY, **changes}).model, 3)
    network.fused = fused
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.1 * torch.randn_like(parameter) * (parameter.dim() < 2)
    return network.eval()


def record(network):
    """Hook every layer. Each call leaves the layer, the tensors that the hook saw, and copies of them."""
    calls = {}
    for name, layer in network.named_modules():
        if name.count(".") == 2 or name in ("fc", "head"):

            def hook(layer, inputs, output, name=name):
                if inputs:
                    calls[name] = (inputs[0], output), (inputs[0].clone(), output.clone())

            layer.register_forward_hook(hook)
    return calls


@both_paths
@pytest.mark.parametrize("preset", ["default", "euclidean", "paper", "poincare", "busemann", "hcnn-s"])
def test_hooks_see_each_layers_true_input_and_output_and_change_no_logit(preset, fused):
    network = build(preset, fused)
    reference, expected = copy.deepcopy(network).double(), build(preset)(CODES)
    calls = record(network)
    with torch.no_grad():
        assert_close(network(CODES), expected, **CLOSE)
    layers = {f"blocks.{index}.{name}" for index in range(2) for name, _ in network.blocks[index].named_children()}
    assert set(calls) == layers | {"fc", "head"}
    assert_close(calls["blocks.0.lift"][0][0][:4], one_hot(CODES, torch.float32))
    for name, (seen, copies) in calls.items():
        assert_close(seen, copies, rtol=0, atol=0)
        assert_close(seen[1], reference.get_submodule(name)(seen[0].double()).float(), **CLOSE)


@pytest.mark.parametrize(
    ("preset", "name"),
    [("default", "conv"), ("default", "norm"), ("euclidean", "norm"), ("paper", "conv"), ("paper", "norm.norm")],
)
def test_nothing_overwrites_what_a_lone_hook_holds(preset, name):
    network, held = build(preset), []
    layer = network.blocks[0].get_submodule(name)
    layer.register_forward_hook(lambda layer, inputs, output: held.extend([output, output.clone()]))
    with torch.no_grad():
        network(CODES)
    assert torch.equal(*held)


@both_paths
def test_a_hook_on_a_convolution_can_switch_off_a_filter(fused):
    network, expected = build(fused=fused), build()
    network.blocks[0].conv.register_forward_hook(lambda layer, inputs, y: y.index_fill(1, torch.tensor(2), 0))
    with torch.no_grad():
        expected.blocks[0].conv.z[2] = 0
    assert_close(network(CODES), expected(CODES), **CLOSE)
    assert not torch.allclose(network(CODES), build()(CODES), **CLOSE)


@pytest.mark.parametrize("kind", ["forward_pre_hook", "full_backward_hook", "full_backward_pre_hook"])
def test_the_other_kinds_of_hook_fire_on_a_convolution(kind):
    network, calls = build(), []
    getattr(network.blocks[1].conv, f"register_{kind}")(lambda *arguments: calls.append(kind))
    network(CODES).sum().backward()
    assert calls == [kind]


def test_global_hooks_and_a_locators_hooks_fire_on_convolutions():
    locator, seen = Locator(resolve("default", TINY).model), []
    with torch.nn.modules.module.register_module_forward_hook(lambda layer, inputs, output: seen.append(type(layer))):
        locator(CODES)
    assert seen.count(nn.PVConv1d) == 2


@both_paths
@pytest.mark.parametrize(
    ("preset", "name"),
    [
        *(("default", name) for name in ("blocks.0.conv", "blocks.1.conv", "blocks.0.norm", "fc", "head")),
        *(("paper", name) for name in ("blocks.0.norm", "blocks.0.activation")),
        ("euclidean", "blocks.0.conv"),
        ("poincare", "blocks.0.lift"),
    ],
)
def test_a_subclass_that_overrides_forward_is_called(preset, name, fused):
    network, hooked = build(preset, fused), build(preset, False)
    layer = network.get_submodule(name)

    class Flipped(type(layer)):
        def forward(self, x):
            return super().forward(x).flip(1)

    layer.__class__ = Flipped
    hooked.get_submodule(name).register_forward_hook(lambda layer, inputs, output: output.flip(1))
    assert_close(network(CODES), hooked(CODES), **CLOSE)
    assert not torch.allclose(network(CODES), build(preset)(CODES), **CLOSE)


def test_the_bias_of_a_fused_pvlinear_counts_and_gets_its_gradient():
    network = build()
    network.fc = nn.PVLinear(16, 8, bias=True, curvature=network.fc.curvature)
    torch.nn.init.normal_(network.fc.bias, std=0.2)
    network.fused = True
    reference = copy.deepcopy(network).double()
    for each in (network, reference):
        each(CODES).square().sum().backward()
    assert reference.fc.bias.grad.abs().min() > 0
    assert_close(network.fc.bias.grad, reference.fc.bias.grad.float(), **CLOSE)


@pytest.mark.parametrize(
    "options",
    [{"padding": 4, "bias": True}, {"padding": 8, "dilation": 2}, {"padding": 4, "groups": 2}, {"padding": "same"}, {}],
    ids=str,
)
def test_a_swapped_in_convolution_keeps_its_options(options):
    block = build(norm="none").blocks[0]
    block.conv = disturbed(nn.PVConv1d(4, 16, 9, **options))
    expected = max_pool1d(block.conv(one_hot(CODES, torch.float32)), 4).relu()
    nn.set_fused(block)
    assert_close(block(CODES)[0], expected, **CLOSE)


def test_a_hook_changes_no_logit_where_a_poincare_filter_has_a_negative_length():
    network = build("poincare")
    assert (network.blocks[0].conv.length < 0).any()
    expected = network(CODES, torch.tensor([40, 21, 30, 33]))
    record(network)
    assert_close(network(CODES, torch.tensor([40, 21, 30, 33])), expected, **CLOSE)


@both_paths
@pytest.mark.filterwarnings("ignore:Convergence deltas")
def test_tangermemes_deep_lift_sums_to_the_change_in_the_logit(fused):
    """It does so only if its hook has replaced the gradient of every nonlinear layer."""
    network, x = build("paper", fused, pools=[1, 1]), one_hot(CODES, torch.float32)
    kinds = nn.PVConv1d, nn.TangentBatchNorm, nn.TangentActivation, nn.PVLinear, nn.PVMLR
    logits = network(x)[:, 0].detach()

    def error(kinds):
        rules = dict.fromkeys(kinds, integrated_gradients_op(K=32))
        options = {"additional_nonlinear_ops": rules, "raw_outputs": True, "device": "cpu"}
        multipliers = deep_lift_shap(network, x[:2], references=x[2:, None], **options)[:, 0]
        return ((multipliers * (x[:2] - x[2:])).sum((1, 2)) - (logits[:2] - logits[2:])).abs().max()

    assert error(kinds) < 1e-5
    assert error(kinds[1:]) > 0.05


def test_with_fused_off_the_weights_have_second_derivatives():
    network = build(fused=False).train()
    assert not network.fused
    weights = network.blocks[0].conv.z

    def second_derivative(network, weights):
        (first,) = torch.autograd.grad(network(CODES).square().sum(), weights, create_graph=True)
        return torch.autograd.grad(first.square().sum(), weights)[0].float()

    reference = copy.deepcopy(network).double()
    expected = second_derivative(reference, reference.blocks[0].conv.z)
    assert_close(second_derivative(network, weights), expected, rtol=0, atol=1e-4 * expected.abs().max())


@pytest.mark.slow
def test_numba_loads_only_when_a_layer_is_fused():
    script = """
import sys, torch
from pvgenome import model, nn
layer = nn.PVLinear(3, 2)
layer(torch.ones(1, 3))
print("numba" in sys.modules)
nn.set_fused(layer)
layer(torch.ones(1, 3))
print("numba" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False", "True"]
