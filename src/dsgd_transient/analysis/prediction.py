"""The transient time of a linear rule to leading order, in closed form. docs/prediction.md derives it."""

from dataclasses import dataclass

import numpy as np

from dsgd_transient.algorithms.basis import invariant_memory, stable_form
from dsgd_transient.algorithms.linear import LinearForm, linear_form_if_any
from dsgd_transient.analysis.outlook import outlook
from dsgd_transient.model.schedules import Decaying
from dsgd_transient.model.trial import Trial
from dsgd_transient.problems.instance import QuadraticModel

VANISHING_STEPS = np.array([1e-18, 1e-16])
"""Two, so that a disagreement which is not in proportion to the step shows."""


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
    if form is None or not isinstance(schedule, Decaying) or not trial.network.mixing.modal or trial.metric == "worst":
        return None
    model, future = trial.oracle.model, outlook(trial, threshold)
    if model is None or not future.settles or future.gain is None or future.limit is None:
        return None
    if is_anchored(form := stable_form(form)) or (settled := lags_and_variances(form, trial.network.decays)) is None:
        return None
    (lag_by_mode, variance_by_mode), spectrum, n = settled, trial.network.spectrum, trial.network.n

    # An error that follows the step shrinks by this much in a step, per unit of α, which offsets some curvature.
    shrinking = 1 / schedule.scale if schedule.power == 1 else 0
    weights = model.curvatures if trial.metric == "objective" else 1
    if (2 * model.curvatures <= shrinking).any() or is_noiseless(model):
        return None
    central = np.sum(weights * model.noise.mean(axis=0) / (2 * model.curvatures - shrinking)) / n

    lags = lag_by_mode[:, None] * spectrum.project(model.gradients)
    from_lags = from_hessians = from_noise = 0.0
    if trial.metric == "agents":
        from_lags = np.sum(lags**2) / n
        from_noise = variance_by_mode @ spectrum.variances(model.noise.sum(axis=1)) / n
    if not model.shared_hessian and lags.any():
        restoring = model.curvatures - shrinking / future.gain
        if (restoring <= 0).any():
            return None
        pull = model.hessian_products(spectrum.expand(lags)).mean(axis=0)
        from_hessians = np.sum(weights * ((pull if model.axes is None else pull @ model.axes) / restoring) ** 2)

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


def lags_and_variances(form: LinearForm, decays: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Where x settles on each mode as α vanishes: its mean per α·b, and its variance per α²σ².

    Both are 0 on the consensus mode. For DSGD they are −λ/(1 − λ) and λ²/(1 − λ²).
    """
    distinct, position = np.unique(decays[1:], return_inverse=True)
    matrices = form.at(VANISHING_STEPS, distinct)
    changes, gains = matrices[..., :-1], matrices[..., -1]
    # Memory that never moves would make the systems singular.
    changes = changes - 1e-14 * distinct[:, None, None] * np.eye(form.size)
    lags = np.linalg.solve(changes, -gains[..., None])[..., 0, 0] / VANISHING_STEPS[:, None]
    variances = np.linalg.solve(paired(changes), -outer(gains, gains)[..., None])[..., 0, 0]
    variances /= VANISHING_STEPS[:, None] ** 2
    lags[abs(lags) * distinct < 1e-8] = 0
    if not all(np.allclose(values[0], values[1], rtol=1e-3) for values in (lags, variances)):
        return None
    return np.append(0, lags[0, position]), np.append(0, variances[0, position])


def paired(changes: np.ndarray) -> np.ndarray:
    """If a state s changes by A·s in a step, the matrix by which the flattened s·sᵀ changes."""
    size, identity = changes.shape[-1], np.eye(changes.shape[-1])
    left = changes[..., :, None, :, None] * identity[:, None, :]
    right = (identity + changes)[..., :, None, :, None] * changes[..., None, :, None, :]
    return (left + right).reshape(*changes.shape[:-2], size**2, size**2)


def outer(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """left·rightᵀ over the last axis, flattened."""
    return (left[..., :, None] * right[..., None, :]).reshape(*left.shape[:-1], -1)
