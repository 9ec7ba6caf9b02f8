"""A small example of every public layer."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch

from pvgenome import nn

STATISTICS = ["centroid", "frechet", "tangent", "euclidean"]


class Sample(NamedTuple):
    """``make`` takes the layer's keyword arguments. ``row`` is the shape of its input, without batch axes."""

    make: Callable
    row: tuple = (3,)


def _sample(name):
    kind = getattr(nn, name)
    if name.endswith("MLR"):
        return Sample(partial(kind, 3, 2))
    if name.endswith("Linear"):
        return Sample(partial(kind, 3, 2, bias=True))
    if name.endswith("Conv1d"):
        return Sample(partial(kind, 4, 2, 3, padding=1, groups=2, activation="tanh", bias=True), (4, 3))
    if name.endswith("Conv2d"):
        return Sample(partial(kind, 2, 2, 2), (2, 2, 3))
    if name.endswith("BatchNorm"):
        return Sample(partial(kind, 3))
    if name == "GyroResidual":
        return Sample(lambda **k: kind(nn.PVLinear(3, 3, **k), dim=-1, **k))
    if name == "Residual":
        return Sample(lambda **k: kind(nn.PVLinear(3, 3, **k)))
    if name == "DirectActivation":
        return Sample(lambda **k: torch.nn.Sequential(nn.Exp0(dim=-1, **k), kind("tanh")))
    return Sample(partial(kind, dim=-1))


CHANNELS_FIRST = [name for name in nn.__all__ if name.endswith("1d") and "Conv" not in name]
_OTHERS = "Curvature", "set_fused", "share_statistics", *CHANNELS_FIRST
LAYERS = {name: _sample(name) for name in nn.__all__ if name not in _OTHERS}
LAYERS |= {f"GyroBatchNorm {s}": Sample(partial(nn.GyroBatchNorm, 3, statistics=s)) for s in STATISTICS[1:]}


def disturbed(layer):
    with torch.no_grad():
        for parameter in layer.parameters():
            parameter += 0.3 * torch.randn_like(parameter)
    return layer
