"""Ranges of steps over which a jump of fixed length is tabulated, as a function of the step at which it starts."""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from dsgd_transient.engines.exact.pieces import stage_of
from dsgd_transient.model.schedules import Decaying, Schedule

ENDLESS_NODES, OCTAVE_NODES = 10, 15
FAR = 1e60
"""This step stands for infinity. No jump moves it, so it is a node of every level, and is never interpolated."""


@dataclass(frozen=True)
class Stage:
    """With a constant step a jump is the same wherever it starts, so one node is enough."""

    first: float
    last: float

    @property
    def nodes(self) -> np.ndarray:
        return np.array([self.first])

    @property
    def highest_coefficient(self) -> np.ndarray:
        return np.zeros(1)

    def covers(self, first: float, last: float) -> bool:
        return self.first <= first < self.last

    def weights(self, steps: np.ndarray) -> np.ndarray:
        return np.ones((len(steps), 1))


@dataclass(frozen=True)
class Interval:
    """A polynomial in u = 1/(k + offset), through its values at Chebyshev's points."""

    first: float
    last: float
    offset: float
    count: int

    @cached_property
    def nodes(self) -> np.ndarray:
        least, most = 1 / (min(self.last, FAR) + self.offset), 1 / (self.first + self.offset)
        return 1 / (least + (most - least) * chebyshev_points(self.count)[0]) - self.offset

    @property
    def highest_coefficient(self) -> np.ndarray:
        """As weights on the values at the nodes."""
        return chebyshev_points(self.count)[1] / (self.count - 1)

    def covers(self, first: float, last: float) -> bool:
        return self.first <= first and last <= self.last

    def weights(self, steps: np.ndarray) -> np.ndarray:
        """The barycentric formula, by step and node. It keeps the relative accuracy of values that vanish with u."""
        distances = 1 / (steps[:, None] + self.offset) - 1 / (self.nodes + self.offset)
        terms = self.highest_coefficient / np.where(distances == 0, 1e-200, distances)
        return terms / terms.sum(axis=1, keepdims=True)


Window = Stage | Interval


@cache
def chebyshev_points(count: int) -> tuple[np.ndarray, np.ndarray]:
    """The points of the second kind on [0, 1], and their barycentric weights."""
    weights = (-1.0) ** np.arange(count)
    weights[[0, -1]] /= 2
    return np.sin(np.linspace(0, np.pi / 2, count)) ** 2, weights


def endless_window(schedule: Decaying, first: float, accurate_from: float) -> Interval:
    """From `first` on, for a jump that a table of full size has held from an earlier step on.

    That table's coefficients fell about 13-fold a degree. A narrower window multiplies that, and needs fewer nodes.
    """
    fall = 13 * max((first + schedule.offset) / (accurate_from + schedule.offset), 1)
    return Interval(first, math.inf, schedule.offset, min(2 + math.ceil(10 / math.log10(fall)), ENDLESS_NODES))


def near_window(schedule: Schedule, first: float, last: float) -> Window:
    """The stage of `first`; or from `first` to `last`, and over an octave of k + offset at least."""
    if isinstance(schedule, Decaying):
        return Interval(first, max(last, 2 * first + schedule.offset), schedule.offset, OCTAVE_NODES)
    return Stage(*stage_of(schedule, first))
