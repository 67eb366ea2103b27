"""When exact curves have gone far enough, and what their end shows about the ratio of the errors."""

import math
from dataclasses import dataclass

import numpy as np

from dsgd_transient.analysis.outlook import outlook
from dsgd_transient.model.curves import Curves
from dsgd_transient.model.schedules import Decaying
from dsgd_transient.model.trial import Trial

LAST_STEP = 1e40
SLOWING = 0.9
"""A ratio is converging if each half octave changes it by at most this share of what the one before did."""
NEARLY_STILL, STILL = 3e-2, 1e-7
"""Changes of the ratio's logarithm over half an octave."""
GROWING_OCTAVES = 30
"""A rule that mixes weakly has a long rise before its fall. One this long would need a weight below 10⁻⁹."""


@dataclass(frozen=True)
class Ending:
    never: str | None = None
    """Why the ratio stays above the threshold, or None if it stays below."""


class Settling:
    """The ratio is read by its peak in each half octave, so that it may oscillate."""

    def __init__(self, trial: Trial, threshold: float) -> None:
        self.trial, self.level = trial, math.log(threshold)
        self.settles = outlook(trial, threshold).settles
        # Each half octave must hold a recorded step, and the last stage must have lasted.
        self.earliest = max(trial.earliest_stop, 64 * trial.network.mixing.period, 4 * trial.schedule.warm_up)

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
