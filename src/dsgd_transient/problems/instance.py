"""What the engines need to know of a problem."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dsgd_transient.model.schedules import Step
from dsgd_transient.networks.network import Network

MAX_DIM = 16_384


class Sample(NamedTuple):
    """One agent's random draw for one step. The algorithm and centralized SGD receive the same one."""

    uniform: Any
    """Independent numbers, uniform on [−1, 1]."""
    normal: Any
    """Independent standard normal numbers."""
    row: Any
    """One of the agent's rows of data, each equally likely."""


@dataclass(frozen=True)
class LinearModel:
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
        pulls = (mean_target - self.target_rows) * self.pull
        return pulls if self.factors is None else self.factors[:, None] * pulls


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


@dataclass(frozen=True, kw_only=True)
class Instance:
    """A problem, shared out among the agents of one network."""

    gradient: Callable[..., None]
    """`gradient(out, x, agent, sample, *parameters)` writes the agent's stochastic gradient at x into `out`."""
    optimum: np.ndarray = field(default_factory=lambda: np.empty(0))
    """The minimiser x* of the mean objective. With `rows` it may be left out, and is then solved for from `start`."""
    step: Step
    """The default step size."""
    parameters: tuple[Any, ...] = ()
    """Numbers and arrays passed on to `gradient`."""
    start: np.ndarray | float = 0.0
    """X(0): anything that broadcasts to one row an agent."""
    uniforms: int = 0
    """The length of `sample.uniform`."""
    normals: int = 0
    """The length of `sample.normal`."""
    rows: Sequence[np.ndarray] = ()
    """One table of data an agent, from which `sample.row` is drawn."""
    curvature_range: tuple[float, float] | None = None
    """(μ, L): bounds on the curvature of the mean objective, for a step given by θ."""
    objective: Callable[[np.ndarray], float] | None = None
    """The mean objective f at one point. A user's problem needs it only for the metric `objective`."""
    excess: Callable[[np.ndarray], np.ndarray] | None = None
    """f(x) − f* at each row of an array of points."""
    model: Callable[[int], QuadraticModel] | None = None
    """Builds the model for a given batch, for the approximate engine and the closed form."""
    linear: LinearModel | None = None
    """For the exact engine."""
    facts: dict[str, Any] = field(default_factory=dict)
    """What the outputs should say about this instance."""


Problem = Callable[[Network, np.random.Generator], Instance]
"""A problem shares itself out over a network, using the generator for any shuffle."""
