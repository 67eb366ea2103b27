"""The exact method for noise that grows with the error, as ridge regression's does: Chebyshev collocation.

The noise then depends on the moments, so no propagator can be tabulated. Instead the moments over a span of steps are
taken to be a polynomial of degree 12 in k, and the recursion z(k + 1) − z(k) = A(k) z(k) + f(k) is imposed at Chebyshev
nodes. That is one linear system for each mode. Spans lengthen as the moments grow smooth. All coordinates behave
alike, so one is carried. Arrays run over (node, mode or pair of modes, component).
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from dsgd_transient.algorithms.linear import LinearForm, invariant_memory, lyapunov_operator, outer
from dsgd_transient.engines.exact.segments import (
    GaveUpError,
    ListedSegment,
    Segment,
    central_form,
    last_positive,
    own_form,
    side_by_side,
    stage_of,
)
from dsgd_transient.networks.spectra import DenseSpectrum
from dsgd_transient.problems.models import AffineGradients
from dsgd_transient.trials.metrics import Metric
from dsgd_transient.trials.trial import Trial

TOLERANCE = 1e-9
"""On the highest coefficients of each polynomial. The error in the values is far smaller."""
FIRST_SPAN = 4
"""After each breakpoint, plain steps go as far as this many of the shortest collocated spans."""
MAX_SPANS = 100_000

ForcingFunction = Callable[[np.ndarray, slice], np.ndarray]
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


def collocation_segments(trial: Trial) -> Iterator[Segment]:
    """A span that its polynomial cannot resolve is retried shorter, down to plain steps."""
    both = recursions(trial)
    states = [recursion.start() for recursion in both]
    plain_steps = int(np.clip(2**21 // (states[0].covariances.size * both[0].form.size ** 2), 1, 64))
    shortest = shortest_span(both[0].form.size)
    k, length, next_try = 0, 0.0, 0
    for _ in range(MAX_SPANS):
        began, ends = stage_of(trial.schedule, k)
        if k == began:
            length, next_try = shortest, k + FIRST_SPAN * shortest
        span: Span = PlainSteps(k, int(min(k + plain_steps, ends)))
        if k >= next_try and ends - k >= shortest:
            span = CollocatedSpan(k, int(min(k + int(length), ends)))
        elif k >= 2**53:
            raise GaveUpError(k, "rounding errors swamp the moments")
        # A polynomial's last node may be the next stage's first step, and must still see this stage's size.
        steps = trial.schedule.at(np.minimum(span.nodes[span.imposed], ends - 1))
        own, central = (recursion.cross(span, steps, state) for recursion, state in zip(both, states, strict=True))
        if isinstance(span, CollocatedSpan):
            excess = np.nan_to_num(np.max([own.inaccuracy, central.inaccuracy]), nan=1) / TOLERANCE
            length = (span.last - k) * float(np.clip(0.9 * (excess + 1e-9) ** (-1 / DEGREE), 0.25, 2))
            if length < shortest:
                length, next_try = shortest, k + max(shortest, (k - began) // 8)
            if excess > 1:
                continue
        states, k = [own.end, central.end], span.last
        yield span.segment(side_by_side(own.errors, central.errors))
    raise GaveUpError(k, "the moments still oscillate")


def shortest_span(size: int) -> int:
    """A span's linear systems grow faster with the size of the rule's state than a plain step does."""
    return max(32, 8 * size**2)


def recursions(trial: Trial) -> tuple[Recursion, Recursion]:
    """The trial's own, and centralized SGD's, in which one mode stands for all that are erased."""
    model, network = trial.oracle.linear, trial.network
    assert model is not None
    spectrum, deltas, n, optimum = network.spectrum, network.laplacian_eigenvalues, network.n, trial.instance.optimum[0]
    start, residuals = spectrum.project(trial.start[:, 0]), spectrum.project(optimum - model.targets)
    layout = (
        PairedCovariances(model, deltas, spectrum.vectors)
        if isinstance(spectrum, DenseSpectrum)
        else PooledCovariances(model, deltas, np.ones(n))
    )
    own = Recursion(own_form(trial), model, ModeMeans(deltas, start, residuals, n**0.5 * optimum), layout, trial.metric)

    erasing, compressed_columns = np.array([0.0, 1.0]), np.array([residuals[0], np.linalg.norm(residuals[1:])])
    means = ModeMeans(erasing, np.array([start[0], 0]), compressed_columns, n**0.5 * optimum)
    return own, Recursion(
        central_form(trial), model, means, PooledCovariances(model, erasing, np.array([1, n - 1])), trial.metric
    )


@dataclass(frozen=True)
class ModeMeans:
    """Each mode's mean obeys m⁺ = P m + g·bias, where the bias is the mode's part of the gradients at x*.

    Mode 0 is the consensus. It has no bias, but the rule sees x* + error there, and may respond to x*.
    """

    laplacian_eigenvalues: np.ndarray
    start: np.ndarray
    """The components of X(0)."""
    residuals: np.ndarray
    """The components of x* − t_i."""
    optimum: float
    """The consensus component of x*."""


class ModeState(NamedTuple):
    means: np.ndarray
    covariances: np.ndarray


class SpanSolution(NamedTuple):
    """The moments across one span."""

    errors: np.ndarray
    """U, V and the metric's e at each node."""
    inaccuracy: float
    end: ModeState


