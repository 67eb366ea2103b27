"""What the engines need to know of a problem."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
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
class AtOptimum:
    """The agents' gradients at x*."""

    gradients: np.ndarray
    """∇f_i(x*), one row an agent."""
    curvatures: np.ndarray
    """The eigenvalues of the Hessian of f."""
    noise: np.ndarray
    """The variance of one agent's stochastic gradient along each eigenvector, averaged over the agents."""

    @property
    def heterogeneity(self) -> float:
        """The mean of ‖∇f_i(x*)‖²."""
        return float(np.sum(self.gradients**2) / len(self.gradients))


@dataclass(frozen=True)
class LinearModel:
    """A problem with closed moment equations. In coordinate c, agent i's gradient at x has

    mean h_c (x − x*) + `pull`_c (mean(t) − t_i) and variance `variance` + `coupling`·(x − t_i)².
    """

    curvatures: np.ndarray
    pull: np.ndarray
    targets: np.ndarray
    variance: float
    coupling: float = 0.0

    def at_optimum(self, optimum: float) -> AtOptimum:
        noise = self.variance + self.coupling * np.mean((optimum - self.targets) ** 2)
        gradients = np.outer(self.targets.mean() - self.targets, self.pull)
        return AtOptimum(gradients, self.curvatures, np.full(len(self.curvatures), noise))


@dataclass(frozen=True, kw_only=True)
class Instance:
    """A problem, shared out among the agents of one network."""

    gradient: Callable[..., None]
    """`gradient(out, x, agent, sample, *parameters)` writes the agent's stochastic gradient at x into `out`."""
    optimum: np.ndarray
    """The minimiser x* of the mean objective."""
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
    """(μ, L), for a step given by θ."""
    at_optimum: Callable[[], AtOptimum] | None = None
    """For the closed-form prediction."""
    linear: LinearModel | None = None
    """For the exact engine."""
    facts: dict[str, Any] = field(default_factory=dict)
    """What the outputs should say about this instance."""


Problem = Callable[[Network, np.random.Generator], Instance]
"""A problem shares itself out over a network, using the generator for any shuffle."""
