"""The mean and variance of the errors under the quadratic model, by a second-order backward difference formula (BDF2).

The model takes agent i's gradient at x* + e to be b_i + H_i e + noise. Each `ImplicitStep` covers 9% of k. The means
use each agent's own Hessian, through GMRES; the second moments use the mean Hessian H̄.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dsgd_transient.algorithms.linear import (
    LinearForm,
    close_loop,
    invariant_memory,
    linear_form,
    lyapunov_operator,
    outer,
    stable_form,
)
from dsgd_transient.algorithms.rules.basic import dsgd
from dsgd_transient.algorithms.tracing import Surroundings, trace
from dsgd_transient.networks.spectra import Spectrum
from dsgd_transient.problems.models import QuadraticModel
from dsgd_transient.steps import Schedule
from dsgd_transient.trials.trial import Trial

STEPS_PER_OCTAVE = 8
LAST_STEP = 10**40

GMRES_TOLERANCE = 1e-4
"""On the solution of each implicit step, relative to its size."""
KRYLOV_VECTORS = 30
RESTARTS = 10
EXTRAPOLATION = -np.poly(0.5 ** (np.arange(3) / STEPS_PER_OCTAVE))[1:]
"""The weights that extend a parabola in 1/k by one implicit step, for GMRES's first guess."""

SPACING = 0.35
"""Between the table's entries, in the logarithm. Cubic interpolation of 1/x is then within 0.1%."""


class MethodMoments:
    """The means and second moments of one method: the rule, or centralized SGD."""

    def __init__(self, modes: Modes, trial: Trial) -> None:
        metric = trial.metric
        self.point_error = metric.error_of(trial.instance)
        """The true metric, where the model has only its quadratic form."""
        self.modes, self.means, self.second_moments = modes, MeanErrors(modes), SecondMoments(modes)
        self.weights = np.append(metric.weights(modes.model.curvatures), metric.disagreement_weight / modes.model.n)
        """What takes `Modes.totals` to the metric."""
        self.mean_squares = modes.totals(self.means.errors**2)

    def advance(self, implicit: ImplicitStep, own_hessians: bool, with_means: bool = True) -> None:
        if with_means:
            self.means.advance(implicit, own_hessians)
            self.mean_squares = self.modes.totals(self.means.errors**2)
        self.second_moments.advance(implicit)
        self.squares = self.second_moments.totals()
        self.errors = self.summed(self.mean_squares + self.squares.noise)

    def summed(self, totals: np.ndarray) -> np.ndarray:
        """U, V and the error in the metric."""
        return np.array([totals[:-1].sum(), totals[-1], self.weights @ totals])

    def shares(self, squares: np.ndarray) -> np.ndarray:
        """Squared errors, by mode and axis, as shares of each of `errors`."""
        return self.summed(self.modes.totals(squares)) / (self.errors + np.finfo(float).tiny)

    def responses(self, step_size: float, curvature_offset: float) -> np.ndarray:
        """The steady error under a unit force, by mode and axis.

        A force that falls as 1/k is followed as if each curvature were lower, by `curvature_offset`.
        """
        deltas, position = self.modes.distinct_eigenvalues
        changes, gains = np.split(self.modes.matrices(step_size, deltas), [-1], axis=-1)
        # Without the curvature nothing holds the consensus, so a trace of damping keeps its response finite.
        damping = 1e-9 * step_size * curvature_offset * np.eye(self.modes.form.size)
        open_loop = np.linalg.solve(damping - changes, gains)[position, 0]
        return open_loop / (1 - open_loop * (self.modes.model.curvatures - curvature_offset))


@dataclass(frozen=True)
class ImplicitStep:
    """One step of BDF2 in the variable 1/(k + offset): from the last two states to the state at `step`.

    The rule's own step, of length `step_size`, must lead there from the state at `step` − 1. That state is read off the
    parabola through the new state and the last two, with the weights `new`, `last` and `before`. Moments that follow
    the step scale/k, or its square, lie on such a parabola. For a `length` of 1 the weights are 0, 1 and 0, which is
    exact.
    """

    step: int
    length: int
    step_size: float
    new: float
    last: float
    before: float

    def past(self, last: np.ndarray, before: np.ndarray) -> np.ndarray:
        """The known part of the state just before `step`."""
        return self.last * last + self.before * before

    def system(self, changes: np.ndarray) -> np.ndarray:
        """If a step adds `changes`·s + force to s, then `system`·(new state) = (I + `changes`)·past + force."""
        # The weights sum to 1, but 1 − `new` would round to nothing in an implicit step of 10¹⁶ steps.
        return (self.last + self.before) * np.eye(changes.shape[-1]) - self.new * changes


