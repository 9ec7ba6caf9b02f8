"""The Proper Velocity model of hyperbolic space, as functions of plain tensors.

Every point of R^n is a point of PV space; coordinates lie on the last axis, and other axes broadcast.
``c`` = -K > 0 is a float or a scalar tensor, which then gets gradients.
In formulas, s = sqrt(c) and g(x) = sqrt(1 + c|x|^2); (+) is ``add`` and (*) is ``scalar_mul``.
"""

from pvgenome.geometry._busemann import busemann
from pvgenome.geometry._charts import from_klein, from_lorentz, from_poincare, to_klein, to_lorentz, to_poincare
from pvgenome.geometry._gyro import add, diff, dist0, exp0, gyration, log0, lorentz_factor, scalar_mul
from pvgenome.geometry._gyro import excess as excess
from pvgenome.geometry._means import centroid, frechet_mean
from pvgenome.geometry._means import joint_mean as joint_mean
from pvgenome.geometry._numerics import asinh as asinh
from pvgenome.geometry._numerics import asinhc as asinhc
from pvgenome.geometry._numerics import autocasting as autocasting
from pvgenome.geometry._numerics import cap as cap
from pvgenome.geometry._numerics import dot as dot
from pvgenome.geometry._numerics import norm as norm
from pvgenome.geometry._numerics import sinhc as sinhc
from pvgenome.geometry._numerics import unit as unit
from pvgenome.geometry._riemannian import dist, exp, geodesic, inner, log, transport, transport0, transport0back

# The public names. Those imported as `x as x` serve pvgenome's other packages, and may change.
__all__ = [
    "add",
    "busemann",
    "centroid",
    "diff",
    "dist",
    "dist0",
    "exp",
    "exp0",
    "frechet_mean",
    "from_klein",
    "from_lorentz",
    "from_poincare",
    "geodesic",
    "gyration",
    "inner",
    "log",
    "log0",
    "lorentz_factor",
    "scalar_mul",
    "to_klein",
    "to_lorentz",
    "to_poincare",
    "transport",
    "transport0",
    "transport0back",
]
