"""Exponents: the slope of a power law, and how it stands to a claimed one."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

# How far a fitted exponent may be from a claimed one. Two claimed exponents differ by ½ at least.
STATEMENT_TOLERANCE = 0.05
"""For the chapter's statements, on exact moments over many decades. A stray logarithm exceeds it."""
LAW_TOLERANCE = 0.1
"""For the law n/gap², on the sizes of a config."""
LITERATURE_TOLERANCE = 0.25
"""For published orders, on three sizes. It absorbs the logarithm that many of them hide."""


def slope_weights(x: ArrayLike) -> np.ndarray:
    """The w for which w·ln y is the least-squares slope of ln y against ln x. With it, errors of y carry over."""
    centred = np.log(x) - np.log(x).mean()
    return centred / (centred @ centred)


def log_slope(x: ArrayLike, y: ArrayLike) -> float:
    """The exponent of the power law that fits y against x, on logarithms.

    >>> round(log_slope([1, 2, 4], [3, 12, 48]), 9)
    2.0
    """
    return float(slope_weights(x) @ np.log(y))


def compare_exponent(fitted: float, claimed: float, tolerance: float) -> Literal["below", "equal", "above"]:
    """
    >>> compare_exponent(2, 3, 0.25), compare_exponent(2.8, 3, 0.25), compare_exponent(2, 1.5, 0.25)
    ('below', 'equal', 'above')
    """
    if abs(fitted - claimed) <= tolerance:
        return "equal"
    return "below" if fitted < claimed else "above"
