"""The measurement, from Python. The keywords are the config's keys, with the same values."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pydantic import Field

from dsgd_transient.engines.catalogue import ENGINES, engine_named, suited_engine
from dsgd_transient.engines.measure import measure
from dsgd_transient.engines.protocol import Workspace
from dsgd_transient.errors import InputError
from dsgd_transient.networks.building import network as build_network
from dsgd_transient.problems.instance import Problem
from dsgd_transient.progress import Progress
from dsgd_transient.settings import Settings, Whole, validated
from dsgd_transient.theory.closed_form import predicted, unreliable
from dsgd_transient.trials.curves import Curves, log_grid
from dsgd_transient.trials.estimates import MAX_RUNS, MAX_STEPS, Goal
from dsgd_transient.trials.trial import Conditions, Trial

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class TransientTime:
    """K_T and its interval, which are NaN unless `status` is `ok` or `no_transient`."""

    value: float
    ci_low: float
    ci_high: float
    status: str
    note: str
    """A sentence, where the number needs one."""
    _curves: Curves = field(repr=False, compare=False)

    @cached_property
    def curves(self) -> "pd.DataFrame":
        """The errors by step, as `simulate` returns them."""
        return self._curves.frame()


class Call(Conditions):
    threads: Whole | None = Field(None, ge=1)
    progress: bool = True

    @property
    def cores(self) -> int:
        available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return self.threads or available

    def trial(self, problem: Any, network: Any, algorithm: Any) -> Trial:
        if isinstance(problem, type) and issubclass(problem, Settings):
            raise InputError(f"call the problem's class, as in {problem.__name__}()")
        if not callable(problem):
            raise InputError(f"the problem must be like Ridge(), or a function of your own, not {problem!r:.60}")
        conditions = {key: getattr(self, key) for key in Conditions.model_fields}
        return Trial.of(problem, build_network(network), algorithm, **conditions)


class SimulateCall(Call):
    steps: float = Field(ge=1, le=1e40, multiple_of=1)
    runs: Whole = Field(ge=1, le=MAX_RUNS)


class MeasureCall(Call, Goal):
    pass


def simulate(
    problem: Problem,
    network: Any,
    steps: float,
    runs: int = 200,
    seed: int = 0,
    *,
    algorithm: Any = "dsgd",
    engine: str = "simulation",
    **settings: Any,
) -> "pd.DataFrame":
    """Run an algorithm beside centralized SGD, and return their mean errors on a logarithmic grid of steps.

    The columns are `dsgd_error` (the algorithm's, in the metric), `sgd_error`, `mean_error` (U) and `consensus_error`
    (V). The `settings` are `step`, `batch`, `metric`, `gossip_rounds`, `local_steps`, `link_failure`, `threads` and
    `progress`. Only the simulation uses `runs`.

    >>> import dsgd_transient as dt
    >>> curves = dt.simulate(dt.Ridge(), dt.network("ring", n=10), steps=10_000, runs=64)
    >>> float(round(curves.dsgd_error[10_000] / curves.sgd_error[10_000], 1))
    1.2
    >>> axes = curves.iloc[1:].plot(loglog=True)
    """
    call = validated(SimulateCall, {"steps": steps, "runs": runs, "seed": seed, **settings})
    chosen, trial = engine_named(engine), call.trial(problem, network, algorithm)
    if ENGINES[engine].sampled and call.steps > MAX_STEPS:
        raise InputError(f"a simulation takes at most {MAX_STEPS:.0e} steps. Use fewer, or another engine")
    chosen.require(trial)
    steps_recorded = log_grid(call.steps, trial.network.mixing.period)
    with Progress(call.progress, lambda: call.steps * ENGINES[engine].sampled) as progress:
        return chosen.curves(trial, steps_recorded, call.runs, Workspace(call.cores, progress)).frame()


def transient_time(
    problem: Problem, network: Any, *, algorithm: Any = "dsgd", engine: str = "simulation", **settings: Any
) -> TransientTime:
    """Measure K_T, the first step from which the algorithm's error stays within `threshold` times SGD's.

    The `settings` are those of `simulate`, and `threshold`, `runs`, `precision`, `max_steps`, `horizon` and `seed`.
    The result equals the workflow's for the same settings, whatever the `threads`.

    >>> import dsgd_transient as dt
    >>> ring = dt.network("ring", n=10)
    >>> dt.transient_time(dt.Ridge(), ring, engine="exact").value
    1836
    >>> measured = dt.transient_time(dt.Ridge(), ring)
    >>> measured.status, round(measured.value, -2)
    ('ok', 1800.0)
    """
    call = validated(MeasureCall, settings)
    chosen, trial = engine_named(engine), call.trial(problem, network, algorithm)
    with Progress.of_measurement(call.progress, chosen, trial, call, call.cores) as progress:
        result = measure(chosen, trial, call, Workspace(call.cores, progress))
    found = result.estimate
    return TransientTime(found.value, found.low, found.high, found.status, found.note, result.curves)


def predict(problem: Problem, network: Any, *, algorithm: Any = "dsgd", **settings: Any) -> float:
    """A linear algorithm's K_T from the closed form, within 20%. It refuses a case where the form is only a guide.

    >>> import dsgd_transient as dt
    >>> f"{dt.predict(dt.Quadratic(), dt.network('ring', n=10_000)):.3g}"
    '5.13e+18'
    """
    call = validated(MeasureCall, settings)
    trial = call.trial(problem, network, algorithm)
    remedy = f'Use transient_time with engine="{suited_engine(trial).name}"'
    prediction = predicted(trial, call.threshold)
    if prediction is None:
        raise InputError(
            "the closed form needs a linear algorithm that catches up with SGD, a fixed symmetric network, a problem "
            f"with known Hessians and some noise, and a shrinking step with scale·μ above ½. {remedy}"
        )
    if cause := unreliable(trial, call.threshold, prediction):
        raise InputError(f"the closed form may be off by more than 20% here, since {cause}. {remedy}")
    return prediction.total
