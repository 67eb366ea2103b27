"""K_T from noisy curves: local quadratic regression of the errors' log ratio, and a percentile bootstrap over runs."""

from itertools import pairwise

import numpy as np

from dsgd_transient.trials.curves import Curves, last_crossings, log_ratio
from dsgd_transient.trials.estimates import Estimate

BANDWIDTHS = (0.7, 0.35, 0.175)
"""The half-widths, in ln k, that the local fit may take."""
RESAMPLES = 1000
FEW_RUNS = 20
"""Widens the interval for few runs. Normal errors would need 5, but squared errors are skewed."""
CERTAIN = 4.5
"""Standard errors by which a narrower fit must differ to overrule a wider one, anywhere along the curve."""


def estimate(curves: Curves, threshold: float, period: int = 1) -> Estimate:
    """The last crossing of the smoothed ratio, with a 95% percentile interval, in whole periods."""
    steps, excess = curves.steps / period, resampled_ratios(curves) - np.log(threshold)
    fits = trusted_fits(steps, local_fits(steps, excess))
    crossings = np.array([last_crossings(steps, fit) for fit in fits])
    value = crossings[0, 0]
    if np.isinf(value):
        return Estimate("not_reached")
    # Plain percentiles are too narrow for few runs. Student's correction has this form, to first order in 1/runs.
    tail = 0.025 * np.exp(-FEW_RUNS / curves.runs)
    ends = np.quantile(crossings[:, 1:], [tail, 1 - tail], axis=1, method="inverted_cdf")
    covered = [value, *ends.ravel(), *unresolved(steps, fits[0][0], value)]
    value, low, high = (float(period * each) for each in (value, min(covered), max(covered)))
    return Estimate("ok" if value else "no_transient", value, low, high)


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


def resampled_ratios(curves: Curves) -> np.ndarray:
    """ln(R′/R) of all the runs in row 0, and of bootstrap resamples of whole runs below it."""
    runs, rng = curves.runs, np.random.default_rng(0)
    counts = np.ones((RESAMPLES + 1, runs))
    for row in counts[1:]:
        row[:] = np.bincount(rng.integers(runs, size=runs), minlength=runs)
    # Two errors that are both rounding, as at a start on x*, count as equal.
    floor = runs * curves.floor
    ratios = log_ratio(counts @ curves.decentralized + floor, counts @ curves.centralized + floor)
    # The logarithm of a mean is biased by O(1/runs). Resampling repeats that bias, which measures it.
    bias = ratios[1:].mean(axis=0) - ratios[0]
    ratios[1:] -= bias
    return ratios - bias


def local_fits(steps: np.ndarray, ratios: np.ndarray) -> list[np.ndarray]:
    """The fits from the widest window down to the raw ratio.

    Smoothing can erase a short excursion. So wherever a narrower fit certainly differs, it replaces the wider ones.
    """
    fits = [ratios @ smoother(steps, bandwidth).T for bandwidth in BANDWIDTHS] + [ratios]
    for wide in reversed(range(len(BANDWIDTHS))):
        shift = fits[wide + 1] - fits[wide]
        differs = abs(shift[0]) > CERTAIN * shift[1:].std(axis=0) + 1e-3
        # The two fits also cross each other inside a feature, where their difference is small by accident.
        near = np.convolve(differs, np.ones(5))[2:-2] > 0
        fits[wide] = np.where(near, fits[wide + 1], fits[wide])
    return fits


def trusted_fits(steps: np.ndarray, fits: list[np.ndarray]) -> list[np.ndarray]:
    """The fit that gives the estimate, and perhaps a second that the interval has to cover.

    The widest window is the least noisy, but it rounds off a sharp bend. If a narrower one disagrees at the crossing,
    the interval grows to cover it too; if it disagrees beyond doubt, it takes over.
    """
    for wide, narrow in pairwise(fits):
        point = min(steps.searchsorted(last_crossings(steps, wide[:1])[0]), len(steps) - 1)
        shift = narrow[:, point] - wide[:, point]
        distance = abs(shift[0]) / (shift[1:].std() + 1e-3 / CERTAIN)
        if distance <= 3:
            return [wide, narrow] if distance > 1.5 else [wide]
    return fits[-1:]


def unresolved(steps: np.ndarray, fit: np.ndarray, crossing: float) -> list[float]:
    """The first and last step that the crossing could be, if the fit bends too sharply there to be interpolated."""
    after = int(steps.searchsorted(crossing))
    if not 2 <= after <= len(steps) - 2:
        return []
    before, across, beyond = np.diff(fit[after - 2 : after + 2]) / np.diff(steps[after - 2 : after + 2])
    straight = max(abs(before - across), abs(beyond - across)) <= abs(across) / 2
    return [] if straight else [steps[after - 1] + 1, steps[after]]
