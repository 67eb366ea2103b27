"""What a method achieves: its error at a budget of steps, and its steps to a target error."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dsgd_transient.engines.simulation.engine import HEAVY_TAILS
from dsgd_transient.engines.simulation.estimator import estimate
from dsgd_transient.engines.simulation.stopping import is_level, outlier
from dsgd_transient.errors import InputError
from dsgd_transient.steps import Decaying, Schedule
from dsgd_transient.theory.asymptotics import earliest_stop
from dsgd_transient.trials.curves import Curves, log_grid
from dsgd_transient.trials.estimates import Endpoint, Estimate, Goal
from dsgd_transient.tuning.envelope import LAST_STEP, tuned_steps_to_target
from dsgd_transient.tuning.search import Method, is_random, student_quantile

NOT_ASKED = Estimate("ok")


@dataclass(frozen=True)
class Outcome:
    method: Method
    schedule: Schedule
    """If it is tuned: for the budget, or without one for the target."""
    curves: Curves
    error: Estimate
    """At the budget."""
    steps: Estimate
    """To the target."""

    @property
    def columns(self) -> dict[str, Any]:
        """For the table of a comparison. Centralized SGD sends no messages over the network."""
        trial, error, steps = self.method.trial, self.error, self.steps
        messages, bits = (math.nan, math.nan) if self.method.centralized else (trial.messages, trial.bits)
        return {
            "step_size": self.schedule.size,
            **{"error": error.value, "error_low": error.low, "error_high": error.high},
            **{"steps_to_target": steps.value, "steps_to_target_low": steps.low, "steps_to_target_high": steps.high},
            "messages_to_target": messages * steps.value,
            "bits_to_target": bits * steps.value,
            "status": error.status if error.status != "ok" else steps.status,
            "note": " ".join(dict.fromkeys(filter(None, [error.note, steps.note]))),
        }

    @property
    def band(self) -> np.ndarray:
        """The mean error by step, and the ends of its 95% interval."""
        return mean_with_interval(self.curves.decentralized)


def outcome(method: Method, endpoint: Endpoint, goal: Goal) -> Outcome:
    """A simulation looks for the target within the budget, or without one within `max_steps`."""
    trial, period = method.trial, method.period
    if endpoint.budget and endpoint.budget < period:
        raise InputError(f"a budget of {endpoint.budget} steps is less than one period of {period}. Raise it")
    budget = endpoint.budget and endpoint.budget // period * period
    size, error, steps = trial.schedule.size, NOT_ASKED, NOT_ASKED
    if endpoint.target:
        search = tuned_steps_to_target if trial.tuned else steps_to_target
        steps = search(method, endpoint.target, budget or goal.max_steps)
    end = budget or (max(int(steps.value), period) if steps.status == "ok" else 1024 * period)
    if trial.tuned:
        size = method.best(end)[0]
    curves = method.curves(size, log_grid(budget or max(1.25 * end, goal.horizon or 0), period))
    if budget:
        error = last_error(curves)
    return Outcome(method, trial.schedule.resized(size), curves, error, steps)


def mean_with_interval(errors: np.ndarray) -> np.ndarray:
    """Rows of means over the runs, lower ends and upper ends. Student's interval is taken on the logarithm."""
    with np.errstate(all="ignore"):
        mean, runs = errors.mean(axis=0), len(errors)
        reach = student_quantile(runs) * (errors / mean).std(axis=0, ddof=1) / runs**0.5 if runs > 1 else 0 * mean
        reach = np.where(reach > 1e-12, reach, 0)
        return np.array([mean, mean * np.exp(-reach), mean * np.exp(reach)])


def last_error(curves: Curves) -> Estimate:
    if curves.diverged:
        return Estimate("diverged", note="The error grew more than 10²⁰-fold. Use a shorter step.")
    value, low, high = map(float, mean_with_interval(curves.decentralized[:, -1]))
    if curves.runs > 1 and (excess := outlier(curves, threshold=0, since=curves.steps[-1])):
        return Estimate("ok", value, note=HEAVY_TAILS.format(excess))
    return Estimate("ok", value, low, high)


def steps_to_target(method: Method, target: float, most_steps: float) -> Estimate:
    """With a given step: the least K from which the error is at most the target. The horizon grows until that shows."""
    trial, period = method.trial, method.period
    last, growth = (most_steps, 4) if method.kind.sampled else (LAST_STEP, 256)
    earliest = earliest_stop(trial)
    horizon = min(earliest, last)
    while True:
        curves = method.curves(trial.schedule.size, log_grid(horizon, period))
        if curves.diverged:
            return last_error(curves)
        recent = curves.between(curves.steps[-1] / 2, np.inf)
        _, low, high = mean_with_interval(recent.decentralized)
        if (high[-1:] if horizon == last else high).max() <= target:
            return target_crossing(method, curves, target)
        constant = not isinstance(trial.schedule, Decaying) and horizon >= earliest
        if constant and np.median(low) > target and is_level(recent.steps, recent.decentralized):
            level = recent.decentralized.mean()
            return Estimate("never", note=f"With this step the error settles at {level:.3g}, above the target.")
        if horizon == last:
            return Estimate("not_reached", note=f"The target was not shown to be reached within {last:,.6g} steps.")
        horizon = min(growth * horizon, last)


def target_crossing(method: Method, curves: Curves, target: float) -> Estimate:
    """Noisy curves go to the simulation's estimator. Others are searched between their recorded steps."""
    period = method.period
    if method.kind.sampled and is_random(method.trial):
        against_target = curves.errors._replace(centralized=np.full_like(curves.decentralized, target))
        found = estimate(replace(curves, errors=against_target), 1, period)
        return replace(found, status="ok") if found.status == "no_transient" else found
    while len(above := np.flatnonzero(curves.decentralized[0] > target)):
        low, high = curves.steps[above[-1] : above[-1] + 2]
        if high - low <= max(period, 1e-9 * low):
            return Estimate.certain(float(high))
        between = np.unique(np.linspace(low // period, high // period, 257).round())
        curves = method.curves(method.trial.schedule.size, np.union1d(0, period * between))
    return Estimate("ok", 0, 0, 0)


def side_by_side(own: Outcome, sgd: Outcome) -> dict[str, np.ndarray]:
    """The columns of stored curves, and then their 95% bands. Where one method's steps end sooner, it has NaN."""
    steps = np.union1d(own.curves.steps, sgd.curves.steps).astype(float)

    def on_all_steps(of: Outcome, values: np.ndarray) -> np.ndarray:
        filled = np.full(len(steps), np.nan)
        filled[steps.searchsorted(of.curves.steps)] = values
        return filled

    columns = {name: on_all_steps(own, values) for name, values in own.curves.columns().items()} | {"step": steps}
    for name, each in (("dsgd_error", own), ("sgd_error", sgd)):
        for suffix, values in zip(("", "_low", "_high"), each.band, strict=True):
            columns[name + suffix] = on_all_steps(each, values)
    return columns
