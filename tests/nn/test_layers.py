import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close

from pvgenome import geometry, nn

STATISTICS = ["centroid", "frechet", "tangent", "euclidean"]

# How to make each layer from keyword arguments, and the shape of its input.
LAYERS = {
    "mlr": (lambda **k: nn.PVMLR(3, 2, **k), (5, 3)),
    "fc": (lambda **k: nn.PVLinear(3, 2, activation="tanh", bias=True, **k), (5, 3)),
    "tangent fc": (lambda **k: nn.TangentLinear(3, 2, **k), (5, 3)),
    "conv1d": (lambda **k: nn.PVConv1d(3, 2, 3, padding=1, bias=True, **k), (2, 3, 4)),
    "conv2d": (lambda **k: nn.PVConv2d(2, 2, 2, **k), (2, 2, 3, 3)),
    "activation": (lambda **k: nn.TangentActivation("tanh", **k), (5, 3)),
    "tangent bn": (lambda **k: nn.TangentBatchNorm(3, **k), (5, 3)),
    **{f"gyrobn {s}": (lambda s=s, **k: nn.GyroBatchNorm(3, statistics=s, **k), (5, 3)) for s in STATISTICS},
}


@pytest.fixture(autouse=True)
def seeded_doubles():
    torch.manual_seed(0)
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


def disturbed(layer):
    with torch.no_grad():
        for parameter in layer.parameters():
            parameter += 0.3 * torch.randn_like(parameter)
    return layer


@pytest.mark.parametrize("name", LAYERS)
def test_every_parameter_and_the_curvature_get_a_gradient_at_their_initial_values(name):
    make, shape = LAYERS[name]
    layer = make(curvature=nn.Curvature(0.5))
    output = layer(torch.randn(shape))
    (output * torch.randn_like(output)).sum().backward()
    gradients = {key: parameter.grad.abs().max() for key, parameter in layer.named_parameters()}
    assert "curvature.raw" in gradients
    assert min(gradients.values()) > 1e-6, gradients


@pytest.mark.parametrize("offset", [0, 3])
@pytest.mark.parametrize("name", LAYERS)
def test_gradients_match_finite_differences(name, offset):
    make, shape = LAYERS[name]
    layer = disturbed(make(curvature=nn.Curvature(0.5)))
    names, parameters = zip(*layer.named_parameters(), strict=True)
    x = torch.randn(shape)

    def call(x, *values):
        return torch.func.functional_call(layer, dict(zip(names, values, strict=True)), x)

    assert torch.autograd.gradcheck(call, ((x - x.mean(0) + offset).requires_grad_(), *parameters))


def test_a_shared_curvature_gets_the_sum_of_its_layers_gradients():
    def stack(curvatures):
        torch.manual_seed(1)
        kinds = [lambda **k: nn.PVLinear(3, 3, **k), lambda **k: nn.GyroBatchNorm(3, **k), LAYERS["mlr"][0]]
        layers = [disturbed(kind(curvature=1.0)) for kind in kinds]
        for layer, curvature in zip(layers, curvatures, strict=True):
            layer.curvature = curvature
        torch.nn.Sequential(*layers)(torch.randn(6, 3)).square().sum().backward()

    shared, separate = nn.Curvature(0.5), [nn.Curvature(0.5) for _ in range(3)]
    stack([shared] * 3)
    stack(separate)
    assert all(curvature.raw.grad != 0 for curvature in separate)
    assert_close(shared.raw.grad, sum(curvature.raw.grad for curvature in separate))


def test_a_fixed_curvature_is_no_parameter():
    curvature = nn.Curvature(0.25, learnable=False)
    assert not list(curvature.parameters())
    assert pytest.approx(-0.25) == curvature.K
    with pytest.raises(ValueError, match="c = -K"):
        nn.Curvature(-1.0)


