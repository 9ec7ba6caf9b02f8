"""The gyrovector-space axioms and the Riemannian identities, on seeded random points."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pvgenome import geometry as g


@st.composite
def spaces(draw):
    """A curvature and four batches of points."""
    generator = torch.Generator().manual_seed(draw(st.integers(0, 2**31)))
    points = torch.randn(4, 5, draw(st.integers(1, 8)), generator=generator, dtype=torch.float64)
    return draw(st.floats(0.01, 4)), *(draw(st.sampled_from([1e-6, 0.1, 1, 2])) * points)


scalars = st.floats(-2, 2)


def same(a, b):
    return torch.allclose(a, b, rtol=1e-8, atol=1e-9)


@given(spaces())
def test_identity_inverse_and_left_cancellation(space):
    c, x, y, *_ = space
    zero = torch.zeros_like(x)
    assert same(g.add(zero, x, c), x)
    assert same(g.add(x, zero, c), x)
    assert same(g.add(-x, x, c), zero)
    assert same(g.diff(x, g.add(x, y, c), c), y)


@given(spaces())
def test_addition_is_gyroassociative_and_gyrocommutative(space):
    c, x, y, z, _ = space
    assert same(g.add(x, g.add(y, z, c), c), g.add(g.add(x, y, c), g.gyration(x, y, z, c), c))
    assert same(g.add(x, y, c), g.gyration(x, y, g.add(y, x, c), c))


@given(spaces())
def test_gyration_is_a_rotation_and_an_automorphism_with_the_loop_property(space):
    c, x, y, z, w = space
    gz, gw = g.gyration(x, y, z, c), g.gyration(x, y, w, c)
    assert same((gz * gw).sum(-1), (z * w).sum(-1))
    assert same(g.gyration(x, y, g.add(z, w, c), c), g.add(gz, gw, c))
    assert same(g.gyration(g.add(x, y, c), y, z, c), gz)


@given(spaces(), scalars, scalars)
def test_scalar_multiplication_distributes_and_associates(space, a, b):
    c, x, *_ = space
    assert same(g.scalar_mul(1, x, c), x)
    assert same(g.scalar_mul(a + b, x, c), g.add(g.scalar_mul(a, x, c), g.scalar_mul(b, x, c), c))
    assert same(g.scalar_mul(a * b, x, c), g.scalar_mul(a, g.scalar_mul(b, x, c), c))


@given(spaces())
def test_distance_is_a_metric_that_translation_keeps(space):
    c, x, y, z, _ = space
    d = g.dist(x, y, c)
    assert same(d, g.dist(y, x, c))
    assert (d <= g.dist(x, z, c) + g.dist(z, y, c) + 1e-9).all()
    assert same(d, g.dist(g.add(z, x, c), g.add(z, y, c), c))


@given(spaces(), st.floats(0, 1))
def test_exp_log_geodesic_and_transport_agree(space, t):
    c, x, y, u, v = space
    step = g.log(x, y, c)
    assert same(g.exp(x, step, c), y)
    assert same(g.inner(x, step, step, c), g.dist(x, y, c) ** 2)
    assert same(g.geodesic(x, y, t, c), g.exp(x, t * step, c))
    assert same(g.transport(x, y, step, c), -g.log(y, x, c))
    assert same(g.inner(y, g.transport(x, y, u, c), g.transport(x, y, v, c), c), g.inner(x, u, v, c))


@pytest.mark.slow
@given(spaces())
@pytest.mark.slow
def test_means_commute_with_translation_and_the_frechet_mean_is_stationary(space):
    c, x, y, *_ = space
    moved = g.add(y[0], x, c)
    assert same(g.centroid(moved, c), g.add(y[0], g.centroid(x, c), c))
    assert g.log(g.frechet_mean(x, c, steps=80), x, c).mean(0).abs().max() < 1e-7


@pytest.mark.parametrize("chart", ["lorentz", "poincare", "klein"])
@given(space=spaces())
def test_charts_invert(chart, space):
    c, x, *_ = space
    assert same(getattr(g, f"from_{chart}")(getattr(g, f"to_{chart}")(x, c), c), x)


OPERATORS = {
    **dict.fromkeys(["exp0", "log0", "dist0", "to_poincare", "to_klein", "to_lorentz", "centroid", "frechet_mean"], 1),
    **dict.fromkeys(["add", "exp", "log", "dist", "transport0", "transport0back"], 2),
    **dict.fromkeys(["gyration", "transport", "inner"], 3),
}


@pytest.mark.parametrize("scale", [0, 0.05, 1, 5])
@pytest.mark.parametrize("name", OPERATORS)
def test_gradients_match_finite_differences(name, scale):
    torch.manual_seed(0)
    inputs = [torch.randn(3, 3, dtype=torch.float64) for _ in range(OPERATORS[name])]
    if not (name == "dist0" and scale == 0):  # a distance has a kink at 0
        inputs[0] *= scale
    c = torch.tensor(0.7, dtype=torch.float64)
    assert torch.autograd.gradcheck(getattr(g, name), [tensor.requires_grad_() for tensor in (*inputs, c)])


@pytest.mark.parametrize("at_origin", [g.exp0, g.log0])
def test_maps_at_the_origin_have_the_identity_as_jacobian(at_origin):
    assert torch.equal(torch.autograd.functional.jacobian(lambda v: at_origin(v, 2.0), torch.zeros(3)), torch.eye(3))
