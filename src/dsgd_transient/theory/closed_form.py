"""K_T of a linear rule to leading order, in closed form, and whether that is within 20%. docs/prediction.md derives it.

For DSGD with one curvature, K_T ≈ (2θ − 1)/(c − 1) · Σ_j [λ_j²‖b_j‖²/(σ²(1 − λ_j)²) + λ_j²/(1 − λ_j²)].
"""

import math
from dataclasses import dataclass

import numpy as np

from dsgd_transient.algorithms.asymptotics import cancels_heterogeneity
from dsgd_transient.algorithms.linear import (
    LinearForm,
    invariant_memory,
    linear_form,
    linear_form_if_any,
    lyapunov_operator,
    outer,
    stable_form,
)
from dsgd_transient.problems.models import QuadraticModel
from dsgd_transient.steps import Decaying
from dsgd_transient.theory.asymptotics import asymptotic_ratio
from dsgd_transient.trials.trial import Trial

VANISHING_STEPS = np.array([1e-18, 1e-16])
"""Two, so that a disagreement which is not in proportion to the step shows."""

ALLOWED = 0.12
"""For the sum of the estimates. The rest of 20% is for their own errors."""
DRAWS = 4


@dataclass(frozen=True)
class Prediction:
    """K_T, split in proportion to the three errors that centralized SGD does not have."""

    heterogeneity: float
    """Each agent lags the average, pulled by its own gradient."""
    hessians: float
    """Where the Hessians differ, those lags pull the average off x*."""
    noise: float
    """Each agent's own noise takes time to spread."""

    @property
    def total(self) -> float:
        return self.heterogeneity + self.hessians + self.noise


def predicted(trial: Trial, threshold: float) -> Prediction | None:
    """None unless the rule is linear, W is fixed and symmetric, and the ratio tends to a limit below the threshold.

    >>> import dsgd_transient as dt
    >>> found = predicted(Trial.of(dt.Quadratic(), dt.network("ring", 8)), threshold=2)
    >>> round(found.heterogeneity), round(found.hessians), round(found.noise)
    (1359, 0, 30)
    """
    schedule, form = trial.schedule, linear_form_if_any(trial.rule)
    if form is None or not isinstance(schedule, Decaying) or not trial.network.mixing.modal:
        return None
    if trial.metric.axis_weights is None or trial.tuned:
        return None
    model, future = trial.oracle.model, asymptotic_ratio(trial, threshold)
    if model is None or not future.settles or future.gain is None or future.limit is None:
        return None
    if (
        is_anchored(form := stable_form(form))
        or (settled := lags_and_variances(form, trial.network.laplacian_eigenvalues)) is None
    ):
        return None
    (lag_by_mode, variance_by_mode), spectrum, n = settled, trial.network.spectrum, trial.network.n

    # An error that follows the step shrinks by this much in a step, per unit of α, which offsets some curvature.
    shrinking = 1 / schedule.scale if schedule.power == 1 else 0
    weights = trial.metric.weights(model.curvatures)
    if (2 * model.curvatures <= shrinking).any() or is_noiseless(model):
        return None
    central = np.sum(weights * model.noise.mean(axis=0) / (2 * model.curvatures - shrinking)) / n

    lags = lag_by_mode[:, None] * spectrum.project(model.gradients)
    from_lags = from_hessians = from_noise = 0.0
    if share := trial.metric.disagreement_weight:
        from_lags = share * np.sum(lags**2) / n
        from_noise = share * variance_by_mode @ spectrum.variances(model.noise.sum(axis=1)) / n
    if not model.shared_hessian and lags.any():
        if model.curvatures.min() <= shrinking / future.gain:
            return None
        curvatures, squares = model.spectral_measure(model.hessian_products(spectrum.expand(lags)).mean(axis=0))
        from_hessians = np.sum(trial.metric.weights(curvatures) * squares / (curvatures - shrinking / future.gain) ** 2)

    # SGD's error is α·central, and the excess is α² times these.
    parts = np.array([from_lags, from_hessians, from_noise])
    if not parts.any():
        return Prediction(0.0, 0.0, 0.0)
    crossing_step = (threshold - future.limit) * central / parts.sum()
    with np.errstate(over="ignore"):
        total = (schedule.scale / crossing_step) ** (1 / schedule.power)
    return Prediction(*map(float, total * parts / parts.sum())) if np.isfinite(total) else None


