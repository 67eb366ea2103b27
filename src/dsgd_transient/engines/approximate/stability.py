"""Whether the early steps are unstable. A long stride would hide it."""

import numpy as np

from dsgd_transient.engines.approximate.method import Method
from dsgd_transient.engines.approximate.strides import LAST_STEP, strides
from dsgd_transient.model.schedules import Schedule

MOST_GROWTH = 1e16


class UnstableError(Exception):
    """The early steps can make a squared error more than `MOST_GROWTH` times larger."""


def early_growth(schedule: Schedule, method: Method) -> float:
    """The factor by which a squared error can grow before the steps are short enough."""
    restoring, overshooting = alone(method)
    logarithm = 0.0
    for stride in strides(schedule):
        size = stride.step_size
        changes = method.spread.closed_loop(size)[0][:, [0, -1]]
        together = abs(1 + np.linalg.eigvals(changes)).max() ** 2
        growth = max(together, np.max(1 - 2 * size * restoring + size**2 * overshooting))
        if growth <= 1 + 1e-7 or stride.step > LAST_STEP:
            break
        logarithm += stride.length * np.log(growth)
        if logarithm > np.log(MOST_GROWTH):
            raise UnstableError
    return float(np.exp(logarithm))


def alone(method: Method) -> tuple[np.ndarray, np.ndarray]:
    """For each agent, p and q such that a step of SGD on its own multiplies a squared error by 1 − 2αp + α²q.

    The error is a random one as large as at the start, and q includes the noise that grows with it.
    """
    model = method.modes.model
    distance = np.linalg.norm(method.modes.start_errors) / model.n**0.5 or 1.0
    errors = np.random.default_rng(0).standard_normal(model.gradients.shape)
    errors *= distance / np.linalg.norm(errors, axis=1, keepdims=True)
    up, down = model.optimum + errors, model.optimum - errors
    slopes = (model.mean_gradients(up) - model.mean_gradients(down)) / 2
    noise = (model.noise_at(up) + model.noise_at(down)) / 2 - model.noise.sum(axis=1)
    return np.sum(slopes * errors, axis=1) / distance**2, (np.sum(slopes**2, axis=1) + noise) / distance**2
