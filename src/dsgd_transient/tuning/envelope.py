"""The least K from which a method's best error E*(K) stays below a level: a target, or a multiple of SGD's best error.

A scan over K with roughly tuned steps brackets the last crossing, and regula falsi on ln K then narrows the bracket.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from dsgd_transient.engines.simulation.stopping import NoisyValue
from dsgd_transient.errors import InputError
from dsgd_transient.steps import Schedule
from dsgd_transient.theory.asymptotics import is_noisy
from dsgd_transient.trials.curves import log_grid
from dsgd_transient.trials.estimates import Estimate, Goal, Measurement
from dsgd_transient.tuning.search import OVERFLOWED, Method, student_quantile

LAST_STEP = 1e30
PRECISION = 1e-3
"""Of a computed crossing, as a share of it. Below step 1,000 it is exact."""
SURE = 2.5
"""The standard errors by which a simulated error must differ from the level to count as above or below it."""
OSCILLATING = 200
"""Up to so many mixing times an error can oscillate, so the bracket is searched more closely for a later crossing."""


@dataclass(frozen=True)
class Excess:
    """ln(E*/level) at one step, and its standard error."""

    value: float
    error: float = 0.0

    @classmethod
    def of(cls, errors: np.ndarray, levels: np.ndarray) -> "Excess":
        if not np.isfinite(errors).all():
            return cls(OVERFLOWED)
        found = NoisyValue.of(errors[:, None], levels[:, None], np.ones(1))
        return cls(float(found.value), float(found.error) if found.error > 1e-12 else 0.0)

    @property
    def above(self) -> bool:
        return self.value > SURE * self.error

    @property
    def below(self) -> bool:
        return self.value <= -SURE * self.error


@dataclass(frozen=True, eq=False)
class Crossing:
    """The search for one crossing. Its steps count whole periods."""

    method: Method
    roughly_above: Callable[[int], bool]
    """With roughly tuned steps; in a simulation, on the pilot runs."""
    final: Callable[[int], Excess]
    settled: Callable[[int], bool]
    """Whether an excess that is negative by then can be trusted to stay so."""
    confirmations: int
    """The number of points of the scan, in a row, that must be below the level."""
    last: int

    def estimate(self) -> Estimate:
        """In periods."""
        scanned = self.scan()
        if scanned is None:
            return Estimate("not_reached")
        low, high = self.past_oscillations(*scanned)
        while not self.final(high).below:
            if high >= self.last:
                return Estimate("not_reached")
            low, high = high if self.final(high).above else low, min(math.ceil(1.5 * high + 0.5), self.last)
        while low and not self.final(low).above:
            low, high = int(low / 1.5), low if self.final(low).below else high
        if not low and not self.final(0).above and high <= 1:
            return Estimate.certain(0)
        return self.narrowed(low, high)

    def scan(self) -> tuple[int, int] | None:
        """The last point of a geometric grid that is above the level, or 0, and the point after it."""
        growth = 2 if self.method.kind.sampled else 4
        low, high, below, k = 0, 0, 0, 1
        while True:
            if self.roughly_above(k):
                low, below = k, 0
            else:
                high, below = high if below else k, below + 1
            if below and (k == self.last or below >= self.confirmations) and self.settled(k):
                return low, high
            if k == self.last:
                return None
            k = min(growth * k, self.last)

    def past_oscillations(self, low: int, high: int) -> tuple[int, int]:
        """Go back from twice the bracket's end, 8 steps an octave, to the first step that is above the level."""
        method = self.method
        if self.final(high).error or high * method.period * method.trial.consensus_rate > OSCILLATING:
            return low, high
        later = min(2 * high, self.last)
        while (k := int(later / 2 ** (1 / 8))) > low:
            if self.roughly_above(k) and self.final(k).above:
                return k, later
            later = k
        return low, later

    def narrowed(self, low: int, high: int) -> Estimate:
        while high - low > max(1, PRECISION * low):
            start, width = math.log(low + 1), math.log((high + 1) / (low + 1))
            slope = (self.final(high).value - self.final(low).value) / width
            share = np.clip(-self.final(low).value / slope / width, 0.03, 0.97) if slope < 0 else 0.5
            # An error that falls exponentially is far from a line in ln K, and would hold one end fixed.
            share = 0.5 if slope < -8 and width > 0.05 else share
            k = min(max(round(math.exp(start + share * width) - 1), low + 1), high - 1)
            found = self.final(k)
            if not (found.above or found.below):
                return self.with_interval(k, found, slope, low, high)
            low, high = (k, high) if found.above else (low, k)
        return Estimate("ok", high, low + self.final(low).above, high)

    def with_interval(self, k: int, found: Excess, slope: float, low: int, high: int) -> Estimate:
        """The noise hides the sign at step k. The delta method turns its standard error into an interval for ln K."""
        if not self.final(low).above:
            return Estimate("ok", k, 0, high)
        reach = student_quantile(self.method.runs) * found.error
        value, first, last = ((k + 1) * np.exp(-(found.value + each) / slope) - 1 for each in (0, -reach, reach))
        return Estimate("ok", max(1, math.ceil(value)), max(0, math.floor(first)), math.ceil(last))


