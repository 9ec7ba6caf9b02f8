"""Hyperbolic layers for any PyTorch model. Points are plain tensors in PV coordinates; parameters are Euclidean.

In formulas, c = -K is minus the curvature, s = sqrt(c) and g(x) = sqrt(1 + c|x|^2). (+) is ``geometry.add``,
(*) is ``geometry.scalar_mul``, and Exp0 and Log0 are ``geometry.exp0`` and ``geometry.log0``.
"""

from pvgenome.nn._activation import DirectActivation, TangentActivation
from pvgenome.nn._activation import activate as activate
from pvgenome.nn._base import CurvedLayer as CurvedLayer
from pvgenome.nn._base import Fusable as Fusable
from pvgenome.nn._base import is_unmodified as is_unmodified
from pvgenome.nn._base import runs_eagerly_on_cpu as runs_eagerly_on_cpu
from pvgenome.nn._base import set_fused, share_statistics
from pvgenome.nn._base import without_kernels as without_kernels
from pvgenome.nn._channels_first import (
    Exp0_1d,
    GyroBatchNorm1d,
    GyroResidual1d,
    Log0_1d,
    LorentzBatchNorm1d,
    TangentActivation1d,
    TangentBatchNorm1d,
)
from pvgenome.nn._charts import Exp0, Log0
from pvgenome.nn._conv import (
    BusemannConv1d,
    BusemannConv2d,
    LorentzConv1d,
    LorentzConv2d,
    PoincareConv1d,
    PoincareConv2d,
    PVConv1d,
    PVConv2d,
)
from pvgenome.nn._conv import Conv as Conv
from pvgenome.nn._conv import EuclideanConv1d as EuclideanConv1d
from pvgenome.nn._conv import is_centred as is_centred
from pvgenome.nn._curvature import Curvature
from pvgenome.nn._flat_norm import MaskedBatchNorm as MaskedBatchNorm
from pvgenome.nn._flat_norm import TangentBatchNorm
from pvgenome.nn._heads import PVMLR, BusemannMLR, GaneaMLR, LorentzMLR, PseudoBusemannMLR, ShimizuMLR
from pvgenome.nn._linear import BusemannLinear, GatedLorentzLinear, LorentzLinear, PoincareLinear, PVLinear
from pvgenome.nn._norm import GyroBatchNorm, LorentzBatchNorm
from pvgenome.nn._norm import PointNorm as PointNorm
from pvgenome.nn._residual import GyroResidual, Residual
from pvgenome.nn._tangent_linear import KleinLinear, MobiusLinear, TangentLinear

# The public names. Those imported as `x as x` serve pvgenome's other packages, and may change.
__all__ = [
    "PVMLR",
    "BusemannConv1d",
    "BusemannConv2d",
    "BusemannLinear",
    "BusemannMLR",
    "Curvature",
    "DirectActivation",
    "Exp0",
    "Exp0_1d",
    "GaneaMLR",
    "GatedLorentzLinear",
    "GyroBatchNorm",
    "GyroBatchNorm1d",
    "GyroResidual",
    "GyroResidual1d",
    "KleinLinear",
    "Log0",
    "Log0_1d",
    "LorentzBatchNorm",
    "LorentzBatchNorm1d",
    "LorentzConv1d",
    "LorentzConv2d",
    "LorentzLinear",
    "LorentzMLR",
    "MobiusLinear",
    "PVConv1d",
    "PVConv2d",
    "PVLinear",
    "PoincareConv1d",
    "PoincareConv2d",
    "PoincareLinear",
    "PseudoBusemannMLR",
    "Residual",
    "ShimizuMLR",
    "TangentActivation",
    "TangentActivation1d",
    "TangentBatchNorm",
    "TangentBatchNorm1d",
    "TangentLinear",
    "set_fused",
    "share_statistics",
]
