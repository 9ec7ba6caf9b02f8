import math

import geoopt
import pytest
import torch
from layer_samples import LAYERS, STATISTICS, disturbed
from torch.nn import functional
from torch.testing import assert_close

from pvgenome import geometry, nn

pytestmark = pytest.mark.usefixtures("seeded_doubles")


def test_a_shared_curvature_gets_the_sum_of_its_layers_gradients():
    def stack(curvatures):
        torch.manual_seed(1)
        kinds = [lambda **k: nn.PVLinear(3, 3, **k), lambda **k: nn.GyroBatchNorm(3, **k), LAYERS["PVMLR"].make]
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


@pytest.mark.parametrize("name", [name for name in LAYERS if "BatchNorm" in name and "Lorentz" not in name])
def test_masked_points_are_left_out_of_the_statistics(name):
    x, mask = torch.randn(2, 3, 6), torch.arange(6) < torch.tensor([[6], [2]])
    masked, plain = LAYERS[name].make(dim=1), LAYERS[name].make()
    assert_close(masked(x, mask).mT[mask], plain(x.mT[mask]))
    assert_close(masked.state_dict(), plain.state_dict())


def test_lorentz_bn_weighs_sequences_alike_and_tracks_a_centroid():
    norm, x = nn.LorentzBatchNorm(3, curvature=0.7), torch.randn(3, 6, 3) + 2
    mask = torch.arange(6) < torch.tensor([[6], [2], [0]])
    norm(x, mask)
    mean = geometry.centroid(torch.stack([geometry.centroid(x[0], 0.7), geometry.centroid(x[1, :2], 0.7)]), 0.7)
    assert_close(norm.running_mean, geometry.centroid(torch.stack([0 * mean, mean]), 0.7, torch.tensor([0.9, 0.1])))
    assert_close(norm.running_var, 0.9 + 0.1 * geometry.dist(mean, x[mask], 0.7).mean())


@pytest.mark.parametrize("kind", [nn.BusemannMLR, nn.BusemannLinear])
@pytest.mark.parametrize("chart", ["poincare", "lorentz"])
def test_busemann_layers_follow_the_published_formula_of_each_chart(kind, chart):
    layer, x, s = disturbed(kind(3, 2, chart=chart, curvature=0.49)), torch.randn(5, 3), 0.7
    point, v = getattr(geometry, f"to_{chart}")(x, 0.49), functional.normalize(layer.v)
    if chart == "poincare":
        ratio = (v - s * point[:, None]).square().sum(-1) / (1 - (s * point).square().sum(-1, keepdim=True))
    else:
        ratio = s * (point[:, :1] - point[:, 1:] @ v.T)
    want = layer.b - layer.log_alpha.exp() * ratio.log() / s
    if kind is nn.BusemannLinear:
        y = torch.sinh(s * want) / s
        g = (1 + (s * y).square().sum(-1, keepdim=True)).sqrt()
        want = y / (1 + g) if chart == "poincare" else torch.cat([g / s, y], -1)
    assert_close(layer(point), want)


def test_the_busemann_function_is_the_limit_that_defines_it():
    x, v = torch.randn(9, 3), functional.normalize(torch.randn(9, 3))
    assert_close(geometry.busemann(x, 3 * v, 0.7), geometry.dist(x, geometry.exp0(30 * v, 0.7), 0.7) - 30)


@pytest.mark.parametrize("length", [1e2, 1e4, 1e7])
def test_a_busemann_logit_stays_within_the_distance_for_a_point_along_its_direction(length):
    head = nn.BusemannMLR(8, 64, dtype=torch.float32).requires_grad_(False)
    head.log_alpha.zero_()
    logits = head(length * functional.normalize(head.v)).diagonal()
    assert logits.isfinite().all()
    assert logits.max() <= math.asinh(length) + 1e-3
    if length <= 1e2:  # farther out, float32's one inner product cancels: at 1e4, a logit is up to 4 too low
        assert logits.min() >= math.asinh(length) - 0.05


def test_residual_blocks_join_the_shortcut_and_the_body():
    body, shortcut, x = nn.PVConv1d(3, 4, 1), nn.PVConv1d(3, 4, 1), torch.randn(2, 3, 5)
    assert_close(nn.Residual(body, shortcut)(x), shortcut(x) + body(x))
    ball = geoopt.PoincareBall(1.0)
    mobius = ball.mobius_add(*(geometry.to_poincare(part(x).mT, 1.0) for part in (shortcut, body)))
    assert_close(geometry.to_poincare(nn.GyroResidual(body, shortcut, dim=1)(x).mT, 1.0), mobius)


@pytest.mark.parametrize(
    ("kind", "name", "spread"),
    [
        (nn.PVMLR, "z", 200**-0.5),
        (nn.LorentzMLR, "z", (3 * 200) ** -0.5),
        (nn.ShimizuMLR, "z", (200 * 4) ** -0.5),
        (nn.BusemannMLR, "v", 200**-0.5),
        (nn.GaneaMLR, "a", 0.001),
        (nn.PseudoBusemannMLR, "anchor", 0.001),
        (nn.PoincareLinear, "z", (2 * 200 * 50) ** -0.5),
        (nn.BusemannLinear, "v", (2 * 200 * 50) ** -0.5),
        (nn.LorentzLinear, "weight", 0.02 / 3**0.5),
        (nn.MobiusLinear, "weight", (4 / 250) ** 0.5),
    ],
)
def test_weights_start_with_their_published_spread(kind, name, spread):
    assert getattr(kind(200, 50, curvature=4.0), name).std().item() == pytest.approx(spread, rel=0.03)
