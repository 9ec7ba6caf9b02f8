"""Geometry and layers against reference values that were computed on the hyperboloid to 50 digits."""

import json
from pathlib import Path

import pytest
import torch

from pvgenome import geometry, nn

CASES = json.loads((Path(__file__).parent / "files/vectors.json").read_text())
FLOAT32 = {"ordinary": 1e-5, "zero": 1e-5, "tiny": 1e-5, "near": 2e-4, "far_near": 2e-3}
FLOAT32 |= {"huge": 1e-4, "extreme": 1e-4, "edge": 1e-4}


def loaded(layer, **values):
    with torch.no_grad():
        for name, value in values.items():
            if value is not None:
                getattr(layer, name).copy_(value)
    return layer


def steps_of(iters):
    return 100 if iters == -1 else iters


def pv_mlr(k, x, z, r):
    return loaded(nn.PVMLR(*z.shape[::-1], **k), z=z, r=r)(x)


def pv_fc(k, x, z, r, act, bias):
    return loaded(nn.PVLinear(*z.shape[::-1], activation=act, bias=bias is not None, **k), z=z, r=r, bias=bias)(x)


def pv_conv(k, x, z, r, act, **steps):
    conv = nn.PVConv1d if z.dim() == 3 else nn.PVConv2d
    return loaded(conv(z.shape[1], z.shape[0], tuple(z.shape[2:]), activation=act, **steps, **k), z=z, r=r)(x)


def gyrobn(k, x, stats, iters, beta, gamma, eps):
    layer = nn.GyroBatchNorm(x.shape[-1], statistics=stats, steps=steps_of(iters), eps=eps, **k)
    return loaded(layer, beta=beta, gamma=gamma)(x)


def gyrobn_eval(k, x, mean, var, beta, gamma, eps):
    layer = nn.GyroBatchNorm(x.shape[-1], eps=eps, **k).eval()
    return loaded(layer, beta=beta, gamma=gamma, running_mean=mean, running_var=var)(x)


def batch_var(k, x, stats, iters):
    layer = loaded(nn.GyroBatchNorm(x.shape[-1], statistics=stats, steps=iters, momentum=1.0, **k), running_var=0)
    return layer.running_var + 0 * layer(x).sum()


def tangent_bn(k, x, weight, bias, eps):
    layer = nn.TangentBatchNorm(x.shape[-1], eps=eps, **k)
    loaded(layer.norm, weight=weight, bias=bias)
    return layer(x)


LAYERS = {
    "pv_mlr": pv_mlr,
    "pv_fc": pv_fc,
    "pv_conv1d": pv_conv,
    "pv_conv2d": pv_conv,
    "gyrobn": gyrobn,
    "gyrobn_eval": gyrobn_eval,
    "batch_var": batch_var,
    "tangent_bn": tangent_bn,
    "tangent_fc": lambda k, x, W, b: loaded(nn.TangentLinear(*W.shape[::-1], **k), weight=W, bias=b)(x),
    "act_tangent": lambda k, x, act: nn.TangentActivation(act, **k)(x),
    "act_direct": lambda k, x, act: nn.DirectActivation(act)(x),
    "centroid": lambda k, x, w: geometry.centroid(x, k["curvature"](), w),
    "frechet_mean": lambda k, x, iters: geometry.frechet_mean(x, k["curvature"](), steps=steps_of(iters)),
}
OPERATIONS = sorted({case["op"] for case in CASES} & {*LAYERS, *geometry.__all__})


def test_no_operation_drops_out_through_a_renaming():
    assert len(OPERATIONS) == 32


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32], ids=str)
@pytest.mark.parametrize("op", OPERATIONS)
def test_reference_values_with_finite_gradients(op, dtype):
    for case in (case for case in CASES if case["op"] == op):
        curvature = nn.Curvature(-case["K"], dtype=dtype)
        inputs = {
            name: torch.tensor(value, dtype=dtype, requires_grad=True) if isinstance(value, list) else value
            for name, value in case["inputs"].items()
        }
        if op in LAYERS:
            got = LAYERS[op]({"curvature": curvature, "dtype": dtype}, **inputs)
        else:
            got = getattr(geometry, op)(**inputs, c=curvature())

        want = torch.tensor(case["output"], dtype=torch.float64)
        where = f"{case['regime']} at K = {case['K']}"
        assert (got.shape, got.dtype) == (want.shape, dtype), where
        error = (got.detach() - want).abs().max() / (want.abs().max() or 1)
        assert error <= (1e-11 if dtype == torch.float64 else FLOAT32[case["regime"]]), where

        leaves = [curvature.raw, *(value for value in inputs.values() if isinstance(value, torch.Tensor))]
        gradients = torch.autograd.grad(got.sum(), leaves, allow_unused=True)
        assert all(gradient.isfinite().all() for gradient in gradients if gradient is not None), where
