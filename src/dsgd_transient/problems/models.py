"""A problem near its optimum: each agent's gradient, Hessian and noise there."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dsgd_transient.problems.eigenbasis import Eigenbasis, RitzPairs, block_lanczos

MAX_DIAGONALISED = 2048
"""Past this many coordinates, H̄ is known only through products with it."""
PROBES = 48
"""The draws of the noise from which its spectral measure is then estimated."""

CHUNK = 2**21
"""The most numbers in a temporary array."""


@dataclass(frozen=True)
class AffineGradients:
    """A problem with closed moment equations: agent i's gradient at x has the mean H_i(x − x*) + b_i.

    Its variance in each coordinate is `variance` + `coupling`·(x − t_i)².
    """

    curvatures: np.ndarray
    """The eigenvalues of the mean Hessian H̄."""
    pull: np.ndarray
    """How strongly a target pulls, in each coordinate, if the agents share their Hessian."""
    targets: np.ndarray
    """t, of shape (n,) if it is the same in every coordinate, and otherwise (n, dim)."""
    variance: float
    coupling: float = 0.0
    hessians: np.ndarray | None = None
    """The H_i: their diagonals (n, dim), or whole (n, dim, dim). None if each is diag(`curvatures`)."""
    axes: np.ndarray | None = None
    """The eigenvectors of H̄, as columns, if the H_i are whole matrices."""

    @classmethod
    def of_hessians(cls, hessians: np.ndarray, targets: np.ndarray, variance: float) -> "AffineGradients":
        """For f_i(x) = ½ (x − t_i)ᵀ H_i (x − t_i).

        Diagonal and equal Hessians are recognised, since they are cheaper.
        """
        if hessians.ndim == 3 and not (hessians * (1 - np.eye(hessians.shape[1]))).any():
            hessians = hessians.diagonal(axis1=1, axis2=2).copy()
        if hessians.ndim == 3:
            curvatures, axes = np.linalg.eigh(hessians.mean(axis=0))
            return cls(curvatures, curvatures, targets, variance, hessians=hessians, axes=axes)
        if (hessians == hessians[0]).all():
            return cls(hessians[0].copy(), hessians[0].copy(), targets, variance)
        return cls(hessians.mean(axis=0), hessians.mean(axis=0), targets, variance, hessians=hessians)

    @property
    def target_rows(self) -> np.ndarray:
        """t, of shape (n, 1) or (n, dim)."""
        return self.targets.reshape(len(self.targets), -1)

    def hessian_products(self, directions: np.ndarray) -> np.ndarray:
        """Row i is H_i times row i of `directions`."""
        if self.hessians is None or self.axes is None:
            return directions * (self.curvatures if self.hessians is None else self.hessians)
        return np.einsum("icd,id->ic", self.hessians, np.broadcast_to(directions, self.hessians.shape[:2]))

    def on_axes(self, points: np.ndarray) -> np.ndarray:
        """Rows in the eigenvectors of H̄."""
        return points if self.axes is None else points @ self.axes

    @property
    def weighted_target(self) -> np.ndarray:
        """H̄⁻¹·mean(H_i t_i), at which the targets' pulls balance."""
        balance = self.on_axes(self.hessian_products(self.target_rows).mean(axis=0)) / self.curvatures
        return balance if self.axes is None else self.axes @ balance

    def gradients(self, coordinates: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The b_i, one row an agent, in some of the coordinates."""
        if self.hessians is not None:
            return self.hessian_products(self.weighted_target - self.target_rows)[:, coordinates]
        targets = self.target_rows[:, coordinates] if self.targets.ndim > 1 else self.target_rows
        return (targets.mean(axis=0) - targets) * self.pull[coordinates]

    def quadratic_form(self, weights: np.ndarray, optimum: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Σ_c `weights`_c·d_c² at each point, where d is its error on the eigenvectors of H̄."""
        return self.on_axes(points - optimum) ** 2 @ weights


class QuadraticModel(ABC):
    """A problem near x*: each agent's gradient b_i, Hessian H_i and noise there. Each part is computed on demand.

    All noise is that of the mean of `batch` samples.
    """

    shared_hessian: bool = False
    """Whether all the H_i are known to be equal."""
    quadratic: bool = False
    """Whether the objectives are known to be quadratic, so that the model's mean gradients hold everywhere."""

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
        if self.shared_hessian:
            return 0.0
        directions = np.random.default_rng(0).normal(size=self.gradients.shape)
        for _ in range(12):
            directions /= np.linalg.norm(directions, axis=1, keepdims=True) + 1e-300
            by_mean = self.basis.expand(self.basis.project(directions) * self.curvatures)
            directions = self.hessian_products(directions) - by_mean
        return float(np.linalg.norm(directions, axis=1).max())

    @property
    def curvatures(self) -> np.ndarray:
        """The eigenvalues of H̄, the mean of the H_i, one for each axis of `basis`."""
        return self.basis.curvatures

    def spectral_measure(self, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Curvatures h and weights w such that vectorᵀ f(H̄) vector = Σ w·f(h)."""
        return self.curvatures, self.basis.project(vector) ** 2

    @property
    @abstractmethod
    def basis(self) -> Eigenbasis:
        """Of H̄."""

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


class AffineModel(QuadraticModel):
    """The model of a problem whose gradients are `AffineGradients`, which holds everywhere."""

    quadratic = True

    def __init__(self, linear: AffineGradients, optimum: np.ndarray, batch: int) -> None:
        super().__init__(optimum, len(linear.targets), batch)
        self.linear, self.shared_hessian = linear, linear.hessians is None

    @cached_property
    def gradients(self) -> np.ndarray:
        return self.linear.gradients()

    @cached_property
    def basis(self) -> Eigenbasis:
        return Eigenbasis(self.linear.curvatures, self.linear.axes)

    @cached_property
    def noise(self) -> np.ndarray:
        return self.variances(self.optimum)

    def hessian_products(self, directions: np.ndarray) -> np.ndarray:
        return self.linear.hessian_products(directions)

    def mean_gradients(self, points: np.ndarray) -> np.ndarray:
        return self.gradients + self.hessian_products(points - self.optimum)

    def noise_at(self, points: np.ndarray) -> np.ndarray:
        return self.variances(points).sum(axis=1)

    def sampled_noise(self, rng: np.random.Generator) -> np.ndarray:
        return rng.normal(scale=np.sqrt(self.noise))

    def variances(self, points: np.ndarray) -> np.ndarray:
        return (self.linear.variance + self.linear.coupling * (points - self.linear.target_rows) ** 2) / self.batch


class SampledModel(QuadraticModel):
    """The noise comes from the spread of the rows' gradients g_r at x*. Rows are counted through the agents in
    order."""

    least_curvature: float = np.inf
    """A lower bound on H̄'s eigenvalues, if the problem knows one."""

    def __init__(self, optimum: np.ndarray, sizes: np.ndarray, batch: int) -> None:
        super().__init__(optimum, len(sizes), batch)
        self.sizes, self.firsts = sizes, np.cumsum(sizes) - sizes
        self.owners = np.repeat(np.arange(self.n), sizes)
        self.wide = len(optimum) > MAX_DIAGONALISED

    @abstractmethod
    def mean_hessian(self) -> np.ndarray:
        """H̄."""

    @abstractmethod
    def mean_hessian_products(self, directions: np.ndarray) -> np.ndarray:
        """H̄ times each row."""

    @abstractmethod
    def row_gradients(self, rows: np.ndarray) -> np.ndarray:
        """Some of the g_r."""

    @abstractmethod
    def row_components(self, directions: np.ndarray) -> np.ndarray:
        """g_r·d for each direction d and each row, up to a constant for each direction."""

    @abstractmethod
    def row_sums(self, weights: np.ndarray) -> np.ndarray:
        """Σ_r w_r·g_r, for each row w of `weights`. Each w sums to 0."""

    def shard_means(self, values: np.ndarray) -> np.ndarray:
        """From a column for each row of data to one for each agent."""
        return np.add.reduceat(values, self.firsts, axis=1) / self.sizes

    @cached_property
    def ritz_pairs(self) -> RitzPairs:
        """From random signed sums of the centred g_r, whose covariance is the agents' mean noise covariance."""
        signs = np.random.default_rng(0).choice([-1.0, 1.0], size=(PROBES, len(self.owners)))
        signs -= self.shard_means(signs)[:, self.owners]
        probes = self.row_sums(signs / np.sqrt(self.sizes[self.owners]))
        # With one row an agent there is no noise, and the gradients themselves lead to the top of the spectrum.
        return block_lanczos(self.mean_hessian_products, probes if probes.any() else self.gradients[:PROBES])

    @cached_property
    def basis(self) -> Eigenbasis:
        if not self.wide:
            return Eigenbasis(*np.linalg.eigh(self.mean_hessian()))
        values, vectors, _, _ = self.ritz_pairs
        return Eigenbasis(np.append(values, np.full(len(vectors), min(self.least_curvature, values[0]))), vectors)

    def spectral_measure(self, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not (self.wide and vector.any()):
            return super().spectral_measure(vector)
        values, _, weights, _ = block_lanczos(self.mean_hessian_products, vector[None])
        return values, weights

    def variances_along(self, directions: np.ndarray) -> np.ndarray:
        """Of each agent's gradient, one row an agent."""
        variances = np.empty((len(directions), self.n))
        for chunk in chunks(len(directions), len(self.owners)):
            components = self.row_components(directions[chunk])
            variances[chunk] = self.shard_means((components - self.shard_means(components)[:, self.owners]) ** 2)
        return variances.T / self.batch

    @cached_property
    def noise(self) -> np.ndarray:
        """On wide data it is exact on the converged Ritz vectors, and in total. The quadrature shares out the rest."""
        assert self.basis.vectors is not None
        if not self.wide:
            return self.variances_along(self.basis.vectors.T)
        _, vectors, weights, converged = self.ritz_pairs
        noise = np.zeros((self.n, len(self.curvatures)))
        noise[:, np.flatnonzero(converged)] = self.variances_along(vectors.T[converged])
        rest = np.maximum(self.noise_at(np.tile(self.optimum, (self.n, 1))) - noise.sum(axis=1), 0)
        noise[:, np.flatnonzero(~converged)] = np.outer(rest, weights[~converged] / weights[~converged].sum())
        return noise

    def sampled_noise(self, rng: np.random.Generator) -> np.ndarray:
        return (self.row_gradients(self.firsts + rng.integers(self.sizes)) - self.gradients) / np.sqrt(self.batch)


def chunks(count: int, numbers_each: int) -> Iterator[slice]:
    length = max(1, CHUNK // numbers_each)
    return (slice(first, first + length) for first in range(0, count, length))
