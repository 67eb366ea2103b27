"""A penalised loss of linear scores over the agents' rows: its value, derivatives and quadratic model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.problems.instance import Sample, dense
from dsgd_transient.problems.models import SampledModel, chunks
from dsgd_transient.problems.newton import VectorMap, minimiser

LARGEST_EXPONENT = 700
LONG_SHARD = 8000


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

    def __init__(self, features: Any, sizes: np.ndarray, loss: Loss, penalty: float) -> None:
        """`features` is an array or a `csr_array`, with the agents' rows in order."""
        self.features, self.sizes, self.loss, self.penalty = features, sizes, loss, penalty
        self.owners = np.repeat(np.arange(len(sizes)), sizes)
        self.shares = np.repeat(1 / (len(sizes) * sizes), sizes)[:, None]
        self.rows, self.width = features.shape
        self.dim = loss.outputs * self.width
        self.squared_norms = np.concatenate([squares.sum(axis=1) for _, squares in self.squared_features()])

    def squared_features(self) -> Iterator[tuple[slice, Any]]:
        """Some rows at a time, so that the table is not held twice."""
        return ((rows, self.features[rows] ** 2) for rows in chunks(self.rows, self.features.size // self.rows + 1))

    def scores(self, x: np.ndarray) -> np.ndarray:
        """By row and output, for one point or a stack of them."""
        by_row = self.features @ x.reshape(-1, self.width).T
        return np.moveaxis(by_row.reshape(self.rows, *x.shape[:-1], self.loss.outputs), 0, -2)

    def sum_over_rows(self, slopes: np.ndarray) -> np.ndarray:
        """From derivatives by the scores to derivatives by x. It is the transpose of `scores`."""
        by_row = np.moveaxis(slopes, -2, 0).reshape(self.rows, -1)
        return (by_row.T @ self.features).reshape(*slopes.shape[:-2], self.dim)

    def in_chunks(self, function: VectorMap, points: np.ndarray) -> np.ndarray:
        """Apply a function of a stack of points to as many at a time as keeps their scores small."""
        return np.concatenate([function(points[chunk]) for chunk in chunks(len(points), self.rows * self.loss.outputs)])

    @cached_property
    def shards(self) -> list[np.ndarray] | None:
        """Each agent's rows, if they are dense and many enough for a loop over the agents to pay."""
        long = isinstance(self.features, np.ndarray) and self.features.size > LONG_SHARD * len(self.sizes)
        return np.split(self.features, np.cumsum(self.sizes)[:-1]) if long else None

    @cached_property
    def apart(self) -> Any:
        """The sparse block-diagonal matrix whose blocks are the agents' shards."""
        from scipy.sparse import csr_array

        together = csr_array(self.features)
        first_columns = np.repeat(self.width * self.owners, np.diff(together.indptr))
        entries = together.data, together.indices + first_columns, together.indptr
        return csr_array(entries, shape=(self.rows, self.width * len(self.sizes)))

    def own_scores(self, points: np.ndarray) -> np.ndarray:
        """The scores of each row at its own agent's point."""
        weights = points.reshape(len(points), self.loss.outputs, -1).swapaxes(1, 2)
        if self.shards:
            return np.concatenate([shard @ own for shard, own in zip(self.shards, weights, strict=True)])
        return self.apart @ weights.reshape(-1, self.loss.outputs)

    def means_over_shards(self, slopes: np.ndarray) -> np.ndarray:
        """From derivatives by the scores to the derivative of each agent's mean by its own x."""
        slopes = slopes / self.sizes[self.owners, None]
        if self.shards:
            parts = np.split(slopes, np.cumsum(self.sizes)[:-1])
            sums = np.array([own.T @ shard for shard, own in zip(self.shards, parts, strict=True)])
        else:
            sums = (self.apart.T @ slopes).reshape(len(self.sizes), -1, self.loss.outputs).swapaxes(1, 2)
        return sums.reshape(len(self.sizes), -1)

    def gradient(self, x: np.ndarray, nonconvex: float = 0.0) -> np.ndarray:
        """At one point or a stack of them, where f may also have the term `nonconvex`·Σ x²/(1 + x²)."""
        slopes = self.shares * self.loss.slopes(self.scores(x))
        return penalty_gradient(x, self.penalty, nonconvex) + self.sum_over_rows(slopes)

    def squared_gradients(self, nonconvex: float, points: np.ndarray) -> np.ndarray:
        return self.in_chunks(lambda some: np.sum(self.gradient(some, nonconvex) ** 2, axis=1), points)

    def hessian_at(self, x: np.ndarray) -> VectorMap:
        """The product with one direction, or a stack of them."""
        second = self.loss.hessian_at(self.scores(x))
        return lambda shift: self.penalty * shift + self.sum_over_rows(self.shares * second(self.scores(shift)))

    def second_derivatives(self, x: np.ndarray) -> Iterator[np.ndarray]:
        """For each score in turn, each row's weights in that score's blocks of the Hessian."""
        second = self.loss.hessian_at(self.scores(x))
        for unit in np.eye(self.loss.outputs):
            yield self.shares * second(np.tile(unit, (self.rows, 1)))

    def hessian(self, x: np.ndarray) -> np.ndarray:
        rows = self.second_derivatives(x)
        blocks = [[dense((self.features.T * weights) @ self.features) for weights in each.T] for each in rows]
        return np.block(blocks) + self.penalty * np.eye(self.dim)

    def hessian_diagonal(self, x: np.ndarray) -> np.ndarray:
        weights = np.array([each[:, score] for score, each in enumerate(self.second_derivatives(x))])
        return self.penalty + np.ravel(sum(weights[:, rows] @ squares for rows, squares in self.squared_features()))

    def minimiser(self) -> np.ndarray:
        # In these units the Hessian starts with a unit diagonal, so features of unlike sizes cost nothing more.
        start = np.zeros(self.dim)
        diagonal = self.hessian_diagonal(start)
        units = np.where(diagonal > 0, diagonal, 1) ** -0.5

        def hessian_at(scaled: np.ndarray) -> VectorMap:
            hessian = self.hessian_at(units * scaled)
            return lambda direction: units * hessian(units * direction)

        typical = np.linalg.norm(self.loss.slopes(self.scores(start))) / np.sqrt(self.rows)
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
        errors, divergence = points - optimum, self.loss.bregman_at(self.scores(optimum))
        of_loss = self.in_chunks(lambda some: divergence(self.scores(some)) @ self.shares[:, 0], errors)
        return self.penalty / 2 * np.sum(errors**2, axis=1) + of_loss


class LossModel(SampledModel):
    """The model of an `Objective`, from the derivatives of its loss."""

    def __init__(self, objective: Objective, optimum: np.ndarray, batch: int) -> None:
        super().__init__(optimum, objective.sizes, batch)
        self.objective, self.quadratic, self.least_curvature = objective, objective.loss.quadratic, objective.penalty
        scores = objective.scores(optimum)
        self.slopes, self.second_derivative = objective.loss.slopes(scores), objective.loss.hessian_at(scores)

    def mean_hessian(self) -> np.ndarray:
        return self.objective.hessian(self.optimum)

    def mean_hessian_products(self, directions: np.ndarray) -> np.ndarray:
        return self.objective.in_chunks(self.objective.hessian_at(self.optimum), directions)

    def row_components(self, directions: np.ndarray) -> np.ndarray:
        objective = self.objective
        return objective.in_chunks(
            lambda some: np.einsum("drs,rs->dr", objective.scores(some), self.slopes), directions
        )

    def row_sums(self, weights: np.ndarray) -> np.ndarray:
        return self.objective.in_chunks(
            lambda some: self.objective.sum_over_rows(some[..., None] * self.slopes), weights
        )

    def row_gradients(self, rows: np.ndarray) -> np.ndarray:
        blocks = self.slopes[rows, :, None] * dense(self.objective.features[rows])[:, None, :]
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
