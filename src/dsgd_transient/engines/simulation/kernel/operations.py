"""What a rule's generated code calls, besides NumPy's functions."""

from typing import Any

import numpy as np

from dsgd_transient.engines.simulation.simd.lanes import in_any_lane, inline
from dsgd_transient.engines.simulation.simd.random import fill_normal, fill_uniform
from dsgd_transient.engines.simulation.simd.vectors import as_item


@inline
def draw_uniform(out: Any, stream: Any) -> None:
    """On [0, 1)."""
    fill_uniform(out, stream)
    for c in range(len(out)):
        out[c] = 0.5 * out[c] + 0.5


@inline
def draw_normal(out: Any, stream: Any) -> None:
    fill_normal(out, len(out), stream)


@inline
def mark_largest(values: Any, count: Any) -> None:
    """Replace the `count` largest values by 1, and the others by 0. The first of equal values wins.

    Lanes cannot branch, which rules out quickselect. So bisect for the smallest winner, which lies in [low, high].
    Both bounds move to values that occur, so each round rules one out at least, and ties cost nothing.
    """
    low = high = values[0]
    for c in range(len(values)):
        low, high = smaller(values[c], low), larger(values[c], high)
    above = as_item(values, 0.0)  # How many values exceed `high`.
    for _ in range(len(values)):
        if not in_any_lane(low < high):
            break
        middle = 0.5 * low + 0.5 * high
        middle = np.where(middle < high, middle, low)
        over, next_up, next_down = as_item(values, 0.0), high, low
        for c in range(len(values)):
            exceeds = values[c] > middle
            over += exceeds
            next_up = smaller(np.where(exceeds, values[c], high), next_up)
            next_down = larger(np.where(exceeds, low, values[c]), next_down)
        low, high = np.where(over >= count, next_up, low), np.where(over >= count, high, next_down)
        above = np.where(over >= count, above, over)
    for c in range(len(values)):
        tied = values[c] == high
        values[c] = (values[c] > high) + tied * (above < count)
        above += tied


@inline
def smaller(a: Any, b: Any) -> Any:
    """One instruction, where np.minimum takes several. It passes on a NaN only from `b`."""
    return np.where(a < b, a, b)


@inline
def larger(a: Any, b: Any) -> Any:
    return np.where(a > b, a, b)
