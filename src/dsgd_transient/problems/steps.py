"""Default steps, scale/(k + offset), fitted to a problem's curvature and noise."""

import numpy as np

from dsgd_transient.model.schedules import Step, offset_for

LEAST_THETA = 3
"""SGD's error falls as 1/k if θ = scale·μ exceeds ½. At 3, the start is forgotten as fast as 1/k⁶."""
LEAST_OFFSET = 20


def suited_step(usual_scale: float, *, most_theta: float, convexity: float, longest_step: float) -> Step:
    """The step nearest to `usual_scale`/(k + 20) whose θ is from 3 to `most_theta` and whose first step is safe.

    It moves with the problem's settings, without a jump, so a sweep over one of them shows no jump either.

    >>> step = suited_step(6, most_theta=12, convexity=0.001, longest_step=0.5)
    >>> step.scale, step.offset
    (3000.0, 6000.0)
    """
    scale = np.clip(usual_scale, LEAST_THETA / convexity, most_theta / convexity)
    # Three digits read well in a table, and hide how one processor or another rounds the curvature.
    scale = float(f"{scale:.3g}")
    return Step(scale=scale, offset=max(LEAST_OFFSET, offset_for(longest_step, scale, power=1)))
