"""The quadratic model of a problem in which each agent draws one of its own rows."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from dsgd_transient.problems.instance import QuadraticModel
from dsgd_transient.problems.objective import Objective, chunks

MAX_DIAGONALISED = 2048
"""Past this many coordinates, the Hessian's diagonal stands in for its eigenvalues."""


class SampledModel(QuadraticModel):
    """The noise comes from the spread of the rows' gradients."""

    def __init__(self, optimum: np.ndarray, sizes: np.ndarray, batch: int) -> None:
        super().__init__(optimum, len(sizes), batch)
        self.sizes = sizes
        self.owners = np.repeat(np.arange(self.n), sizes)
        self.diagonalised = len(optimum) <= MAX_DIAGONALISED

    @abstractmethod
    def mean_hessian(self) -> np.ndarray:
        """H̄, or its diagonal if the model is not diagonalised."""

    @abstractmethod
    def row_gradients(self, rows: slice | np.ndarray) -> np.ndarray:
        """The gradients at x* of some rows, counted through the agents' shards in order."""

    @cached_property
    def eigenpairs(self) -> tuple[np.ndarray, np.ndarray | None]:
        if not self.diagonalised:
            return self.mean_hessian(), None
        curvatures, axes = np.linalg.eigh(self.mean_hessian())
        return curvatures, axes

    @property
    def curvatures(self) -> np.ndarray:
        return self.eigenpairs[0]

    @property
    def axes(self) -> np.ndarray | None:
        return self.eigenpairs[1]

    @cached_property
    def noise(self) -> np.ndarray:
        squares = np.zeros_like(self.gradients)
        for rows in chunks(len(self.owners), len(self.optimum)):
            deviations = self.row_gradients(rows) - self.gradients[self.owners[rows]]
            if self.axes is not None:
                deviations = deviations @ self.axes
            agents, firsts = np.unique(self.owners[rows], return_index=True)
            squares[agents] += np.add.reduceat(deviations**2, firsts)
        return squares / self.sizes[:, None] / self.batch

    def sampled_noise(self, rng: np.random.Generator) -> np.ndarray:
        drawn = np.cumsum(self.sizes) - self.sizes + rng.integers(self.sizes)
        return (self.row_gradients(drawn) - self.gradients) / np.sqrt(self.batch)


class LossModel(SampledModel):
    """The model of an `Objective`, from the derivatives of its loss."""

    def __init__(self, objective: Objective, optimum: np.ndarray, batch: int) -> None:
        super().__init__(optimum, objective.sizes, batch)
        self.objective, self.quadratic = objective, objective.loss.quadratic
        scores = objective.scores(optimum)
        self.slopes, self.bend = objective.loss.slopes(scores), objective.loss.bend_at(scores)

    def mean_hessian(self) -> np.ndarray:
        return (self.objective.hessian if self.diagonalised else self.objective.hessian_diagonal)(self.optimum)

    def row_gradients(self, rows: slice | np.ndarray) -> np.ndarray:
        blocks = self.slopes[rows, :, None] * self.objective.features[rows, None, :]
        return self.objective.penalty * self.optimum + blocks.reshape(len(blocks), -1)

    def hessian_products(self, directions: np.ndarray) -> np.ndarray:
        objective = self.objective
        return objective.penalty * directions + objective.means_over_shards(self.bend(objective.own_scores(directions)))

    def mean_gradients(self, points: np.ndarray) -> np.ndarray:
        objective = self.objective
        slopes = objective.loss.slopes(objective.own_scores(points))
        return objective.penalty * points + objective.means_over_shards(slopes)

    def noise_at(self, points: np.ndarray) -> np.ndarray:
        objective = self.objective
        slopes = objective.loss.slopes(objective.own_scores(points))
        mean_squares = np.bincount(self.owners, np.sum(slopes**2, axis=1) * objective.squared_norms) / self.sizes
        squared_means = np.sum(objective.means_over_shards(slopes) ** 2, axis=1)
        return np.maximum(mean_squares - squared_means, 0) / self.batch
