"""A method's error as a function of its step size, and the size that is best for a given number of steps."""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from dsgd_transient.algorithms.algorithm import Mix, algorithm
from dsgd_transient.algorithms.rule import DRAWS
from dsgd_transient.algorithms.tracing import Surroundings, trace
from dsgd_transient.engines.catalogue import EngineKind
from dsgd_transient.engines.protocol import Workspace
from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.sizes import MIN_RUNS
from dsgd_transient.errors import InputError
from dsgd_transient.networks.building import network
from dsgd_transient.seeds import seed_for
from dsgd_transient.steps import Decaying, Step
from dsgd_transient.trials.curves import Curves, Errors
from dsgd_transient.trials.trial import Trial

PILOT_SHARE = 12
"""A simulation chooses the step on one run for so many of those that it reports."""
FINE, SIMULATED, ROUGH = 0.004, 0.05, 0.2
"""How closely the best size is found, in octaves: for a result, for a simulated one, and while only scanning."""
MOST_OCTAVES = 80
OVERFLOWED = 1e3
"""Stands for the logarithm of an error that overflowed."""


@algorithm("centralized SGD")
def idle(x: float, gradient: float, step: float, mix: Mix) -> float:
    """Agents that only average are stable at any step. The centralized twin that runs beside them is what is read."""
    return mix(x - 0 * step * gradient)


