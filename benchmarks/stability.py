"""The PV paper's three stability experiments, with each result also set against its value to 50 digits.

K = -1 and n = 16. The ball and the hyperboloid are geoopt's, in their own coordinates. Needs the test extra.
"""

import argparse
import json
from collections.abc import Callable
from statistics import median
from typing import Any, NamedTuple

import geoopt
import mpmath as mp
import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from pvgenome import geometry

DIMENSION = 16
FACTORS = (1, 5, 10, 20, 50, 75, 100, 150, 200, 1000)
TOLERANCE = 0.01

Real = Any  # an mpmath number


class Space(NamedTuple):
    """A model. A point is built from n free coordinates, whose length fixes its distance from the origin."""

    point: Callable[[Tensor], Tensor]
    exp0: Callable[[Tensor], Tensor]
    log0: Callable[[Tensor], Tensor]
    times: Callable[[float, Tensor], Tensor]
    violates: Callable[[Tensor], Tensor]
    distance: Callable[[Real], Real]
    coordinates: Callable[[Real], tuple[Real, ...]]  # of the point at a distance, along its ray
    tangent_scale: float = 1  # the distance that a tangent vector of length 1 covers


def spaces(dtype: torch.dtype) -> dict[str, Space]:
    """The three models."""
    ball, sheet = geoopt.PoincareBall(torch.ones((), dtype=dtype)), geoopt.Lorentz(torch.ones((), dtype=dtype))
    return {
        "PV": Space(
            lambda x: x,
            lambda v: geometry.exp0(v, 1.0),
            lambda x: geometry.log0(x, 1.0),
            lambda r, x: geometry.scalar_mul(r, x, 1.0),
            lambda x: ~x.isfinite().all(-1),
            mp.asinh,
            lambda d: (mp.sinh(d),),
        ),
        "ball": Space(
            lambda x: x,
            ball.expmap0,
            ball.logmap0,
            lambda r, x: ball.mobius_scalar_mul(x.new_tensor(r), x),
            lambda x: ~(x.square().sum(-1) < 1 + 1e-8),
            lambda length: 2 * mp.atanh(length) if length < 1 else mp.inf,
            lambda d: (mp.tanh(d / 2),),
            tangent_scale=2,
        ),
        "hyperboloid": Space(
            lambda x: torch.cat([(1 + x.square().sum(-1, keepdim=True)).sqrt(), x], -1),
            lambda v: sheet.expmap0(pad(v, (1, 0))),
            lambda x: sheet.logmap0(x)[..., 1:],
            lambda r, x: sheet.expmap0(r * sheet.logmap0(x)),
            lambda x: ~((x[..., 0].square() - x[..., 1:].square().sum(-1) - 1).abs() <= 1e-8),
            mp.asinh,
            lambda d: (mp.cosh(d), mp.sinh(d)),
        ),
    }


def distances(space: Space, points: Tensor) -> list[Real]:
    """How far from the origin the stored coordinates truly lie."""
    return [space.distance(mp.sqrt(mp.fdot(row, row))) for row in points[:, -DIMENSION:].tolist()]


def percent(flags: Tensor) -> float:
    """The percentage that is True."""
    return 100 * float(flags.double().mean())


def multiplication(space: Space, x: Tensor) -> dict[str, dict[int, float]]:
    """(a) r (*) x: the percentages that are not finite, off the manifold, or over 1% from the distance r d(0, x)."""
    table: dict[str, dict[int, float]] = {"failure": {}, "violation": {}, "wrong": {}}
    before = distances(space, x)
    for r in FACTORS:
        y = space.times(r, x)
        right = [abs(got / (r * d) - 1) < TOLERANCE for got, d in zip(distances(space, y), before, strict=True)]
        failed = ~y.isfinite().all(-1)
        for name, flags in zip(table, (failed, space.violates(y), failed | ~torch.tensor(right)), strict=True):
            table[name][r] = percent(flags)
    return table


