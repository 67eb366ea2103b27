"""What the engines need to know of a problem."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from dsgd_transient.networks.network import Network
from dsgd_transient.problems.models import AffineGradients, AffineModel, QuadraticModel
from dsgd_transient.settings import Settings
from dsgd_transient.steps import Step

MAX_DIM = 16_384

PointError = Callable[[np.ndarray], np.ndarray]
"""From an array of points, one a row, to the error at each."""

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
    """A problem, shared out among the agents of one network. A problem of your own returns one.

    Parameters
    ----------
    gradient : callable
        `gradient(out, x, agent, sample, *parameters)` writes the agent's stochastic gradient at x into `out`.
    optimum : array, optional
        The minimiser x* of the mean objective. With `rows` it may be left out, and is then solved for from `start`.
    step : Step
        The default step size.
    parameters : tuple
        Numbers and arrays passed on to `gradient`.
    start : array or float
        X(0): anything that broadcasts to one row an agent.
    uniforms, normals : int
        The lengths of `sample.uniform` and `sample.normal`.
    rows : sequence of arrays
        One table of data an agent, from which `sample.row` is drawn.
    curvature_range : (float, float), optional
        (μ, L), for a step given by θ.
    objective : callable, optional
        The mean objective f at one point, for the metric `objective`.
    excess, squared_gradient : callable
        f − f* and ‖∇f‖² at each of many points. The package fills in these fields, and all below.
    has_optimum : bool
        False for a problem that is not strongly convex. `optimum` is then only a point to measure distances from.
    model : callable
        From a batch size to the `QuadraticModel`, for the approximate engine and the closed form.
    linear : AffineGradients
        For the exact engine.
    facts : dict
        What the tables say of the instance.

    Examples
    --------
    >>> def gradient(out, x, agent, sample):
    ...     out[0] = x[0] - agent + sample.normal[0]
    >>> def by_rank(network, rng):
    ...     return Instance(gradient=gradient, normals=1, optimum=[(network.n - 1) / 2], step=Step(scale=3, offset=6))
    """

    gradient: Callable[..., None]
    optimum: np.ndarray = field(default_factory=lambda: np.empty(0))
    step: Step
    parameters: tuple[Any, ...] = ()
    start: np.ndarray | float = 0.0
    uniforms: int = 0
    normals: int = 0
    rows: Sequence[np.ndarray] = ()
    curvature_range: tuple[float, float] | None = None
    objective: Callable[[np.ndarray], float] | None = None
    excess: PointError | None = None
    squared_gradient: PointError | None = None
    has_optimum: bool = True
    model: Callable[[int], QuadraticModel] | None = None
    linear: AffineGradients | None = None
    facts: dict[str, Any] = field(default_factory=dict)

    @property
    def row_counts(self) -> list[int]:
        return [table.shape[0] for table in self.rows]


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
    def has_optimum(self) -> bool:
        """As far as its settings tell."""
        return True

    @property
    def follows_network(self) -> bool:
        """Whether another network of the same size gets other targets."""
        return False


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def affine_parts(linear: AffineGradients, optimum: np.ndarray) -> dict[str, Any]:
    """The fields of an `Instance` that follow from its affine gradients."""
    return {
        "optimum": optimum,
        "excess": partial(linear.quadratic_form, linear.curvatures / 2, optimum),
        "squared_gradient": partial(linear.quadratic_form, linear.curvatures**2, optimum),
        "model": partial(AffineModel, linear, optimum),
        "linear": linear,
    }


def dense(table: Any) -> np.ndarray:
    """A table of rows as an array, whether it is one or is sparse."""
    return table.toarray() if hasattr(table, "toarray") else table
