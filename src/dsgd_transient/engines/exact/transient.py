"""From trajectory segments to curves and to K_T: the search for the last crossing, and the rule for stopping."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from dsgd_transient.engines.exact.segments import COLUMNS, GaveUpError, Segment
from dsgd_transient.steps import Decaying
from dsgd_transient.theory.asymptotics import asymptotic_ratio, earliest_stop
from dsgd_transient.trials.curves import Curves, log_grid
from dsgd_transient.trials.estimates import Estimate, Goal, Measurement
from dsgd_transient.trials.trial import Trial

OVERSHOOT = 8
"""The errors are followed to this many times K_T, at least."""
UNDERFLOW = 1e-250
"""Near the end of floating point, below which SGD's error loses its digits."""

Progress = Callable[[int], None]

LAST_STEP = 1e40
SLOWING = 0.9
"""A ratio is converging if each half octave changes it by at most this share of what the one before did."""
NEARLY_STILL, STILL = 3e-2, 1e-7
"""Changes of the ratio's logarithm over half an octave."""
GROWING_OCTAVES = 30
"""A rule that mixes weakly has a long rise before its fall. One this long would need a weight below 10⁻⁹."""


def follow(trial: Trial, segments: Iterator[Segment], goal: Goal, progress: Progress) -> Measurement:
    """Follow the errors until the ratio is known to stay on one side of the threshold, and on to the goal's horizon."""
    record, crossing = CurveRecorder(trial, goal.horizon), LastCrossing(trial, goal.threshold)
    stopping, estimate, next_check, needed = StoppingRule(trial, goal.threshold), None, 0.0, LAST_STEP
    unsettled = Estimate("not_reached", note="The ratio of the errors had not settled after 10⁴⁰ steps.")
    while True:
        try:
            record.add(segment := next(segments))
        except GaveUpError as error:
            return Measurement(estimate or replace(unsettled, note=str(error)), record.curves)
        if as_curves(trial, segment.steps, segment.errors).diverged:
            return Measurement(Estimate("diverged"), record.curves)
        if estimate is None and segment.last > 0 and underflowed(trial, segment):
            before, needed = record.curves.between(0, segment.steps[0]), float(segment.last)
            estimate = conclusion(stopping.ending(before, final=True), crossing, before.steps[-1])
            estimate = estimate or Estimate.lost_in_rounding(record.curves, UNDERFLOW)
        if estimate is None:
            crossing.add(segment)
            if segment.last >= min(next_check, LAST_STEP):
                next_check, needed = 1.1 * segment.last, float(segment.last)
                estimate = conclusion(stopping.ending(record.curves), crossing, segment.last)
        if (estimate and segment.last >= record.horizon) or segment.last >= LAST_STEP:
            break
        progress(segment.last)
    return Measurement(estimate or unsettled, record.curves.between(0, max(needed, record.horizon)))


def conclusion(ending: Ending | None, crossing: LastCrossing, step: float) -> Estimate | None:
    """The estimate, once the ratio has ended on one side and the errors have been followed far enough past K_T."""
    if ending is None:
        return None
    if ending.never:
        return Estimate("never", note=ending.never)
    if step < OVERSHOOT * crossing.at_least or step < OVERSHOOT * crossing.transient_time():
        return None
    return Estimate.certain(crossing.transient_time())


def underflowed(trial: Trial, segment: Segment) -> bool:
    return bool(as_curves(trial, segment.steps, segment.errors).centralized[0, -1] < UNDERFLOW)


def curves_at(trial: Trial, segments: Iterable[Segment], steps: np.ndarray, progress: Progress) -> Curves:
    """The errors at the given increasing steps. They are NaN after an overflow."""
    errors, done = np.full((len(steps), COLUMNS), np.nan), 0
    for segment in segments:
        reached = int(steps.searchsorted(float(segment.last), side="right"))
        errors[done:reached] = segment.at(steps[done:reached])
        done = reached
        if done == len(steps) or not np.isfinite(segment.errors).all():
            break
        progress(segment.last)
    return as_curves(trial, steps, errors)


def as_curves(trial: Trial, steps: np.ndarray, errors: np.ndarray) -> Curves:
    return trial.curves(steps, errors[None])


class CurveRecorder:
    """Collects the errors on the logarithmic grid, as the segments arrive."""

    def __init__(self, trial: Trial, horizon: int | None) -> None:
        period = trial.network.mixing.period
        self.trial, self.recorded_steps, self.done = trial, log_grid(LAST_STEP, period), 0
        self.horizon = log_grid(horizon, period)[-1] if horizon else 0.0
        self.recorded_steps = np.union1d(self.recorded_steps, [self.horizon])
        self.parts: list[tuple[np.ndarray, np.ndarray]] = []

    def add(self, segment: Segment) -> None:
        reached = int(self.recorded_steps.searchsorted(float(segment.last), side="right"))
        recorded_steps, self.done = self.recorded_steps[self.done : reached], reached
        if len(recorded_steps):
            self.parts.append(
                (recorded_steps, segment.at(recorded_steps))
                if self.horizon in recorded_steps
                else segment.recorded(recorded_steps)
            )

    @property
    def curves(self) -> Curves:
        steps, errors = map(np.concatenate, zip(*self.parts, strict=True))
        return as_curves(self.trial, steps, errors)


