"""Decide when a simulation has gone far enough to say what the transient time is, or that there is none."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dsgd_transient.engines.simulation.estimator import BANDWIDTHS, CERTAIN, smoother
from dsgd_transient.exponents import log_slope
from dsgd_transient.steps import Decaying
from dsgd_transient.theory.asymptotics import AsymptoticRatio, asymptotic_ratio, earliest_stop, least_curvature
from dsgd_transient.trials.curves import Curves, log_ratio
from dsgd_transient.trials.trial import Trial

OVERSHOOT = 1.4
"""A simulation goes this far past the latest plausible crossing, so that the fit there has data on both sides."""
FORESIGHT = 100
"""Where nothing proves that the ratio stays low, its trend must keep it low for this many times more steps."""
TINY = np.finfo(float).tiny
OUTLIER = 50
"""A squared Gaussian error exceeds this multiple of its mean once in 10¹² draws."""


@dataclass(frozen=True)
class NoisyValue:
    """A weighted sum of ln(R′/R) over the steps, and its standard error."""

    value: np.ndarray
    error: np.ndarray

    @classmethod
    def of(cls, numerator: np.ndarray, denominator: np.ndarray, weights: np.ndarray) -> "NoisyValue":
        """Each run's first-order share in the ratio gives the standard error, without resampling."""
        above, below = numerator.mean(axis=0), denominator.mean(axis=0)
        shares = (numerator / (above + TINY) - denominator / (below + TINY)) @ weights.T
        return cls(weights @ log_ratio(above, below), shares.std(axis=0) / np.sqrt(len(shares)))


@dataclass(frozen=True, eq=False)
class StoppingRule:
    trial: Trial
    threshold: float

    @cached_property
    def asymptotic_ratio(self) -> AsymptoticRatio:
        return asymptotic_ratio(self.trial, self.threshold)

    @cached_property
    def earliest(self) -> float:
        return earliest_stop(self.trial)

    def below_for_good(self, curves: Curves) -> bool:
        if not (self.past_the_start(curves) and established(curves, self.threshold)) or curves.drifting_apart:
            return False
        if not isinstance(self.trial.schedule, Decaying) or (
            self.asymptotic_ratio.settles and not self.may_creep_up(curves)
        ):
            return True
        # A sinking V can hide a rising U, so the average is looked at on its own too.
        compared = [curves, curves.of_the_average()] if curves.metric.counts_disagreement else [curves]
        return all(stays_low(each, self.threshold) for each in compared)

    def may_creep_up(self, curves: Curves) -> bool:
        """V/R can rise until the step pulls less than the mixing does, and too slowly to be seen."""
        schedule = self.trial.schedule
        assert isinstance(schedule, Decaying)
        pull = (self.asymptotic_ratio.gain or 1) * (least_curvature(self.trial) or 1) * schedule.at(curves.steps[-1])
        return bool(pull > self.trial.consensus_rate)

    def limit_above(self, curves: Curves) -> tuple[float, float] | None:
        """Under a constant step: the ratio's limit and its standard error, if that is surely above the threshold."""
        if isinstance(self.trial.schedule, Decaying) or not self.past_the_start(curves):
            return None
        recent = curves.between(curves.steps[-1] / 2, np.inf)
        totals = recent.decentralized.sum(axis=1)[:, None], recent.centralized.sum(axis=1)[:, None]
        level = NoisyValue.of(*totals, np.ones(1))
        limit = float(np.exp(np.minimum(level.value, 700)))
        return (limit, limit * float(level.error)) if level.value - 4 * level.error > np.log(self.threshold) else None

    def past_the_start(self, curves: Curves) -> bool:
        """Whether the noise, and no longer the starting point, sets the errors."""
        end, schedule = curves.steps[-1], self.trial.schedule
        if end < self.earliest:
            return False
        recent = curves.between(end / 2, end)
        if not isinstance(schedule, Decaying):
            return is_level(recent.steps, recent.centralized) and is_level(recent.steps, recent.decentralized)
        errors = recent.centralized.mean(axis=0)
        if not errors.all():
            return True
        return log_slope(recent.steps + schedule.offset, errors) > -schedule.power - 0.5


def established(curves: Curves, threshold: float) -> bool:
    """Whether the smoothed ratio is surely below the threshold over the last stretch, and not climbing."""
    end = curves.steps[-1]
    recent = curves.between(end / (OVERSHOOT * np.exp(BANDWIDTHS[0])), end)
    smooth = smoother(recent.steps, BANDWIDTHS[0], slice(recent.steps.searchsorted(end / OVERSHOOT), None))
    ratio = NoisyValue.of(recent.decentralized, recent.centralized, smooth)
    rise = NoisyValue.of(recent.decentralized, recent.centralized, smooth[-1] - smooth[0])
    ceiling = np.log(threshold)
    climbing = rise.value > 2 * rise.error + 1e-3 * ceiling
    return bool(ratio.value[0] + 2 * ratio.error[0] < ceiling and ratio.value.max() < ceiling and not climbing)


def rises_again(curves: Curves, threshold: float, since: float) -> bool:
    """Whether the smoothed ratio is surely above the threshold at some step after `since`."""
    later = curves.between(since, np.inf)
    ratio = NoisyValue.of(later.decentralized, later.centralized, smoother(later.steps, BANDWIDTHS[1]))
    return bool((ratio.value - CERTAIN * ratio.error > np.log(threshold)).any())


def outlier(curves: Curves, threshold: float, since: float) -> float | None:
    """How far one run's error exceeds the others' mean, if the errors after `since` are too heavy-tailed to average.

    A bootstrap needs a finite variance. It is in doubt if some error is larger than Gaussian noise could make it, and
    alone makes up a good share of the errors' sample variance.
    """
    later = curves.between(max(since, 1), np.inf)
    excess = later.decentralized - threshold * later.centralized
    level = np.maximum(*(np.sort(each, axis=0)[:-1].mean(axis=0) for each in (later.decentralized, later.centralized)))
    relative = np.maximum(excess, 0) / (level + later.floor)
    largest = float(relative.max())
    return largest if largest > OUTLIER and largest**2 > 0.05 * np.sum(relative**2) else None


def stays_low(curves: Curves, threshold: float) -> bool:
    """Whether the power law of the last two octaves, carried on, surely stays below the threshold."""
    recent = curves.between(curves.steps[-1] / 4, np.inf)
    slope, level = line_weights(recent.steps)
    ahead = NoisyValue.of(recent.decentralized, recent.centralized, level + slope * np.log(FORESIGHT))
    return bool(ahead.value + 2 * ahead.error < np.log(threshold))


def is_level(steps: np.ndarray, errors: np.ndarray) -> bool:
    slope = NoisyValue.of(errors, np.ones_like(errors), line_weights(steps)[0])
    return bool(abs(slope.value) <= 2 * slope.error + 1e-3)


def line_weights(steps: np.ndarray) -> np.ndarray:
    """The weights that give a fitted line's slope in ln k, and its value at the last step."""
    return np.linalg.pinv(np.vander(np.log(steps / steps[-1]), 2))