@dataclass(frozen=True, eq=False)
class Method:
    """A trial's algorithm, or centralized SGD, on one engine."""

    kind: EngineKind
    trial: Trial
    runs: int
    workspace: Workspace
    centralized: bool = False

    @classmethod
    def of(cls, kind: EngineKind, trial: Trial, runs: int, workspace: Workspace) -> "Method":
        require_tunable(kind, trial)
        return cls(kind, trial, max(runs, MIN_RUNS) if is_random(trial) else LANES, workspace)

    def sgd(self) -> "Method":
        """Centralized SGD on the same problem, with the same samples and the same family of steps."""
        n = self.trial.network.n
        ring = network("ring" if n > 2 else "path", n)
        rule = trace(idle, Surroundings(ring, self.trial.rule.dim))
        return replace(self, trial=replace(self.trial, rule=rule, uncompressed=rule, network=ring), centralized=True)

    def with_step(self, step: Step | None) -> "Method":
        instance = self.trial.instance
        schedule = (step or instance.step).schedule(instance.curvature_range, instance.step)
        return replace(self, trial=replace(self.trial, schedule=schedule, tuned=bool(step and step.is_tuned)))

    @property
    def period(self) -> int:
        return self.trial.network.mixing.period

    def curves(self, size: float, steps: np.ndarray, pilot: bool = False) -> Curves:
        """The errors with this step size. `decentralized` is this method's, whichever it is.

        A simulation's pilot runs have streams of their own. The least of several noisy errors is biased low, so a step
        is chosen on those, and reported from the others.
        """
        trial, runs = replace(self.trial, schedule=self.trial.schedule.resized(size), tuned=False), self.runs
        if pilot:
            trial = replace(trial, stream_seed=seed_for(trial.stream_seed, "pilot"))
            runs = LANES * max(1, runs // PILOT_SHARE // LANES)
        curves = self.kind.load().curves(trial, steps, runs, self.workspace)
        if not self.centralized:
            return curves
        errors = curves.errors
        return replace(curves, errors=Errors(errors.sgd, 0 * errors.sgd, errors.sgd, *[errors.centralized] * 2))

    def errors_at(self, size: float, step: int, pilot: bool = False) -> np.ndarray:
        """Each run's error at one step, which is a multiple of the period. Infinite if the method diverged."""
        curves = self.curves(size, np.unique([0.0, step]), pilot)
        return np.full(curves.runs, np.inf) if curves.diverged else curves.decentralized[:, -1]

    @cached_property
    def best_sizes(self) -> dict[int, float]:
        """Those found so far, by step. The nearest is where the next search starts."""
        return {}

    def best(self, step: int, rough: bool = False) -> tuple[float, float]:
        """The size with the least error at this step, and that error; in a simulation, of the pilot runs.

        The search walks downhill by octaves, and Brent's method refines the last. Unstable sizes simply lose.
        """
        from scipy.optimize import minimize_scalar  # Most jobs tune nothing, and start sooner without it.

        tried: dict[float, float] = {}

        @cache
        def loss(octaves: float) -> float:
            tried[octaves] = float(self.errors_at(2**octaves, step, pilot=True).mean())
            return min(math.log(tried[octaves] + 1e-300), OVERFLOWED)

        centre = math.log2(self.first_guess(step))
        for _ in range(MOST_OCTAVES):
            # Computed errors are cheap enough to look past a neighbour, at a second dip.
            around = [centre + shift for shift in ((-1, 1) if self.kind.sampled or rough else (-1, 1, -2, 2))]
            lowest = centre - 2 if loss(centre) == OVERFLOWED else min(around, key=loss)
            if loss(centre) < OVERFLOWED and loss(lowest) > loss(centre) - 1e-4:
                break
            centre = lowest
        tolerance = ROUGH if rough else SIMULATED if self.kind.sampled and is_random(self.trial) else FINE
        minimize_scalar(loss, bounds=(centre - 1, centre + 1), options={"xatol": tolerance})
        octaves = min(tried, key=loss)
        self.best_sizes[step] = 2**octaves
        return 2**octaves, tried[octaves]

    def misses(self, step: int, level: float) -> bool:
        """Whether the roughly tuned error is above a level. A size that was best nearby often shows that it is not."""
        nearby = [size for other, size in self.best_sizes.items() if step / 4 <= other <= 4 * step]
        if nearby and self.errors_at(nearby[-1], step, pilot=True).mean() <= level:
            return False
        return self.best(step, rough=True)[1] > level

    def first_guess(self, step: int) -> float:
        """The best size at the nearest step so far, or else the default's.

        A constant should fall as the default does.
        """
        if not self.best_sizes:
            return self.trial.schedule.size * self.default_shrinkage(step)
        nearest = min(self.best_sizes, key=lambda other: abs(math.log((other + 1) / (step + 1))))
        return self.best_sizes[nearest] * self.default_shrinkage(step) / self.default_shrinkage(nearest)

    def default_shrinkage(self, step: int) -> float:
        if isinstance(self.trial.schedule, Decaying):
            return 1.0
        default = self.trial.instance.step.schedule(self.trial.instance.curvature_range)
        return float(default.at(float(step)) / default.at(0))


def is_random(trial: Trial) -> bool:
    """If not, all runs are the same."""
    draws = any(symbol.function in DRAWS for symbol in trial.rule.symbols)
    model = trial.oracle.linear
    return draws or bool(trial.network.mixing.random) or model is None or bool(model.variance or model.coupling)


def require_tunable(kind: EngineKind, trial: Trial) -> None:
    """Refuse what cannot be compared, before any search."""
    if not (kind.exact or kind.sampled):
        raise InputError(
            "a budget, a target or a tuned step needs the early steps, of which the approximate engine is not sure. "
            "Use the simulation engine, or the exact one where it applies"
        )
    kind.load().require(trial)
    distance = np.linalg.norm(trial.start.mean(axis=0) - trial.instance.optimum)
    if trial.tuned and trial.instance.has_optimum and distance <= 1e-9 * abs(trial.start).max():
        raise InputError(
            "centralized SGD starts at the optimum here, so its best step is 0. Start elsewhere, as with start: 1"
        )


def student_quantile(runs: int) -> float:
    """The standard errors on either side of a 95% interval for a mean."""
    from scipy.special import stdtrit

    return float(stdtrit(runs - 1, 0.975))
