"""Functions of lanes, good to a few units in float32's last place. Each gives NaN for NaN."""

import math

from pvgenome.jit import Array
from pvgenome.kernels._compile import inlined, uncounted
from pvgenome.kernels._lanes import LANES, Lanes, copysign, exponent, if_above, load, power_of_two, sqrt, store

ACTIVATIONS = "none", "relu", "tanh"
_, RELU, TANH = range(3)
CAP = 40  # float32's bound on the argument of sinh, as the results must fit it

_LOG2 = math.log(2)
_NO_FRACTION = 2.0**23
_ROOT2 = math.sqrt(2)


@uncounted
def load_some(array: Array, start: int, count: int, scratch: Array) -> Lanes:
    """As ``load``, with zeros in place of all but the first ``count``. ``scratch`` has room for the lanes."""
    if count >= LANES:
        return load(array, start)
    for index in range(LANES):
        scratch[index] = array.flat[start + index] if index < count else 0
    return load(scratch, 0)


@uncounted
def store_some(array: Array, start: int, count: int, scratch: Array, a: Lanes) -> None:
    """As ``store``, of the first ``count`` lanes at most."""
    if count >= LANES:
        store(array, start, a)
    else:
        store(scratch, 0, a)
        for index in range(count):
            array.flat[start + index] = scratch[index]


@uncounted
def add_to(array: Array, start: int, a: Lanes) -> None:
    """Add the lanes to the numbers from a flat position on."""
    store(array, start, load(array, start) + a)


@inlined
def _expm1(a: Lanes) -> Lanes:
    """For 0 <= a <= 80: exp(a) = 2^n exp(r), and exp(r) - 1 by its series."""
    n = a * (1 / _LOG2) + _NO_FRACTION - _NO_FRACTION
    r = a - n * 0.6875 - n * (_LOG2 - 0.6875)  # the first product is exact
    square, power = r * r, power_of_two(n)
    tail = (1 / 2 + r * (1 / 6)) + square * ((1 / 24 + r * (1 / 120)) + square * (1 / 720 + r * (1 / 5040)))
    return power * (r + square * tail) + (power - 1)


@inlined
def asinh(a: Lanes) -> tuple[Lanes, Lanes]:
    """asinh(a), and sqrt(1 + a^2). With |a| + that root = 2^n m, log m is 2 atanh((m - 1) / (m + 1)) by its series."""
    size = copysign(a, 1)
    root = if_above(size, 1e9, size, sqrt(1 + a * a))
    n = exponent((size + root) * _ROOT2)
    m = (size + root) * power_of_two(0 - n)
    # For n = 0, m - 1 would cancel, and the ratio is also |a| / (1 + root).
    u = if_above(n, 0, m - 1, size) / (1 + if_above(n, 0, m, root))
    square = u * u
    series = (2 + square * (2 / 3)) + square * square * (2 / 5 + square * (2 / 7 + square * (2 / 9)))
    return copysign(n * _LOG2 + u * series, a), root


@inlined
def sinh(a: Lanes, cap: float) -> tuple[Lanes, Lanes]:
    """sinh of a, held within ``cap``, and its derivative."""
    size = copysign(a, 1)
    grown = _expm1(if_above(size, cap, cap, size))
    fallen = 1 / (1 + grown)
    value = 0.5 * (grown + grown * fallen)
    return copysign(value, a), if_above(size, cap, 0, value + fallen)


@inlined
def tanh(a: Lanes) -> tuple[Lanes, Lanes]:
    """tanh(a), and its derivative."""
    size = copysign(a, 1)
    grown = _expm1(2 * if_above(size, 20, 20, size))
    inverse = 1 / (2 + grown)
    return if_above(size, 0.01, copysign(grown * inverse, a), a - a * a * a * (1 / 3)), 4 * inverse * (1 - inverse)
