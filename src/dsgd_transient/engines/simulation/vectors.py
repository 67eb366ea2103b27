"""Vectors of lanes, with their length in their type, so that short loops over them unroll into registers."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.lanes import REALS, Lanes

MAX_ON_STACK = 256


class Vector(types.Type):
    """A bare pointer to lanes. Indices are not checked."""

    def __init__(self, item: Lanes, length: int) -> None:
        self.item, self.length = item, length
        super().__init__(f"Vector({item}, {length})")


@register_model(Vector)
class VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, manager.lookup(vector.item).get_value_type().as_pointer())


@intrinsic(prefer_literal=True)
def local(typing_context: Any, length: Any, dtype: Any) -> Any:
    """An uninitialised vector on the stack."""
    vector = Vector(Lanes(dtype.dtype), length.literal_value)
    return vector(length, dtype), lambda context, builder, *_: on_stack(context, builder, vector)


@intrinsic(prefer_literal=True)
def working(typing_context: Any, heap: Any, index: Any, length: Any) -> Any:
    """An uninitialised vector: on the stack if it is short, or else `heap[index]`, since the stack could overflow."""
    vector = Vector(REALS, length.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if vector.length <= MAX_ON_STACK:
            return on_stack(context, builder, vector)
        array, zero = context.make_array(heap)(context, builder, args[0]), context.get_constant(types.intp, 0)
        first = cgutils.get_item_pointer(context, builder, heap, array, [args[1], zero])
        return builder.bitcast(first, context.get_value_type(vector))

    return vector(heap, types.intp, length), emit


def on_stack(context: Any, builder: Any, vector: Vector) -> Any:
    return cgutils.alloca_once(builder, context.get_value_type(vector.item), size=max(vector.length, 1))


@intrinsic(prefer_literal=True)
def view(typing_context: Any, source: Any, start: Any, length: Any) -> Any:
    """`length` items of a vector, or of a contiguous array whose last axis is the lanes, from item `start` on."""
    vector = Vector(source.item if isinstance(source, Vector) else Lanes(source.dtype), length.literal_value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = args[0] if isinstance(source, Vector) else context.make_array(source)(context, builder, args[0]).data
        return builder.gep(builder.bitcast(data, context.get_value_type(vector)), [args[1]], inbounds=True)

    return vector(source, types.intp, length), emit


@intrinsic
def gather(typing_context: Any, table: Any, starts: Lanes, column: Any) -> Any:
    """Read `table.flat[starts + column]`, lane by lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(table)(context, builder, args[0]).data
        result = context.get_value_type(REALS)(ir.Undefined)
        for lane in map(ir.IntType(32), range(LANES)):
            row = builder.gep(data, [builder.extract_element(args[1], lane)], inbounds=True)
            result = builder.insert_element(result, builder.load(builder.gep(row, [args[2]], inbounds=True)), lane)
        return result

    return REALS(table, starts, types.intp), emit


@type_callable(len)
def length_type(context: Any) -> Any:
    return lambda vector: types.intp if isinstance(vector, Vector) else None


@type_callable(operator.getitem)
def item_type(context: Any) -> Any:
    return lambda vector, index: (
        vector.item if isinstance(vector, Vector) and isinstance(index, types.Integer) else None
    )


@type_callable(operator.setitem)
def assignment_type(context: Any) -> Any:
    return lambda vector, index, value: types.void if isinstance(vector, Vector) else None


@lower_builtin(len, Vector)
def length(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return context.get_constant(types.intp, signature.args[0].length)


@lower_builtin(operator.getitem, Vector, types.Integer)
def load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(address(context, builder, signature, args), align=8)


@lower_builtin(operator.setitem, Vector, types.Integer, types.Any)
def store(context: Any, builder: Any, signature: Any, args: Any) -> None:
    lanes = context.cast(builder, args[2], signature.args[2], signature.args[0].item)
    builder.store(lanes, address(context, builder, signature, args), align=8)


def address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Negative indices count from the end, as in Python. In a loop that starts at 0, the test folds away."""
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    from_end = builder.add(index, length(context, builder, signature, args))
    return builder.gep(args[0], [builder.select(cgutils.is_neg_int(builder, index), from_end, index)], inbounds=True)