def round_trip(space: Space, v: Tensor) -> dict[str, float]:
    """(b) The mean of |Log0(Exp0(v)) - v|, and of the error in Exp0(v)'s distance from the origin."""
    x = space.exp0(v)
    true = (space.tangent_scale * mp.sqrt(mp.fdot(row, row)) for row in v.tolist())
    errors = [abs(got - want) for got, want in zip(distances(space, x), true, strict=True)]
    return {"round trip": float((space.log0(x) - v).norm(dim=-1).mean()), "Exp0": float(mp.fsum(errors) / len(v))}


def true_slope(space: Space, r: float, d: Real) -> Real:
    """The length of the gradient of |r (*) x - x| in the free coordinates, for x at the distance d."""

    def gap(d: Real) -> Real:
        return mp.norm([a - b for a, b in zip(space.coordinates(r * d), space.coordinates(d), strict=True)])

    step = mp.mpf(10) ** -20
    return abs((gap(d + step) - gap(d)) / (space.coordinates(d + step)[-1] - space.coordinates(d)[-1]))


def gradients(space: Space, x: Tensor) -> list[dict[str, float]]:
    """(c) The median length of that gradient, its true value and the median error. r = 1 is a kink, and left out."""
    rows, before = [], distances(space, x)
    for r in torch.logspace(0, 3, 24).tolist()[1:]:
        free = x[:, -DIMENSION:].clone().requires_grad_()
        point = space.point(free)
        (space.times(r, point) - point).double().norm(dim=-1).sum().backward()
        assert free.grad is not None
        got = free.grad.double().norm(dim=-1).nan_to_num(torch.inf, torch.inf).tolist()
        true = [true_slope(space, r, d) for d in before]
        errors = [abs(a / b - 1) for a, b in zip(got, true, strict=True)]
        rows.append({"r": r, "got": median(got), "true": float(median(true)), "error": float(median(errors))})
    return rows


def experiments(batch: int) -> dict[str, Any]:
    """Every model gets the same points: Exp0 of vectors with entries N(0, 0.1^2), at distances of about 0.4."""
    draws = torch.randn(batch, DIMENSION, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    single, double = spaces(torch.float32), spaces(torch.float64)
    results = {}
    for name, space in single.items():
        x = double[name].exp0(0.1 * draws / space.tangent_scale).float()
        v = 10 * normalize(draws) / space.tangent_scale
        results[name] = {
            "multiplication": multiplication(space, x),
            "round trip": {"float32": round_trip(space, v.float()), "float64": round_trip(double[name], v)},
            "gradients": gradients(space, x),
        }
    return results


def report(results: dict[str, Any]) -> None:
    """Print the three tables."""
    print(f"(a) % of r (*) x in float32\n{'r':24}", *(f"{r:6}" for r in FACTORS))
    for name, result in results.items():
        for measure, percentages in result["multiplication"].items():
            print(f"{name:12}{measure:12}", *(f"{percentage:6.1f}" for percentage in percentages.values()))
    print("\n(b) Mean errors at distance 10")
    for name, result in results.items():
        for precision, errors in result["round trip"].items():
            print(f"{name:12}{precision:9}", *(f"{measure} {error:.1e}  " for measure, error in errors.items()))
    print(f"\n(c) Median gradient of |r (*) x - x| in float32, and its true value\n{'r':>7}", end="")
    print(*(f"{name:>21}" for name in results))
    for rows in zip(*(result["gradients"] for result in results.values()), strict=True):
        marks = (" " if row["error"] < TOLERANCE else "!" for row in rows)
        cells = (f"{row['got']:10.1e}{row['true']:10.1e}{mark}" for row, mark in zip(rows, marks, strict=True))
        print(f"{rows[0]['r']:7.1f}", *cells)
    print("! marks a median error of 1% or more.")


def main() -> None:
    """Run all three."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=int, default=4096)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    mp.mp.dps = 50
    results = experiments(arguments.batch)
    if arguments.json:
        print(json.dumps(results))
    else:
        report(results)


if __name__ == "__main__":
    main()
