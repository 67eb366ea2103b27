"""From lanes to one plain value."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from dsgd_transient.engines.simulation.lanes import Lanes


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
