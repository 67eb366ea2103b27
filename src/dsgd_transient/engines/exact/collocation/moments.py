"""The moments of a linear rule on ridge regression, mode by mode. All coordinates behave alike, so one is carried."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dsgd_transient.algorithms.basis import invariant_memory
from dsgd_transient.algorithms.linear import LinearForm
from dsgd_transient.engines.exact.collocation.covariances import Covariances
from dsgd_transient.engines.exact.collocation.spans import Span
from dsgd_transient.problems.instance import LinearModel


@dataclass(frozen=True)
class ModeMeans:
    """Each mode's mean obeys m⁺ = P m + g·bias, where the bias is the mode's part of the gradients at x*.

    Mode 0 is the consensus. It has no bias, but the rule sees x* + error there, and may respond to x*.
    """

    decays: np.ndarray
    start: np.ndarray
    """The components of X(0)."""
    misses: np.ndarray
    """The components of x* − t_i."""
    optimum: float
    """The consensus component of x*."""


class ModeState(NamedTuple):
    means: np.ndarray
    covariances: np.ndarray


class Passage(NamedTuple):
    """The moments across one span."""

    errors: np.ndarray
    """U, V and the objective's excess at each node."""
    inaccuracy: float
    end: ModeState


@dataclass(frozen=True)
class Recursion:
    form: LinearForm
    model: LinearModel
    means: ModeMeans
    covariances: Covariances

    def start(self) -> ModeState:
        form, n = self.form, len(self.model.targets)
        means = np.outer(self.means.start, form.start)
        means[0] += n**0.5 * form.constant_start
        means[0, 0] -= self.means.optimum
        return ModeState(means, np.zeros((len(self.covariances.left), form.size**2)))

    def cross(self, span: Span, steps: np.ndarray, state: ModeState) -> Passage:
        """Solve across `span`, given the step sizes at the nodes where it imposes the recursion."""
        means = self.solve_means(span, steps, state.means)
        covariances = self.solve_covariances(span, steps, state.covariances, means)
        variances, counts = covariances[..., :: self.form.size + 1], self.covariances.counts[:, None]
        squares = self.totals(means**2) + self.totals(counts * variances)
        missed = self.totals(2 * abs(means).max(axis=0) * span.tail(means)) + self.totals(counts * span.tail(variances))
        # Without a floor, a moment that is zero but for rounding would never count as resolved.
        scale = abs(squares).min(axis=0) + 1e-6 * abs(squares[:, 0, 0]).min() + np.finfo(float).tiny
        mean_error, consensus_error = len(self.model.curvatures) * squares[..., 0].T
        errors = np.column_stack([mean_error, consensus_error, self.model.curvatures[0] / 2 * mean_error])
        return Passage(errors, float(np.max(missed / scale)), ModeState(means[-1], covariances[-1]))

    def totals(self, squares: np.ndarray) -> np.ndarray:
        """Add squares by mode (axis −2) into those of the agents' average, and those of their disagreement."""
        return np.stack([squares[..., 0, :] / len(self.model.targets), squares[..., 1:, :].sum(axis=-2)], axis=-2)

    def solve_means(self, span: Span, steps: np.ndarray, start: np.ndarray) -> np.ndarray:
        changes, gains = self.closed_loop(steps, self.means.decays)
        pushes = gains * (self.model.pull[0] * self.means.misses)[:, None]
        constants = start[0] * invariant_memory(self.form)
        constants[0] = self.means.optimum
        pushes[:, 0] = self.form.at(steps, np.zeros(1))[:, 0, :, :-1] @ constants
        return span.solve(start, changes, lambda _, nodes: pushes[nodes], feedback=False)

    def solve_covariances(self, span: Span, steps: np.ndarray, start: np.ndarray, means: np.ndarray) -> np.ndarray:
        layout, identity = self.covariances, np.eye(self.form.size)
        changes, gains = self.closed_loop(steps, layout.decays)
        left, right = changes[:, layout.left], changes[:, layout.right]
        matrices = kron(left, identity) + kron(identity + left, right)
        shapes = kron(gains[:, layout.left, :, None], gains[:, layout.right, :, None])[..., 0]
        misses = means[span.imposed, :, 0] + self.means.misses

        def forcing(covariances: np.ndarray, nodes: slice) -> np.ndarray:
            return shapes[nodes] * layout.noise(misses[nodes], covariances[..., 0])[..., None]

        return span.solve(start, matrices, forcing, feedback=True)

    def closed_loop(self, steps: np.ndarray, decays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """P − I and g, by step size and mode."""
        matrices = self.form.at(steps, decays)
        changes, gains = matrices[..., :-1], matrices[..., -1]
        changes[..., 0] += gains * self.model.curvatures[0]
        # Invariants enter as constants. Fed back, their rounding errors would grow with k.
        changes[:, 0] *= ~invariant_memory(self.form)
        return changes, gains


def kron(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The Kronecker product over the last two axes."""
    product = a[..., :, None, :, None] * b[..., None, :, None, :]
    return product.reshape(*product.shape[:-4], product.shape[-4] * product.shape[-3], -1)
