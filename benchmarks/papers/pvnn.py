"""The PV paper's node classification, which reads the nodes' features and not the edges."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch.nn import Linear, Module, Sequential, Tanh

from papers.graph import CITATIONS, Graph, split_off, standardised, summing_to_one
from papers.parts import BALL, AtOrigin, Lift
from papers.rows import Rows, fit_rows
from papers.stopping import Best, Budget
from pvgenome import nn

WIDTH = 16

_Layer = Callable[..., Module]
_Build = Callable[[int, int, float], Module]


def _network(
    inputs: int,
    classes: int,
    c: float,
    *,
    fc: _Layer = nn.PVLinear,
    norm: _Layer | None = None,
    activation: str | None = "tangent",
    head: _Layer = nn.PVMLR,
    lift: bool = True,
    stretch: float = 1.0,
) -> Module:
    """Exp0, then twice (FC, norm, tanh), then the head."""
    layers: list[Module] = [Lift(c, stretch)] if lift else []
    for size in (inputs, WIDTH):
        layers.append(fc(size, WIDTH, curvature=c))
        if norm:
            layers.append(norm(WIDTH, curvature=c))
        if activation:
            layers.append(AtOrigin(torch.tanh, c, stretch) if activation == "tangent" else nn.DirectActivation("tanh"))
    return Sequential(*layers, head(WIDTH, classes, curvature=c))


def _mlp(inputs: int, classes: int, _: float) -> Module:
    return Sequential(Linear(inputs, WIDTH), Tanh(), Linear(WIDTH, WIDTH), Tanh(), Linear(WIDTH, classes))


def tangent_head(inputs: int, classes: int, curvature: float) -> Module:
    """A linear layer on Log0(x)."""
    return Sequential(nn.Log0(curvature=curvature), Linear(inputs, classes))


def _with(**parts: Any) -> _Build:
    return partial(_network, **parts)


_INNER = partial(nn.PVLinear, activation="tanh")
NETWORKS: dict[str, _Build] = {
    "PVNN": _network,
    "Klein": _with(fc=nn.KleinLinear, head=tangent_head),
    "Möbius": _with(fc=nn.MobiusLinear, head=nn.GaneaMLR, stretch=BALL),
    "Poincaré": _with(fc=nn.PoincareLinear, head=nn.ShimizuMLR, stretch=BALL),
    "Lorentz": _with(fc=nn.LorentzLinear, head=nn.LorentzMLR),
    "MLP": _mlp,
}
ABLATIONS: dict[str, _Build] = {
    "PVNN": _network,
    "tangent FC": _with(fc=nn.TangentLinear),
    "no lift": _with(lift=False),
    "inner tanh only": _with(fc=_INNER, activation=None),
    "inner and tangent tanh": _with(fc=_INNER),
    "direct tanh": _with(activation="direct"),
    "tangent BN": _with(norm=nn.TangentBatchNorm),
    "GyroBN tangent": _with(norm=partial(nn.GyroBatchNorm, statistics="tangent")),
    "GyroBN Euclidean": _with(norm=partial(nn.GyroBatchNorm, statistics="euclidean")),
    "GyroBN centroid": _with(norm=nn.GyroBatchNorm),
    "GyroBN Fréchet": _with(norm=partial(nn.GyroBatchNorm, statistics="frechet", steps=2)),
}


def rows_of(graph: Graph, protocol: str) -> Rows:
    """The ``published`` protocol merges Airport's classes and chooses on the test nodes. The ``sound`` does neither."""
    published = protocol == "published"
    features = summing_to_one(graph.features) if graph.name in CITATIONS else standardised(graph.features)
    merged = published and graph.name == "airport" and graph.labels.max() > 1
    labels = (graph.labels >= 2).long() if merged else graph.labels
    if graph.splits:
        train, valid, test = graph.splits
    else:
        train, test = split_off(torch.arange(len(labels)), labels, 0.2, seed=42)
        train, valid = (train, test) if published else split_off(train, labels, 1 / 8, seed=42)
    return Rows(features, labels, train, test if published else valid, test)


def classify(graph: Graph, model: str, protocol: str, seeds: list[int], budget: Budget) -> list[Best]:
    """Accuracy."""
    rows, (rate, c) = rows_of(graph, protocol), (0.05, 1.0) if graph.name in CITATIONS else (0.01, 0.3)
    build = partial((NETWORKS | ABLATIONS)[model], *rows.sizes, c)
    return fit_rows(build, rows, seeds, budget, rate=rate, decay=5e-4, every=10)
