"""Read K_T off a path, if the doubts leave little room for another value."""

from dataclasses import dataclass

import numpy as np

from dsgd_transient.analysis.crossing import last_crossings
from dsgd_transient.engines.approximate.path import Point
from dsgd_transient.model.estimates import Estimate

ACCURACY = 0.05
"""What the engine promises."""
ALLOWED = 0.04
"""How far the doubts may move K_T. The rest of `ACCURACY` is for what they miss."""
CURVES_ALLOWED = 0.05
FIRST_ORDER = np.array([0.15, 0.25, 0.4])
SECOND_ORDER = 2.5
"""A probe's correction s leaves the doubt `FIRST_ORDER`·|s| + `SECOND_ORDER`·s². The cruder probes come later."""
COARSENESS = 0.005
"""The doubt that long strides and the table cast on the errors' difference, as a share of it."""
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


def out_of_range(cause: str) -> Estimate:
    return Estimate("out_of_range", note=f"{cause} {REMEDY}.")


@dataclass(frozen=True)
class DoubtedErrors:
    """A path's corrected errors and its doubts, on given steps. Doubts are infinite where they were not measured."""

    steps: np.ndarray
    errors: np.ndarray
    doubts: np.ndarray
    """By step and cause: the share by which the ratio may be off."""
    curve_doubts: np.ndarray
    """By step: the share by which either error in the metric may be off."""

    @classmethod
    def of(cls, points: list[Point], steps: np.ndarray) -> "DoubtedErrors":
        logarithms = {point.step: np.log(np.maximum(point.errors, np.finfo(float).tiny)) for point in points}
        unsettled = interpolated({point.step: np.array([point.start, point.swing]) for point in points}, steps)
        probed = {point.step: point.shifts for point in points if point.shifts is not None}
        shifts = interpolated(probed or {0: np.full((3, 5), np.nan)}, steps)
        errors = np.exp(interpolated(logarithms, steps) + np.nan_to_num(shifts.sum(axis=1)).clip(-1, 1))

        own, central = shifts[..., 3], shifts[..., 4]
        coarseness = COARSENESS * abs(1 - errors[:, 4] / errors[:, 3])
        doubts = np.column_stack([unsettled, left_over(abs(own - central)), coarseness])
        stiffness = interpolated({point.step: np.array([point.stiffness]) for point in points}, steps)[:, 0]
        doubts[:, 4] += STIFFNESS * stiffness * abs(1 - errors[:, 4] / errors[:, 3])
        curve_doubts = unsettled.sum(axis=1) + left_over(np.maximum(abs(own), abs(central))).sum(axis=1)
        return cls(steps, errors, np.nan_to_num(doubts, nan=np.inf), np.nan_to_num(curve_doubts, nan=np.inf))

    @property
    def vouched(self) -> np.ndarray:
        """The errors, with NaN up to the last step at which they are in doubt."""
        later_doubts = np.maximum.accumulate(self.curve_doubts[::-1])[::-1]
        return np.where(later_doubts[:, None] <= CURVES_ALLOWED, self.errors, np.nan)

    @property
    def ratios(self) -> np.ndarray:
        return self.errors[:, 3] / self.errors[:, 4]

    def limit_above(self, threshold: float) -> Estimate | None:
        """For a ratio that has come to rest."""
        limit, doubt = self.ratios[-1], self.doubts[-1].sum()
        if doubt <= ALLOWED and limit > threshold * (1 + doubt):
            return Estimate("never", note=f"With this constant step the ratio settles at about {limit:.3g}.")
        return None

    def crossing(self, threshold: float) -> Estimate:
        """The last crossing, if those of the ratio's lower and upper bounds are close to it."""
        excess, margin = np.nan_to_num(np.log(self.ratios / threshold)), self.doubts.sum(axis=1).clip(max=1e3)
        low, value, high = last_crossings(self.steps, np.array([excess - margin, excess, excess + margin]))
        if 0 < value < np.inf and (1 - ALLOWED) * value <= low and high <= (1 + ALLOWED) * value:
            return Estimate("ok", float(value), round(value / (1 + ACCURACY)), round(value / (1 - ACCURACY)))

        doubts = self.doubts[self.steps.searchsorted(high) - 1]
        cause = CAUSES[doubts.argmax() if np.isfinite(doubts).all() else 0]
        if np.isinf(high):
            return out_of_range(f"The ratio ends near {self.ratios[-1]:.3g}, but {cause}.")
        return out_of_range(f"K_T cannot be told to within {ACCURACY:.0%}: up to about step {high:,.0f}, {cause}.")


def left_over(corrections: np.ndarray) -> np.ndarray:
    return FIRST_ORDER * corrections + SECOND_ORDER * corrections**2


def interpolated(known: dict[int, np.ndarray], steps: np.ndarray) -> np.ndarray:
    """Linear in the logarithm of the step, and NaN before the first that is known."""
    places, values = np.log1p(np.array(list(known), float)), np.array(list(known.values()))
    return np.apply_along_axis(lambda column: np.interp(np.log1p(steps), places, column, left=np.nan), 0, values)
