"""geoopt's Poincaré ball as a second oracle, at curvatures other than -1."""

import geoopt
import pytest
import torch
from torch.testing import assert_close

from pvgenome import geometry as g
from pvgenome import nn


@pytest.fixture(params=[0.3, 2.5])
def ball(request):
    return geoopt.PoincareBall(torch.tensor(request.param, dtype=torch.float64))


@pytest.fixture
def points():
    return 0.7 * torch.randn(3, 16, 5, dtype=torch.float64, generator=torch.Generator().manual_seed(1))


def test_gyro_operations_and_distance(ball, points):
    c, (x, y, z) = ball.c.detach(), points
    p, q, r = g.to_poincare(points, c)
    assert_close(g.to_poincare(g.add(x, y, c), c), ball.mobius_add(p, q))
    assert_close(g.to_poincare(g.scalar_mul(1.7, x, c), c), ball.mobius_scalar_mul(x.new_tensor(1.7), p))
    assert_close(g.to_poincare(g.gyration(x, y, z, c), c), ball.gyration(p, q, r))
    assert_close(g.to_poincare(g.geodesic(x, y, 0.3, c), c), ball.geodesic(x.new_tensor(0.3), p, q))
    assert_close(g.to_poincare(g.centroid(x, c), c), ball.weighted_midpoint(p))
    assert_close(g.dist(x, y, c), ball.dist(p, q))


def test_riemannian_operations(ball, points):
    c, (x, y, v) = ball.c.detach(), points
    p, q, _ = g.to_poincare(points, c)

    def pushforward(at, vector):
        return torch.autograd.functional.jvp(lambda point: g.to_poincare(point, c), at, vector)[1]

    assert_close(g.to_poincare(g.exp(x, v, c), c), ball.expmap(p, pushforward(x, v)))
    assert_close(pushforward(x, g.log(x, y, c)), ball.logmap(p, q))
    assert_close(pushforward(y, g.transport(x, y, v, c)), ball.transp(p, q, pushforward(x, v)))
    assert_close(g.inner(x, v, y, c), ball.inner(p, pushforward(x, v), pushforward(x, y), keepdim=True)[:, 0])


def test_a_logit_is_the_scaled_signed_distance_to_a_hyperplane(ball, points):
    c, x = ball.c.item(), points[0]
    head = nn.PVMLR(5, 3, curvature=c, dtype=torch.float64).requires_grad_(False)
    head.r.copy_(torch.tensor([0.5, -0.8, 0.1]))
    length = head.z.norm(dim=-1)
    anchors = g.to_poincare(g.exp0((head.r / length)[:, None] * head.z, c), c)
    distances = ball.dist2plane(g.to_poincare(x, c)[:, None], anchors, head.z, signed=True)
    assert_close(head(x), length * distances.detach())
