"""One system's errors at equally spaced steps, and what is known of them in between.

A polynomial is fitted to each block's errors. A block that it resolves is *smooth*, and is not computed again. The
others are *rough*: they oscillate or fall fast, and only shorter jumps tell more about them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev

from dsgd_transient.engines.exact.squaring.jumps import Moments, batches, carried, picked, stacked
from dsgd_transient.engines.exact.squaring.ladder import ALL, Chosen, Ladder, Level
from dsgd_transient.engines.exact.squaring.system import weighted_sums

JUMPS = 16
DEGREE = 12
TOLERANCE = 1e-9
"""On the misfit of the smooth blocks together, relative to the errors. Their true error is far smaller."""
PROBED = [0, JUMPS // 2, JUMPS]
"""The samples from which one more period is taken, to reveal an oscillation that the jumps are in step with."""
PROBE_NOISE = 1e-10
SLOWEST_OSCILLATION = 10**5
"""In periods per radian. EDAS has that on a ring of 400,000."""

PLACES = np.linspace(-1, 1, JUMPS + 1)
FIT = np.linalg.pinv(chebyshev.chebvander(PLACES, DEGREE))
RESIDUALS = np.eye(JUMPS + 1) - chebyshev.chebvander(PLACES, DEGREE) @ FIT


def series(places: np.ndarray) -> np.ndarray:
    """Chebyshev's polynomials, by place in [−1, 1] and degree. A place just past 1 is allowed."""
    return np.cos(np.arccos(places[:, None] + 0j) * np.arange(DEGREE + 1)).real


