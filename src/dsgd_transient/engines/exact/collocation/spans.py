"""Two ways to carry z(k + 1) − z(k) = A(k) z(k) + f(k) across a span of steps, for many small systems at once.

Arrays run over (node, system, component). The forcing f may depend weakly on z itself.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev

from dsgd_transient.engines.exact.pieces import Listed, Piece, last_positive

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
        for k, matrix in enumerate(matrices):
            force = forcing(values[k : k + 1], slice(k, k + 1))[0]
            values[k + 1] = values[k] + np.einsum("sij,sj->si", matrix, values[k]) + force
        return values

    def tail(self, values: np.ndarray) -> np.ndarray:
        return np.zeros(values.shape[1:])

    def piece(self, errors: np.ndarray) -> Piece:
        return Listed(self.first, 1, errors)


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

    def piece(self, errors: np.ndarray) -> Piece:
        return Polynomial(self.first, self.last, self.nodes, errors)


@dataclass
class Polynomial(Piece):
    """Errors that are given at Chebyshev nodes, which need not be whole steps."""

    first: int
    last: int
    steps: np.ndarray
    errors: np.ndarray

    def at(self, steps: np.ndarray) -> np.ndarray:
        places = 2 * (steps - self.first) / (self.last - self.first) - 1
        return chebyshev.chebvander(places, DEGREE) @ TO_COEFFICIENTS @ self.errors

    def last_above(self, weights: np.ndarray) -> int | None:
        point = last_positive(TO_COEFFICIENTS @ self.errors @ weights, self.last - self.first)
        return None if point is None else self.first + point


Span = Stepping | Skipping
