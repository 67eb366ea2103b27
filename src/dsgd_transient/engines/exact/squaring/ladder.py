"""Jumps over 1, 2, 4, … periods. Level j + 1 is level j twice: J₂ₘ(k) is Jₘ(k), and then Jₘ(k + m)."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dsgd_transient.engines.exact.squaring.jumps import Arrays, Jump, Moments, Readout, batches, joined, picked, squares
from dsgd_transient.engines.exact.squaring.system import System, weighted_sums
from dsgd_transient.engines.exact.squaring.windows import Window, endless_window, near_window
from dsgd_transient.model.schedules import Decaying

TOLERANCE = 1e-10
"""On a table's highest Chebyshev coefficient. The error in its values is about thirty times smaller."""
KEPT_BYTES = 9 * 10**8

Chosen = np.ndarray | slice
"""Some of a system's blocks."""
ALL = slice(None)


@dataclass(frozen=True)
class Level:
    """A jump at the nodes of a window."""

    window: Window
    jump: Jump
    accurate: bool
    readout: Readout | None = None
    """For the lowest level, on a periodic network."""

    @cached_property
    def size(self) -> int:
        """In bytes."""
        return sum(array.nbytes for array in self.jump)

    def at(self, steps: np.ndarray, chosen: Chosen = ALL) -> Jump:
        return interpolated(self.window, self.jump, steps, chosen)

    def squares(self, steps: np.ndarray, states: Moments, chosen: Chosen, parts: np.ndarray) -> np.ndarray:
        if self.readout is None:
            return squares(states, parts[chosen])
        return interpolated(self.window, self.readout, steps, chosen).of(states)


class Ladder:
    """Builds levels when they are asked for, and keeps as many as memory allows.

    For α = scale/(k + offset) a jump is smooth in u = 1/(k + offset) down to u = 0. One table then serves all later
    steps, and each octave costs one doubling. Where such a table is inaccurate, because scale·L is large or α is no
    polynomial in u, the upper levels are tabulated over one octave, and built again for the next.
    """

    def __init__(self, system: System) -> None:
        self.system, self.start = system, system.start()
        self.levels: dict[int, Level] = {}
        self.accurate_from: dict[int, float] = {}

    def level(self, height: int, first: float, last: float) -> Level:
        """The jump over 2^`height` periods, for starts from step `first` to step `last`."""
        if height in self.levels and self.levels[height].window.covers(first, last):
            return self.levels[height]
        self.levels.pop(height, None)
        near = near_window(self.system.schedule, first, last)
        lower = self.level(height - 1, first, near.last + self.length(height - 1)) if height else None
        level = self.endless(height, lower, first) or self.built(height, lower, near)
        self.keep(height, level)
        return level

    def endless(self, height: int, lower: Level | None, first: float) -> Level | None:
        """One table for all the steps from `first` on, if that is accurate."""
        schedule, whole_powers = self.system.schedule, not (self.system.form.powers % 1).any()
        if not (isinstance(schedule, Decaying) and schedule.power == 1 and whole_powers):
            return None
        if lower and lower.window.last < math.inf:
            return None
        level = self.built(height, lower, endless_window(schedule, first, self.accurate_from.get(height, first)))
        if not level.accurate:
            return None
        self.accurate_from.setdefault(height, first)
        return level

    def length(self, height: int) -> float:
        return self.system.period * 2.0**height

    def built(self, height: int, lower: Level | None, window: Window) -> Level:
        nodes = [window.nodes[batch] for batch in batches(len(window.nodes), self.start)]
        if lower is None:
            jumps, readouts = zip(*map(self.one_period, nodes), strict=True)
            jump, readout = joined(list(jumps)), joined(list(readouts)) if self.system.period > 1 else None
            return Level(window, jump, self.is_accurate(window, jump), readout)
        jump = joined([lower.at(steps).then(lower.at(steps + self.length(height - 1))) for steps in nodes])
        return Level(window, jump, lower.accurate and self.is_accurate(window, jump))

    def one_period(self, steps: np.ndarray) -> tuple[Jump, Readout | None]:
        system = self.system
        jump = system.step(steps, system.blocks.updates[0])
        if system.period == 1:
            return jump, None
        total = Readout.after(Jump(*map(np.zeros_like, jump)), system.parts)
        for phase in range(1, system.period):
            units = system.square_unit(steps + phase) / system.square_unit(steps)
            for sums, terms in zip(total, Readout.after(jump, system.parts), strict=True):
                sums += (units * terms.T).T
            jump = jump.then(system.step(steps + phase, system.blocks.updates[phase]))
        return jump, Readout(*(sums / system.period for sums in total))

    def is_accurate(self, window: Window, jump: Jump) -> bool:
        """Whether, in every block, the highest coefficient is negligible beside the values."""
        # A mode that an exchange erases keeps only rounding errors of its noise, and they are not smooth.
        for values, floor in ((jump.change, 0.0), (jump.noise, 1e-3 * self.system.blocks.variances)):
            highest = abs(weighted_sums(window.highest_coefficient[None], values)[0]).max(axis=(-2, -1))
            if (highest > TOLERANCE * (abs(values[-1]).max(axis=(-2, -1)) + floor)).any():
                return False
        return True

    def keep(self, height: int, level: Level) -> None:
        """The lowest level always stays. Of the others, those farthest from the one in use go first."""
        self.levels[height] = level
        while len(self.levels) > 3 and sum(each.size for each in self.levels.values()) > KEPT_BYTES:
            del self.levels[max(self.levels.keys() - {0}, key=lambda other: abs(other - height))]


def interpolated(window: Window, table: Arrays, steps: np.ndarray, chosen: Chosen) -> Arrays:
    weights = window.weights(steps)
    return type(table)(*(weighted_sums(weights, array) for array in picked(table, (ALL, chosen))))
