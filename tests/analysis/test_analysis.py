"""The measures against geoopt, 50-digit arithmetic, brute force, and sets whose answer is known."""

import tracemalloc
from itertools import product

import geoopt
import mpmath
import numpy as np
import pytest
import torch
from scipy.cluster.hierarchy import fcluster
from scipy.spatial.distance import cdist
from scipy.stats import special_ortho_group

from pvgenome import InputError, analysis, geometry
from pvgenome.analysis._hyperbolicity import relative_delta


def cloud(rows, n, seed=0, scale=2.0):
    return np.random.default_rng(seed).normal(size=(rows, n)) * scale


def clusters(count, each=30, n=32):
    labels = np.repeat(np.arange(count), each)
    return cloud(count, n)[labels] + cloud(len(labels), n, 1, 0.3), labels


@pytest.mark.parametrize("c", [0.1, 1.0, 4.0])
def test_distances_are_those_of_geoopts_ball(c):
    x, y = cloud(7, 5), np.vstack([cloud(8, 5, 1), np.zeros(5)])
    ball = geoopt.PoincareBall(torch.tensor(c, dtype=torch.float64))
    p, q = (geometry.to_poincare(torch.tensor(points), c) for points in (x, y))
    np.testing.assert_allclose(analysis.distances(x, y, c), ball.dist(p[:, None], q).detach(), rtol=1e-9)
    np.testing.assert_allclose(analysis.radii(x, c), ball.dist0(p).detach(), rtol=1e-9)


def test_far_neighbours_keep_their_distance():
    x = np.array([[3e6, 4e6], [3e6 + 0.3, 4e6 + 0.4], [3e6, 4e6 + 0.01]])
    with mpmath.workdps(50):
        rows = [mpmath.matrix(row.tolist()) for row in x]
        times = [mpmath.sqrt(1 + mpmath.fdot(row, row)) for row in rows]
        true = [float(mpmath.acosh(times[0] * times[j] - mpmath.fdot(rows[0], rows[j]))) for j in (1, 2)]
    np.testing.assert_allclose(analysis.distances(x[:1], x, 1.0)[0], [0, *true], rtol=1e-3)


def test_without_curvature_all_is_euclidean():
    x, labels = clusters(3)
    np.testing.assert_allclose(analysis.distances(x, x, 0), cdist(x, x))
    np.testing.assert_allclose(analysis.distances(x, x, 1e-12), cdist(x, x), atol=1e-6)
    np.testing.assert_allclose(analysis.class_means(x, labels, 0)[1][1], x[labels == 1].mean(0))