def is_noiseless(model: QuadraticModel) -> bool:
    """With one row an agent, all the noise that is left is the rounding of that row's gradient."""
    return bool(model.noise.sum() <= 1e-26 * model.n * model.heterogeneity)


def is_anchored(form: LinearForm) -> bool:
    """Whether agents that agree are moved by x itself, as by weight decay, or by a lasting memory of their start.

    The form must be a stable one.
    """
    anchors = invariant_memory(form) & ((form.start != 0) | (form.constant_start != 0))
    anchors[0] = True
    return bool(form.coefficients[:, 0, :, :-1][..., anchors].any())


def lags_and_variances(form: LinearForm, deltas: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Where x settles on each mode as α vanishes: its mean per α·b, and its variance per α²σ².

    Both are 0 on the consensus mode. For DSGD they are −λ/(1 − λ) and λ²/(1 − λ²).
    """
    distinct, position = np.unique(deltas[1:], return_inverse=True)
    changes, gains = form.closed_loop(VANISHING_STEPS, distinct, curvature=0)
    # Memory that never moves would make the systems singular.
    changes = changes - 1e-14 * distinct[:, None, None] * np.eye(form.size)
    lags = np.linalg.solve(changes, -gains[..., None])[..., 0, 0] / VANISHING_STEPS[:, None]
    variances = np.linalg.solve(lyapunov_operator(changes), -outer(gains, gains)[..., None])[..., 0, 0]
    variances /= VANISHING_STEPS[:, None] ** 2
    lags[abs(lags) * distinct < 1e-8] = 0
    if not all(np.allclose(values[0], values[1], rtol=1e-3) for values in (lags, variances)):
        return None
    return np.append(0, lags[0, position]), np.append(0, variances[0, position])


def unreliable(trial: Trial, threshold: float, prediction: Prediction) -> str | None:
    """The largest of the terms that the closed form neglects, in words, if together they are too large.

    Each is estimated at the predicted step, as the share by which it would move that step.
    """
    model, schedule, future = trial.oracle.model, trial.schedule, asymptotic_ratio(trial, threshold)
    assert model is not None and isinstance(schedule, Decaying) and future.gain and future.limit
    if prediction.total <= schedule.offset:
        return "the transient is shorter than the step's offset"

    t, rate, power = prediction.total, trial.consensus_rate, schedule.power
    step, room = future.gain * schedule.scale / t**power, min(1, threshold - future.limit)
    convexity, smoothness = float(model.curvatures.min()), float(model.curvatures.max()) + model.hessian_spread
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


def beyond_quadratic(model: QuadraticModel, variances: np.ndarray, central: float) -> float:
    """The shares by which the noise and the gradients differ from the model's, at errors with these variances."""
    rng, shares = np.random.default_rng(0), []
    for _ in range(DRAWS):
        errors = model.basis.expand(model.basis.project(rng.normal(size=model.gradients.shape)) * np.sqrt(variances))
        points = model.optimum + errors, model.optimum - errors
        noise = np.mean([model.noise_at(each) for each in points]) / model.total_noise - 1
        up, down = (model.mean_gradients(each) - model.gradients for each in points)
        linear = model.hessian_products(errors)
        stiffening = np.linalg.norm((up - down) / 2 - linear) / np.linalg.norm(linear)
        shift = np.linalg.norm((up + down).mean(axis=0) / 2) / model.curvatures.min() / math.sqrt(central)
        shares.append(abs(noise) + stiffening + shift)
    return float(np.mean(shares))