def last_period(method: Method, most_steps: float) -> int:
    return max(1, int((most_steps if method.kind.sampled else LAST_STEP) // method.period))


def best_errors(method: Method, step: int) -> np.ndarray:
    """Each reported run's error at this step, with the size that is best for it."""
    return method.errors_at(method.best(step)[0] if step else method.trial.schedule.size, step)


def in_steps(found: Estimate, period: int) -> Estimate:
    return replace(found, value=period * found.value, low=period * found.low, high=period * found.high)


def tuned_steps_to_target(method: Method, target: float, most_steps: float) -> Estimate:
    """The least K from which E*(K) ≤ target."""
    period = method.period

    def rough(k: int) -> bool:
        return method.misses(k * period, target)

    def final(k: int) -> Excess:
        errors = best_errors(method, k * period)
        return Excess.of(errors, np.full(len(errors), target))

    last = last_period(method, most_steps)
    found = in_steps(Crossing(method, cache(rough), cache(final), lambda k: True, 1, last).estimate(), period)
    if found.status == "not_reached":
        return found.noting(f"No step size was shown to reach the target within {last * period:,.6g} steps.")
    return replace(found, status="ok")


def tuned_transient_time(method: Method, goal: Goal) -> tuple[Measurement, Schedule]:
    """The least K from which E*(K) ≤ threshold × SGD's E*(K); the curves of the steps that are best for that K."""
    if not is_noisy(method.trial):
        raise InputError("without noise there is no transient time. Give a budget or a target")
    sgd, period = method.sgd(), method.period
    rough_sgd = cache(lambda k: sgd.best(k * period, rough=True)[1])

    def rough(k: int) -> bool:
        return method.misses(k * period, goal.threshold * rough_sgd(k))

    def final(k: int) -> Excess:
        return Excess.of(best_errors(method, k * period), goal.threshold * best_errors(sgd, k * period))

    def settled(k: int) -> bool:
        """The agents have had time to drift apart, and noise has taken over from the start: SGD's E* falls as 1/K."""
        earlier = max(1, k // 4)
        mixed = k * period >= max(64, 4 / method.trial.consensus_rate)
        return mixed and rough_sgd(k) >= rough_sgd(earlier) * (earlier / k) ** 2

    last = last_period(method, goal.max_steps)
    if method.trial.unstable:
        found = Estimate("diverged", note="The rule is unstable on these weights, however short the step.")
    else:
        found = Crossing(method, cache(rough), cache(final), settled, 2 if method.kind.sampled else 3, last).estimate()
    found = in_steps(found, period)
    if found.status == "not_reached":
        found = found.noting(
            f"The best errors were not shown to stay within the threshold by step {last * period:,.6g}."
        )

    step = int(max(found.value, period)) if found.value > 0 else 256 * period
    sizes = [each.best_sizes.get(step) or each.best(step)[0] for each in (method, sgd)]
    steps = log_grid(max(goal.horizon or 0, (1 if method.kind.sampled else 2) * step, 256), period)
    own, central = (each.curves(size, steps) for each, size in zip((method, sgd), sizes, strict=True))
    errors = own.errors._replace(sgd=central.errors.sgd, centralized=central.centralized)
    return Measurement(found, replace(own, errors=errors)), method.trial.schedule.resized(sizes[0])
