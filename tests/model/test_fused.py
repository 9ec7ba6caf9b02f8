"""The fused float32 path has the values and gradients of plain PyTorch in float64."""

import copy

import pytest
import torch
from element_samples import EVIDENCE_VARIANTS, PLAIN_PRESETS, with_tables
from layer_samples import LAYERS, STATISTICS, disturbed
from samples import TINY, dna
from torch.testing import assert_close

from pvgenome import nn
from pvgenome.config._resolve import resolve
from pvgenome.model._network import Network
from pvgenome.model._rows import max_pool, one_hot

WIDTH = 45  # whole lanes, and some over
SIZES = [0, 1e-12, 1e-3, 1, 1e3, 1e7, 3e14]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def switched(layer, fused=True):
    layer = copy.deepcopy(layer)
    nn.set_fused(layer, fused)
    return layer


def agree(layer, x, call, tolerance=2e-5, gradient_tolerance=1e-3):
    """Compare ``call(layer, x)``, its gradients, and the statistics that it leaves."""
    results = []
    for fused, dtype in ((True, torch.float32), (False, torch.float64)):
        twin = switched(layer, fused).to(dtype)
        given = x.to(dtype, copy=True).requires_grad_() if x.is_floating_point() else x
        y = call(twin, given)
        upstream = torch.randn(y.shape, generator=torch.Generator().manual_seed(1)).to(dtype)
        leaves = dict(twin.named_parameters()) | ({"x": given} if given.requires_grad else {})
        grads = torch.autograd.grad(y, list(leaves.values()), upstream / y.detach().abs().max().clamp_min(1))
        results.append(({"y": y, **dict(twin.named_buffers())}, dict(zip(leaves, grads, strict=True))))
    (values, grads), (true_values, true_grads) = results
    with torch.no_grad():
        assert_close(
            call(switched(layer), x),
            values["y"],
            rtol=0,
            atol=1e-5 * values["y"].abs().max().item(),
        )
    for name, want in true_values.items():
        assert (values[name] - want).abs().max() <= tolerance * want.abs().max() + 1e-30, name
    # A gradient that nearly cancels, as the curvature's can, is held to the scale of the others.
    floor = 1e-2 * max(grad.abs().max() for name, grad in true_grads.items() if name != "x")
    for name, want in true_grads.items():
        scale = want.abs().max() + (0 if name == "x" else floor)
        assert (grads[name] - want).abs().max() <= gradient_tolerance * scale + 1e-15, name


def run(layer, x):
    return layer(x)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("activation", ["none", "relu", "tanh", None])
def test_fc_and_head(activation, size):
    k = {"curvature": nn.Curvature(0.5)}
    layer = nn.PVLinear(7, WIDTH, activation=activation, **k) if activation else nn.PVMLR(7, WIDTH, **k)
    with torch.no_grad():
        layer.r.normal_(std=0.3)
        layer.z.mul_(0.5)[3] = 0
    agree(layer, size * torch.randn(9, 7), run, tolerance=1e-4)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("pool", [1, 3])
def test_convolution(pool, size):
    layer = nn.PVConv1d(5, WIDTH, 3, padding=1, curvature=nn.Curvature(2.0))
    with torch.no_grad():
        layer.r.normal_(std=min(0.3, size))  # a larger shift would make every pool a tie in float32
        layer.z.mul_(0.5)
    x, lengths = size * torch.randn(3, 5, 11), torch.tensor([11, 4, 1])

    def call(layer, x):
        if layer.fused and pool > 1:
            return layer.forward_pooled(x, lambda readings: max_pool(readings, lengths, pool))
        return max_pool(layer(x), lengths, pool)

    agree(layer, x, call, tolerance=1e-4)


@pytest.mark.parametrize("size", SIZES)
def test_gyro_bias(size):
    layer = nn.PVLinear(7, WIDTH, bias=True, curvature=nn.Curvature(0.5))
    with torch.no_grad():
        layer.z.mul_(0.5)
        layer.bias.normal_(std=0.2)
    agree(layer, size * torch.randn(9, 7), run, tolerance=1e-4)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("statistics", STATISTICS)
def test_gyrobn(statistics, training, size):
    layer = disturbed(nn.GyroBatchNorm(WIDTH, statistics=statistics, scale=0.7, dim=1, curvature=nn.Curvature(0.5)))
    layer(torch.randn(8, WIDTH))
    mask = torch.arange(6) < torch.tensor([[6], [2], [5]])
    agree(layer.train(training), size * torch.randn(3, WIDTH, 6), lambda layer, x: layer(x, mask))


@pytest.mark.parametrize(("centre", "spread"), [(1, 1e-2), (100, 1), (2000, 10)])
def test_gyrobn_of_a_tight_or_far_cluster(centre, spread):
    layer = disturbed(nn.GyroBatchNorm(5, curvature=nn.Curvature(1.0)))
    agree(layer, centre * torch.randn(5) + spread * torch.randn(16, 5), run, tolerance=1e-4)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("with_norm", [True, False])
@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_tangent_activation_and_norm(activation, with_norm, size):
    k = {"dim": 1, "curvature": nn.Curvature(0.5)}
    layers = torch.nn.ModuleList([nn.TangentActivation(activation, **k), disturbed(nn.TangentBatchNorm(5, **k))])

    def call(layers, x):
        if with_norm and layers[1].fused:
            return layers[1].forward_activated(x, None, activation)
        return layers[0](layers[1](x) if with_norm else x)

    agree(layers[: 1 + with_norm], size * torch.randn(3, 5, 6), call, tolerance=1e-4)


