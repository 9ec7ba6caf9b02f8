"""PV layers for any PyTorch model. Points are plain tensors and every parameter is Euclidean."""

from pvgenome.nn._activation import DirectActivation, TangentActivation
from pvgenome.nn._conv import PVConv1d, PVConv2d
from pvgenome.nn._curvature import Curvature
from pvgenome.nn._heads import PVMLR
from pvgenome.nn._linear import PVLinear, TangentLinear
from pvgenome.nn._norm import GyroBatchNorm, TangentBatchNorm

__all__ = [
    "PVMLR",
    "Curvature",
    "DirectActivation",
    "GyroBatchNorm",
    "PVConv1d",
    "PVConv2d",
    "PVLinear",
    "TangentActivation",
    "TangentBatchNorm",
    "TangentLinear",
]
