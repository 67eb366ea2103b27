"""Both methods' errors along the strides, each with what the model leaves out."""

import math
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from dsgd_transient.analysis.outlook import outlook
from dsgd_transient.engines.approximate.method import Method
from dsgd_transient.engines.approximate.modes import Modes
from dsgd_transient.engines.approximate.probes import Probe
from dsgd_transient.engines.approximate.remnants import Remnants
from dsgd_transient.engines.approximate.strides import STRIDES_PER_OCTAVE, Stride, strides
from dsgd_transient.model.trial import Trial

HOPELESS = 0.5
"""Where the start or a swing is this share of the error, nothing else is worth measuring."""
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


@dataclass(frozen=True)
class Point:
    step: int
    errors: np.ndarray
    """U, V and R, and then the two methods' errors in the metric."""
    start: float
    """The doubt that the average's starting error casts, as a share of the error."""
    swing: float
    """The doubt that the agents' first disagreement casts."""
    stiffness: float
    """α·max‖H_i − H̄‖ over the rate at which a disagreement fades. The probes are first-order in it."""
    shifts: np.ndarray | None
    """By probe: the shares by which the true problem changes the `errors`. Measured about once an octave."""

    @property
    def ratio(self) -> float:
        return float(self.errors[3] / self.errors[4])


def side_by_side(own: np.ndarray, central: np.ndarray) -> np.ndarray:
    """From each method's `errors` to a point's."""
    return np.array([own[0], own[1], central[0], own[2], central[2]])


class Path:
    """Advances from step 0. Its points are good from step `reach` on, and a later `reach` saves work."""

    def __init__(self, trial: Trial, threshold: float = math.inf, reach: float = 0) -> None:
        self.schedule, self.threshold, self.consensus_rate = trial.schedule, threshold, trial.consensus_rate
        self.own = Method(Modes.of_rule(trial), trial)
        self.central = Method(Modes.of_centralized(trial), trial)
        self.least_curvature = (outlook(trial, threshold).gain or 1) * self.own.modes.model.curvatures.min()
        self.remnants = Remnants(self.own, self.central, trial.schedule)
        self.reach = 0 if self.own.modes.shared_hessian else reach
        self.own_hessians_from = self.latest_switch()
        self.strides = strides(trial.schedule)
        self.points: list[Point] = []
        self.last_shifts: np.ndarray | None = None

    def latest_switch(self) -> int:
        """The last step at which the H_i can take over from H̄, and the average still settle by `reach`."""
        lead = list(takewhile(lambda stride: stride.step <= self.reach, strides(self.schedule)))
        travel = 0.0
        for stride in reversed(lead):
            travel += stride.length * stride.step_size
            if math.exp(-self.least_curvature * travel) * stride.step_size / lead[-1].step_size < FORGOTTEN:
                return stride.step
        return 0

    def advance(self) -> Point:
        stride, own, central = next(self.strides), self.own, self.central
        own.advance(stride, own_hessians=stride.step >= self.own_hessians_from)
        central.advance(stride, own_hessians=False)
        start, swing = self.remnants.after(stride)
        shifts = self.shifts(stride) if stride.step >= self.reach and start + swing < HOPELESS else None
        fading = self.consensus_rate + stride.step_size * self.least_curvature
        stiffness = stride.step_size * own.modes.model.hessian_spread / fading
        self.points.append(
            Point(stride.step, side_by_side(own.errors, central.errors), start, swing, stiffness, shifts)
        )
        return self.points[-1]

    def shifts(self, stride: Stride) -> np.ndarray | None:
        # This share of the ratio moves K_T by all of itself.
        unit = 1 - 1 / self.threshold
        if self.last_shifts is not None and abs(self.last_shifts[:, 3:]).sum() < NEGLIGIBLE * unit:
            return self.last_shifts
        if self.last_shifts is not None and len(self.points) % STRIDES_PER_OCTAVE:
            return None
        # Following a force that falls as 1/k takes up some of the curvature, but an error cannot lag without end.
        relief = min(1 / ((stride.step + self.schedule.warm_up) * stride.step_size), self.least_curvature / 2)
        near = abs(math.log(self.own.errors[-1] / self.central.errors[-1]) - math.log(self.threshold)) < NEAR
        standard_error = FINE * unit if near else COARSE
        own, central = (Probe(method, stride.step_size, relief, standard_error) for method in (self.own, self.central))
        measurements = (Probe.bending, Probe.extra_noise, Probe.unequal_hessians)
        self.last_shifts = np.array([side_by_side(measure(own), measure(central)) for measure in measurements])
        return self.last_shifts
