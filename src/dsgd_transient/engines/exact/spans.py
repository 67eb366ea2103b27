"""Two ways to carry z(k + 1) − z(k) = A(k) z(k) + f(k) across a span of steps, for many small systems at once.

Arrays run over (node, system, component). The forcing f may depend weakly on z itself.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

Forcing = Callable[[np.ndarray, slice], np.ndarray]
"""f at some of the span's nodes, given z there."""

DEGREE = 12
NODES = chebyshev.chebpts2(DEGREE + 1)
TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(NODES, DEGREE))
DERIVATIVES = np.array(
    [
        chebyshev.chebval(NODES, chebyshev.chebder(TO_COEFFICIENTS, order)).T / math.factorial(order)
        for order in range(1, DEGREE + 1)
    ]
)
"""The terms of Taylor's series, as matrices on values at the nodes. For a polynomial the series is exact."""


class Stepping:
    """Every step from `first` to `last`."""

    def __init__(self, first: int, last: int) -> None:
        self.first, self.last = first, last
        self.imposed = slice(None, -1)
        self.nodes = np.arange(first, last + 1.0)

    def solve(self, start: np.ndarray, matrices: np.ndarray, forcing: Forcing, feedback: bool) -> np.ndarray:
        values = np.empty((len(self.nodes), *start.shape))
        values[0] = start
        fixed = None if feedback else forcing(values[:-1], slice(None))
        for k, matrix in enumerate(matrices):
            force = forcing(values[k : k + 1], slice(k, k + 1))[0] if fixed is None else fixed[k]
            values[k + 1] = values[k] + np.einsum("sij,sj->si", matrix, values[k]) + force
        return values

    def tail(self, values: np.ndarray) -> np.ndarray:
        return np.zeros(values.shape[1:])

    def at(self, steps: np.ndarray, values: np.ndarray) -> np.ndarray:
        return values[(steps - self.first).astype(int)]

    def last_positive(self, values: np.ndarray) -> int | None:
        return self.first + int(np.flatnonzero(values > 0)[-1]) if (values > 0).any() else None


class Skipping:
    """A polynomial from `first` to `last`, made to obey the recurrence at Chebyshev nodes."""

    def __init__(self, first: int, last: int) -> None:
        self.first, self.last, self.half = first, last, (last - first) / 2
        self.imposed = slice(1, None)
        self.nodes = first + (NODES + 1) * self.half
        self.difference = np.tensordot(self.half ** -np.arange(1.0, DEGREE + 1), DERIVATIVES, 1)[1:, 1:]

    def solve(self, start: np.ndarray, matrices: np.ndarray, forcing: Forcing, feedback: bool) -> np.ndarray:
        systems, size = start.shape
        operator = np.tile(np.kron(self.difference, np.eye(size)), (systems, 1, 1))
        # A writable view of the blocks on the diagonal, one a node.
        np.einsum("skikj->ksij", operator.reshape(systems, DEGREE, size, DEGREE, size))[:] -= matrices
        # A slow component's rows are as small as the step. Unscaled, they would drown in a fast one's rounding.
        row_sizes = abs(operator).max(axis=2, keepdims=True) if size > 1 else 1.0
        operator /= row_sizes
        inverse = np.linalg.inv(operator) if feedback else None
        # The unknown is the change since the start, on which the difference of a constant has no rounding error.
        drift, values = np.einsum("ksij,sj->ksi", matrices, start), np.repeat(start[None], DEGREE + 1, axis=0)
        for _ in range(20):
            right = (drift + forcing(values[1:], slice(None))).transpose(1, 0, 2).reshape(systems, -1, 1) / row_sizes
            change = np.linalg.solve(operator, right) if inverse is None else inverse @ right
            solution = start + change.reshape(systems, DEGREE, size).transpose(1, 0, 2)
            moved, values[1:] = abs(solution - values[1:])[..., 0].max(), solution
            if not feedback or moved <= 1e-11 * abs(solution[..., 0]).max():
                return values
        return np.full_like(values, np.nan)

    def tail(self, values: np.ndarray) -> np.ndarray:
        """The two highest Chebyshev coefficients, which bound what the polynomial misses."""
        return abs(np.tensordot(TO_COEFFICIENTS[-2:], values, 1)).sum(axis=0)

    def at(self, steps: np.ndarray, values: np.ndarray) -> np.ndarray:
        return chebyshev.chebvander((steps - self.first) / self.half - 1, DEGREE) @ TO_COEFFICIENTS @ values

    def last_positive(self, values: np.ndarray) -> int | None:
        coefficients = TO_COEFFICIENTS @ values
        if abs(coefficients[0]) > abs(coefficients[1:]).sum():
            return self.last if coefficients[0] > 0 else None
        roots = chebyshev.chebroots(chebyshev.chebtrim(coefficients, 1e-14 * abs(coefficients).max())).real
        ends = np.sort([-1, *roots[abs(roots) < 1], 1])
        for left, right in zip(ends[-2::-1], ends[:0:-1], strict=True):
            step = math.floor((right + 1) * self.half)
            if step >= (left + 1) * self.half and chebyshev.chebval((left + right) / 2, coefficients) > 0:
                return self.first + step
        return None


Span = Stepping | Skipping
