"""Integrate both methods' moments with their error estimates, and read K_T if those leave it within 5%."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from dsgd_transient.engines.approximate.error_estimates import InitialConditionError, Probe
from dsgd_transient.engines.approximate.moments import (
    STEPS_PER_OCTAVE,
    ImplicitStep,
    MethodMoments,
    Modes,
    implicit_steps,
)
from dsgd_transient.theory.asymptotics import asymptotic_ratio
from dsgd_transient.trials.curves import Errors, last_crossings
from dsgd_transient.trials.estimates import Estimate
from dsgd_transient.trials.trial import Trial

HOPELESS = 0.5
"""Where the start or an oscillation is this share of the error, nothing else is worth measuring."""
FORGOTTEN = 5e-3
"""What may be left of the stretch in which every agent was given the mean Hessian."""
NEGLIGIBLE = 0.002
"""A correction that moves K_T by this share is not measured again, since it shrinks with the errors."""
FINE = 0.002
"""The probes' standard error near the threshold, as a share of K_T."""
COARSE = 0.01
"""Their standard error elsewhere, as a share of the error."""
NEAR = 0.45
"""Of the threshold, in the logarithm of the ratio: about an octave either side of the crossing."""

ACCURACY = 0.05
"""What the engine promises."""
ALLOWED = 0.04
"""How far the error estimates may move K_T. The rest of `ACCURACY` is for what they miss."""
CURVES_ALLOWED = 0.05
FIRST_ORDER = np.array([0.15, 0.25, 0.4])
"""For the probes of nonlinearity, of extra noise and of unequal Hessians."""
SECOND_ORDER = 2.5
"""A probe's correction s leaves an error of about `FIRST_ORDER`·|s| + `SECOND_ORDER`·s²."""
COARSENESS = 0.005
"""The discretisation error of the implicit steps and the table, as a share of the two errors' difference."""
STIFFNESS = 0.3
"""The same for unequal Hessians, per unit of a point's `stiffness`."""
CAUSES = (
    "the start is not yet forgotten",
    "the agents' first disagreement has not died down",
    "the errors are too large for a quadratic model",
    "the noise is not yet what it is at the optimum",
    "the step is too long for the mean Hessian to stand in for the agents' own",
    "the ratio is too close to the threshold",
)
REMEDY = "Use the simulation engine, or the exact one where it applies"


