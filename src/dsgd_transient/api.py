"""The measurement, from Python."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dsgd_transient.algorithms.record import Algorithm
from dsgd_transient.analysis.prediction import predicted_parts
from dsgd_transient.engines.catalogue import engine_named
from dsgd_transient.engines.measure import measure
from dsgd_transient.engines.protocol import Workspace
from dsgd_transient.errors import InputError
from dsgd_transient.model.curves import Curves, recorded_steps
from dsgd_transient.model.estimates import Goal
from dsgd_transient.model.schedules import Step
from dsgd_transient.model.trial import Trial
from dsgd_transient.networks import sources
from dsgd_transient.problems.instance import Problem

if TYPE_CHECKING:
    import pandas as pd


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
    threads: int | None = None,
    **conditions: Any,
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
    trial = Trial.of(problem, sources.network(network), algorithm, seed=seed, **conditions)
    return engine_named(engine).curves(trial, recorded_steps(steps), runs, workspace(threads)).frame()


def transient_time(
    problem: Problem,
    network: Any,
    *,
    algorithm: str | Algorithm = "dsgd",
    engine: str = "simulation",
    threshold: float = 2,
    runs: int = 200,
    max_steps: float = 10_000_000,
    seed: int = 0,
    threads: int | None = None,
    **conditions: Any,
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
    trial = Trial.of(problem, sources.network(network), algorithm, seed=seed, **conditions)
    goal = Goal(threshold=threshold, runs=runs, max_steps=max_steps)
    result = measure(engine_named(engine), trial, goal, workspace(threads))
    found = result.estimate
    return TransientTime(found.value, found.low, found.high, found.status, result.curves)


def predict(
    problem: Problem,
    network: Any,
    *,
    threshold: float = 2,
    seed: int = 0,
    **conditions: Any,
) -> float:
    """DSGD's K_T from the closed form, constant included. It is accurate once K_T is far above 1/gap.

    >>> import dsgd_transient as dt
    >>> f"{dt.predict(dt.Quadratic(), dt.network('ring', n=10_000)):.3g}"
    '5.13e+18'
    """
    trial = Trial.of(problem, sources.network(network), seed=seed, **conditions)
    if trial.instance.at_optimum is None:
        raise InputError("the closed form needs the problem's at_optimum. Measure with transient_time")
    predicted = sum(predicted_parts(trial, trial.instance.at_optimum(), threshold))
    if not predicted >= 0:
        raise InputError("the closed form needs gradient noise, and scale·μ above ½. Measure with transient_time")
    return predicted


def workspace(threads: int | None) -> Workspace:
    return Workspace(threads or len(os.sched_getaffinity(0)))