class LastCrossing:
    """The last step at which the rule's error exceeds threshold × SGD's.

    That difference is `errors @ weights`, so each segment can search itself. Only the segments from the last one seen
    above the threshold are searched, from the end, and only when asked.
    """

    def __init__(self, trial: Trial, threshold: float) -> None:
        columns = as_curves(trial, np.arange(COLUMNS), np.eye(COLUMNS))
        self.weights = columns.decentralized[0] - threshold * columns.centralized[0]
        self.period = trial.network.mixing.period
        self.unsearched: list[Segment] = []
        self.at_least = 0

    def add(self, segment: Segment) -> None:
        above = segment.steps[segment.errors @ self.weights > 0]
        if len(above):
            self.unsearched.clear()
            self.at_least = int(above[-1])
        self.unsearched.append(segment)

    def transient_time(self) -> int:
        while self.unsearched:
            if (above := self.unsearched.pop().last_above(self.weights)) is not None:
                self.at_least = above + self.period
                self.unsearched.clear()
        return self.at_least


@dataclass(frozen=True)
class Ending:
    """The finding that the ratio stays on one side of the threshold for good."""

    never: str | None = None
    """Why the ratio stays above the threshold, or None if it stays below."""


class StoppingRule:
    """Decides when that finding is safe. The ratio is read by its peak in each half octave, so it may oscillate."""

    def __init__(self, trial: Trial, threshold: float) -> None:
        self.trial, self.level = trial, math.log(threshold)
        self.settles = asymptotic_ratio(trial, threshold).settles
        self.earliest = earliest_stop(trial)

    def ending(self, curves: Curves, final: bool = False) -> Ending | None:
        """None as long as the curves have to go on. If they are `final`, they cannot."""
        # Without noise at x*, R never stops falling fast. At the last step the start is past all the same.
        if not (self.past_the_start(curves) or curves.steps[-1] > (self.earliest if final else LAST_STEP / 2)):
            return None
        peaks = recent_peaks(curves, 3)
        earlier, latest = np.diff(peaks)
        still = max(abs(earlier), abs(latest)) <= STILL
        if peaks[-1] <= self.level:
            stays = still or self.stays_below(peaks[-1], earlier, latest) or self.lasting_slope(curves) < 0
            return Ending() if stays and not curves.drifting_apart else None
        if self.settles:
            return None
        if still:
            return Ending(f"The ratio of the errors settles at {math.exp(peaks[-1]):.4g}, above the threshold.")
        slope = self.lasting_slope(curves)
        return Ending(f"The ratio of the errors keeps growing, as k^{slope:.2g}.") if slope > 0 else None

    def past_the_start(self, curves: Curves) -> bool:
        """Early on, a ratio may be low for reasons that pass.

        The agents have not yet drifted apart, the step has not reached its final form or has hardly moved the iterates,
        or both errors still come from the starting point, so that R falls much faster than 1/k.
        """
        end, schedule, model = curves.steps[-1], self.trial.schedule, self.trial.oracle.linear
        assert model is not None
        like_one_over_k = isinstance(schedule, Decaying) and schedule.power == 1
        if end < self.earliest or not (like_one_over_k or end * schedule.at(end) * model.curvatures.min() >= 1):
            return False
        recent = curves.between(end / 2, end)
        first, last = recent.centralized[0, [0, -1]]
        return bool(last >= first * (recent.steps[0] / end) ** 1.5)

    def stays_below(self, peak: float, earlier: float, latest: float) -> bool:
        """Whether the last two changes of a ratio that is below the threshold, and not yet still, will keep it so."""
        if not isinstance(self.trial.schedule, Decaying):
            return False
        slowing = abs(latest) <= SLOWING * abs(earlier)
        room = peak + abs(latest) * SLOWING / (1 - SLOWING) < self.level
        if self.settles:
            return latest <= 0 or (earlier > 0 and slowing and room)
        # At θ = ½ the ratio converges only as 1/log k. Even at its present pace it must stay below to the last step.
        crawling = abs(latest) < abs(earlier) and peak + abs(latest) * 2 * math.log2(LAST_STEP) < self.level
        return abs(latest) <= NEARLY_STILL and earlier * latest > 0 and ((slowing and room) or crawling)

    def lasting_slope(self, curves: Curves) -> float:
        """The power of k that the ratio has long followed without slowing, or else 0."""
        if curves.steps[-1] < self.earliest * 2**GROWING_OCTAVES:
            return 0.0
        rises = np.diff(recent_peaks(curves, 2 * GROWING_OCTAVES))
        onward = rises * np.sign(rises[-1])
        if onward.min() < NEARLY_STILL or onward[-1] < SLOWING * onward[len(onward) // 2]:
            return 0.0
        return float(2 * rises[-1] / math.log(2))


def recent_peaks(curves: Curves, count: int) -> np.ndarray:
    """The largest logarithm of the ratio in each of the last `count` half octaves."""
    tiny = np.finfo(float).tiny
    ratios = np.log(curves.decentralized[0] + tiny) - np.log(curves.centralized[0] + tiny)
    # The shift keeps each edge between two recorded steps, so that all the half octaves hold equally many.
    edges = curves.steps[-1] * 2 ** (1 / 64 - np.arange(count, 0, -1) / 2)
    return np.maximum.reduceat(ratios, curves.steps.searchsorted(edges))
