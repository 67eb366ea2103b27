"""How a linear rule behaves as its step shrinks, read off its matrices."""

from dataclasses import dataclass

import numpy as np

from dsgd_transient.algorithms.linear import LinearForm, invariant_memory, lyapunov_operator, outer, stable_form
from dsgd_transient.exponents import log_slope

SLOW = 1e-8
"""A rate of change far below that of any memory, and far above rounding."""
SMALL_STEPS = np.array([1e-4, 1e-6])


@dataclass(frozen=True)
class Power:
    """`factor`·α^`order`."""

    factor: float
    order: float

    @classmethod
    def through(cls, values: np.ndarray) -> "Power":
        """From the values at `SMALL_STEPS`. The next term in α shifts the measured order a little, so it is rounded."""
        order = round(log_slope(SMALL_STEPS, abs(values)) * 20) / 20
        return cls(float(f"{values[1] / SMALL_STEPS[1] ** order:.3g}"), order)


@dataclass(frozen=True)
class Drift:
    """Once its memory has settled, the agents' average moves as x⁺ = x − `gain`·gradient − `leak`·x."""

    gain: Power
    leak: Power | None


def drift(form: LinearForm, starts_at_zero: bool = True) -> Drift | None:
    """None if the average does not move in that way, as when a memory adds up all past gradients.

    A gradient that grows at the slow rate ε moves such an x by −gain/(ε + leak). The reciprocal is a line in ε.
    """
    form = stable_form(form)
    # Memory that never changes pushes x on at every step, unless it starts at 0.
    starts = abs(form.constant_start) + (0 if starts_at_zero else abs(form.start))
    fixed = invariant_memory(form)
    if form.coefficients[:, 0, :, :-1][..., fixed & (starts > 0)].any():
        return None
    rates = SLOW * np.array([1, 2, 3])
    matrices = form.at(SMALL_STEPS, np.zeros(1))
    changes, gains = matrices[..., :-1] * ~fixed, matrices[..., -1:]
    responses = np.linalg.solve(rates[:, None, None] * np.eye(form.size) - changes, gains)[..., 0, 0]
    if not responses.all():
        return None
    first, second, third = (-1 / responses).T
    if not np.allclose(third - second, second - first, rtol=1e-2, atol=0):
        return None
    gain = SLOW / (second - first)
    # A parabola through the three points removes the memory's own delay from the intercept.
    leak = (3 * first - 3 * second + third) * gain
    leaks = changes[..., 0].any() and (abs(leak) > 1e-18).all()
    return Drift(Power.through(gain), Power.through(leak) if leaks else None)


@dataclass(frozen=True)
class Disagreement:
    """The orders in α of the disagreement V at which a frozen step settles. For DSGD both are 2."""

    from_heterogeneity: float
    """Infinite for a rule that cancels the differences between the agents."""
    from_noise: float


def disagreement(form: LinearForm, delta: float = 0.5) -> Disagreement:
    """On one mode of unit curvature. The orders are the same on all modes."""
    means, variances = [], []
    changes, gains = form.closed_loop(SMALL_STEPS, np.array([delta]), curvature=1)
    for change, gain in zip(changes[:, 0], gains[:, 0], strict=True):
        means.append(np.linalg.lstsq(change, -gain, rcond=1e-14)[0][0])
        variances.append(np.linalg.lstsq(lyapunov_operator(change), -outer(gain, gain), rcond=1e-14)[0][0])
    cancelled = (np.abs(means) < 1e-8 * SMALL_STEPS).any()
    return Disagreement(
        np.inf if cancelled else Power.through(np.square(means)).order,
        Power.through(np.array(variances)).order if all(variances) else np.inf,
    )


def cancels_heterogeneity(form: LinearForm) -> bool:
    """Whether the agents' own gradients at x* leave no lasting disagreement, as with EDAS and gradient tracking."""
    return bool(np.isinf(disagreement(form).from_heterogeneity))
