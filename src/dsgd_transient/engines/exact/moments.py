"""The first and second moments of a linear rule on a quadratic problem, mode by mode."""

from dataclasses import dataclass

import numpy as np

from dsgd_transient.engines.exact.modes import ModeMap
from dsgd_transient.engines.exact.spans import Span
from dsgd_transient.problems.instance import LinearModel


@dataclass(frozen=True)
class Modes:
    """A trial in the eigenvectors of W. Mode 0 is the consensus."""

    n: int
    decays: np.ndarray
    counts: np.ndarray
    """How many eigenvectors each mode stands for."""
    start: np.ndarray
    """The components of x_i(0) − x*."""
    misses: np.ndarray
    """The components of x* − t_i."""
    vectors: np.ndarray | None = None
    """Needed only where the noise differs from agent to agent, and no symmetry averages that out."""


@dataclass(frozen=True)
class Passage:
    """The moments across one span."""

    errors: np.ndarray
    """U and V at each node."""
    inaccuracy: float
    state: tuple[np.ndarray, np.ndarray]


class Moments:
    """Each mode has a mean, and each pair of modes that the noise couples has a covariance.

    Coordinates of equal curvature behave alike, and so do the variances of modes of equal decay. Each is carried once.
    """

    def __init__(self, rule: ModeMap, model: LinearModel, optimum: float, modes: Modes) -> None:
        self.rule, self.model, self.modes = rule, model, modes
        curvatures, first, coordinates = np.unique(model.curvatures, return_index=True, return_counts=True)

        size = np.hypot(modes.start, modes.misses)
        driven = (size > 1e-14 * size.max()) | (modes.vectors is not None)
        driven[0] = True
        kind, mode = np.indices((len(curvatures), driven.sum())).reshape(2, -1)
        mode = np.flatnonzero(driven)[mode]
        self.mean_at = modes.decays[mode], curvatures[kind]
        self.misses, self.consensus = modes.misses[mode], mode == 0
        self.bias = np.where(self.consensus, 0, model.pull[first][kind] * self.misses)
        self.mean_weights = np.array([self.consensus / modes.n, ~self.consensus]) * coordinates[kind]
        iterates = modes.start[mode] + self.consensus * optimum * modes.n**0.5
        means = np.outer(iterates * (abs(iterates) > 1e-13 * np.linalg.norm(modes.start)), rule.start)
        means[:, 0] = modes.start[mode]
        # The consensus mode's constants: x*, since the rule sees x* + error, and any invariants.
        self.constants = means[0] * rule.invariant
        self.constants[0] = optimum * modes.n**0.5

        if modes.vectors is None:
            _, distinct, group = np.unique(modes.decays.round(15), return_index=True, return_inverse=True)
            kind, mode = np.indices((len(curvatures), len(distinct))).reshape(2, -1)
            self.variance_at = modes.decays[distinct][mode], curvatures[kind]
            self.left = self.right = np.arange(len(mode))
            self.counts = np.bincount(group, modes.counts)[mode]
        else:
            self.variance_at = self.mean_at
            self.left, self.right = np.triu_indices(modes.n)
            kind, mode, self.counts = np.zeros_like(self.left), self.left, 1.0 * (self.left == self.right)
        self.variance_weights = np.array([(mode == 0) / modes.n, mode != 0]) * self.counts * coordinates[kind]
        self.state = means, np.zeros((len(self.left), rule.size**2))

    def cross(self, span: Span, steps: np.ndarray) -> Passage:
        """Solve across `span`, given the step sizes at the nodes where it imposes the recurrence."""
        size = self.rule.size
        changes, gains = self.closed_loop(steps, *self.mean_at)
        shift = self.rule.at(steps, np.zeros(1))[..., :-1] @ self.constants
        pushes = gains * self.bias[:, None] + shift * self.consensus[:, None]
        means = span.solve(self.state[0], changes, lambda _, nodes: pushes[nodes], feedback=False)

        changes, gains = self.closed_loop(steps, *self.variance_at)
        left, right, identity = changes[:, self.left], changes[:, self.right], np.eye(size)
        matrices = kron(left, identity) + kron(identity + left, right)
        shapes = kron(gains[:, self.left, :, None], gains[:, self.right, :, None])[..., 0]
        misses = means[span.imposed, :, 0] + self.misses

        def forcing(covariances: np.ndarray, nodes: slice) -> np.ndarray:
            return shapes[nodes] * self.noise(misses[nodes], covariances[..., 0])[..., None]

        covariances = span.solve(self.state[1], matrices, forcing, feedback=self.model.coupling > 0)

        variances = covariances[..., :: size + 1]
        squares = self.mean_weights @ means**2 + self.variance_weights @ variances
        missed = self.mean_weights @ (2 * abs(means).max(axis=0) * span.tail(means))
        missed += self.variance_weights @ span.tail(variances)
        # Without a floor, a moment that is zero but for rounding would never count as resolved.
        scale = abs(squares).min(axis=0) + 1e-6 * abs(squares[:, 0, :1]).min() + np.finfo(float).tiny
        return Passage(squares[..., 0], float(np.max(missed / scale)), (means[-1], covariances[-1]))

    def closed_loop(
        self, steps: np.ndarray, decays: np.ndarray, curvatures: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The change that a mode's own state causes, and the change per unit of bias or noise in the gradient."""
        matrices = self.rule.at(steps, decays)
        changes, gains = matrices[..., :-1], matrices[..., -1]
        changes[..., 0] += gains * curvatures[:, None]
        # Invariants enter as constants. Fed back, their rounding errors would grow with k.
        changes *= ~((decays == 0)[:, None, None] & self.rule.invariant)
        return changes, gains

    def noise(self, misses: np.ndarray, covariances: np.ndarray) -> np.ndarray:
        """The covariance of the gradient noise, by node and pair, from the moments of x_i − t_i."""
        model, vectors, n = self.model, self.modes.vectors, self.modes.n
        if not model.coupling:
            return np.array(model.variance)
        if vectors is None:
            return model.variance + model.coupling / n * ((misses**2).sum(axis=1) + covariances @ self.counts)[:, None]
        upper = np.zeros((len(misses), n, n))
        upper[:, self.left, self.right] = covariances * (2 - self.counts)
        squares = (misses @ vectors.T) ** 2 + np.einsum("kij,ij->ki", vectors @ upper, vectors)
        return (vectors.T * (model.variance + model.coupling * squares)[:, None] @ vectors)[:, self.left, self.right]


def kron(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The Kronecker product over the last two axes."""
    product = a[..., :, None, :, None] * b[..., None, :, None, :]
    return product.reshape(*product.shape[:-4], product.shape[-4] * product.shape[-3], -1)
