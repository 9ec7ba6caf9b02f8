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


def mlr(kind):
    return lambda k, x, z, r: loaded(kind(*z.shape[::-1], **k), z=z, r=r)(x)


def on_ball(kind):
    return lambda k, p, z, r: loaded(kind(*z.shape[::-1], chart="poincare", **k), z=z, length=z.norm(dim=1), r=r)(p)


def anchored(kind, k, p, q, a):
    c = k["curvature"]()
    anchor = geometry.log0(geometry.from_poincare(q, c), c) / 2
    return loaded(kind(*a.shape[::-1], chart="poincare", **k), anchor=anchor, a=a)(p)


def tangent(kind, chart):
    return lambda k, p, W, b: loaded(kind(*W.shape[::-1], chart=chart, **k), weight=W, bias=b)(p)


def bmlr(k, x, v, alpha, b, chart="pv"):
    return loaded(nn.BusemannMLR(*v.shape[::-1], chart=chart, **k), v=v, log_alpha=alpha.log(), b=b)(x)


def bfc(k, x, v, alpha, b, act, bias=None, chart="pv"):
    layer = nn.BusemannLinear(*v.shape[::-1], activation=act, bias=bias is not None, chart=chart, **k)
    return loaded(layer, v=v, log_alpha=alpha.log(), b=b, bias=bias)(x)


def busemann(k, x, v):
    return geometry.busemann(x.unsqueeze(1), v, k["curvature"]())


def lorentz_fc(k, x, W, b, kind=nn.LorentzLinear, **gate):
    layer = loaded(kind(W.shape[1] - 1, len(W), chart="lorentz", **k), weight=W[:, 1:], time_weight=W[:, 0], bias=b)
    return loaded(layer, **gate)(geometry.to_lorentz(x, k["curvature"]()))[:, 1:]


def lorentz_fc_gated(k, x, W, b, w_gate, b_gate, scale):
    gate = {"gate_weight": w_gate, "gate_bias": b_gate, "log_scale": torch.tensor(scale, dtype=x.dtype).log()}
    return lorentz_fc(k, x, W, b, nn.GatedLorentzLinear, **gate)


def lorentz_conv1d(k, x, W, w_time, b, **steps):
    layer = nn.LorentzConv1d(W.shape[1], len(W), W.shape[2], **steps, **k)
    return loaded(layer, weight=W, time_weight=w_time, bias=b)(x)


def lorentz_bn(k, x, beta, gamma, eps):
    return loaded(nn.LorentzBatchNorm(x.shape[-1], eps=eps, **k), beta=beta, gamma=gamma)(x)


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
    "pv_mlr": mlr(nn.PVMLR),
    "lorentz_mlr": mlr(nn.LorentzMLR),
    "shimizu_mlr": on_ball(nn.ShimizuMLR),
    "poincare_fc": on_ball(nn.PoincareLinear),
    "ganea_mlr": lambda k, p, q, a: anchored(nn.GaneaMLR, k, p, q, a),
    "pseudo_busemann_mlr": lambda k, p, q, v: anchored(nn.PseudoBusemannMLR, k, p, q, v),
    "mobius_fc": tangent(nn.MobiusLinear, "poincare"),
    "klein_fc": tangent(nn.KleinLinear, "klein"),
    "busemann": busemann,
    "bmlr": bmlr,
    "bfc": bfc,
    "poincare_busemann": lambda k, p, v: busemann(k, geometry.from_poincare(p, k["curvature"]()), v),
    "poincare_bmlr": lambda k, p, **values: bmlr(k, p, **values, chart="poincare"),
    "poincare_bfc": lambda k, p, **values: bfc(k, p, **values, chart="poincare"),
    "lorentz_fc": lorentz_fc,
    "lorentz_fc_gated": lorentz_fc_gated,
    "lorentz_conv1d": lorentz_conv1d,
    "lorentz_bn": lorentz_bn,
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
OPERATIONS = sorted({case["op"] for case in CASES})


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32], ids=str)
@pytest.mark.parametrize(
    "op", [pytest.param(op, marks=[pytest.mark.slow] * (op == "frechet_mean")) for op in OPERATIONS]
)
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
