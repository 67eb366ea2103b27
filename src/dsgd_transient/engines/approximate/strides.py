"""The steps at which the moments are computed, and how each is reached from the two before it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dsgd_transient.model.schedules import Schedule

STRIDES_PER_OCTAVE = 8
LAST_STEP = 10**40


@dataclass(frozen=True)
class Stride:
    """Reach `step` by one step of the rule, of length `step_size`, from the state just before it.

    That state is read off a parabola in 1/(k + offset) through the new state and the last two, with the weights
    `new`, `last` and `before`. Moments that follow a frozen step scale/k, or its square, lie on such a parabola.
    A stride of one step has the weights 0, 1 and 0, and so is exact.
    """

    step: int
    length: int
    step_size: float
    new: float
    last: float
    before: float

    def past(self, last: np.ndarray, before: np.ndarray) -> np.ndarray:
        """The known part of the state just before `step`."""
        return self.last * last + self.before * before

    def system(self, changes: np.ndarray) -> np.ndarray:
        """If a step adds `changes`·s + force to s, then `system`·(new state) = (I + `changes`)·past + force."""
        # The weights sum to 1, but 1 − `new` would round to nothing in a stride of 10¹⁶ steps.
        return (self.last + self.before) * np.eye(changes.shape[-1]) - self.new * changes


def strides(schedule: Schedule) -> Iterator[Stride]:
    offset = max(schedule.warm_up, 1)
    last, before = 0, -1
    while True:
        step = max(last + 1, round(last * 2 ** (1 / STRIDES_PER_OCTAVE)))
        nodes, source = (step, last, before), step - 1
        weights = (
            math.prod((other - source) / (other - node) for other in nodes if other != node)
            * ((node + offset) / (source + offset)) ** 2
            for node in nodes
        )
        yield Stride(step, step - last, schedule.at(source).item(), *weights)
        last, before = step, last
