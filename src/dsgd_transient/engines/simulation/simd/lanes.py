"""A Numba type that holds one number for each of eight runs, and computes on all of them with vector instructions.

Rules and gradients are written as scalar code. Given lanes in place of floats, the same lines advance eight runs at
once, at the processor's full vector width, with nothing left to the compiler's loop vectoriser.

On longer rows of data the kernel takes four runs at a time, or one. Lanes of width 1 are plain floats to LLVM, whose
loop vectoriser works along the coordinates instead.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_jitable,
    register_model,
    type_callable,
)

from dsgd_transient.engines.simulation.simd.exponential import constant, exponential

SCALARS = (types.Float, types.Integer, types.Boolean)

inline = register_jitable(forceinline=True, error_model="numpy", _nrt=False)
"""Compile a function into its callers."""


class Lanes(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")

    def unify(self, context: Any, other: Any) -> "Lanes | None":
        """Let a sum start as `total = 0.0`."""
        return self if isinstance(other, SCALARS) else None


class Twin(Lanes):
    """Two values that go through the same operations. twins.py says why."""

    def __init__(self, half: Lanes) -> None:
        self.half, self.dtype, self.width = half, half.dtype, half.width
        types.Type.__init__(self, f"Twin({half})")

    def unify(self, context: Any, other: Any) -> "Lanes | None":
        return self if isinstance(other, SCALARS) or other == self.half else None


@register_model(Lanes)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        number = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(number, lanes.width) if lanes.width > 1 else number)


@register_model(Twin)
class TwinModel(models.PrimitiveModel):
    def __init__(self, manager: Any, twin: Twin) -> None:
        super().__init__(manager, twin, ir.LiteralStructType(2 * [manager.lookup(twin.half).get_value_type()]))


def halves(builder: Any, twin: Any) -> list[Any]:
    return [builder.extract_value(twin, index) for index in range(2)]


def joined(builder: Any, values: list[Any]) -> Any:
    return cgutils.make_anonymous_struct(builder, values)


@lower_cast(types.Number, Lanes)
@lower_cast(types.Boolean, Lanes)
@lower_cast(Lanes, Lanes)
def broadcast(context: Any, builder: Any, scalar: Any, lanes: Lanes, value: Any) -> Any:
    """From a number, or from fewer lanes, which then repeat."""
    if isinstance(lanes, Twin):
        return joined(builder, 2 * [context.cast(builder, value, scalar, lanes.half)])
    if is_wide(value):
        places = [lane % scalar.width for lane in range(lanes.width)]
        return builder.shuffle_vector(value, value, ir.VectorType(ir.IntType(32), lanes.width)(places))
    value = context.cast(builder, value, scalar.dtype if isinstance(scalar, Lanes) else scalar, lanes.dtype)
    if lanes.width == 1:
        return value
    empty = context.get_value_type(lanes)(ir.Undefined)
    first = builder.insert_element(empty, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), lanes.width)(None))


def define(functions: list[Any], arity: int, emit: Callable[..., Any]) -> None:
    """Make `functions` work on lanes, by `emit(builder, *operands)`. Scalar operands are broadcast."""

    def result_type(*operands: Any) -> Lanes | None:
        lanes = [operand for operand in operands if not isinstance(operand, SCALARS)]
        if all(isinstance(each, Lanes) for each in lanes) and len({each.dtype for each in lanes}) == 1:
            return max(lanes, key=lambda each: (isinstance(each, Twin), each.width))
        return None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result, given = signature.return_type, zip(values, signature.args, strict=True)
        operands = [context.cast(builder, value, kind, result) for value, kind in given]
        if isinstance(result, Twin):
            sides = zip(*(halves(builder, operand) for operand in operands), strict=True)
            return joined(builder, [emit(builder, *side) for side in sides])
        return emit(builder, *operands)

    # Numba reads the typer's parameter list, so it cannot be variadic.
    typer = [lambda a: result_type(a), lambda a, b: result_type(a, b), lambda a, b, c: result_type(a, b, c)][arity - 1]
    for function in functions:
        type_callable(function)(lambda context: typer)
        for kinds in np.ndindex((3,) * arity):
            if 0 in kinds:
                lower_builtin(function, *((Lanes, types.Number, types.Boolean)[kind] for kind in kinds))(lower)


def is_wide(value: Any) -> bool:
    return isinstance(value.type, ir.VectorType)


def element(value: Any) -> Any:
    return value.type.element if is_wide(value) else value.type


def is_integer(value: Any) -> bool:
    return isinstance(element(value), ir.IntType)


def arithmetic(name: str) -> Callable[..., Any]:
    """Floating-point instructions may fuse into multiply-adds. Only a single lane's sums may be reordered."""

    def emit(builder: Any, a: Any, b: Any) -> Any:
        if is_integer(a):
            return getattr(builder, name)(a, b)
        reordered = ["reassoc"] if name in ("add", "sub") and not is_wide(a) else []
        return getattr(builder, f"f{name}")(a, b, flags=["contract", *reordered])

    return emit


def llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *operands: Any) -> Any:
        first = operands[0]
        signature = ir.FunctionType(first.type, [first.type] * len(operands))
        width = f"v{first.type.count}" if is_wide(first) else ""
        full_name = f"llvm.{name}.{width}{element(first).intrinsic_name}"
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, full_name), operands)

    return emit


def comparison(symbol: str) -> Callable[..., Any]:
    """A comparison gives 1.0 or 0.0 in each lane."""

    def emit(builder: Any, a: Any, b: Any) -> Any:
        compare = builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered
        return builder.select(compare(symbol, a, b), constant(a.type, 1.0), a.type(None))

    return emit


def where(builder: Any, condition: Any, a: Any, b: Any) -> Any:
    compare = builder.icmp_unsigned if is_integer(condition) else builder.fcmp_unordered
    return builder.select(compare("!=", condition, condition.type(None)), a, b)


def sign(builder: Any, a: Any) -> Any:
    return builder.fsub(comparison(">")(builder, a, a.type(None)), comparison("<")(builder, a, a.type(None)))


define([operator.add, operator.iadd, np.add], 2, arithmetic("add"))
define([operator.sub, operator.isub, np.subtract], 2, arithmetic("sub"))
define([operator.mul, operator.imul, np.multiply], 2, arithmetic("mul"))
define([operator.truediv, operator.itruediv, np.divide], 2, arithmetic("div"))
define([operator.pow, np.power], 2, llvm("pow"))
define([operator.neg, np.negative], 1, lambda builder, a: builder.fneg(a))
define([operator.pos, np.positive], 1, lambda builder, a: a)
define([np.square], 1, lambda builder, a: builder.fmul(a, a))
define([abs, np.absolute], 1, llvm("fabs"))
define([np.exp], 1, exponential)
define([np.sign], 1, sign)
define([np.minimum], 2, llvm("minimum"))
define([np.maximum], 2, llvm("maximum"))
define([np.clip], 3, lambda builder, a, low, high: llvm("minimum")(builder, llvm("maximum")(builder, a, low), high))
define([np.where], 3, where)
define([operator.lt, np.less], 2, comparison("<"))
define([operator.le, np.less_equal], 2, comparison("<="))
define([operator.gt, np.greater], 2, comparison(">"))
define([operator.ge, np.greater_equal], 2, comparison(">="))
define([operator.eq, np.equal], 2, comparison("=="))
define([operator.ne, np.not_equal], 2, comparison("!="))
for name in ("sqrt", "log", "sin", "cos", "tanh", "floor", "ceil", "rint"):
    define([getattr(np, name)], 1, llvm(name))
for name, instruction in {"and_": "and_", "or_": "or_", "xor": "xor", "lshift": "shl", "rshift": "lshr"}.items():
    define([getattr(operator, name)], 2, getattr(ir.IRBuilder, instruction))


@intrinsic
def reinterpret(typing_context: Any, lanes: Lanes, dtype: Any) -> Any:
    """Read each lane's bits as another type of the same width."""
    result = Lanes(dtype.dtype, lanes.width)
    return result(lanes, dtype), lambda context, builder, _, args: builder.bitcast(
        args[0], context.get_value_type(result)
    )


@intrinsic
def convert(typing_context: Any, lanes: Lanes, dtype: Any) -> Any:
    """Narrow an integer, widen a float, or turn a signed integer into a float."""
    result = Lanes(dtype.dtype, lanes.width)
    instruction = "fpext" if isinstance(lanes.dtype, types.Float) else "sitofp" if lanes.dtype.signed else "trunc"

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(args[0], context.get_value_type(result))

    return result(lanes, dtype), emit


@intrinsic
def only_lane(typing_context: Any, lanes: Lanes) -> Any:
    """For a width of 1."""
    return lanes.dtype(lanes), lambda context, builder, signature, args: args[0]


@intrinsic
def sum_of_lanes(typing_context: Any, lanes: Lanes) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType(), args[0].type])
        add_up = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{lanes.width}f64")
        return builder.call(add_up, [ir.DoubleType()(-0.0), args[0]], fastmath=["reassoc"])

    return types.float64(lanes), emit


@intrinsic
def in_any_lane(typing_context: Any, lanes: Lanes) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("!=", args[0], args[0].type(None)), ir.IntType(lanes.width))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(lanes), emit