@pytest.mark.slow
def test_neighbours_are_those_of_brute_force_in_far_less_memory():
    x, reference = cloud(6000, 3), cloud(6000, 3, 1)
    labels = np.array([f"class{row % 7}" for row in range(len(reference))])
    tracemalloc.start()
    found = analysis.neighbours(x, reference, labels, 1.0, k=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(x) * len(reference) / 4
    for query in (0, 3333, 5999):
        true = geometry.dist(torch.tensor(x[query]), torch.tensor(reference), 1.0).sort()
        rows = found[found["query"] == query]
        assert rows["neighbour"].tolist() == true.indices[:3].tolist()
        assert rows["label"].tolist() == labels[true.indices[:3]].tolist()
        np.testing.assert_allclose(rows["distance"], true.values[:3])
    assert analysis.neighbours(x[0], reference[:2], labels[:2], 1.0, k=9)["rank"].tolist() == [1, 2]


def test_a_class_mean_is_where_the_logarithms_balance():
    x, labels = cloud(40, 4) + 3, ["b", "a"] * 20
    names, means = analysis.class_means(x, labels, 0.7)
    assert names == ["a", "b"]
    assert geometry.log(torch.tensor(means[0]), torch.tensor(x[1::2]), 0.7).mean(0).abs().max() < 1e-8


def test_the_tree_joins_related_classes_first():
    x, kinds = clusters(3, each=40)
    twins = np.arange(len(x)) % 2
    names, linkage = analysis.class_tree(x + twins[:, None], [f"{k}{t}" for k, t in zip(kinds, twins, strict=True)], 1)
    cut = dict(zip(names, fcluster(linkage, 3, "maxclust"), strict=True))
    assert [cut[f"{kind}0"] for kind in range(3)] == [cut[f"{kind}1"] for kind in range(3)]
    assert len(set(cut.values())) == 3


def test_delta_is_the_four_point_condition():
    d = analysis.distances(*[cloud(9, 3)] * 2, 0.3)
    sums = [
        sorted([d[0, a] + d[b, e], d[0, b] + d[a, e], d[0, e] + d[a, b]]) for a, b, e in product(range(9), repeat=3)
    ]
    assert relative_delta(d) == pytest.approx(max(top - middle for _, middle, top in sums) / d.max())
    ring = np.array([[0, 1, 2, 1], [1, 0, 1, 2], [2, 1, 0, 1], [1, 2, 1, 0]], dtype=float)
    assert relative_delta(ring) == 1


@pytest.mark.parametrize("c", [0, 0.2])
def test_a_line_is_a_tree_and_its_shuffled_control_is_not(c):
    line = analysis.hyperbolicity(np.outer(np.linspace(-2, 2, 60), [1, 2, 1]), c, samples=3)
    assert line.delta < 1e-9
    assert line.control > 0.25
    noise = analysis.hyperbolicity(cloud(300, 8, scale=0.5), c, size=80)
    assert noise.delta == pytest.approx(noise.control, abs=0.05)


@pytest.mark.parametrize("c", [0, 1.0])
def test_a_plane_in_many_dimensions_is_projected_without_distortion(c):
    x = np.pad(cloud(200, 2), ((0, 0), (0, 14))) @ special_ortho_group.rvs(16, random_state=0)
    flat = analysis.project(x, c)
    np.testing.assert_allclose(analysis.distances(flat.points, flat.points, c), analysis.distances(x, x, c), atol=1e-6)
    assert (flat.method, flat.neighbours_kept) == ("plane", 1)
    assert flat.stress < 1e-9


def test_many_classes_stay_apart_and_the_distortion_is_reported():
    x, labels = clusters(20)
    flat = analysis.project(x, 0.1)
    true, drawn = analysis.distances(x, x, 0.1), analysis.distances(flat.points, flat.points, 0.1)
    assert (labels[drawn.argsort(1)[:, 1]] == labels).mean() > 0.99
    np.testing.assert_allclose(analysis.radii(flat.points, 0.1), analysis.radii(x, 0.1))
    assert flat.stress == pytest.approx(np.sqrt(((drawn - true) ** 2).sum() / (true**2).sum()))
    near = (map(set, d.argsort(1)[:, 1:11]) for d in (true, drawn))
    assert flat.neighbours_kept == pytest.approx(np.mean([len(a & b) / 10 for a, b in zip(*near, strict=True)]))
    assert np.linalg.norm(flat.disk, axis=1).max() < 1


@pytest.mark.parametrize("x", [cloud(1, 5), cloud(3, 5), cloud(9, 1), np.ones((30, 4)), np.zeros((5, 3))])
def test_few_or_equal_points_are_projected(x):
    flat = analysis.project(x, 1.0)
    assert flat.points.shape == (len(x), 2)
    assert np.isfinite([*flat.disk.flat, flat.stress, flat.neighbours_kept]).all()


@pytest.mark.parametrize(
    ("call", "phrase"),
    [
        (lambda: analysis.radii([[np.nan, 1]], 1), "unclassified"),
        (lambda: analysis.radii([[0, 1]], -0.5), "c is -K"),
        (lambda: analysis.distances(cloud(2, 3), cloud(2, 4), 1), "one model"),
        (lambda: analysis.class_means(cloud(3, 2), ["a"], 1), "one label for each"),
        (lambda: analysis.class_tree(cloud(2, 2), ["a", "a"], 1), "two or more"),
        (lambda: analysis.hyperbolicity(cloud(3, 2), 1), "four or more"),
    ],
)
def test_mistakes_are_named(call, phrase):
    with pytest.raises(InputError, match=phrase):
        call()