def test_values_past_the_cap_stay_finite_and_a_nan_stays_one():
    layer = nn.PVLinear(3, WIDTH, curvature=nn.Curvature(1.0))
    with torch.no_grad():
        layer.z.mul_(50)
    x = 1e7 * torch.randn(4, 3)
    x[0, 0] = torch.nan
    assert_close(switched(layer)(x), layer(x), rtol=1e-4, atol=0, equal_nan=True)
    assert switched(nn.GyroBatchNorm(3))(x).isnan().all()


NETWORKS = [(preset, {}) for preset in PLAIN_PRESETS if preset != "paper-code"] + [
    # With its own tiny weights, float32 has three digits of its gradients, in plain PyTorch too.
    ("paper-code", {"K": -0.01, "weight_std": 0.1}),
    *EVIDENCE_VARIANTS,
    ("default", {"activation": "inner"}),
    ("default", {**TINY, "lift": True, "activation": "tangent", "curvature": "per_layer"}),
    ("default", {"kernels": [1], "pools": [3], "widths": [WIDTH], "norm": "tangent", "head": "lorentz"}),
    ("default", {"kernels": [255], "widths": [3], "conv": "lorentz", "lift": True}),
]


def network_of(preset, changes):
    network = with_tables(Network(resolve(preset, {"window": 40, "dropout": 0, **changes}).model, 3, 3), [dna(40)])
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.1 * torch.randn_like(parameter) * (parameter.dim() < 2)
    return network


@pytest.mark.parametrize("padded", [True, False])
@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize(("preset", "changes"), NETWORKS)
def test_whole_networks(preset, changes, training, padded):
    network, codes = network_of(preset, changes), torch.randint(5, (6, 40), dtype=torch.uint8)
    lengths = torch.tensor([40, 20, 33, 27, 40, 39]) if padded else None
    network(codes, lengths)
    agree(network.train(training), codes, lambda network, x: network(x, lengths), 1e-4)


@pytest.mark.parametrize("shape", [(), (2, 1, 3), (0,)])
@pytest.mark.parametrize("name", [name for name in LAYERS if name.startswith(("PV", "Gyro", "Tangent"))])
def test_a_fused_layer_takes_any_leading_axes_and_leaves_its_input_alone(name, shape):
    layer, x = disturbed(LAYERS[name].make()).eval(), torch.randn(*shape, *LAYERS[name].row)
    given = x.clone()
    with torch.no_grad():
        assert_close(switched(layer)(given), layer(x), rtol=1e-4, atol=1e-5)
    assert torch.equal(given, x)


@pytest.mark.parametrize("kind", [nn.PVLinear, nn.PVMLR])
def test_a_fused_layer_reads_other_charts_and_gives_way_to_autocast_and_torch_func(kind):
    layer, x = disturbed(kind(3, 2, chart="poincare")), torch.rand(5, 3) / 2
    agree(layer, x, run)
    assert_close(torch.func.jacfwd(switched(layer))(x), torch.func.jacfwd(layer)(x))
    with torch.autocast("cpu", dtype=torch.bfloat16):
        assert_close(switched(layer)(x.bfloat16()), layer(x.bfloat16()), rtol=1e-4, atol=1e-5)


@pytest.mark.slow
def test_one_and_several_threads_agree():
    network, codes = network_of("default", TINY | {"widths": [70, 40]}), torch.randint(5, (64, 400), dtype=torch.uint8)
    threads, results = torch.get_num_threads(), []
    for count in (1, 3):
        torch.set_num_threads(count)
        logits = network(codes)
        results.append((logits, torch.autograd.grad(logits.square().mean(), list(network.parameters()))))
        assert torch.get_num_threads() == count
    torch.set_num_threads(threads)
    assert_close(*results, rtol=1e-4, atol=2e-5)


def test_codes_one_hot_and_soft_input_give_what_plain_pytorch_does():
    network, codes = network_of("default", TINY).eval(), torch.randint(5, (4, 40), dtype=torch.uint8)
    inputs = [codes, one_hot(codes, torch.float32).contiguous(), torch.rand(4, 4, 40), torch.ones(4, 4, 40)]
    fused = [network(x) for x in inputs]
    assert torch.equal(fused[0], fused[1])
    network.fused = False
    assert_close(fused, [network(x) for x in inputs], rtol=1e-4, atol=1e-5)


def test_hooks_second_derivatives_and_torch_func_still_work():
    network = network_of("default", TINY).eval()
    x, seen = one_hot(torch.randint(4, (2, 40), dtype=torch.uint8), torch.float32), []
    network.head.register_forward_hook(lambda layer, inputs, output: seen.append(output))
    assert torch.equal(network(x), seen.pop())
    assert_close(torch.vmap(network)(x.unsqueeze(1)).squeeze(1), network(x), rtol=1e-4, atol=1e-5)
    (slope,) = torch.autograd.grad(network(x.requires_grad_()).sum(), x, create_graph=True)
    assert torch.autograd.grad(slope.square().sum(), network.head.z)[0].abs().max() > 0


@pytest.mark.parametrize("fused", [True, False])
def test_a_row_of_weights_can_decay_to_0_with_finite_gradients(fused):
    network = switched(Network(resolve("paper", {"window": 40, "fc_width": 8}).model, 2), fused)
    codes, truth = torch.randint(4, (16, 40), dtype=torch.uint8), torch.arange(16) % 2
    for power in range(10, 47):
        for weight in network.parameters():
            if weight.dim() > 1:
                weight.detach()[0].normal_().mul_(10.0**-power)
        loss = torch.nn.functional.cross_entropy(network(codes), truth)
        assert all(grad.abs().max() < 100 for grad in torch.autograd.grad(loss, list(network.parameters()))), power
