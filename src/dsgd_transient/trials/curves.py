"""What every engine returns: errors on a logarithmic grid of steps."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dsgd_transient.trials.metrics import METRICS

if TYPE_CHECKING:
    import pandas as pd


POINTS_PER_OCTAVE = 32
BLOW_UP = 1e20
"""A run whose error grows this much is unstable. Shorter steps may bring it back, but not past its rounding errors."""
RESOLUTION = 1e-12
"""Iterates stall this close to x*, relative to their size, since a short step is then rounded away."""


class Scales(NamedTuple):
    """Squared lengths in the problem's own units, so that no verdict depends on those."""

    optimum: float = 0.0
    """‖x*‖²."""
    error: float = 1.0
    """What the start or one stable step can make of an error."""


def log_grid(last: float, period: int = 1) -> np.ndarray:
    """Step 0, the whole numbers nearest to 2^(j/32), and `last`; on a periodic network, counted in whole periods.

    >>> log_grid(14, period=3).tolist()
    [0.0, 3.0, 6.0, 9.0, 12.0]
    """
    last = max(float(last) // period, 1.0)
    grid = np.round(2 ** (np.arange(POINTS_PER_OCTAVE * np.log2(last + 1) + 1) / POINTS_PER_OCTAVE))
    return period * np.concatenate([[0], grid[(np.diff(grid, prepend=0) > 0) & (grid < last)], [last]])


@dataclass(frozen=True, eq=False)
class Curves:
    """`errors[run, point]` is (U, V, R) at `steps[point]`. Curves that are computed, not sampled, are one run.

    For a `recorded` metric two more columns follow: its value for the algorithm, and for centralized SGD.
    On a periodic network each error is the mean over the period that starts at its step.
    """

    n: int
    steps: np.ndarray
    errors: np.ndarray
    metric: str = "agents"
    scales: Scales = field(default_factory=Scales)

    @property
    def decentralized(self) -> np.ndarray:
        """The algorithm's error in the metric, by run and point. For `agents` it is R′ = U + V/n."""
        if METRICS[self.metric].recorded:
            return self.errors[..., 3]
        return self.errors[..., 0] + self.errors[..., 1] / self.n if self.metric == "agents" else self.errors[..., 0]

    @property
    def centralized(self) -> np.ndarray:
        """Centralized SGD's error in the metric, by run and point."""
        return self.errors[..., 4 if METRICS[self.metric].recorded else 2]

    @property
    def diverged(self) -> bool:
        with np.errstate(all="ignore"):
            size = (self.errors[..., :3] @ [1, 1 / self.n, 1]).mean(axis=0)
            return not (np.isfinite(size).all() and size.max() <= BLOW_UP * self.scales.error)

    @property
    def floor(self) -> np.ndarray:
        """By point, the error below which iterates of their size cannot tell it from rounding."""
        with np.errstate(all="ignore"):
            return RESOLUTION**2 * (self.scales.optimum + self.errors[..., 1].mean(axis=0) / self.n) + 1e-250

    @property
    def drifting_apart(self) -> bool:
        """Whether V has grown faster than k² since half the steps. A metric of the average would hide that."""
        disagreement = self.errors[..., 1].mean(axis=0)
        return bool(disagreement[-1] > 4 * disagreement[self.steps <= self.steps[-1] / 2].max() + self.floor[-1])

    def between(self, first: float, last: float) -> "Curves":
        inside = slice(self.steps.searchsorted(first), self.steps.searchsorted(last, side="right"))
        return replace(self, steps=self.steps[inside], errors=self.errors[:, inside])

    def columns(self) -> dict[str, np.ndarray]:
        with np.errstate(all="ignore"):
            mean = replace(self, errors=self.errors.mean(axis=0))
            columns = {
                "step": self.steps,
                "dsgd_error": mean.decentralized,
                "sgd_error": mean.centralized,
                "mean_error": mean.errors[:, 0],
                "consensus_error": mean.errors[:, 1],
            }
        return {name: np.ascontiguousarray(values, float) for name, values in columns.items()}

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame(self.columns())
        frame.attrs["metric"] = self.metric
        return indexed_by_step(frame)


def indexed_by_step(curves: "pd.DataFrame") -> "pd.DataFrame":
    """Steps are integers, unless they pass 2⁶³."""
    return curves.astype({"step": int if curves.step.iloc[-1] < 2**63 else float}).set_index("step")


def log_ratio(decentralized: np.ndarray, centralized: np.ndarray) -> np.ndarray:
    """ln(R′/R), finite even where an error is exactly 0."""
    tiny = np.finfo(float).tiny
    return np.log(decentralized + tiny) - np.log(centralized + tiny)


def last_crossings(steps: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """For each row, the step from which it stays at or below 0: 0 if it always does, infinite if it ends above."""
    above = excess > 0
    before = np.minimum(len(steps) - 1 - above[:, ::-1].argmax(axis=1), len(steps) - 2)
    high, low = np.take_along_axis(excess, np.column_stack([before, before + 1]), axis=1).T
    with np.errstate(all="ignore"):
        crossing = np.floor(steps[before] + np.diff(steps)[before] * high / (high - low)) + 1
    return np.select([above[:, -1], above.any(axis=1)], [np.inf, np.minimum(crossing, steps[before + 1])], 0)
