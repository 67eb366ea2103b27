"""How a kernel gets its vectors: over the arrays that it is given, as working space, and from a table of data."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from dsgd_transient.engines.simulation.lanes import Lanes
from dsgd_transient.engines.simulation.layout import Layout
from dsgd_transient.engines.simulation.vectors import Vector, build, on_stack, pointer_to

MAX_ON_STACK = 2048
"""In numbers. A longer working vector goes on the heap, since a thread's stack could overflow."""


def vector_makers(layout: Layout, checked: bool) -> dict[str, Any]:
    """The functions `over` and `working`, for one layout."""

    @intrinsic
    def over(typing_context: Any, array: Any) -> Any:
        """A contiguous array, as one long vector."""
        vector = Vector(Lanes(array.dtype, layout.width), None, checked)

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            given = context.make_array(array)(context, builder, args[0])
            length = builder.udiv(given.nitems, given.nitems.type(layout.width))
            return build(context, builder, vector, given.data, length)

        return vector(array), emit

    @intrinsic(prefer_literal=True)
    def working(typing_context: Any, heap: Vector, name: Any) -> Any:
        """The uninitialised vector that has this name in `Layout.working`."""
        span = layout.spans[name.literal_value]
        vector = heap.of_length(len(span))

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            if len(span) * layout.width <= MAX_ON_STACK:
                return on_stack(context, builder, vector)
            start = context.get_constant(types.intp, span.start)
            return build(context, builder, vector, pointer_to(context, builder, heap, args[0], start, len(span)))

        return vector(heap, name), emit

    return {"over": over, "working": working}


@intrinsic
def gather(typing_context: Any, numbers: Vector, starts: Lanes, column: Any) -> Any:
    """Read `numbers[starts + column]`, lane by lane."""
    lanes = Lanes(numbers.item, starts.width)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = context.get_value_type(lanes)(ir.Undefined)
        for lane in map(ir.IntType(32), range(lanes.width)):
            index = builder.add(builder.extract_element(args[1], lane), args[2])
            number = builder.load(pointer_to(context, builder, numbers, args[0], index, 1))
            result = builder.insert_element(result, number, lane)
        return result

    return lanes(numbers, starts, types.intp), emit


@intrinsic
def only_lane(typing_context: Any, lanes: Lanes) -> Any:
    """Lanes of width 1, as a plain number."""
    return lanes.dtype(lanes), lambda context, builder, signature, args: args[0]