class Integrator:
    """Advances from step 0. Its points are good from step `reach` on, and a later `reach` saves work."""

    def __init__(self, trial: Trial, threshold: float = math.inf, reach: float = 0) -> None:
        self.schedule, self.threshold, self.consensus_rate = trial.schedule, threshold, trial.consensus_rate
        self.own = MethodMoments(Modes.of_rule(trial), trial)
        self.central = MethodMoments(Modes.of_centralized(trial), trial)
        self.least_curvature = (asymptotic_ratio(trial, threshold).gain or 1) * self.own.modes.model.curvatures.min()
        self.initial_condition = InitialConditionError(self.own, self.central, trial.schedule)
        self.reach = 0 if self.own.modes.shared_hessian else reach
        self.own_hessians_from = self.latest_switch()
        # On wide data the agents' means are most of the work. Long before the switch they matter to nothing.
        late = self.own_hessians_from * trial.consensus_rate > 1000 and self.own.modes.form.size == 1
        self.means_from = self.own_hessians_from / 2 if late and not self.own.modes.model.basis.complete else 0
        self.implicit_steps = implicit_steps(trial.schedule)
        self.points: list[Point] = []
        self.last_corrections: np.ndarray | None = None

    def latest_switch(self) -> int:
        """The last step at which the H_i can take over from H̄, and the average still settle by `reach`."""
        lead = list(takewhile(lambda implicit: implicit.step <= self.reach, implicit_steps(self.schedule)))
        travel = 0.0
        for implicit in reversed(lead):
            travel += implicit.length * implicit.step_size
            if math.exp(-self.least_curvature * travel) * implicit.step_size / lead[-1].step_size < FORGOTTEN:
                return implicit.step
        return 0

    def advance(self) -> Point:
        implicit, own, central = next(self.implicit_steps), self.own, self.central
        if implicit.step - implicit.length < self.means_from <= implicit.step:
            own.means.restart_from(central.means)
        own.advance(implicit, implicit.step >= self.own_hessians_from, with_means=implicit.step >= self.means_from)
        central.advance(implicit, own_hessians=False)
        start, oscillation = self.initial_condition.after(implicit)
        corrections = (
            self.corrections(implicit) if implicit.step >= self.reach and start + oscillation < HOPELESS else None
        )
        fading = self.consensus_rate + implicit.step_size * self.least_curvature
        stiffness = implicit.step_size * own.modes.model.hessian_spread / fading
        self.points.append(
            Point(implicit.step, both_methods(own.errors, central.errors), start, oscillation, stiffness, corrections)
        )
        return self.points[-1]

    def last_correction_size(self) -> float:
        """The sum of the probes' last corrections to both methods' errors in the metric."""
        assert self.last_corrections is not None
        corrections = Errors(*abs(self.last_corrections).sum(axis=0))
        return float(corrections.decentralized + corrections.centralized)

    def corrections(self, implicit: ImplicitStep) -> np.ndarray | None:
        # This share of the ratio moves K_T by all of itself.
        unit = 1 - 1 / self.threshold
        if self.last_corrections is not None and self.last_correction_size() < NEGLIGIBLE * unit:
            return self.last_corrections
        if self.last_corrections is not None and len(self.points) % STEPS_PER_OCTAVE:
            return None
        # Following a force that falls as 1/k takes up some of the curvature, but an error cannot lag without end.
        curvature_offset = min(
            1 / ((implicit.step + self.schedule.warm_up) * implicit.step_size), self.least_curvature / 2
        )
        near = abs(math.log(self.own.errors[-1] / self.central.errors[-1]) - math.log(self.threshold)) < NEAR
        standard_error = FINE * unit if near else COARSE
        own, central = (
            Probe(method, implicit.step_size, curvature_offset, standard_error) for method in (self.own, self.central)
        )
        measurements = (Probe.nonlinearity, Probe.extra_noise, Probe.unequal_hessians)
        self.last_corrections = np.array([both_methods(measure(own), measure(central)) for measure in measurements])
        return self.last_corrections


@dataclass(frozen=True)
class Point:
    """The model's errors at one step, and the shares by which they may be off."""

    step: int
    errors: np.ndarray
    """In the order of `Errors`."""
    start: float
    """The error estimate for what is left of the average's starting error."""
    oscillation: float
    """The same for the agents' first disagreement."""
    stiffness: float
    """α·max‖H_i − H̄‖ over the rate at which a disagreement fades. The probes are first-order in it."""
    corrections: np.ndarray | None
    """By probe: the shares by which the true problem changes the `errors`. Measured about once an octave."""

    @property
    def ratio(self) -> float:
        errors = Errors(*self.errors)
        return float(errors.decentralized / errors.centralized)


def both_methods(own: np.ndarray, central: np.ndarray) -> np.ndarray:
    """From each method's `errors` to a point's."""
    return np.array([own[0], own[1], central[0], own[2], central[2]])


def out_of_range(cause: str) -> Estimate:
    return Estimate("out_of_range", note=f"{cause} {REMEDY}.")