def implicit_steps(schedule: Schedule) -> Iterator[ImplicitStep]:
    offset = max(schedule.warm_up, 1)
    last, before = 0, -1
    while True:
        step = max(last + 1, round(last * 2 ** (1 / STEPS_PER_OCTAVE)))
        nodes, source = (step, last, before), step - 1
        weights = (
            math.prod((other - source) / (other - node) for other in nodes if other != node)
            * ((node + offset) / (source + offset)) ** 2
            for node in nodes
        )
        yield ImplicitStep(step, step - last, schedule.at(source).item(), *weights)
        last, before = step, last


@dataclass(frozen=True, eq=False)
class Modes:
    """One method's recursion in the eigenvectors of W and of H̄, where a shared Hessian lets every entry evolve alone.

    Arrays run over (mode of W, axis of H̄). Mode 0 is √n times the agents' average.
    """

    form: LinearForm
    laplacian_eigenvalues: np.ndarray
    model: QuadraticModel
    spectrum: Spectrum
    start: np.ndarray
    """X(0), one row an agent."""

    @classmethod
    def of_rule(cls, trial: Trial) -> Modes:
        assert trial.oracle.model is not None
        return cls(
            stable_form(linear_form(trial.rule)),
            trial.network.laplacian_eigenvalues,
            trial.oracle.model,
            trial.network.spectrum,
            trial.start,
        )

    @classmethod
    def of_centralized(cls, trial: Trial) -> Modes:
        """Centralized SGD is DSGD with the consensus as its only mode."""
        assert trial.oracle.model is not None
        form = linear_form(trace(dsgd, Surroundings(trial.network, 1)))
        return cls(form, np.zeros(1), trial.oracle.model, trial.network.spectrum, trial.start)

    @property
    def shared_hessian(self) -> bool:
        return self.model.shared_hessian or len(self.laplacian_eigenvalues) == 1

    def project(self, rows: np.ndarray) -> np.ndarray:
        """From one row an agent, in the problem's coordinates."""
        alone = len(self.laplacian_eigenvalues) == 1
        components = rows.sum(axis=0, keepdims=True) / self.model.n**0.5 if alone else self.spectrum.project(rows)
        return self.model.basis.project(components)

    def expand(self, components: np.ndarray) -> np.ndarray:
        """Undo `project`."""
        rows = self.model.basis.expand(components)
        alone = len(self.laplacian_eigenvalues) == 1
        return np.repeat(rows / self.model.n**0.5, self.model.n, axis=0) if alone else self.spectrum.expand(rows)

    @cached_property
    def start_errors(self) -> np.ndarray:
        return self.project(self.start - self.model.optimum)

    @cached_property
    def gradients_at_optimum(self) -> np.ndarray:
        """The gradients at x*."""
        gradients_at_optimum = self.project(self.model.gradients)
        gradients_at_optimum[0] = 0
        return gradients_at_optimum

    @cached_property
    def noise(self) -> np.ndarray:
        """The gradients' variances at x*, averaged over each eigenspace, in which LAPACK may return any basis."""
        by_agent = self.model.noise
        if self.model.basis.vectors is not None and self.model.basis.complete:
            by_agent = eigenspace_means(by_agent.T, self.model.curvatures).T
        if len(self.laplacian_eigenvalues) == 1:
            return by_agent.mean(axis=0, keepdims=True)
        return eigenspace_means(self.spectrum.variances(by_agent), self.laplacian_eigenvalues)

    @cached_property
    def distinct_eigenvalues(self) -> tuple[np.ndarray, np.ndarray]:
        """The values, and the position of each mode's among them."""
        return eigenspaces(self.laplacian_eigenvalues)

    def matrices(self, step_size: float, deltas: np.ndarray) -> np.ndarray:
        """[A B] for each Laplacian eigenvalue δ, where a step adds A·state + B·gradient to the state."""
        both = self.form.at(np.array([step_size]), deltas)[0]
        # Memory that never changes in the consensus is 0 there. It is made to forget, or rounding would pile up in it.
        invariant, consensus = np.flatnonzero(invariant_memory(self.form)), np.flatnonzero(deltas == 0)[:, None]
        both[consensus, :, invariant] = -np.eye(self.form.size)[invariant]
        return both

    def hessian_coupling(self, errors: np.ndarray) -> np.ndarray:
        """(H_i − H̄) times each agent's error: all that ties one entry to another."""
        return self.project(self.model.hessian_products(self.expand(errors))) - self.model.curvatures * errors

    def totals(self, squares: np.ndarray) -> np.ndarray:
        """Sum squared errors into the part of U on each axis, and then V."""
        return np.append(squares[0] / self.model.n, squares[1:].sum())


