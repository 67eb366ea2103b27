"""What the engines need to know of a problem."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from dsgd_transient.networks.network import Network
from dsgd_transient.problems.models import AffineGradients, QuadraticModel
from dsgd_transient.settings import Settings
from dsgd_transient.steps import Step

MAX_DIM = 16_384

PLACEMENTS = {
    "slowest": "lie along the network's slowest direction",
    "ordered": "grow in node order",
    "random": "are shuffled",
    "identical": "are all the same",
}


class Sample(NamedTuple):
    """One agent's random draw for one step. The algorithm and centralized SGD receive the same one."""

    uniform: Any
    """Independent numbers, uniform on [−1, 1]."""
    normal: Any
    """Independent standard normal numbers."""
    row: Any
    """One of the agent's rows of data, each equally likely."""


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
    linear: AffineGradients | None = None
    """For the exact engine."""
    facts: dict[str, Any] = field(default_factory=dict)
    """What the outputs should say about this instance."""


Problem = Callable[[Network, np.random.Generator], Instance]
"""A problem shares itself out over a network, using the generator for any shuffle."""


class NamedProblem(Settings):
    title: ClassVar[str]
    """Its name in a legend."""

    @abstractmethod
    def __call__(self, network: Network, rng: np.random.Generator) -> Instance:
        """Share the problem out over a network, using the generator for any shuffle."""

    @abstractmethod
    def described(self) -> str:
        """A noun phrase for a reader of the report."""

    @property
    def arrangement(self) -> str:
        """The placement of the targets, or the split of the rows, that is in force. Empty if there is neither."""
        return ""

    @property
    def follows_network(self) -> bool:
        """Whether another network of the same size gets other targets."""
        return False


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
