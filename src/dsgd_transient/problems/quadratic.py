"""The quadratic problem, whose defaults are the hard instance."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from dsgd_transient.errors import InputError
from dsgd_transient.networks.network import Network
from dsgd_transient.problems.instance import MAX_DIM, PLACEMENTS, Instance, NamedProblem, Sample, affine_parts, counted
from dsgd_transient.problems.models import AffineGradients
from dsgd_transient.settings import NonNegative, Positive, Whole, existing
from dsgd_transient.steps import LEAST_THETA, Step, from_theta, rounded_up


def numbers_or_file(value: Any, info: ValidationInfo) -> Any:
    """Arrays become nested lists, so that a problem can be compared and written down."""
    if value is None or (isinstance(value, str) and (info.field_name, value) == ("hessians", "graded")):
        return value
    if isinstance(value, str | Path):
        return existing(Path(value), info)
    return by_agent(value, str(info.field_name)).tolist()


def by_agent(value: Any, key: str) -> np.ndarray:
    """A number or a row for each agent; of `hessians`, also a matrix."""
    try:
        array = np.asarray(value, float)
    except (TypeError, ValueError):
        array = np.empty(0)
    if not 1 <= array.ndim <= 2 + (key == "hessians") or not array.size or not np.isfinite(array).all():
        each = "one row or one matrix" if key == "hessians" else "one row"
        raise InputError(f"{key} must be finite numbers. Give one for each agent, or {each} of equal length for each")
    return array[:, 0] if array.shape[1:] == (1,) else array


def loaded(value: Any, key: str) -> np.ndarray:
    if not isinstance(value, Path):
        return by_agent(value, key)
    from dsgd_transient.readers.datasets import read_by_agent
    from dsgd_transient.readers.opening import reading

    with reading(value):
        return by_agent(read_by_agent(value, key), key)


ByAgent = Annotated[Any, BeforeValidator(numbers_or_file)]


class Quadratic(NamedProblem):
    """f_i(x) = ½ (x − t_i)ᵀ H_i (x − t_i), with Gaussian gradient noise. The defaults are the hard instance.

    Unless `hessians` are given, H_i = s_i·diag(h).

    Parameters
    ----------
    curvatures : sequence of float
        h, one for each coordinate.
    noise_variance : float
        The total variance of a gradient. It may be 0.
    heterogeneity : float
        The root mean square of the targets, whose mean is 0.
    placement : {"slowest", "ordered", "random", "identical"}
        The targets lie along the network's slowest eigenvector, grow in node order, are shuffled, or are all 0.
    curvature_spread : float
        The s_i are spaced evenly over 1 ± this.
    targets : array or path, optional
        A number or a row for each agent, in place of `placement` and `heterogeneity`.
    hessians : "graded", array or path, optional
        A number, a diagonal or a symmetric matrix for each agent. "graded" is H_i = (i²/n)·I for i = 1 … n.
    dim : int, optional
        The number of coordinates, if no other key implies it.
    start : float, optional
        Every agent starts this far from x*, along the diagonal. By default each starts at its own target.

    Examples
    --------
    >>> Quadratic(curvatures=[1, 4], placement="ordered").described()
    'a quadratic in 2 coordinates, whose targets grow in node order'
    """

    title: ClassVar[str] = "Quadratic"
    kind: Literal["quadratic"] = "quadratic"
    curvatures: tuple[Positive, ...] = Field((1.0,), min_length=1, max_length=MAX_DIM)
    noise_variance: NonNegative = 1.0
    heterogeneity: NonNegative = 1.0
    placement: Literal["slowest", "ordered", "random", "identical"] = "slowest"
    curvature_spread: float = Field(0.0, ge=0, lt=1)
    targets: ByAgent = None
    hessians: ByAgent = None
    dim: Whole | None = Field(None, ge=1, le=MAX_DIM)
    start: float | None = None

    @model_validator(mode="after")
    def one_source_of_each(self) -> Self:
        if self.targets is not None and (self.placement != "slowest" or self.heterogeneity != 1):
            raise InputError("targets are used as they are given. Remove placement and heterogeneity, or targets")
        if self.hessians is not None and (self.curvatures != (1,) or self.curvature_spread):
            raise InputError("hessians are used as they are given. Remove curvatures and curvature_spread, or hessians")
        return self

    def __call__(self, network: Network, rng: np.random.Generator) -> Instance:
        targets, dim = self.placed(network, rng), self.coordinates
        linear, factors = self.affine_gradients(targets, network.n)
        optimum = np.zeros(dim)
        if linear.hessians is not None or self.targets is not None:
            optimum += linear.weighted_target
        step, curvature_range = self.default_step(linear, network)
        rows, noise = np.ascontiguousarray(linear.target_rows), linear.variance**0.5
        if factors is not None:
            gradient, parameters = scaled_gradient, (linear.curvatures, factors, rows, noise)
        else:
            gradient = diagonal_gradient if linear.axes is None else full_gradient  # type: ignore[assignment]
            parameters = (np.ascontiguousarray(linear.hessians), rows, noise)  # type: ignore[assignment]
        return Instance(
            gradient=gradient,
            parameters=parameters,
            normals=dim,
            start=linear.target_rows if self.start is None else optimum + self.start / dim**0.5,
            step=step,
            curvature_range=curvature_range,
            **affine_parts(linear, optimum),
        )

    def affine_gradients(self, targets: np.ndarray, n: int) -> tuple[AffineGradients, np.ndarray | None]:
        """The gradients; and the s_i, if each H_i is s_i times one diagonal matrix."""
        dim, variance = self.coordinates, self.noise_variance / self.coordinates
        if self.hessians is None:
            curvatures = np.broadcast_to(self.curvatures, dim).copy()
            factors = 1 + self.curvature_spread * np.linspace(-1, 1, n)
            hessians = np.outer(factors, curvatures) if self.curvature_spread else None
            return AffineGradients(curvatures, curvatures, targets, variance, hessians=hessians), factors
        hessians = np.arange(1, n + 1) ** 2 / n if self.hessians == "graded" else self.given_hessians
        require_one_each(hessians, n, "hessians")
        if hessians.ndim == 1:
            hessians = np.repeat(hessians[:, None], dim, axis=1)
        linear = AffineGradients.of_hessians(hessians, targets, variance)
        if linear.curvatures.min() <= 1e-12 * abs(hessians).max():
            raise InputError(
                f"the mean of the hessians has the eigenvalue {linear.curvatures.min():.3g}, so f has no single "
                "minimum. One agent's may be indefinite, but their mean must be positive definite"
            )
        return linear, np.ones(n) if linear.hessians is None else None

    def default_step(self, linear: AffineGradients, network: Network) -> tuple[Step, tuple[float, float]]:
        """The paper's θ = 3, and (μ, L). With `hessians`, L is that of the steepest agent."""
        convexity = float(linear.curvatures.min())
        if self.hessians is None or linear.hessians is None:
            return Step(theta=LEAST_THETA), (convexity, float(linear.curvatures.max()))
        eigenvalues = linear.hessians if linear.axes is None else np.linalg.eigvalsh(linear.hessians)
        curvature_range = convexity, float(abs(eigenvalues).max())
        scale, offset = from_theta(LEAST_THETA, curvature_range)
        if eigenvalues.min() < 0:  # A concave agent runs off, unless the mixing pulls harder than its step.
            offset = max(offset, rounded_up(-2 * scale * eigenvalues.min() / network.gap))
        return Step(theta=LEAST_THETA, offset=offset), curvature_range

    @cached_property
    def given_targets(self) -> np.ndarray:
        return loaded(self.targets, "targets")

    @cached_property
    def given_hessians(self) -> np.ndarray:
        hessians = loaded(self.hessians, "hessians")
        if hessians.ndim < 3:
            return hessians
        if hessians.shape[1] != hessians.shape[2] or abs(hessians - hessians.mT).max() > 1e-6 * abs(hessians).max():
            raise InputError("each matrix of hessians must be square and symmetric. For ½‖Ax − b‖², give AᵀA")
        return (hessians + hessians.mT) / 2

    @property
    def coordinates(self) -> int:
        """The dimension, on which all the keys that imply one must agree."""
        implied = {"dim": self.dim} if self.dim else {}
        if len(self.curvatures) > 1:
            implied["curvatures"] = len(self.curvatures)
        if self.targets is not None and self.given_targets.ndim > 1:
            implied["targets"] = self.given_targets.shape[1]
        if self.hessians not in (None, "graded") and self.given_hessians.ndim > 1:
            implied["hessians"] = self.given_hessians.shape[1]
        if len(set(implied.values())) > 1 or max(implied.values(), default=1) > MAX_DIM:
            sizes = " and ".join(f"{key} has {size:,}" for key, size in implied.items())
            raise InputError(f"of the coordinates, {sizes}. Give them all one number, of at most {MAX_DIM:,}")
        return max(implied.values(), default=1)

    def placed(self, network: Network, rng: np.random.Generator) -> np.ndarray:
        if self.targets is not None:
            require_one_each(self.given_targets, network.n, "targets")
            return self.given_targets
        if self.placement == "identical":
            return np.zeros(network.n)
        if self.placement == "ordered":
            evenly = np.linspace(-1, 1, network.n)
            return self.heterogeneity * evenly / np.sqrt(np.mean(evenly**2))
        slowest = self.heterogeneity * np.sqrt(network.n) * network.mixing.slowest_vector()
        return rng.permutation(slowest) if self.placement == "random" else slowest

    def with_targets(self, targets: np.ndarray) -> "Quadratic":
        """The same problem, with these targets on whatever network."""
        others = self.model_dump(exclude={"placement", "heterogeneity", "targets"})
        return type(self)(**others, targets=targets.tolist())

    @property
    def arrangement(self) -> str:
        return self.placement if self.targets is None else "given"

    @property
    def follows_network(self) -> bool:
        return self.arrangement in ("slowest", "random") and self.heterogeneity > 0

    def described(self) -> str:
        size = f" in {self.coordinates:,} coordinates" if self.coordinates > 1 else ""
        spread = f" with curvatures up to {100 * self.curvature_spread:g}% off their mean" * (self.curvature_spread > 0)
        spread += " with each agent's own Hessian" * (self.hessians is not None)
        targets = PLACEMENTS.get(self.arrangement if self.heterogeneity else "identical", "are given")
        return f"a quadratic{size}{spread}, whose targets {targets}"


