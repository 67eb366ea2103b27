"""A penalised loss of linear scores, over rows of data that are shared out among the agents."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.problems.loss import Loss
from dsgd_transient.problems.newton import VectorMap, minimiser

CHUNK = 2**21
"""The most numbers in a temporary array."""


class Objective:
    """The mean of the agents' objectives: each one's mean loss, plus (penalty/2)‖x‖².

    x holds one block of weights for each score. Shards differ in length, so rows do not all weigh the same.
    """

    def __init__(self, features: np.ndarray, sizes: np.ndarray, loss: Loss, penalty: float) -> None:
        self.features, self.sizes, self.loss, self.penalty = features, sizes, loss, penalty
        self.owners = np.repeat(np.arange(len(sizes)), sizes)
        self.shares = np.repeat(1 / (len(sizes) * sizes), sizes)[:, None]
        self.dim = loss.outputs * features.shape[1]
        self.squared_norms = np.einsum("rc,rc->r", features, features)

    def scores(self, x: np.ndarray) -> np.ndarray:
        return self.features @ x.reshape(self.loss.outputs, -1).T

    def mean_over_rows(self, slopes: np.ndarray) -> np.ndarray:
        """From derivatives by the scores to derivatives by x."""
        return ((self.shares * slopes).T @ self.features).ravel()

    @cached_property
    def apart(self) -> Any:
        """The sparse block-diagonal matrix whose blocks are the agents' shards."""
        from scipy.sparse import csr_array

        together, (rows, width) = csr_array(self.features), self.features.shape
        first_columns = np.repeat(width * self.owners, np.diff(together.indptr))
        entries = together.data, together.indices + first_columns, together.indptr
        return csr_array(entries, shape=(rows, width * len(self.sizes)))

    def own_scores(self, points: np.ndarray) -> np.ndarray:
        """The scores of each row at its own agent's point."""
        weights = points.reshape(len(points), self.loss.outputs, -1).swapaxes(1, 2)
        return self.apart @ weights.reshape(-1, self.loss.outputs)

    def means_over_shards(self, slopes: np.ndarray) -> np.ndarray:
        """As `mean_over_rows`, for each agent."""
        sums = (self.apart.T @ slopes).reshape(len(self.sizes), -1, self.loss.outputs).swapaxes(1, 2)
        return sums.reshape(len(self.sizes), -1) / self.sizes[:, None]

    def gradient(self, x: np.ndarray) -> np.ndarray:
        return self.penalty * x + self.mean_over_rows(self.loss.slopes(self.scores(x)))

    def hessian_at(self, x: np.ndarray) -> VectorMap:
        bend = self.loss.bend_at(self.scores(x))
        return lambda direction: self.penalty * direction + self.mean_over_rows(bend(self.scores(direction)))

    def bends(self, x: np.ndarray) -> Iterator[np.ndarray]:
        """For each score in turn, each row's weights in that score's blocks of the Hessian."""
        bend = self.loss.bend_at(self.scores(x))
        for unit in np.eye(self.loss.outputs):
            yield self.shares * bend(np.tile(unit, (len(self.features), 1)))

    def hessian(self, x: np.ndarray) -> np.ndarray:
        blocks = [[(self.features.T * weights) @ self.features for weights in bends.T] for bends in self.bends(x)]
        return np.block(blocks) + self.penalty * np.eye(self.dim)

    def hessian_diagonal(self, x: np.ndarray) -> np.ndarray:
        weights = np.array([bends[:, score] for score, bends in enumerate(self.bends(x))])
        return self.penalty + np.einsum("sr,rc,rc->sc", weights, self.features, self.features).ravel()

    def minimiser(self) -> np.ndarray:
        # In these units the Hessian starts with a unit diagonal, so features of unlike sizes cost nothing more.
        start = np.zeros(self.dim)
        diagonal = self.hessian_diagonal(start)
        units = np.where(diagonal > 0, diagonal, 1) ** -0.5

        def hessian_at(scaled: np.ndarray) -> VectorMap:
            hessian = self.hessian_at(units * scaled)
            return lambda direction: units * hessian(units * direction)

        typical = np.linalg.norm(self.loss.slopes(self.scores(start))) / np.sqrt(len(self.features))
        x = units * minimiser(lambda scaled: units * self.gradient(units * scaled), hessian_at, start, typical)
        if not np.linalg.norm(units * self.gradient(x)) <= 1e-10 * typical:
            raise InputError("the optimum of this problem is ill-conditioned. Raise penalty, or set scale: true")
        return x

    def smoothness(self) -> float:
        """An upper bound on every agent's L, from the trace of its Hessian."""
        return self.penalty + self.loss.steepest * max(np.bincount(self.owners, self.squared_norms) / self.sizes)

    def longest_step(self) -> float:
        """A step that is stable whichever rows are drawn.

        No step on a row's loss pulls two points apart if it is below 2/L, with that row's L. If the slope has no bound,
        errors are large near that limit, so it is halved.
        """
        if not self.loss.quadratic:
            # A rare long row cannot make the iterates diverge, so the mean row sets the limit.
            return 2 / (self.penalty + self.loss.steepest * self.squared_norms.mean())
        return 1 / (self.penalty + self.loss.steepest * self.squared_norms.max())

    def excess(self, optimum: np.ndarray, points: np.ndarray) -> np.ndarray:
        """f(x) − f*. The tangents at x* sum to zero, so only each term's rise above its own tangent is added up."""
        errors = points - optimum
        rise = self.loss.rise_at(self.scores(optimum))
        rows, width = self.features.shape
        excess = self.penalty / 2 * np.sum(errors**2, axis=1)
        for chunk in chunks(len(points), rows * self.loss.outputs):
            shifts = errors[chunk].reshape(-1, width) @ self.features.T
            excess[chunk] += rise(shifts.reshape(-1, self.loss.outputs, rows).swapaxes(1, 2)) @ self.shares[:, 0]
        return excess


def chunks(count: int, numbers_each: int) -> Iterator[slice]:
    length = max(1, CHUNK // numbers_each)
    return (slice(first, first + length) for first in range(0, count, length))