def eigenspaces(eigenvalues: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct eigenvalues, and the position of each given one among them. Rounding errors distinguish none.

    >>> eigenspaces(np.array([2, 1, 2 + 1e-15]))
    (array([1., 2.]), array([1, 0, 1]))
    """
    ordered = np.sort(eigenvalues)
    distinct = ordered[np.diff(ordered, prepend=-np.inf) > 1e-8 * abs(ordered)]
    return distinct, distinct.searchsorted(eigenvalues, side="right") - 1


def eigenspace_means(rows: np.ndarray, eigenvalues: np.ndarray) -> np.ndarray:
    """Replace each eigenvector's row by the mean over its eigenspace."""
    distinct, position = eigenspaces(eigenvalues)
    sums = np.zeros((len(distinct), rows.shape[1]))
    np.add.at(sums, position, rows)
    return (sums / np.bincount(position)[:, None])[position]


class StalledError(Exception):
    """GMRES did not converge."""


class MeanErrors:
    """The mean of the rule's state, by mode, component and axis. A step adds A·state + B·(H_i·error + b_i) to it."""

    def __init__(self, modes: Modes) -> None:
        self.modes, form = modes, modes.form
        ones = modes.project(np.ones(modes.start.shape))
        self.last = form.start[:, None] * modes.project(modes.start)[:, None]
        self.last += form.constant_start[:, None] * ones[:, None]
        self.last[:, 0] = modes.start_errors
        self.before = self.last
        self.corrections = [np.zeros_like(ones)] * len(EXTRAPOLATION)
        """What the unequal Hessians added to the errors in the last implicit steps, the latest first."""

    @property
    def errors(self) -> np.ndarray:
        return self.last[:, 0]

    def restart_from(self, central: MeanErrors) -> None:
        """Begin late, with the agents at SGD's mean. A long implicit step then takes them to their steady offsets."""
        self.last, self.before = np.zeros_like(self.last), np.zeros_like(self.last)
        self.last[0, 0], self.before[0, 0] = central.last[0, 0], central.before[0, 0]

    def advance(self, implicit: ImplicitStep, own_hessians: bool) -> None:
        """Take the implicit step, with H̄ in place of each H_i unless `own_hessians`."""
        modes, (deltas, position) = self.modes, self.modes.distinct_eigenvalues
        changes, gains = np.split(modes.matrices(implicit.step_size, deltas), [-1], axis=-1)
        inverses = np.linalg.inv(implicit.system(changes))
        past = implicit.past(self.last, self.before)
        carried = (inverses + inverses @ changes)[position]
        homogeneous = carried * past if modes.form.size == 1 else carried @ past
        gains = (inverses @ gains)[position]

        # The gradient is taken one step before the implicit step's end, at an error that itself depends on the
        # gradient.
        response = implicit.new * gains[:, 0]
        feedback = 1 - response * modes.model.curvatures
        errors = (past[:, 0] + implicit.new * homogeneous[:, 0] + response * modes.gradients_at_optimum) / feedback
        gradients = modes.model.curvatures * errors + modes.gradients_at_optimum
        if own_hessians and not modes.shared_hessian:
            gradients += self.solve_coupling(errors, response / feedback) / feedback
        self.last, self.before = homogeneous + gains * gradients[:, None], self.last

    def solve_coupling(self, shared: np.ndarray, responses: np.ndarray) -> np.ndarray:
        """c(x) for the x that solves x = `shared` + `responses`·c(x), where c is `Modes.hessian_coupling`. By GMRES."""
        from scipy.sparse.linalg import LinearOperator, gmres

        def misfit(errors: np.ndarray) -> np.ndarray:
            errors = errors.reshape(shared.shape)
            return (errors - responses * self.modes.hessian_coupling(errors)).ravel()

        errors = shared + sum(weight * earlier for weight, earlier in zip(EXTRAPOLATION, self.corrections, strict=True))
        hessian_coupling = self.modes.hessian_coupling(errors)
        residual = shared + responses * hessian_coupling - errors
        allowed = GMRES_TOLERANCE * np.linalg.norm(errors)
        if np.linalg.norm(residual) > allowed:
            system = LinearOperator((shared.size, shared.size), misfit, dtype=float)
            rest, stalled = gmres(system, residual.ravel(), atol=allowed, restart=KRYLOV_VECTORS, maxiter=RESTARTS)
            if stalled:
                raise StalledError
            hessian_coupling = self.modes.hessian_coupling(errors + rest.reshape(shared.shape))
        self.corrections = [responses * hessian_coupling, *self.corrections[:-1]]
        return hessian_coupling


class MomentTables(NamedTuple):
    """Three second moments of x."""

    noise: np.ndarray
    """Its variance."""
    start: np.ndarray
    """What is left of the starting error."""
    oscillation: np.ndarray
    """The square of any oscillation that the b_i set off, and that the implicit steps of the mean have smoothed
    away."""


class SecondMoments:
    """The Lyapunov recursion S⁺ = (I + A)·S·(I + A)ᵀ + forcing, for each mode of W and each curvature of H̄.

    Per unit of its forcing, S is a smooth function of the Laplacian eigenvalue and the curvature. So it is advanced on
    a small table of both, and interpolated. Row 0 of the table is the consensus.
    """

    def __init__(self, modes: Modes) -> None:
        self.modes, others = modes, modes.laplacian_eigenvalues[1:]
        odds, self.to_modes = interpolation(others / (2 - others))
        self.laplacian_eigenvalues = np.append(0, 2 * odds / (1 + odds))
        self.curvatures, self.to_axes = interpolation(modes.model.curvatures)

        size, shape = modes.form.size, (len(self.laplacian_eigenvalues), len(self.curvatures))
        self.last = np.zeros((*shape, size**2, len(MomentTables._fields)))
        self.last[..., 1] = outer(modes.form.start, modes.form.start)
        self.before = self.last
        self.lags = (np.zeros((*shape, size)),) * 2
        """The last two means of a state that starts at 0, under a unit gradient."""

        self.causes = MomentTables(modes.noise, modes.start_errors**2, modes.gradients_at_optimum**2)
        self.cause_tables = [self.to_modes.T @ cause[1:] @ self.to_axes for cause in self.causes]

    def closed_loop(self, step_size: float) -> tuple[np.ndarray, np.ndarray]:
        """A and B at the table's nodes, by Laplacian eigenvalue and curvature."""
        return close_loop(self.modes.matrices(step_size, self.laplacian_eigenvalues)[:, None], self.curvatures)

    def advance(self, implicit: ImplicitStep) -> None:
        changes, gains = self.closed_loop(implicit.step_size)
        past = implicit.past(self.last, self.before)
        past[..., 2] += self.smoothed_away(implicit, changes, gains)
        pairs = lyapunov_operator(changes)
        known = past + pairs @ past
        known[..., 0] += outer(gains, gains)
        self.last, self.before = solved(implicit.system(pairs), known), self.last

    def smoothed_away(self, implicit: ImplicitStep, changes: np.ndarray, gains: np.ndarray) -> np.ndarray:
        """The energy of an oscillation of the mean that this implicit step is too long to follow.

        It advances the mean m under a unit gradient, and returns the interpolated m·mᵀ less the square of the
        interpolated m. The two agree while m is smooth.
        """
        past = implicit.past(*self.lags)[..., None]
        new = solved(implicit.system(changes), past + changes @ past + gains[..., None])[..., 0]
        last, before = (lag - new for lag in self.lags)
        self.lags = (new, self.lags[0])
        shift = implicit.past(last, before)
        return implicit.past(outer(last, last), outer(before, before)) - outer(shift, shift)

    @property
    def tables(self) -> MomentTables:
        return MomentTables(*np.moveaxis(self.last[:, :, 0], -1, 0))

    def totals(self) -> MomentTables:
        """Each as `Modes.totals` would sum it."""
        return MomentTables(
            *(
                np.append(cause[0] * (self.to_axes @ table[0]) / self.modes.model.n, np.vdot(weights, table[1:]))
                for cause, weights, table in zip(self.causes, self.cause_tables, self.tables, strict=True)
            )
        )

    def by_mode_and_axis(self, table: np.ndarray) -> np.ndarray:
        """A table's values by mode and axis."""
        return np.vstack([table[:1], self.to_modes @ table[1:]]) @ self.to_axes.T


def solved(systems: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For a rule without memory, dividing is many times faster than LAPACK."""
    return known / systems if systems.shape[-1] == 1 else np.linalg.solve(systems, known)


def interpolation(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A few nodes, and the matrix that takes a smooth function from them to the positive `values`."""
    distinct, position = eigenspaces(values)
    count = max(4, 1 + math.ceil(np.log(distinct[-1] / distinct[0]) / SPACING)) if len(values) else 0
    if len(distinct) <= count:
        return distinct, np.eye(len(distinct))[position]
    places = (count - 1) * np.log(values / distinct[0]) / np.log1p((distinct[-1] - distinct[0]) / distinct[0])
    first = np.clip(places.astype(int) - 1, 0, count - 4)
    cubics = np.vander(places - first, 4) @ np.linalg.inv(np.vander(np.arange(4), 4))
    matrix = np.zeros((len(values), count))
    np.put_along_axis(matrix, first[:, None] + np.arange(4), cubics, axis=1)
    return np.geomspace(distinct[0], distinct[-1], count), matrix