@dataclass(frozen=True)
class Grid:
    """`JUMPS` jumps of 2^`height` periods each, from step `first`."""

    first: int
    height: int
    period: int
    reach: tuple[float, float]
    """The steps for which the ladder's levels are asked: the same for all parts of a stretch, so that they are kept."""

    @property
    def periods(self) -> int:
        return JUMPS * 2**self.height

    @property
    def last(self) -> int:
        return self.first + self.periods * self.period

    def steps(self, places: np.ndarray = PLACES) -> np.ndarray:
        return self.first + (places + 1) / 2 * float(self.last - self.first)

    def half(self, later: bool) -> "Grid":
        return Grid((self.first + self.last) // 2 if later else self.first, self.height - 1, self.period, self.reach)


class Samples:
    """Polynomials and misfits are in the system's `error_units`. Each has U, V and the objective as its last axis."""

    def __init__(self, ladder: Ladder, grid: Grid, start: Moments, chosen: Chosen, background: np.ndarray) -> None:
        """Follow the `chosen` blocks from `start`. `background` holds the other blocks' errors at the grid's steps."""
        self.ladder, self.grid = ladder, grid
        self.rough = np.arange(len(ladder.start.means))[chosen]
        self.smooth = self.fitted = FIT @ background
        self.misfit, totals = np.zeros(3), background
        self.start = self.middle = self.end = start
        if len(self.rough):
            values, probes = self.sample(start, chosen)
            totals = background + values.sum(axis=1)
            self.sort_out(values, misfits(values, probes, grid), totals)
        self.errors = totals * ladder.system.error_units(grid.steps())

    def level(self, height: int) -> Level:
        return self.ladder.level(height, *self.grid.reach)

    def walk(self, state: Moments, chosen: Chosen) -> Iterator[Moments]:
        """The moments at each of the grid's steps."""
        yield state
        level, steps = self.level(self.grid.height), self.grid.steps()[:-1]
        for batch in batches(JUMPS, state):
            jumps = level.at(steps[batch], chosen)
            for jump in zip(jumps.carry, jumps.push, jumps.noise, strict=True):
                state = carried(*jump, state)
                yield state

    def read(self, steps: np.ndarray, states: Moments, chosen: Chosen) -> np.ndarray:
        """Each chosen block's errors, by step."""
        system = self.ladder.system
        squares = self.level(0).squares(steps, states, chosen, system.parts)
        return system.errors(steps, squares, chosen) / system.error_units(steps)[:, None]

    def sample(self, start: Moments, chosen: Chosen) -> tuple[np.ndarray, np.ndarray]:
        """The errors at the grid's steps, and one period after the probed ones."""
        steps, states = self.grid.steps(), list(self.walk(start, chosen))
        values = [self.read(steps[batch], stacked(states[batch]), chosen) for batch in batches(len(steps), start)]
        self.start, self.middle, self.end = probed = [states[index] for index in PROBED]
        later = self.level(0).at(steps[PROBED], chosen).of(stacked(probed))
        return np.concatenate(values), self.read(steps[PROBED] + self.grid.period, later, chosen)

    def sort_out(self, values: np.ndarray, misfits: np.ndarray, totals: np.ndarray) -> None:
        """Count the best-fitting blocks as smooth, as far as the tolerance goes."""
        units = self.ladder.system.error_units(self.grid.steps()[-1:])[0]
        scale = abs(totals).min(axis=0) + np.finfo(float).tiny
        # Without a floor, a disagreement that is zero but for rounding would never count as resolved.
        scale[1] += 1e-6 * scale[0] * units[0] / units[1]
        shares = (misfits / scale).max(axis=1)
        order = shares.argsort()
        rough = np.sort(order[~(shares[order].cumsum() <= TOLERANCE)])
        self.fitted, self.misfit = FIT @ totals, misfits[rough].sum(axis=0)
        self.smooth = self.fitted - FIT @ values[:, rough].sum(axis=1)
        self.rough, self.start, self.middle = self.rough[rough], picked(self.start, rough), picked(self.middle, rough)

    @property
    def chosen(self) -> Chosen:
        """The rough blocks, in a form that copies nothing if they are all."""
        return ALL if len(self.rough) == len(self.ladder.start.means) else self.rough

    def half(self, later: bool) -> "Samples":
        background = series((PLACES + (1 if later else -1)) / 2) @ self.smooth
        return Samples(
            self.ladder, self.grid.half(later), self.middle if later else self.start, self.chosen, background
        )

    def between(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The errors by the polynomials alone, and how far off they may be."""
        units = self.ladder.system.error_units(self.grid.steps(places))
        return series(places) @ self.fitted * units, self.misfit * units

    def at(self, steps: np.ndarray) -> np.ndarray:
        """Rough blocks go from the sample before each step by one jump for each binary digit of what is left."""
        grid = self.grid
        places = 2 * (steps - grid.first) / (grid.last - grid.first) - 1
        values = series(places) @ self.smooth
        if len(self.rough) and len(steps):
            states = list(self.walk(self.start, self.chosen))
            for batch in batches(len(steps), self.start):
                reached = self.reached(steps[batch], states)
                values[batch] += self.read(steps[batch], reached, self.chosen).sum(axis=1)
        return values * self.ladder.system.error_units(steps)

    def reached(self, steps: np.ndarray, samples: list[Moments]) -> Moments:
        grid = self.grid
        periods = np.array([(int(step) - grid.first) // grid.period for step in steps], object)
        before = (periods >> grid.height).astype(int)
        states, now = stacked([samples[index] for index in before]), grid.steps()[before]
        for height in range(grid.height):
            jumping = np.flatnonzero(periods >> height & 1)
            if len(jumping):
                jumps = self.level(height).at(now[jumping], self.chosen)
                states.means[jumping], states.covariances[jumping] = jumps.of(picked(states, jumping))
                now[jumping] += self.ladder.length(height)
        return states


def misfits(values: np.ndarray, probes: np.ndarray, grid: Grid) -> np.ndarray:
    """By block, a generous bound on how far its errors stray from their polynomial, anywhere on the grid.

    An oscillation that the samples miss turns by more than a radian in a jump. So its amplitude is at most the surprise
    in one period, times the periods in a jump.
    """
    coefficients = weighted_sums(FIT, values)
    seen = abs(coefficients[-2:]).sum(axis=0) + 10 * abs(weighted_sums(RESIDUALS, values)).max(axis=0)
    rises = series(PLACES[PROBED] + 2 / grid.periods) - series(PLACES[PROBED])
    surprise = abs(probes - values[PROBED] - weighted_sums(rises, coefficients)).max(axis=0)
    beyond_noise = np.maximum(surprise - PROBE_NOISE * abs(values).max(axis=0), 0)
    return seen + beyond_noise * min(2**grid.height, SLOWEST_OSCILLATION)