def scaled_gradient(
    out: Any,
    x: Any,
    agent: int,
    sample: Sample,
    curvatures: np.ndarray,
    factors: np.ndarray,
    targets: np.ndarray,
    noise: float,
) -> None:
    """`targets` has a column for each coordinate, or one for all."""
    factor, last = factors[agent], targets.shape[1] - 1
    for c in range(len(x)):
        out[c] = factor * curvatures[c] * (x[c] - targets[agent, min(c, last)]) + noise * sample.normal[c]


def diagonal_gradient(
    out: Any, x: Any, agent: int, sample: Sample, hessians: np.ndarray, targets: np.ndarray, noise: float
) -> None:
    last = targets.shape[1] - 1
    for c in range(len(x)):
        out[c] = hessians[agent, c] * (x[c] - targets[agent, min(c, last)]) + noise * sample.normal[c]


def full_gradient(
    out: Any, x: Any, agent: int, sample: Sample, hessians: np.ndarray, targets: np.ndarray, noise: float
) -> None:
    last = targets.shape[1] - 1
    for c in range(len(x)):
        total = 0.0
        for d in range(len(x)):
            total += hessians[agent, c, d] * (x[d] - targets[agent, min(d, last)])
        out[c] = total + noise * sample.normal[c]


def require_one_each(values: np.ndarray, n: int, key: str) -> None:
    if len(values) != n:
        raise InputError(
            f"there are {key} for {counted(len(values), 'agent')}, but the network has {n:,}. Give one for each agent"
        )
