"""The quadratic problem, whose defaults are the hard instance."""

from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from dsgd_transient.errors import InputError
from dsgd_transient.networks.network import Network
from dsgd_transient.problems.instance import MAX_DIM, PLACEMENTS, Instance, NamedProblem, Sample, counted
from dsgd_transient.problems.models import AffineGradients, DiagonalModel, excess
from dsgd_transient.settings import NonNegative, Positive, existing
from dsgd_transient.steps import LEAST_THETA, Step


def numbers_or_file(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, str | Path):
        return existing(Path(value), info)
    return None if value is None else target_array(value).tolist()


def target_array(value: Any) -> np.ndarray:
    try:
        targets = np.asarray(value, float)
    except (TypeError, ValueError):
        targets = np.empty(0)
    if targets.ndim not in (1, 2) or not targets.size or not np.isfinite(targets).all():
        raise InputError("targets must be finite numbers. Give one for each agent, or one row of equal length for each")
    return targets[:, 0] if targets.shape[1:] == (1,) else targets


Targets = Annotated[tuple[float, ...] | tuple[tuple[float, ...], ...] | Path | None, BeforeValidator(numbers_or_file)]


class Quadratic(NamedProblem):
    """f_i(x) = ½ s_i Σ_c h_c (x_c − t_i)², with Gaussian gradient noise. The defaults are the hard instance.

    Agent i starts at its own target t_i.

    Parameters
    ----------
    curvatures : sequence of float
        h, one for each coordinate.
    noise_variance : float
        The total variance of a gradient.
    heterogeneity : float
        The root mean square of the targets, whose mean is 0.
    placement : {"slowest", "ordered", "random", "identical"}
        The targets lie along the network's slowest eigenvector, grow in node order, are shuffled, or are all 0.
    curvature_spread : float
        The s_i are spaced evenly over 1 ± this.
    targets : array or path, optional
        A number or a row for each agent, in place of `placement` and `heterogeneity`.

    Examples
    --------
    >>> Quadratic(curvatures=[1, 4], placement="ordered").described()
    'a quadratic in 2 coordinates, whose targets grow in node order'
    """

    title: ClassVar[str] = "Quadratic"
    kind: Literal["quadratic"] = "quadratic"
    curvatures: tuple[Positive, ...] = Field((1.0,), min_length=1, max_length=MAX_DIM)
    noise_variance: Positive = 1.0
    heterogeneity: NonNegative = 1.0
    placement: Literal["slowest", "ordered", "random", "identical"] = "slowest"
    curvature_spread: float = Field(0.0, ge=0, lt=1)
    targets: Targets = None

    @model_validator(mode="after")
    def one_source_of_targets(self) -> Self:
        if self.targets is not None and (self.placement != "slowest" or self.heterogeneity != 1):
            raise InputError("targets are used as they are given. Remove placement and heterogeneity, or targets")
        return self

    def __call__(self, network: Network, rng: np.random.Generator) -> Instance:
        targets = self.placed(network, rng)
        curvatures = np.broadcast_to(self.curvatures, self.dim).copy()
        factors = 1 + self.curvature_spread * np.linspace(-1, 1, network.n)
        variance = self.noise_variance / self.dim
        linear = AffineGradients(
            curvatures, curvatures, targets, variance, factors=factors if self.curvature_spread else None
        )
        optimum = np.zeros(self.dim)
        if self.curvature_spread or self.targets is not None:
            optimum += np.average(targets, axis=0, weights=factors)
        return Instance(
            gradient=gradient,
            parameters=(curvatures, factors, np.ascontiguousarray(linear.target_rows), variance**0.5),
            normals=self.dim,
            optimum=optimum,
            start=linear.target_rows,
            step=Step(theta=LEAST_THETA),
            curvature_range=(min(self.curvatures), max(self.curvatures)),
            excess=partial(excess, linear, optimum),
            model=partial(DiagonalModel, linear, optimum),
            linear=linear,
        )

    @cached_property
    def given_targets(self) -> np.ndarray:
        if not isinstance(self.targets, Path):
            return target_array(self.targets)
        from dsgd_transient.readers.datasets import read_targets
        from dsgd_transient.readers.opening import reading

        with reading(self.targets):
            return target_array(read_targets(self.targets))

    @property
    def dim(self) -> int:
        if self.targets is None or self.given_targets.ndim == 1:
            return len(self.curvatures)
        columns = self.given_targets.shape[1]
        if len(self.curvatures) not in (1, columns) or columns > MAX_DIM:
            raise InputError(
                f"targets has {columns:,} columns, for {counted(len(self.curvatures), 'curvature')}. "
                f"Give one curvature, or one for each of at most {MAX_DIM:,} columns"
            )
        return columns

    def placed(self, network: Network, rng: np.random.Generator) -> np.ndarray:
        if self.targets is not None:
            if len(self.given_targets) != network.n:
                raise InputError(
                    f"there are targets for {counted(len(self.given_targets), 'agent')}, but the network has "
                    f"{network.n:,}. Give one target, or one row, for each agent"
                )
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
        size = f" in {self.dim:,} coordinates" if self.dim > 1 else ""
        spread = f" with curvatures up to {100 * self.curvature_spread:g}% off their mean" * (self.curvature_spread > 0)
        targets = PLACEMENTS.get(self.arrangement if self.heterogeneity else "identical", "are given")
        return f"a quadratic{size}{spread}, whose targets {targets}"


def gradient(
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
