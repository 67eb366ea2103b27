"""A penalised loss of linear scores over the agents' rows: its value, derivatives and quadratic model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.problems.instance import Sample
from dsgd_transient.problems.models import SampledModel, chunks
from dsgd_transient.problems.newton import VectorMap, minimiser

LARGEST_EXPONENT = 700


class Loss(ABC):
    """The loss of each row, as a function of its scores. Arrays have one row a row of data, and a column a score."""

    outputs: int = 1
    """The number of scores of a row."""
    steepest: ClassVar[float]
    """A bound on the second derivative."""
    quadratic: ClassVar[bool] = False
    """If not, the slope is bounded."""

    @abstractmethod
    def slopes(self, scores: np.ndarray) -> np.ndarray:
        """The first derivatives."""

    @abstractmethod
    def hessian_at(self, scores: np.ndarray) -> VectorMap:
        """The Hessian-vector product: each row's shift of its scores, times that row's second derivatives."""

    @abstractmethod
    def bregman_at(self, scores: np.ndarray) -> VectorMap:
        """The Bregman divergence: how far each row's loss lies above its tangent after a shift.

        Shifts may be stacked.
        """


def log_softmax(scores: np.ndarray) -> np.ndarray:
    return scores - np.logaddexp.reduce(scores, axis=-1, keepdims=True)


def cross_entropy_bregman(scores: np.ndarray) -> VectorMap:
    """`bregman_at` for the cross-entropy: log Σ p·exp(δ), where the shifts δ are centred so that Σ p·δ = 0."""
    logarithms = log_softmax(scores)
    chances = np.exp(logarithms)

    def divergence(shifts: np.ndarray) -> np.ndarray:
        centred = shifts - np.einsum("rs,...rs->...r", chances, shifts)[..., None]
        capped = np.minimum(centred, LARGEST_EXPONENT)
        divergences = np.log1p(np.einsum("rs,...rs->...r", chances, np.expm1(capped) - capped))
        if centred.max() <= LARGEST_EXPONENT:
            return divergences
        return np.where(
            centred.max(axis=-1) > LARGEST_EXPONENT, np.logaddexp.reduce(logarithms + centred, -1), divergences
        )

    return divergence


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

    def squared_gradients(self, nonconvex: float, points: np.ndarray) -> np.ndarray:
        """‖∇f‖² at each point, where f also has the term `nonconvex`·Σ x²/(1 + x²)."""
        gradients, (rows, width) = penalty_gradient(points, self.penalty, nonconvex), self.features.shape
        for chunk in chunks(len(points), rows * self.loss.outputs):
            scores = (points[chunk].reshape(-1, width) @ self.features.T).reshape(-1, self.loss.outputs, rows)
            slopes = (self.shares * self.loss.slopes(scores.swapaxes(1, 2))).swapaxes(1, 2).reshape(-1, rows)
            gradients[chunk] += (slopes @ self.features).reshape(-1, self.dim)
        return np.sum(gradients**2, axis=1)

    def hessian_at(self, x: np.ndarray) -> VectorMap:
        second_derivative = self.loss.hessian_at(self.scores(x))
        return lambda direction: (
            self.penalty * direction + self.mean_over_rows(second_derivative(self.scores(direction)))
        )

    def second_derivatives(self, x: np.ndarray) -> Iterator[np.ndarray]:
        """For each score in turn, each row's weights in that score's blocks of the Hessian."""
        second_derivative = self.loss.hessian_at(self.scores(x))
        for unit in np.eye(self.loss.outputs):
            yield self.shares * second_derivative(np.tile(unit, (len(self.features), 1)))

    def hessian(self, x: np.ndarray) -> np.ndarray:
        blocks = [
            [(self.features.T * weights) @ self.features for weights in second_derivatives.T]
            for second_derivatives in self.second_derivatives(x)
        ]
        return np.block(blocks) + self.penalty * np.eye(self.dim)

    def hessian_diagonal(self, x: np.ndarray) -> np.ndarray:
        weights = np.array(
            [second_derivatives[:, score] for score, second_derivatives in enumerate(self.second_derivatives(x))]
        )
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
        """f(x) − f*, as a sum of Bregman divergences from x*, which does not cancel as a difference would."""
        errors = points - optimum
        divergence = self.loss.bregman_at(self.scores(optimum))
        rows, width = self.features.shape
        excess = self.penalty / 2 * np.sum(errors**2, axis=1)
        for chunk in chunks(len(points), rows * self.loss.outputs):
            shifts = errors[chunk].reshape(-1, width) @ self.features.T
            excess[chunk] += divergence(shifts.reshape(-1, self.loss.outputs, rows).swapaxes(1, 2)) @ self.shares[:, 0]
        return excess


class LossModel(SampledModel):
    """The model of an `Objective`, from the derivatives of its loss."""

    def __init__(self, objective: Objective, optimum: np.ndarray, batch: int) -> None:
        super().__init__(optimum, objective.sizes, batch)
        self.objective, self.quadratic = objective, objective.loss.quadratic
        scores = objective.scores(optimum)
        self.slopes, self.second_derivative = objective.loss.slopes(scores), objective.loss.hessian_at(scores)

    def mean_hessian(self) -> np.ndarray:
        return (self.objective.hessian if self.diagonalised else self.objective.hessian_diagonal)(self.optimum)

    def row_gradients(self, rows: slice | np.ndarray) -> np.ndarray:
        blocks = self.slopes[rows, :, None] * self.objective.features[rows, None, :]
        return self.objective.penalty * self.optimum + blocks.reshape(len(blocks), -1)

    def hessian_products(self, directions: np.ndarray) -> np.ndarray:
        objective = self.objective
        return objective.penalty * directions + objective.means_over_shards(
            self.second_derivative(objective.own_scores(directions))
        )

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


@dataclass(frozen=True)
class ScoredGradient:
    """penalty·x + slopes ⊗ features. x holds a block of weights for each score, and a row starts with its features.

    Knowing this form, the kernel never writes a gradient out, and so passes over long vectors half as often.
    """

    slopes: Callable[[Any, Any], None]
    """`slopes(scores, row)` replaces each score by the loss's derivative by it. It is compiled, as a gradient is."""
    features: int
    nonconvex: bool = False
    """Whether the penalty has the non-convex term, whose weight then follows its own among the parameters."""

    def __call__(self, out: np.ndarray, x: np.ndarray, agent: int, sample: Sample, *penalties: float) -> None:
        """The same in NumPy. After the first axis there may be others, for many samples at once."""
        features = sample.row[: self.features]
        scores = np.sum(x.reshape(-1, self.features, *x.shape[1:]) * features, axis=1)
        self.slopes(scores, sample.row)
        out[:] = penalty_gradient(x, *penalties) + (scores[:, None] * features).reshape(out.shape)


def penalty_gradient(x: Any, penalty: float, nonconvex: float = 0.0) -> Any:
    """Of (`penalty`/2)·x² + `nonconvex`·x²/(1 + x²), in each coordinate. The kernel compiles it too."""
    return x * (penalty + 2 * nonconvex / np.square(1 + x * x))
