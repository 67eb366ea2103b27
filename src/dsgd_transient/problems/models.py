"""A problem near its optimum: each agent's gradient, Hessian and noise there."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

MAX_DIAGONALISED = 2048
"""Past this many coordinates, the Hessian's diagonal stands in for its eigenvalues."""

CHUNK = 2**21
"""The most numbers in a temporary array."""


@dataclass(frozen=True)
class AffineGradients:
    """A problem with closed moment equations. In coordinate c, agent i's gradient at x has

    mean s_i h_c (x − x*) + `gradients`_ic and variance `variance` + `coupling`·(x − t_i)².
    """

    curvatures: np.ndarray
    """h, one a coordinate."""
    pull: np.ndarray
    """How strongly a target pulls, in each coordinate."""
    targets: np.ndarray
    """t, of shape (n,) if it is the same in every coordinate, and otherwise (n, dim)."""
    variance: float
    coupling: float = 0.0
    factors: np.ndarray | None = None
    """s, one an agent, with mean 1. None if all are 1."""

    @property
    def target_rows(self) -> np.ndarray:
        """t, of shape (n, 1) or (n, dim)."""
        return self.targets.reshape(len(self.targets), -1)

    @property
    def gradients(self) -> np.ndarray:
        """∇f_i(x*) = s_i·`pull`·(t̄ − t_i), where t̄ is the mean of the targets weighted by s."""
        mean_target = np.average(self.target_rows, axis=0, weights=self.factors)
        gradients = (mean_target - self.target_rows) * self.pull
        return gradients if self.factors is None else self.factors[:, None] * gradients


class QuadraticModel(ABC):
    """A problem near x*: each agent's gradient b_i, Hessian H_i and noise there. Each part is computed on demand.

    All noise is that of the mean of `batch` samples.
    """

    shared_hessian: bool = False
    """Whether all the H_i are known to be equal."""
    quadratic: bool = False
    """Whether the objectives are known to be quadratic, so that the model's mean gradients hold everywhere."""
    diagonalised: bool = True
    """If False, H̄ was too large to diagonalise: `curvatures` is only its diagonal, and `axes` is None."""

    def __init__(self, optimum: np.ndarray, n: int, batch: int) -> None:
        self.optimum, self.n, self.batch = optimum, n, batch

    @cached_property
    def gradients(self) -> np.ndarray:
        """The b_i, one row an agent."""
        return self.mean_gradients(np.tile(self.optimum, (self.n, 1)))

    @property
    def heterogeneity(self) -> float:
        """The mean of ‖b_i‖²."""
        return float(np.sum(self.gradients**2) / self.n)

    @cached_property
    def total_noise(self) -> float:
        """σ², the variance of an agent's gradient at x*, averaged over the agents."""
        return float(self.noise_at(np.tile(self.optimum, (self.n, 1))).mean())

    @cached_property
    def hessian_spread(self) -> float:
        """The largest ‖H_i − H̄‖₂, by power iteration."""
        directions = np.random.default_rng(0).normal(size=self.gradients.shape)
        axes = self.axes
        for _ in range(0 if self.shared_hessian else 12):
            directions /= np.linalg.norm(directions, axis=1, keepdims=True) + 1e-300
            by_mean = directions * self.curvatures if axes is None else directions @ axes * self.curvatures @ axes.T
            directions = self.hessian_products(directions) - by_mean
        return 0.0 if self.shared_hessian else float(np.linalg.norm(directions, axis=1).max())

    @property
    @abstractmethod
    def curvatures(self) -> np.ndarray:
        """The eigenvalues of H̄, the mean of the H_i."""

    @property
    @abstractmethod
    def axes(self) -> np.ndarray | None:
        """The eigenvectors of H̄, as columns. None stands for the identity."""

    @property
    @abstractmethod
    def noise(self) -> np.ndarray:
        """The variance of each agent's gradient along each axis, one row an agent."""

    @abstractmethod
    def hessian_products(self, directions: np.ndarray) -> np.ndarray:
        """Row i is H_i times row i of `directions`."""

    @abstractmethod
    def mean_gradients(self, points: np.ndarray) -> np.ndarray:
        """Row i is the true ∇f_i at row i of `points`."""

    @abstractmethod
    def noise_at(self, points: np.ndarray) -> np.ndarray:
        """Entry i is the total variance of agent i's gradient at row i of `points`."""

    @abstractmethod
    def sampled_noise(self, rng: np.random.Generator) -> np.ndarray:
        """One draw of each agent's noise at x*, with the covariance of a batch."""


class DiagonalModel(QuadraticModel):
    quadratic = True

    def __init__(self, linear: AffineGradients, optimum: np.ndarray, batch: int) -> None:
        super().__init__(optimum, len(linear.targets), batch)
        self.linear = linear
        self.shared_hessian = linear.factors is None

    @property
    def curvatures(self) -> np.ndarray:
        return self.linear.curvatures

    @property
    def axes(self) -> None:
        return None

    @cached_property
    def noise(self) -> np.ndarray:
        return self.variances(self.optimum)

    def hessian_products(self, directions: np.ndarray) -> np.ndarray:
        products = directions * self.curvatures
        return products if self.linear.factors is None else self.linear.factors[:, None] * products

    def mean_gradients(self, points: np.ndarray) -> np.ndarray:
        return self.linear.gradients + self.hessian_products(points - self.optimum)

    def noise_at(self, points: np.ndarray) -> np.ndarray:
        return self.variances(points).sum(axis=1)

    def sampled_noise(self, rng: np.random.Generator) -> np.ndarray:
        return rng.normal(scale=np.sqrt(self.noise))

    def variances(self, points: np.ndarray) -> np.ndarray:
        return (self.linear.variance + self.linear.coupling * (points - self.linear.target_rows) ** 2) / self.batch


def excess(linear: AffineGradients, optimum: np.ndarray, points: np.ndarray) -> np.ndarray:
    return (points - optimum) ** 2 @ linear.curvatures / 2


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


def chunks(count: int, numbers_each: int) -> Iterator[slice]:
    length = max(1, CHUNK // numbers_each)
    return (slice(first, first + length) for first in range(0, count, length))
