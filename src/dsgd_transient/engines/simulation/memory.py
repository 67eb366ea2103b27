"""How a kernel gets its vectors: over the arrays that it is given, as working space, and from a table of data."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from dsgd_transient.engines.simulation.arguments import Work
from dsgd_transient.engines.simulation.lanes import Lanes
from dsgd_transient.engines.simulation.layout import Layout
from dsgd_transient.engines.simulation.vectors import Vector, build, on_stack, pointer_to

MAX_ON_STACK = 2048
"""In numbers. A longer working vector goes on the heap, since a thread's stack could overflow."""
ALWAYS_ON_HEAP = ("memory", "centre", "mean")
"""LLVM would hold these in registers, run out of them, and copy them from place to place at every step."""


def vector_makers(layout: Layout, checked: bool) -> dict[str, Any]:
    """The functions `over`, `numbers_of` and `working`, for one layout."""

    @intrinsic
    def over(typing_context: Any, array: Any) -> Any:
        """A contiguous array whose last axis is the lanes, as one long vector."""
        return spanning(array, Vector(Lanes(array.dtype, layout.width), None, checked), layout.width)

    @intrinsic
    def numbers_of(typing_context: Any, array: Any) -> Any:
        """A contiguous array, as a vector of plain numbers."""
        return spanning(array, Vector(array.dtype, None, checked), 1)

    @intrinsic
    def working(typing_context: Any, heap: Vector) -> Any:
        """The `Work`, uninitialised."""
        work = types.BaseTuple.from_types([heap.of_length(length) for length in layout.working], Work)

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            def place(vector: Vector, start: int, length: int, name: str) -> Any:
                if length * layout.width <= MAX_ON_STACK and name not in ALWAYS_ON_HEAP:
                    return on_stack(context, builder, vector)
                first = context.get_constant(types.intp, start)
                return build(context, builder, vector, pointer_to(context, builder, heap, args[0], first, length))

            return context.make_tuple(
                builder, work, list(map(place, work, layout.starts, layout.working, Work._fields))
            )

        return work(heap), emit

    return {"over": over, "numbers_of": numbers_of, "working": working}


def spanning(array: Any, vector: Vector, width: int) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        given = context.make_array(array)(context, builder, args[0])
        return build(context, builder, vector, given.data, builder.udiv(given.nitems, given.nitems.type(width)))

    return vector(array), emit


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