@dataclass(frozen=True)
class Recursion:
    """The means and covariances of one method's modes, carried across one span at a time."""

    form: LinearForm
    model: AffineGradients
    means: ModeMeans
    covariances: Covariances
    metric: Metric

    def start(self) -> ModeState:
        form, n = self.form, len(self.model.targets)
        means = np.outer(self.means.start, form.start)
        means[0] += n**0.5 * form.constant_start
        means[0, 0] -= self.means.optimum
        return ModeState(means, np.zeros((len(self.covariances.left), form.size**2)))

    def cross(self, span: Span, steps: np.ndarray, state: ModeState) -> SpanSolution:
        """Solve across `span`, given the step sizes at the nodes where it imposes the recursion."""
        means = self.solve_means(span, steps, state.means)
        covariances = self.solve_covariances(span, steps, state.covariances, means)
        variances, counts = covariances[..., :: self.form.size + 1], self.covariances.counts[:, None]
        squares = self.totals(means**2) + self.totals(counts * variances)
        missed = self.totals(2 * abs(means).max(axis=0) * span.tail(means)) + self.totals(counts * span.tail(variances))
        # Without a floor, a moment that is zero but for rounding would never count as resolved.
        scale = abs(squares).min(axis=0) + 1e-6 * abs(squares[:, 0, 0]).min() + np.finfo(float).tiny
        mean_error, consensus_error = len(self.model.curvatures) * squares[..., 0].T
        errors = np.column_stack(
            [mean_error, consensus_error, self.metric.weights(self.model.curvatures)[0] * mean_error]
        )
        return SpanSolution(errors, float(np.max(missed / scale)), ModeState(means[-1], covariances[-1]))

    def totals(self, squares: np.ndarray) -> np.ndarray:
        """Add squares by mode (axis −2) into those of the agents' average, and those of their disagreement."""
        return np.stack([squares[..., 0, :] / len(self.model.targets), squares[..., 1:, :].sum(axis=-2)], axis=-2)

    def solve_means(self, span: Span, steps: np.ndarray, start: np.ndarray) -> np.ndarray:
        changes, gains = self.closed_loop(steps, self.means.laplacian_eigenvalues)
        shifts = gains * (self.model.pull[0] * self.means.residuals)[:, None]
        constants = start[0] * invariant_memory(self.form)
        constants[0] = self.means.optimum
        shifts[:, 0] = self.form.at(steps, np.zeros(1))[:, 0, :, :-1] @ constants
        return span.solve(start, changes, lambda _, nodes: shifts[nodes], feedback=False)

    def solve_covariances(self, span: Span, steps: np.ndarray, start: np.ndarray, means: np.ndarray) -> np.ndarray:
        layout = self.covariances
        changes, gains = self.closed_loop(steps, layout.laplacian_eigenvalues)
        matrices = lyapunov_operator(changes[:, layout.left], changes[:, layout.right])
        shapes = outer(gains[:, layout.left], gains[:, layout.right])
        residuals = means[span.imposed, :, 0] + self.means.residuals

        def forcing(covariances: np.ndarray, nodes: slice) -> np.ndarray:
            return shapes[nodes] * layout.noise(residuals[nodes], covariances[..., 0])[..., None]

        return span.solve(start, matrices, forcing, feedback=True)

    def closed_loop(self, steps: np.ndarray, deltas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """P − I and g, by step size and mode."""
        changes, gains = self.form.closed_loop(steps, deltas, self.model.curvatures[0])
        # Invariants enter as constants. Fed back, their rounding errors would grow with k.
        changes[:, 0] *= ~invariant_memory(self.form)
        return changes, gains


class Covariances(ABC):
    """A layout for the modes' covariances, under noise of variance v + κ·(x_i − t_i)² at agent i.

    The pair of modes (j, l) obeys the Lyapunov recursion C⁺ = P_j C P_lᵀ + g_j g_lᵀ N_jl, where P is a mode's matrix, g
    its response to the gradient, and N the noise's covariance in the eigenvectors.
    """

    laplacian_eigenvalues: np.ndarray
    left: np.ndarray
    right: np.ndarray
    """The two modes of each pair, as indices into `deltas`. Pair 0 is the consensus with itself."""
    counts: np.ndarray
    """How many modes' variances each pair stands for."""

    @abstractmethod
    def noise(self, residuals: np.ndarray, covariances: np.ndarray) -> np.ndarray:
        """N by node and pair, from the modes' means of x_i − t_i and the pairs' covariances of x."""


class PooledCovariances(Covariances):
    """Where the graph looks the same from every agent, only the agents' mean noise reaches U and V:

        N_jj = v + κ·Σ_l (miss_l² + C_ll)/n.

    So variances are enough, and modes of equal Laplacian eigenvalue share one.
    """

    def __init__(self, model: AffineGradients, deltas: np.ndarray, counts: np.ndarray) -> None:
        _, distinct, groups = np.unique(deltas.round(15), return_index=True, return_inverse=True)
        self.model, self.laplacian_eigenvalues, self.counts = model, deltas[distinct], np.bincount(groups, counts)
        self.left = self.right = np.arange(len(distinct))

    def noise(self, residuals: np.ndarray, covariances: np.ndarray) -> np.ndarray:
        mean_square = ((residuals**2).sum(axis=1) + covariances @ self.counts) / self.counts.sum()
        return self.model.variance + self.model.coupling * mean_square[:, None]


class PairedCovariances(Covariances):
    """On any other graph each agent has a noise of its own, which couples all pairs j ≤ l of the eigenvectors E:

    N = Eᵀ diag(v + κ·s) E,   s_i = (E·miss)_i² + (E C Eᵀ)_ii.
    """

    def __init__(self, model: AffineGradients, deltas: np.ndarray, vectors: np.ndarray) -> None:
        self.model, self.laplacian_eigenvalues, self.vectors = model, deltas, vectors
        self.left, self.right = np.triu_indices(len(deltas))
        self.counts = 1.0 * (self.left == self.right)

    def noise(self, residuals: np.ndarray, covariances: np.ndarray) -> np.ndarray:
        vectors = self.vectors
        # A pair off the diagonal stands for its mirror image too.
        upper = np.zeros((len(residuals), *vectors.shape))
        upper[:, self.left, self.right] = covariances * (2 - self.counts)
        squares = (residuals @ vectors.T) ** 2 + np.einsum("kij,ij->ki", vectors @ upper, vectors)
        by_agent = self.model.variance + self.model.coupling * squares
        return (vectors.T * by_agent[:, None] @ vectors)[:, self.left, self.right]


class PlainSteps:
    """Every step from `first` to `last`."""

    def __init__(self, first: int, last: int) -> None:
        self.first, self.last = first, last
        self.imposed = slice(None, -1)
        self.nodes = np.arange(first, last + 1.0)

    def solve(self, start: np.ndarray, matrices: np.ndarray, forcing: ForcingFunction, feedback: bool) -> np.ndarray:
        values = np.empty((len(self.nodes), *start.shape))
        values[0] = start
        for k, matrix in enumerate(matrices):
            force = forcing(values[k : k + 1], slice(k, k + 1))[0]
            values[k + 1] = values[k] + np.einsum("sij,sj->si", matrix, values[k]) + force
        return values

    def tail(self, values: np.ndarray) -> np.ndarray:
        return np.zeros(values.shape[1:])

    def segment(self, errors: np.ndarray) -> Segment:
        return ListedSegment(self.first, 1, errors)


class CollocatedSpan:
    """A polynomial from `first` to `last`, made to obey the recurrence at Chebyshev nodes."""

    def __init__(self, first: int, last: int) -> None:
        self.first, self.last, self.half = first, last, (last - first) / 2
        self.imposed = slice(1, None)
        self.nodes = first + (NODES + 1) * self.half
        self.difference = np.tensordot(self.half ** -np.arange(1.0, DEGREE + 1), DERIVATIVES, 1)[1:, 1:]

    def solve(self, start: np.ndarray, matrices: np.ndarray, forcing: ForcingFunction, feedback: bool) -> np.ndarray:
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

    def segment(self, errors: np.ndarray) -> Segment:
        return PolynomialSegment(self.first, self.last, self.nodes, errors)


@dataclass
class PolynomialSegment(Segment):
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


Span = PlainSteps | CollocatedSpan