def test_near_zero_curvature_gives_the_euclidean_layers():
    x, flat = torch.randn(7, 3), {"curvature": 2e-8}

    def same(got, want):
        assert_close(got, want, atol=1e-5, rtol=1e-5)

    head = disturbed(nn.PVMLR(3, 2, **flat))
    same(head(x), x @ head.z.T - head.r * head.z.norm(dim=1))
    fc = disturbed(nn.PVLinear(3, 2, activation="relu", bias=True, **flat))
    same(fc(x), (x @ fc.z.T - fc.r * fc.z.norm(dim=1)).relu() + fc.bias)
    conv = disturbed(nn.PVConv1d(7, 2, 2, padding=1, **flat))
    same(conv(x), functional.conv1d(x, conv.z, -conv.r * conv.z.flatten(1).norm(dim=1), padding=1))
    tangent = disturbed(nn.TangentLinear(3, 2, **flat))
    same(tangent(x), functional.linear(x, tangent.weight, tangent.bias))
    same(nn.TangentBatchNorm(3, **flat)(x), torch.nn.BatchNorm1d(3)(x))
    for statistics in STATISTICS:
        norm = disturbed(nn.GyroBatchNorm(3, statistics=statistics, **flat))
        same(norm(x), norm.beta + norm.gamma * (x - x.mean(0)) / (x.var(0, correction=0).sum() + 1e-5).sqrt())


def test_a_convolution_is_the_fc_layer_of_each_window():
    conv = disturbed(nn.PVConv1d(3, 4, 3, stride=2, padding=1, activation="tanh", bias=True, curvature=0.6))
    fc = nn.PVLinear(9, 4, activation="tanh", bias=True, curvature=0.6)
    fc.load_state_dict({**conv.state_dict(), "z": conv.z.flatten(1)})
    x = torch.randn(2, 3, 9)
    windows = functional.pad(x, (1, 1)).unfold(-1, 3, 2).transpose(1, 2).flatten(2)
    assert_close(conv(x), fc(windows).mT)


def test_pooling_between_the_halves_of_a_convolution_equals_pooling_after_it():
    conv = nn.PVConv1d(3, 4, 3, curvature=0.6).requires_grad_(False)
    conv.r.copy_(torch.tensor([1.0, -1.0, 0.5, 2.0]))
    x = torch.randn(2, 3, 22) * torch.rand(2, 1, 22) * 3
    assert_close(conv.to_points(functional.max_pool1d(conv.sinh_distances(x), 4)), functional.max_pool1d(conv(x), 4))


def test_gyrobn_gives_its_output_the_learned_mean_and_spread():
    norm = disturbed(nn.GyroBatchNorm(4, statistics="frechet", steps=50, eps=0, curvature=0.7)).requires_grad_(False)
    output = norm(torch.randn(64, 4) + 5)
    centre = geometry.exp0(norm.beta, 0.7)
    assert_close(geometry.frechet_mean(output, 0.7, steps=50), centre)
    assert_close(geometry.dist(centre, output, 0.7).square().mean(), norm.gamma**2)


@pytest.mark.parametrize("statistics", STATISTICS)
def test_gyrobn_running_statistics_converge_to_those_of_a_repeated_batch(statistics):
    norm, x = nn.GyroBatchNorm(4, statistics=statistics, momentum=0.5), torch.randn(16, 4) + 2
    for _ in range(40):
        in_training = norm(x)
    assert_close(norm.eval()(x[:3]), in_training[:3])


def test_gyrobn_running_mean_moves_along_the_geodesic():
    norm, x = nn.GyroBatchNorm(4, curvature=2.0), torch.randn(16, 4) + 2
    norm(x)
    assert_close(norm.running_mean, geometry.scalar_mul(0.1, geometry.centroid(x, 2.0), 2.0))


@pytest.mark.parametrize("name", [name for name in LAYERS if "bn" in name])
def test_masked_points_are_left_out_of_the_statistics(name):
    x, mask = torch.randn(2, 3, 6), torch.arange(6) < torch.tensor([[6], [2]])
    make = LAYERS[name][0]
    assert_close(make(dim=1)(x, mask).mT[mask], make()(x.mT[mask]))
