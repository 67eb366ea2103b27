"""An agent's iterate and centralized SGD's, side by side, so that one call of a gradient serves both.

The two share every read of the sample, and their sums, each of which waits on its own last term, overlap.
"""

import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model

from dsgd_transient.engines.simulation.simd.lanes import Twin, halves, joined
from dsgd_transient.engines.simulation.simd.vectors import Vector, load, store


class Twins(Vector):
    """Two vectors of one type, whose items are read and written together."""

    def __init__(self, half: Vector) -> None:
        self.half = half
        super().__init__(Twin(half.item), half.length, half.checked)


@register_model(Twins)
class TwinsModel(models.StructModel):
    def __init__(self, manager: Any, both: Twins) -> None:
        super().__init__(manager, both, [("first", both.half), ("second", both.half)])


@intrinsic
def twins(typing_context: Any, first: Vector, second: Vector) -> Any:
    return Twins(first)(first, first), lambda context, builder, _, args: cgutils.make_anonymous_struct(builder, args)


@lower_builtin(operator.getitem, Twins, types.Integer)
def load_both(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    half = signature.args[0].half
    each = half.item(half, signature.args[1])
    return joined(builder, [load(context, builder, each, [vector, args[1]]) for vector in halves(builder, args[0])])


@lower_builtin(operator.setitem, Twins, types.Integer, types.Any)
def store_both(context: Any, builder: Any, signature: Any, args: Any) -> None:
    both, index, given = signature.args
    each, value = types.void(both.half, index, both.half.item), context.cast(builder, args[2], given, both.item)
    for vector, item in zip(halves(builder, args[0]), halves(builder, value), strict=True):
        store(context, builder, each, [vector, args[1], item])