@dataclass(frozen=True)
class CorrectedErrors:
    """The errors with the probes' corrections, and their error estimates, which are infinite where none was
    measured."""

    steps: np.ndarray
    errors: np.ndarray
    error_estimates: np.ndarray
    """By step and cause: the share by which the ratio may be off."""
    curve_error_estimates: np.ndarray
    """By step: the share by which either error in the metric may be off."""

    @classmethod
    def of(cls, points: list[Point], steps: np.ndarray) -> CorrectedErrors:
        logarithms = {point.step: np.log(np.maximum(point.errors, np.finfo(float).tiny)) for point in points}
        unsettled = interpolated({point.step: np.array([point.start, point.oscillation]) for point in points}, steps)
        probed = {point.step: point.corrections for point in points if point.corrections is not None}
        corrections = interpolated(probed or {0: np.full((3, 5), np.nan)}, steps)
        errors = np.exp(interpolated(logarithms, steps) + np.nan_to_num(corrections.sum(axis=1)).clip(-1, 1))

        by_error, corrected = Errors(*np.moveaxis(corrections, -1, 0)), Errors(*errors.T)
        own, central = by_error.decentralized, by_error.centralized
        difference = abs(1 - corrected.centralized / corrected.decentralized)
        stiffness = interpolated({point.step: np.array([point.stiffness]) for point in points}, steps)[:, 0]
        nonlinearity, noise, hessians = left_over(abs(own - central)).T
        hessians = hessians + STIFFNESS * stiffness * difference
        error_estimates = np.column_stack([unsettled, nonlinearity, noise, hessians, COARSENESS * difference])
        curve_error_estimates = unsettled.sum(axis=1) + left_over(np.maximum(abs(own), abs(central))).sum(axis=1)
        return cls(
            steps, errors, np.nan_to_num(error_estimates, nan=np.inf), np.nan_to_num(curve_error_estimates, nan=np.inf)
        )

    @property
    def valid(self) -> np.ndarray:
        """The errors, with NaN up to the last step at which they may be off by more than 5%."""
        later_estimates = np.maximum.accumulate(self.curve_error_estimates[::-1])[::-1]
        return np.where(later_estimates[:, None] <= CURVES_ALLOWED, self.errors, np.nan)

    @property
    def ratios(self) -> np.ndarray:
        errors = Errors(*self.errors.T)
        return errors.decentralized / errors.centralized

    def limit_above(self, threshold: float) -> Estimate | None:
        """For a ratio that has come to rest."""
        limit, error_estimate = self.ratios[-1], self.error_estimates[-1].sum()
        if error_estimate <= ALLOWED and limit > threshold * (1 + error_estimate):
            return Estimate("never", note=f"With this constant step the ratio settles at about {limit:.3g}.")
        return None

    def crossing(self, threshold: float) -> Estimate:
        """The last crossing, if those of the ratio's lower and upper bounds are close to it."""
        excess, margin = np.nan_to_num(np.log(self.ratios / threshold)), self.error_estimates.sum(axis=1).clip(max=1e3)
        low, value, high = last_crossings(self.steps, np.array([excess - margin, excess, excess + margin]))
        if 0 < value < np.inf and (1 - ALLOWED) * value <= low and high <= (1 + ALLOWED) * value:
            return Estimate("ok", float(value), round(value / (1 + ACCURACY)), round(value / (1 - ACCURACY)))

        error_estimates = self.error_estimates[self.steps.searchsorted(high) - 1]
        cause = CAUSES[error_estimates.argmax() if np.isfinite(error_estimates).all() else 0]
        if np.isinf(high):
            return out_of_range(f"The ratio ends near {self.ratios[-1]:.3g}, but {cause}.")
        return out_of_range(f"K_T cannot be told to within {ACCURACY:.0%}: up to about step {high:,.0f}, {cause}.")


def left_over(corrections: np.ndarray) -> np.ndarray:
    return FIRST_ORDER * corrections + SECOND_ORDER * corrections**2


def interpolated(known: dict[int, np.ndarray], steps: np.ndarray) -> np.ndarray:
    """Linear in the logarithm of the step, and NaN before the first that is known."""
    places, values = np.log1p(np.array(list(known), float)), np.array(list(known.values()))
    return np.apply_along_axis(lambda column: np.interp(np.log1p(steps), places, column, left=np.nan), 0, values)
