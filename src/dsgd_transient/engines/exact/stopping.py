"""When exact curves have gone far enough."""

import numpy as np

from dsgd_transient.model.curves import Curves


def past_the_start(curves: Curves, gap: float, offset: float) -> bool:
    end = curves.steps[-1]
    if end < max(256, 4 / gap, 4 * offset):
        return False
    recent = curves.between(end / 2, end)
    errors = recent.centralized[0]
    return not errors.all() or np.polyfit(np.log(recent.steps + offset), np.log(errors), 1)[0] > -1.5


def established(curves: Curves, threshold: float) -> bool:
    recent, tiny = curves.between(curves.steps[-1] / 1.4, curves.steps[-1]), np.finfo(float).tiny
    ratio = np.log(recent.decentralized[0] + tiny) - np.log(recent.centralized[0] + tiny)
    return bool(ratio.max() < np.log(threshold) and ratio[-1] - ratio[0] <= 1e-3 * np.log(threshold))
