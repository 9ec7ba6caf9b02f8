"""A vector of float32 lanes for numba, which LLVM lays over whatever registers the processor has.

Left to itself, LLVM neither keeps a running sum in registers across an inner loop nor vectorises a loop over as many
arrays as a backward pass has. Arithmetic works lane by lane, and a number stands for all lanes.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 32

Lanes = Any

_FLOATS, _WHOLES = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_lanes = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _broadcast(builder: Any, value: Any) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, LANES)(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(single, single, _WHOLES(None))


def _lowered(emit: Callable[..., Any]) -> Callable[..., Any]:
    """numba's form of ``emit(builder, *vectors)``."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = (
            value if kind == _lanes else _broadcast(builder, context.cast(builder, value, kind, types.float32))
            for value, kind in zip(values, signature.args, strict=True)
        )
        return emit(builder, *vectors)

    return generate


def _define(operations: tuple[Callable[..., Any], ...], instruction: str) -> None:
    generate = _lowered(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    for operation in operations:
        type_callable(operation)(lambda _: lambda a, b: _lanes if _lanes in (a, b) else None)
        for kinds in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
            lower_builtin(operation, *kinds)(generate)


_define((operator.add, operator.iadd), "fadd")
_define((operator.sub,), "fsub")
_define((operator.mul, operator.imul), "fmul")
_define((operator.truediv,), "fdiv")


def _llvm(builder: Any, name: str, *values: Any, returns: Any = _FLOATS) -> Any:
    kind = ir.FunctionType(returns, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32"), values)


@intrinsic
def splat(typing: Any, a: Any) -> Any:
    """The number in every lane."""
    return _lanes(a), _lowered(lambda builder, a: a)


@intrinsic
def sqrt(typing: Any, a: Any) -> Any:
    """The square root."""
    return _lanes(a), _lowered(lambda builder, a: _llvm(builder, "sqrt", a))


@intrinsic
def copysign(typing: Any, a: Any, b: Any) -> Any:
    """The size of a with the sign of b."""
    return _lanes(a, b), _lowered(lambda builder, a, b: _llvm(builder, "copysign", a, b))


@intrinsic
def if_above(typing: Any, a: Any, b: Any, yes: Any, no: Any) -> Any:
    """``yes`` where a > b, and ``no`` elsewhere and for a NaN."""
    emit = _lowered(lambda builder, a, b, yes, no: builder.select(builder.fcmp_ordered(">", a, b), yes, no))
    return _lanes(a, b, yes, no), emit


@intrinsic
def exponent(typing: Any, a: Any) -> Any:
    """floor(log2(a)) of a positive number."""

    def emit(builder: Any, a: Any) -> Any:
        field = builder.lshr(builder.bitcast(a, _WHOLES), _WHOLES([23] * LANES))
        return builder.sitofp(builder.sub(field, _WHOLES([127] * LANES)), _FLOATS)

    return _lanes(a), _lowered(emit)


@intrinsic
def power_of_two(typing: Any, a: Any) -> Any:
    """2^a of a whole number between -126 and 127."""

    def emit(builder: Any, a: Any) -> Any:
        # Past 2^23 a float has no fraction, so the sum's last bits are a + 127.
        bits = builder.bitcast(builder.fadd(a, _FLOATS([2.0**23 + 127] * LANES)), _WHOLES)
        return builder.bitcast(builder.shl(bits, _WHOLES([23] * LANES)), _FLOATS)

    return _lanes(a), _lowered(emit)


@intrinsic
def total(typing: Any, a: Any) -> Any:
    """The sum of the lanes."""

    def emit(builder: Any, a: Any) -> Any:
        for half in (LANES >> step for step in range(1, LANES.bit_length())):
            a = builder.fadd(a, builder.shuffle_vector(a, a, _WHOLES([i ^ half for i in range(LANES)])))
        return builder.extract_element(a, ir.IntType(32)(0))

    return types.float32(a), _lowered(emit)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _FLOATS.as_pointer())


def _is_floats(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """The ``LANES`` numbers from a flat position on. Nothing checks the bounds."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return (_lanes(array, types.intp), generate) if _is_floats(array) else None


@intrinsic
def store(typing: Any, array: Any, start: Any, a: Any) -> Any:
    """Write the lanes from a flat position on. Nothing checks the bounds."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return (types.void(array, types.intp, _lanes), generate) if _is_floats(array) else None
