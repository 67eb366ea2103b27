"""How a kernel gets its vectors: over the arrays that it is given, as working space, and from a table of data."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from dsgd_transient.engines.simulation.kernel.arguments import Work
from dsgd_transient.engines.simulation.kernel.program import Layout
from dsgd_transient.engines.simulation.simd.lanes import Lanes
from dsgd_transient.engines.simulation.simd.vectors import Vector, build, on_stack, pointer_to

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
