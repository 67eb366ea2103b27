"""Estimate the transient time from noisy curves, and decide when a run has gone far enough."""

import numpy as np

from dsgd_transient.model.curves import Curves
from dsgd_transient.model.estimates import Estimate

BANDWIDTHS = (0.7, 0.35, 0.175)
"""The half-widths, in ln k, that the local fit may take."""
RESAMPLES = 1000
OVERSHOOT = 1.4
"""A simulation goes this far past the latest plausible crossing, so that the fit there has data on both sides."""


def log_ratio(decentralized: np.ndarray, centralized: np.ndarray) -> np.ndarray:
    """ln(R′/R), finite even where an error is exactly 0."""
    tiny = np.finfo(float).tiny
    return np.log(decentralized + tiny) - np.log(centralized + tiny)


def smoother(steps: np.ndarray, bandwidth: float, rows: slice = slice(None)) -> np.ndarray:
    """The matrix that fits a parabola in ln k around each step in `rows`, and reads it there.

    A parabola with three free coefficients presumes no rate of decay. Step 0 is left as it is.
    """
    position = np.log(np.maximum(steps, 1e-9))
    distance = (position - position[rows, None]) / bandwidth
    weights = np.maximum(1 - distance**2, 0)
    powers = [weights]
    for _ in range(4):
        powers.append(powers[-1] * distance)
    sums = np.sum(powers, axis=2).T
    normal = np.stack([sums[:, order : order + 3] for order in range(3)], axis=1)
    # With fewer than three steps in reach, the tiny ridge picks the parabola that passes through them.
    level = np.linalg.inv(normal + np.diag([0, 1e-9, 1e-9]))[:, 0]
    return np.einsum("ro,orp->rp", level, powers[:3])


def last_crossings(steps: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """For each row, the step from which it stays at or below 0: 0 if it always does, infinite if it ends above."""
    above = excess > 0
    before = np.minimum(len(steps) - 1 - above[:, ::-1].argmax(axis=1), len(steps) - 2)
    high, low = np.take_along_axis(excess, np.column_stack([before, before + 1]), axis=1).T
    with np.errstate(all="ignore"):
        crossing = np.floor(steps[before] + np.diff(steps)[before] * high / (high - low)) + 1
    return np.select([above[:, -1], above.any(axis=1)], [np.inf, np.minimum(crossing, steps[before + 1])], 0)


def resampled_ratios(curves: Curves) -> np.ndarray:
    """ln(R′/R) of all the runs in row 0, and of bootstrap resamples of whole runs below it."""
    runs, rng = len(curves.errors), np.random.default_rng(0)
    counts = np.ones((RESAMPLES + 1, runs))
    for row in counts[1:]:
        row[:] = np.bincount(rng.integers(runs, size=runs), minlength=runs)
    ratios = log_ratio(counts @ curves.decentralized, counts @ curves.centralized)
    # The logarithm of a mean is biased by O(1/runs). Resampling repeats that bias, which measures it.
    bias = ratios[1:].mean(axis=0) - ratios[0]
    ratios[1:] -= bias
    return ratios - bias


def estimate(curves: Curves, threshold: float) -> Estimate:
    """The last crossing of the smoothed ratio, with a 95% percentile interval.

    The widest window is the least noisy, but it rounds off a sharp bend. If a narrower one disagrees at the crossing,
    the interval grows to cover it too; if it disagrees beyond doubt, it takes over.
    """
    steps, excess = curves.steps, resampled_ratios(curves) - np.log(threshold)
    fits = [excess @ smoother(steps, BANDWIDTHS[0]).T]
    for bandwidth in BANDWIDTHS[1:]:
        point = min(steps.searchsorted(last_crossings(steps, fits[0][:1])[0]), len(steps) - 1)
        narrower = excess @ smoother(steps, bandwidth).T
        shift = narrower[:, point] - fits[0][:, point]
        if abs(shift[0]) <= 3 * shift[1:].std():
            fits += [narrower] * bool(abs(shift[0]) > 1.5 * shift[1:].std())
            break
        fits = [narrower]
    crossings = np.array([last_crossings(steps, fit) for fit in fits])
    value = float(crossings[0, 0])
    if np.isinf(value):
        return Estimate("not_reached")
    # Plain percentiles are too narrow for few runs. This is Student's correction, to first order in 1/runs.
    tail = 0.025 * np.exp(-5 / len(curves.errors))
    ends = np.quantile(crossings[:, 1:], [tail, 1 - tail], axis=1, method="inverted_cdf")
    return Estimate(
        "ok" if value else "no_transient", value, float(ends.min(initial=value)), float(ends.max(initial=value))
    )


def earliest_stop(gap: float, offset: float) -> float:
    return max(256, 4 / gap, 4 * offset)


def past_the_start(curves: Curves, gap: float, offset: float) -> bool:
    """Whether a ratio below the threshold can be trusted to stay there.

    Early on it is low for reasons that pass: the agents have not yet drifted apart, the step has hardly shrunk, or
    both errors are still dominated by the starting point, so that R falls much faster than 1/k.
    """
    end = curves.steps[-1]
    if end < earliest_stop(gap, offset):
        return False
    recent = curves.steps >= end / 2
    errors = curves.centralized[:, recent].mean(axis=0)
    return not errors.all() or np.polyfit(np.log(curves.steps[recent] + offset), np.log(errors), 1)[0] > -1.5


def established(curves: Curves, threshold: float) -> bool:
    """Whether the smoothed ratio is surely below the threshold over the last stretch, and not climbing."""
    window = curves.steps >= curves.steps[-1] / (OVERSHOOT * np.exp(BANDWIDTHS[0]))
    recent = Curves(curves.n, curves.steps[window], curves.errors[:, window])
    smooth = smoother(recent.steps, BANDWIDTHS[0], slice(recent.steps.searchsorted(recent.steps[-1] / OVERSHOOT), None))
    decentralized, centralized, tiny = recent.decentralized, recent.centralized, np.finfo(float).tiny
    ratio = smooth @ log_ratio(decentralized.mean(axis=0), centralized.mean(axis=0))
    # Each run's first-order share in the ratio gives its standard error, without resampling.
    shares = (
        decentralized / (decentralized.mean(axis=0) + tiny) - centralized / (centralized.mean(axis=0) + tiny)
    ) @ smooth.T
    error, rise_error = (np.std(part, axis=0) / np.sqrt(len(shares)) for part in (shares, shares[:, -1] - shares[:, 0]))
    climbing = ratio[-1] - ratio[0] > 2 * rise_error + 1e-3 * np.log(threshold)
    return bool(ratio[0] + 2 * error[0] < np.log(threshold) and ratio.max() < np.log(threshold) and not climbing)
