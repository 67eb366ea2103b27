"""Trajectory segments: the errors over consecutive ranges of steps, as both of the exact methods produce them.

A row of errors is the table that `Errors.of` takes: U, V, R, and the metric's e for the rule and for centralized SGD.
"""

import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev

from dsgd_transient.algorithms.linear import LinearForm, linear_form, stable_form
from dsgd_transient.algorithms.rules.basic import dsgd
from dsgd_transient.algorithms.tracing import Surroundings, trace
from dsgd_transient.errors import InputError
from dsgd_transient.steps import Schedule
from dsgd_transient.trials.trial import Trial

COLUMNS = 5


class GaveUpError(InputError):
    """A method cannot go on from some step."""

    def __init__(self, step: int, cause: str) -> None:
        super().__init__(f"The exact engine gave up at step {step:,.6g}: {cause}. Use the simulation engine.")


class Segment(ABC):
    """The errors from step `first` to step `last`, both included."""

    first: int
    last: int
    steps: np.ndarray
    """The steps at which the errors are at hand."""
    errors: np.ndarray

    @abstractmethod
    def at(self, steps: np.ndarray) -> np.ndarray:
        """The errors at any of the segment's steps."""

    @abstractmethod
    def last_above(self, weights: np.ndarray) -> int | None:
        """The last step at which `errors @ weights` is positive."""

    def recorded(self, recorded_steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Steps and errors for a curve: at the `recorded_steps`, unless that costs far more than the segment did."""
        return recorded_steps, self.at(recorded_steps)


@dataclass
class ListedSegment(Segment):
    """A segment that lists the errors at every step; on a periodic network, at every period."""

    first: int
    period: int
    errors: np.ndarray

    def __post_init__(self) -> None:
        self.last = self.first + self.period * (len(self.errors) - 1)
        self.steps = self.first + self.period * np.arange(float(len(self.errors)))

    def at(self, steps: np.ndarray) -> np.ndarray:
        return self.errors[((steps - self.first) // self.period).astype(int)]

    def last_above(self, weights: np.ndarray) -> int | None:
        above = np.flatnonzero(self.errors @ weights > 0)
        return self.first + self.period * int(above[-1]) if len(above) else None


def side_by_side(own: np.ndarray, central: np.ndarray) -> np.ndarray:
    """Rows of errors, from each method's columns U, V and e."""
    return np.column_stack([own[:, 0], own[:, 1], central[:, 0], own[:, 2], central[:, 2]])


def last_positive(coefficients: np.ndarray, count: int) -> int | None:
    """The last of the points 0 to `count`, spread over [−1, 1], at which a Chebyshev series is positive."""
    if abs(coefficients[0]) >= abs(coefficients[1:]).sum():
        return count if coefficients[0] > 0 else None
    roots = chebyshev.chebroots(chebyshev.chebtrim(coefficients, 1e-14 * abs(coefficients).max())).real
    ends = np.sort([-1, *roots[abs(roots) < 1], 1])
    for left, right in zip(ends[-2::-1], ends[:0:-1], strict=True):
        point = min(math.floor((right + 1) * count / 2), count)
        if point >= (left + 1) * count / 2 and chebyshev.chebval((left + right) / 2, coefficients) > 0:
            return point
    return None


def stage_of(schedule: Schedule, step: float) -> tuple[int, float]:
    """The breakpoint at or before `step`, and the next one. Between them α_k is smooth."""
    edges = (0, *schedule.breakpoints, math.inf)
    index = bisect_right(edges, step)
    return int(edges[index - 1]), edges[index]


def own_form(trial: Trial) -> LinearForm:
    """The matrices of the trial's rule, in the stable basis."""
    return stable_form(linear_form(trial.rule))


def central_form(trial: Trial) -> LinearForm:
    """Centralized SGD is DSGD on a network that erases every mode but the consensus."""
    return linear_form(trace(dsgd, Surroundings(trial.network, 1)))


def oscillates(form: LinearForm) -> bool:
    """Whether the rule's slow modes have complex eigenvalues, as those of EDAS do."""
    changes = form.at(np.array([1e-9]), np.array([1e-4]))[0, 0, :, :-1]
    return bool(abs(np.linalg.eigvals(changes).imag).max() > 1e-3)
