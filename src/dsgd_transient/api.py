"""The measurement, from Python."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dsgd_transient.algorithms.catalogue import Algorithm
from dsgd_transient.analysis.prediction import predicted_parts
from dsgd_transient.engines.exact.engine import exact_curves
from dsgd_transient.engines.measure import EXACT_HORIZON, measure_exact, measure_simulated
from dsgd_transient.engines.simulation.limits import MAX_STEPS
from dsgd_transient.errors import InputError
from dsgd_transient.model.curves import Curves, recorded_steps
from dsgd_transient.model.trial import Trial
from dsgd_transient.networks import sources
from dsgd_transient.problems.instance import Problem
from dsgd_transient.settings import Step

if TYPE_CHECKING:
    import pandas as pd

    from dsgd_transient.engines.simulation.runs import Runs

StepLike = Step | dict[str, float] | None


@dataclass(frozen=True)
class TransientTime:
    """K_T and its 95% interval, which are NaN if `status` is `not_reached` or `diverged`."""

    value: float
    ci_low: float
    ci_high: float
    status: str
    _curves: Curves = field(repr=False, compare=False)

    @cached_property
    def curves(self) -> "pd.DataFrame":
        """The errors by step, as `simulate` returns them."""
        return self._curves.frame()


def simulate(
    problem: Problem,
    network: Any,
    steps: float,
    runs: int = 200,
    seed: int = 0,
    *,
    algorithm: str | Algorithm = "dsgd",
    engine: str = "simulation",
    step: StepLike = None,
    gossip_rounds: int = 1,
    threads: int | None = None,
) -> "pd.DataFrame":
    """Run an algorithm beside centralized SGD, and return their mean errors on a logarithmic grid of steps.

    The columns are `dsgd_error` (R′, whichever the algorithm), `sgd_error` (R), `mean_error` (U) and
    `consensus_error` (V). With `engine="exact"` they are expectations, and `runs` plays no part.

    >>> import dsgd_transient as dt
    >>> curves = dt.simulate(dt.Ridge(), dt.network("ring", n=10), steps=10_000, runs=64)
    >>> float(round(curves.dsgd_error[10_000] / curves.sgd_error[10_000], 1))
    1.2
    >>> axes = curves.iloc[1:].plot(loglog=True)
    """
    trial = Trial.of(problem, sources.network(network), algorithm, step, gossip_rounds, seed)
    if is_exact(engine):
        return exact_curves(trial, recorded_steps(whole("steps", steps, 1, EXACT_HORIZON))).frame()
    simulation = start(trial, whole("runs", runs, 1), whole("steps", steps, 1), threads)
    for _ in simulation.advance(int(steps)):
        pass
    return simulation.curves(int(steps)).frame()


def transient_time(
    problem: Problem,
    network: Any,
    *,
    algorithm: str | Algorithm = "dsgd",
    engine: str = "simulation",
    step: StepLike = None,
    gossip_rounds: int = 1,
    threshold: float = 2,
    runs: int = 200,
    max_steps: float = 10_000_000,
    seed: int = 0,
    threads: int | None = None,
) -> TransientTime:
    """Measure K_T, the first step from which the algorithm's error stays within `threshold` times SGD's.

    The result equals the workflow's for the same settings and seed, whatever the `threads`.

    >>> import dsgd_transient as dt
    >>> ring = dt.network("ring", n=10)
    >>> dt.transient_time(dt.Ridge(), ring, engine="exact").value
    1836
    >>> measured = dt.transient_time(dt.Ridge(), ring)
    >>> measured.status, round(measured.value, -2)
    ('ok', 1800.0)
    """
    require_threshold(threshold)
    trial = Trial.of(problem, sources.network(network), algorithm, step, gossip_rounds, seed)
    if is_exact(engine):
        result = measure_exact(trial, threshold)
    else:
        result = measure_simulated(
            start(trial, whole("runs", runs, 2), whole("max_steps", max_steps, 1), threads), threshold
        )
    found = result.estimate
    return TransientTime(found.value, found.low, found.high, found.status, result.curves)


def predict(
    problem: Problem,
    network: Any,
    *,
    step: StepLike = None,
    gossip_rounds: int = 1,
    threshold: float = 2,
    seed: int = 0,
) -> float:
    """DSGD's K_T from the closed form, constant included. It is accurate once K_T is far above 1/gap.

    >>> import dsgd_transient as dt
    >>> f"{dt.predict(dt.Quadratic(), dt.network('ring', n=10_000)):.3g}"
    '5.13e+18'
    """
    require_threshold(threshold)
    trial = Trial.of(problem, sources.network(network), "dsgd", step, gossip_rounds, seed)
    if trial.instance.at_optimum is None:
        raise InputError("the closed form needs the problem's at_optimum. Measure with transient_time")
    predicted = sum(predicted_parts(trial, trial.instance.at_optimum(), threshold))
    if not predicted >= 0:
        raise InputError("the closed form needs gradient noise, and scale·μ above ½. Measure with transient_time")
    return predicted


def start(trial: Trial, runs: int, steps: int, threads: int | None) -> "Runs":
    from dsgd_transient.engines.simulation.runs import Runs  # Only a simulation pays for importing Numba.

    if threads is None:
        threads = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return Runs(trial, range(runs), recorded_steps(steps), whole("threads", threads, 1))


def is_exact(engine: str) -> bool:
    if engine not in ("simulation", "exact"):
        raise InputError(f"there is no engine {engine!r}. Use simulation or exact")
    return engine == "exact"


def whole(name: str, value: float, least: int, most: float = MAX_STEPS) -> int:
    if not (least <= value <= most and value == int(value)):
        raise InputError(f"{name} must be a whole number of at least {least} and at most {most:.0e}, not {value}")
    return int(value)


def require_threshold(threshold: float) -> None:
    if not 1 < threshold < float("inf"):
        raise InputError(f"the threshold must be above 1, not {threshold}. The usual value is 2")
