"""The settings in which the claims are checked on exact moments."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from dsgd_transient.claims.constants import Constants
from dsgd_transient.engines.catalogue import engine_named
from dsgd_transient.engines.measure import measure
from dsgd_transient.engines.protocol import Workspace
from dsgd_transient.networks.building import network
from dsgd_transient.networks.network import Network
from dsgd_transient.problems.quadratic import Quadratic
from dsgd_transient.steps import Step, from_theta
from dsgd_transient.trials.curves import log_grid
from dsgd_transient.trials.estimates import Goal
from dsgd_transient.trials.trial import Oracle, Trial

ENGINE = "exact"
CURVATURES = ((1.0,), (0.5, 1.0), (2.0, 3.0, 10.0))
PLACEMENTS = ("slowest", "random", "identical")
NOISES = (1.0, 0.01, 100.0)
THETAS = (0.8, 1.0, 2.1, 3.0, 8.0)
STARTS = ((0.0, 1.0), (0.0, 0.0), (30.0, 0.0), (1.0, -30.0))
STRIDE = 53
"""Every 53rd combination is taken. A prime above the number of any factor's levels favours none of them."""
CONSECUTIVE = 128
"""Up to here the errors are recorded at every step."""


@dataclass(frozen=True)
class ExactErrors:
    steps: np.ndarray
    mean: np.ndarray
    """U."""
    consensus: np.ndarray
    """V."""
    decentralized: np.ndarray
    """R′."""
    central: np.ndarray
    """R."""


@dataclass(frozen=True)
class Scenario:
    """DSGD on a quadratic problem. The defaults are the hard instance."""

    network: Network
    curvatures: tuple[float, ...] = (1.0,)
    placement: str = "slowest"
    noise: float = 1.0
    theta: float = 3.0
    start: tuple[float, float] = (0.0, 1.0)
    """(a, b), for x_i(0) − x* = a + b·t_i in every coordinate."""
    offset: float | None = None
    """Replaces the chapter's K in the step θ/(μ(k + K))."""
    horizon: float = 1e12

    def __str__(self) -> str:
        centre, spread = self.start
        return (
            f"{describe(self.network)}, curvatures {', '.join(f'{h:g}' for h in self.curvatures)}, "
            f"{self.placement} placement, σ² = {self.noise:g}, θ = {self.theta:g}, K = {self.shift:g}, "
            f"x_i(0) − x* = {centre:g}{f' + {spread:g}·t_i' if spread else ''}".replace("+ -", "− ")
        )

    @cached_property
    def trial(self) -> Trial:
        problem = Quadratic.model_validate(
            {"curvatures": self.curvatures, "placement": self.placement, "noise_variance": self.noise}
        )
        trial = Trial.of(problem, self.network, step=Step(theta=self.theta, offset=self.shift))
        centre, spread = self.start
        instance = replace(trial.instance, start=centre + spread * trial.instance.start)
        return replace(trial, oracle=Oracle(instance))

    @property
    def shift(self) -> float:
        """K."""
        return self.offset or from_theta(self.theta, (min(self.curvatures), max(self.curvatures)))[1]

    @cached_property
    def constants(self) -> Constants:
        instance, model = self.trial.instance, self.trial.oracle.model
        assert model is not None
        return Constants(
            self.network,
            convexity=min(self.curvatures),
            smoothness=max(self.curvatures),
            noise=self.noise,
            disagreement=float(np.sum(model.gradients**2)),
            theta=self.theta,
            offset=self.shift,
            start_error=float(np.sum((self.trial.start - instance.optimum) ** 2)),
        )

    @cached_property
    def errors(self) -> ExactErrors:
        """At the first steps, at k = K₁ − K where the rates begin, and on a logarithmic grid up to the horizon."""
        steps = [
            *range(CONSECUTIVE + 1),
            self.constants.burn_in - self.shift,
            *log_grid(self.horizon),
        ]
        return self.errors_at(np.unique(np.minimum(steps, self.horizon)))

    def errors_at(self, steps: np.ndarray) -> ExactErrors:
        curves = engine_named(ENGINE).curves(self.trial, steps, 1, Workspace())
        errors = curves.errors
        return ExactErrors(steps, errors.mean[0], errors.consensus[0], errors.decentralized[0], errors.sgd[0])

    @cached_property
    def transient_time(self) -> float:
        """K_T, at a threshold of 2."""
        return float(measure(engine_named(ENGINE), self.trial, Goal(), Workspace()).estimate.value)


def describe(network: Network) -> str:
    return f"{network.topology} of {network.n} agents, ρ_w = {1 - network.gap:z.3f}"


def small_networks() -> list[Network]:
    return [
        network("path", 2).damped(0.75),  # λ₂ = ¼
        network("path", 2).damped(1.9),  # λ₂ = −0.9
        network("ring", 6).damped(1.96),  # λ_n = −0.96 sets the gap
        network("complete", 8, weights="metropolis"),  # a gap of 1
        network("star", 8),
        network("grid", 9, weights="metropolis"),
        network("expander", 16, weights="metropolis"),
        network("ring", 32),
    ]


def moment_scenarios() -> list[Scenario]:
    combinations = list(product(small_networks(), CURVATURES, PLACEMENTS, NOISES, THETAS, STARTS))
    return [Scenario(*combination) for combination in combinations[::STRIDE]]
