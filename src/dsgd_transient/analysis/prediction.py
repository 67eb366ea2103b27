"""DSGD's transient time to leading order, in closed form. docs/prediction.md derives it."""

import numpy as np

from dsgd_transient.model.trial import Trial
from dsgd_transient.problems.instance import AtOptimum


def predicted_parts(trial: Trial, optimum: AtOptimum, threshold: float) -> tuple[float, float]:
    """The parts of K_T that heterogeneity and noise cause. Both are NaN unless SGD's error falls as 1/k."""
    thetas = trial.schedule.scale * optimum.curvatures
    if thetas.min() <= 0.5 or not optimum.noise.any():
        return np.nan, np.nan
    decays = trial.network.decays[1:]
    biases = np.sum(trial.network.spectrum.project(optimum.gradients)[1:] ** 2, axis=1)
    squares = (1 - decays) ** 2
    allowed = (threshold - 1) * np.sum(optimum.noise / (2 * thetas - 1))
    from_heterogeneity = np.sum(squares * biases / decays**2)
    from_noise = np.sum(squares / (decays * (2 - decays))) * optimum.noise.sum()
    return float(from_heterogeneity / allowed), float(from_noise / allowed)
