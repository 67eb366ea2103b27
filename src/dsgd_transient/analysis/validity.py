"""Whether the closed form is within 20% of K_T, from the sizes of the terms that it leaves out.

Each term is estimated at the predicted step, as the share by which it would move that step.
"""

import math

import numpy as np

from dsgd_transient.algorithms.linear import linear_form
from dsgd_transient.algorithms.properties import cancels_heterogeneity
from dsgd_transient.analysis.outlook import outlook
from dsgd_transient.analysis.prediction import Prediction
from dsgd_transient.model.schedules import Decaying
from dsgd_transient.model.trial import Trial
from dsgd_transient.problems.instance import QuadraticModel

ALLOWED = 0.12
"""For the sum of the estimates. The rest of 20% is for their own errors."""
DRAWS = 4


def unreliable(trial: Trial, threshold: float, prediction: Prediction) -> str | None:
    """The largest of the neglected terms, in words, if together they are too large."""
    model, schedule, future = trial.oracle.model, trial.schedule, outlook(trial, threshold)
    assert model is not None and isinstance(schedule, Decaying) and future.gain and future.limit
    if not model.diagonalised:
        return "the problem has too many coordinates for its Hessian to be diagonalised"
    if prediction.total <= schedule.offset:
        return "the transient is shorter than the step's offset"

    t, rate, power = prediction.total, trial.consensus_rate, schedule.power
    step, room = future.gain * schedule.scale / t**power, min(1, threshold - future.limit)
    convexity, smoothness = float(model.curvatures.min()), largest_curvature(model)
    variances = step * model.noise.mean(axis=0) / (2 * model.curvatures * model.n)
    central = float(variances.sum())

    def contraction(first: float) -> float:
        """The factor by which an error along the flattest direction shrinks from t = `first` on."""
        travel = math.log(t / first) if power == 1 else (t ** (1 - power) - first ** (1 - power)) / (1 - power)
        return math.exp(-min(future.gain, 1) * schedule.scale * convexity * max(travel, 0))  # type: ignore[operator,type-var]

    def lingering(first: float, order: int) -> float:
        """What is left, of something that was as large as a term of this order in α at t = `first`."""
        return (contraction(first) ** (2 // order) * (t / first) ** power) if first < t else 1.0

    start = trial.start - model.optimum
    left_of_start = np.sum(start.mean(axis=0) ** 2) * contraction(schedule.offset) ** 2 / central
    first_lags = np.sum(start**2) / model.n + (schedule.at(0) / rate) ** 2 * model.heterogeneity
    # The lags fall as α does only once the mixing pulls harder than the curvature.
    mixed_from = max(schedule.offset, (schedule.scale * smoothness / rate) ** (1 / power))
    terms = {
        "the transient is not far above the step's offset": schedule.offset / t,
        "the agents' disagreement has not settled by then": (
            2 * max(step * smoothness, 1 / t) / rate + first_lags * math.exp(-rate * t) / central / room
        ),
        "the start is not yet forgotten": (left_of_start + lingering(schedule.offset, 1)) / room,
        "the step has hardly moved the iterates": 0 if power == 1 else 1 / (t * step * convexity),
        "the errors are too large for a quadratic model": beyond_quadratic(model, threshold * variances, central)
        / room,
    }
    if cancels_heterogeneity(linear_form(trial.rule)):
        # The rule cancels α·b as of the step before, which leaves the step's change, α·b/t.
        terms["the rule has not yet cancelled the agents' differences"] = (
            (step / t / rate) ** 2 * model.heterogeneity / central / room
        )
    if not model.shared_hessian:
        terms["the agents' Hessians differ too much for so long a step"] = (
            step * smoothness**2 / convexity / rate / room
        )
        terms["the average cannot keep up with the pull of unequal Hessians"] = (
            2 * lingering(mixed_from, 2) + 2 * math.sqrt(left_of_start)
        ) * math.sqrt(prediction.hessians / t)
    return max(terms, key=lambda cause: terms[cause]) if not sum(terms.values()) / power <= ALLOWED else None


def largest_curvature(model: QuadraticModel) -> float:
    """Of any agent's Hessian, by power iteration."""
    directions, largest = np.random.default_rng(0).normal(size=model.gradients.shape), float(model.curvatures.max())
    for _ in range(0 if model.shared_hessian else 8):
        directions = model.hessian_products(directions / (np.linalg.norm(directions, axis=1, keepdims=True) + 1e-300))
        largest = max(largest, np.linalg.norm(directions, axis=1).max())
    return largest


def beyond_quadratic(model: QuadraticModel, variances: np.ndarray, central: float) -> float:
    """The shares by which the noise and the gradients differ from the model's, at errors with these variances."""
    rng, shares = np.random.default_rng(0), []
    for _ in range(DRAWS):
        errors = rng.normal(size=model.gradients.shape)
        if model.axes is None:
            errors *= np.sqrt(variances)
        else:
            errors = errors @ model.axes * np.sqrt(variances) @ model.axes.T
        points = model.optimum + errors, model.optimum - errors
        noise = np.mean([model.noise_at(each) for each in points]) / model.total_noise - 1
        up, down = (model.mean_gradients(each) - model.gradients for each in points)
        linear = model.hessian_products(errors)
        stiffening = np.linalg.norm((up - down) / 2 - linear) / np.linalg.norm(linear)
        shift = np.linalg.norm((up + down).mean(axis=0) / 2) / model.curvatures.min() / math.sqrt(central)
        shares.append(abs(noise) + stiffening + shift)
    return float(np.mean(shares))
