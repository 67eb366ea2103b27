"""Vectors of lanes, with their length in their type, so that short loops over them unroll into registers."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from dsgd_transient.engines.simulation.simd.lanes import Lanes, inline

CACHE_LINE = 64


class Vector(types.Type):
    """A pointer to items. A `length` of None is known only as the kernel runs.

    Indices are checked only if `checked`, which NUMBA_BOUNDSCHECK=1 turns on.
    """

    def __init__(self, item: Any, length: int | None, checked: bool) -> None:
        self.item, self.length, self.checked = item, length, checked
        super().__init__(f"Vector({item}, {length}, {checked})")

    def of_length(self, length: int | None) -> "Vector":
        return Vector(self.item, length, self.checked)


@register_model(Vector)
class VectorModel(models.StructModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, [("data", types.CPointer(vector.item)), ("length", types.intp)])


def build(context: Any, builder: Any, vector: Vector, data: Any, length: Any = None) -> Any:
    pointer = builder.bitcast(data, context.get_value_type(vector.item).as_pointer())
    length = length if vector.length is None else context.get_constant(types.intp, vector.length)
    return cgutils.make_anonymous_struct(builder, [pointer, length])


def length_of(context: Any, builder: Any, vector: Vector, value: Any) -> Any:
    if vector.length is None:
        return builder.extract_value(value, 1)
    return context.get_constant(types.intp, vector.length)


def pointer_to(context: Any, builder: Any, vector: Vector, value: Any, start: Any, count: int) -> Any:
    """The address of `count` items from item `start` on."""
    if vector.checked:
        room = builder.sub(length_of(context, builder, vector, value), start.type(count))
        outside = builder.or_(cgutils.is_neg_int(builder, start), builder.icmp_signed(">", start, room))
        with cgutils.if_unlikely(builder, outside):
            context.call_conv.return_user_exc(builder, IndexError, (f"an index is outside a {vector}",))
    return builder.gep(builder.extract_value(value, 0), [start], inbounds=True)


def on_stack(context: Any, builder: Any, vector: Vector) -> Any:
    data = cgutils.alloca_once(builder, context.get_value_type(vector.item), size=max(vector.length or 0, 1))
    data.align = CACHE_LINE
    return build(context, builder, vector, data)


@intrinsic(prefer_literal=True)
def local(typing_context: Any, like: Vector, length: Any) -> Any:
    """An uninitialised vector on the stack, with items like those of another."""
    vector = like.of_length(length.literal_value)
    return vector(like, length), lambda context, builder, *_: on_stack(context, builder, vector)


@intrinsic(prefer_literal=True)
def view(typing_context: Any, source: Vector, start: Any, length: Any) -> Any:
    """Some items of a vector, from item `start` on. `length` is their number, or a vector that is as long."""
    count: Any = length.length if isinstance(length, Vector) else length.literal_value
    vector = source.of_length(count)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return build(context, builder, vector, pointer_to(context, builder, source, args[0], args[1], count))

    return vector(source, types.intp, length), emit


@intrinsic(prefer_literal=True)
def regrouped(typing_context: Any, source: Vector, width: Any) -> Any:
    """The same numbers, `width` to an item. With a width of None they are plain numbers, on which code can branch."""
    old, new = source.item.width, 1 if width == types.none else width.literal_value
    item = source.item.dtype if width == types.none else Lanes(source.item.dtype, new)
    vector = Vector(item, None if source.length is None else source.length * old // new, source.checked)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        length = length_of(context, builder, source, args[0])
        length = builder.udiv(builder.mul(length, length.type(old)), length.type(new))
        return build(context, builder, vector, builder.extract_value(args[0], 0), length)

    return vector(source, width), emit


@intrinsic
def as_item(typing_context: Any, like: Vector, number: Any) -> Any:
    """A plain number as an item of a vector, so that it takes the same functions as every other value."""
    return like.item(like, number), lambda context, builder, _, args: context.cast(builder, args[1], number, like.item)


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
    return length_of(context, builder, signature.args[0], args[0])


@lower_builtin(operator.getitem, Vector, types.Integer)
def load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(address(context, builder, signature, args), align=8)


@lower_builtin(operator.setitem, Vector, types.Integer, types.Any)
def store(context: Any, builder: Any, signature: Any, args: Any) -> None:
    lanes = context.cast(builder, args[2], signature.args[2], signature.args[0].item)
    builder.store(lanes, address(context, builder, signature, args), align=8)


def address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Where a gradient can index, negative indices count from the end. In a loop from 0, the test folds away."""
    vector = signature.args[0]
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    if vector.length is not None:
        from_end = builder.add(index, index.type(vector.length))
        index = builder.select(cgutils.is_neg_int(builder, index), from_end, index)
    return pointer_to(context, builder, vector, args[0], index, 1)


@inline
def copy(target: Any, source: Any) -> None:
    for c in range(len(target)):
        target[c] = source[c]


@inline
def fill(target: Any, value: float) -> None:
    for c in range(len(target)):
        target[c] = value


@intrinsic
def gather(typing_context: Any, numbers: Vector, starts: Lanes, column: Any) -> Any:
    """Read `numbers[starts + column]` and the next, lane by lane. Pairs take half the loads and shuffles."""
    lanes, word = Lanes(numbers.item, starts.width), ir.IntType(32)

    def shuffled(builder: Any, first: Any, second: Any, places: list[int]) -> Any:
        return builder.shuffle_vector(first, second, ir.VectorType(word, len(places))(places))

    def chained(builder: Any, parts: list[Any]) -> Any:
        if len(parts) == 1:
            return parts[0]
        first, second = chained(builder, parts[: len(parts) // 2]), chained(builder, parts[len(parts) // 2 :])
        return shuffled(builder, first, second, list(range(2 * len(parts))))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = []
        for lane in range(lanes.width):
            index = builder.add(builder.extract_element(args[1], word(lane)), args[2])
            address = pointer_to(context, builder, numbers, args[0], index, 2)
            pairs.append(
                builder.load(builder.bitcast(address, ir.VectorType(ir.DoubleType(), 2).as_pointer()), align=8)
            )
        even, odd = chained(builder, pairs[::2]), chained(builder, pairs[1::2])
        places = [lane // 2 * 2 + lane % 2 * lanes.width for lane in range(lanes.width)]
        both = [shuffled(builder, even, odd, [place + shift for place in places]) for shift in range(2)]
        return context.make_tuple(builder, signature.return_type, both)

    return types.UniTuple(lanes, 2)(numbers, starts, types.intp), emit


@intrinsic
def prefetch(typing_context: Any, numbers: Vector, index: Any) -> Any:
    """Start to load a number into the cache. An index outside the vector does no harm."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address, word = builder.gep(builder.extract_value(args[0], 0), [args[1]]), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        to_read, outer_cache, data = word(0), word(1), word(1)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, to_read, outer_cache, data])

    return types.void(numbers, types.intp), emit
