"""What every engine returns: errors on a logarithmic grid of steps."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dsgd_transient.trials.metrics import METRICS, Metric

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


class Errors(NamedTuple):
    """Squared errors by run and recorded step. Curves that are computed, not sampled, are one run."""

    mean: np.ndarray
    """U = ‖x̄ − x*‖²."""
    consensus: np.ndarray
    """V = ‖X − 1x̄‖²."""
    sgd: np.ndarray
    """R = ‖x − x*‖², for centralized SGD."""
    decentralized: np.ndarray
    """The algorithm's error in the metric."""
    centralized: np.ndarray
    """Centralized SGD's error in the metric."""

    @classmethod
    def of(cls, table: np.ndarray, metric: Metric, n: int) -> "Errors":
        """The table's last axis holds U, V and R; and then the metric's e for both methods, unless e is U and R."""
        mean, consensus, sgd, *point_errors = np.moveaxis(table, -1, 0)
        own, central = point_errors or (mean, sgd)
        with np.errstate(all="ignore"):
            if metric.disagreement_weight:
                own = own + metric.disagreement_weight * consensus / n
        return cls(mean, consensus, sgd, own, central)


@dataclass(frozen=True, eq=False)
class Curves:
    """The `errors` at some `steps`. On a periodic network each is the mean over the period that starts there."""

    n: int
    steps: np.ndarray
    errors: Errors
    metric: Metric = METRICS["agents"]
    scales: Scales = field(default_factory=Scales)
    has_optimum: bool = True
    """If not, U and R are distances from the start, and only serve to detect divergence."""

    @property
    def runs(self) -> int:
        return len(self.errors.mean)

    @property
    def decentralized(self) -> np.ndarray:
        return self.errors.decentralized

    @property
    def centralized(self) -> np.ndarray:
        return self.errors.centralized

    @property
    def diverged(self) -> bool:
        errors = self.errors
        with np.errstate(all="ignore"):
            size = (errors.mean + errors.consensus / self.n + errors.sgd).mean(axis=0)
            return not (np.isfinite(size).all() and size.max() <= BLOW_UP * self.scales.error)

    @property
    def floor(self) -> np.ndarray:
        """By step, the error below which iterates of their size cannot tell it from rounding."""
        with np.errstate(all="ignore"):
            return RESOLUTION**2 * (self.scales.optimum + self.errors.consensus.mean(axis=0) / self.n) + 1e-250

    @property
    def drifting_apart(self) -> bool:
        """Whether V has grown faster than k² since half the steps. A metric of the average would hide that."""
        disagreement = self.errors.consensus.mean(axis=0)
        return bool(disagreement[-1] > 4 * disagreement[self.steps <= self.steps[-1] / 2].max() + self.floor[-1])

    def between(self, first: float, last: float) -> "Curves":
        inside = slice(self.steps.searchsorted(first), self.steps.searchsorted(last, side="right"))
        return replace(self, steps=self.steps[inside], errors=Errors(*(each[:, inside] for each in self.errors)))

    def of_the_average(self) -> "Curves":
        """The same runs in the metric `average`."""
        errors = self.errors._replace(decentralized=self.errors.mean, centralized=self.errors.sgd)
        return replace(self, errors=errors, metric=METRICS["average"])

    def columns(self) -> dict[str, np.ndarray]:
        """The means over the runs, under the names that stored curves have."""
        with np.errstate(all="ignore"):
            means = Errors(*(each.mean(axis=0) for each in self.errors))
        columns = {
            "step": self.steps,
            "dsgd_error": means.decentralized,
            "sgd_error": means.centralized,
            "mean_error": means.mean if self.has_optimum else np.nan * means.mean,
            "consensus_error": means.consensus,
        }
        return {name: np.ascontiguousarray(values, float) for name, values in columns.items()}

    def frame(self, columns: dict[str, np.ndarray] | None = None) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame(columns or self.columns())
        frame.attrs["metric"] = self.metric.name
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
