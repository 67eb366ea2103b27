"""The exact method for additive noise: cover each octave of steps with 16 propagators from the doubling table.

A Chebyshev polynomial is fitted to each block's errors at those 17 steps. A block that it resolves is *smooth*, and is
read off the polynomial from then on. The others are *rough*: they oscillate or fall fast, and only shorter propagators
tell more about them.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev

from dsgd_transient.engines.exact.blocks import (
    BlockLayout,
    blocks_by_agent,
    blocks_by_mode,
    central_blocks,
    layout_of,
    weights_drift,
)
from dsgd_transient.engines.exact.propagators import (
    ALL,
    Chosen,
    DoublingTable,
    Level,
    Moments,
    System,
    batches,
    picked,
    propagated,
    squares,
    stacked,
    weighted_sums,
)
from dsgd_transient.engines.exact.segments import (
    GaveUpError,
    ListedSegment,
    Segment,
    central_form,
    last_positive,
    own_form,
    side_by_side,
    stage_of,
)
from dsgd_transient.steps import Stages
from dsgd_transient.trials.trial import Trial

MOST_POWERS = 4
MAX_LAG = 8
"""If only propagators 2⁸ times shorter than usual are accurate, the walk would crawl for hours."""
WHOLE_STEPS = 10**10
"""Past this step, what looks rough may be rounding. It is then searched only to a hundred-thousandth of the step."""
LARGE_SIDE = 100
"""From this side of a block on, a curve's 32 steps an octave are not worth their propagators where the errors are
rough."""

INTERVALS = 16
DEGREE = 12
FIT_TOLERANCE = 1e-9
"""On the misfit of the smooth blocks together, relative to the errors. Their true error is far smaller."""
PROBED = [0, INTERVALS // 2, INTERVALS]
"""The samples from which one more period is taken, to reveal an oscillation that the propagators are in step with."""
PROBE_NOISE = 1e-10
SLOWEST_OSCILLATION = 10**5
"""In periods per radian. EDAS has that on a ring of 400,000."""

EXCESS_PLACES = chebyshev.chebpts1(2 * DEGREE + 1)
EXCESS_FIT = np.linalg.inv(chebyshev.chebvander(EXCESS_PLACES, 2 * DEGREE))
PLACES = np.linspace(-1, 1, INTERVALS + 1)
FIT = np.linalg.pinv(chebyshev.chebvander(PLACES, DEGREE))
RESIDUALS = np.eye(INTERVALS + 1) - chebyshev.chebvander(PLACES, DEGREE) @ FIT


def squaring_segments(trial: Trial) -> Iterator[Segment]:
    """The errors from step 0 on: a few periods one step at a time, and then an octave a segment."""
    tables = [DoublingTable(system) for system in systems(trial)]
    k, states = 0, [table.start for table in tables]
    while True:
        if grid := longest_grid(tables, k):
            nothing = np.zeros((INTERVALS + 1, 3))
            both = [Samples(table, grid, state, ALL, nothing) for table, state in zip(tables, states, strict=True)]
            k, states = grid.last, [samples.end for samples in both]
            yield SampledSegment(*both)
        else:
            errors, states = zip(
                *(stepped(each.system, k, state) for each, state in zip(tables, states, strict=True)), strict=True
            )
            segment = ListedSegment(k, tables[0].system.period, side_by_side(*errors))
            k = segment.last + segment.period
            yield segment


def systems(trial: Trial) -> tuple[System, System]:
    """The recursion of the trial's rule, and that of centralized SGD."""
    own, central = own_form(trial), central_form(trial)
    blocks = blocks_by_mode(trial, own) if layout_of(trial) is BlockLayout.MODES else blocks_by_agent(trial, own)
    shared = trial.schedule, trial.network.n, trial.metric
    return System(own, blocks, *shared), System(central, central_blocks(trial, central), *shared)


def longest_grid(tables: list[DoublingTable], k: int) -> Grid | None:
    """The longest that at most doubles the steps since the last breakpoint, ends before the next, and is accurate."""
    system = tables[0].system
    began, ends = stage_of(system.schedule, k)
    strides = int(min(k - began, ends - k - system.period)) // (INTERVALS * system.period)
    if k < system.blocks.settling:
        return None
    level_numbers = range(max(strides, 0).bit_length())
    for level_number in reversed(level_numbers[-MAX_LAG:]):
        reach = float(k), float(k + (INTERVALS * 2**level_number + 1) * system.period)
        if all(table.level(level_number, *reach).accurate for table in tables):
            return Grid(k, level_number, system.period, reach)
    if len(level_numbers) > MAX_LAG and k > 2 * system.blocks.settling:
        raise GaveUpError(k, "rounding errors swamp this rule on these weights")
    return None


def stepped(system: System, first: int, state: Moments) -> tuple[np.ndarray, Moments]:
    """Take `INTERVALS` periods one step at a time. Return each period's mean errors, and the moments after them."""
    steps, blocks, errors = np.arange(first, first + INTERVALS * system.period, dtype=float), system.blocks, []
    for batch in batches(len(steps), state):
        states = []
        for k in steps[batch]:
            update = next(blocks.early_updates) if k < blocks.settling else blocks.updates[int(k) % system.period]
            propagator = system.step(np.array([k]), update)
            states.append(state)
            state = propagated(propagator.transition[0], propagator.shift[0], propagator.noise[0], state)
        errors.append(system.errors(steps[batch], squares(stacked(states), system.parts), ALL).sum(axis=1))
    return np.concatenate(errors).reshape(INTERVALS, system.period, -1).mean(axis=1), state


@dataclass(frozen=True)
class Grid:
    """`INTERVALS` propagators of 2^`level_number` periods each, from step `first`."""

    first: int
    level_number: int
    period: int
    reach: tuple[float, float]
    """The steps for which the doubling table's levels are asked: the same for all parts of a segment, so that they are
    kept."""

    @property
    def periods(self) -> int:
        return INTERVALS * 2**self.level_number

    @property
    def last(self) -> int:
        return self.first + self.periods * self.period

    def steps(self, places: np.ndarray = PLACES) -> np.ndarray:
        return self.first + (places + 1) / 2 * float(self.last - self.first)

    def half(self, later: bool) -> Grid:
        return Grid(
            (self.first + self.last) // 2 if later else self.first, self.level_number - 1, self.period, self.reach
        )


class SampledSegment(Segment):
    """The samples of the algorithm and of centralized SGD on one grid."""

    def __init__(self, own: Samples, central: Samples) -> None:
        self.own, self.central, self.grid = own, central, own.grid
        self.first, self.last, self.steps = self.grid.first, self.grid.last, self.grid.steps()
        self.errors = side_by_side(own.errors, central.errors)

    def at(self, steps: np.ndarray) -> np.ndarray:
        return side_by_side(self.own.at(steps), self.central.at(steps))

    def recorded(self, recorded_steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if len(self.own.rough) and self.own.start.means.shape[1] >= LARGE_SIDE:
            return self.steps[1:], self.errors[1:]
        return super().recorded(recorded_steps)

    def last_above(self, weights: np.ndarray) -> int | None:
        """Halve the segment, the later half first, wherever the polynomials and their misfits leave a possible
        crossing."""
        grid = self.grid
        if grid.level_number == 0:
            return ListedSegment(self.first, grid.period, self.errors).last_above(weights)
        fitted, misfit = map(side_by_side, self.own.between(EXCESS_PLACES), self.central.between(EXCESS_PLACES))
        error_bound = misfit @ abs(weights)
        point = last_positive(EXCESS_FIT @ (fitted @ weights + error_bound), grid.periods)
        narrow = self.first > WHOLE_STEPS and self.last - self.first < 1e-5 * self.first
        if point is None or narrow or not error_bound.any():
            return None if point is None else self.first + point * grid.period
        for later in (True, False)[point < grid.periods // 2 :]:
            above = SampledSegment(self.own.half(later), self.central.half(later)).last_above(weights)
            if above is not None:
                return above
        return None


def series(places: np.ndarray) -> np.ndarray:
    """Chebyshev's polynomials, by place in [−1, 1] and degree. A place just past 1 is allowed."""
    return np.cos(np.arccos(places[:, None] + 0j) * np.arange(DEGREE + 1)).real


class Samples:
    """One system's errors on a grid, and its polynomials between. Those are in `error_units`, with U, V and e last."""

    def __init__(
        self, table: DoublingTable, grid: Grid, start: Moments, chosen: Chosen, background: np.ndarray
    ) -> None:
        """Follow the `chosen` blocks from `start`. `background` holds the other blocks' errors at the grid's steps."""
        self.table, self.grid = table, grid
        self.rough = np.arange(len(table.start.means))[chosen]
        self.smooth = self.fitted = FIT @ background
        self.misfit, totals = np.zeros(3), background
        self.start = self.middle = self.end = start
        if len(self.rough):
            values, probes = self.sample(start, chosen)
            totals = background + values.sum(axis=1)
            self.split_smooth_from_rough(values, misfits(values, probes, grid), totals)
        self.errors = totals * table.system.error_units(grid.steps())

    def level(self, level_number: int) -> Level:
        return self.table.level(level_number, *self.grid.reach)

    def walk(self, state: Moments, chosen: Chosen) -> Iterator[Moments]:
        """The moments at each of the grid's steps."""
        yield state
        level, steps = self.level(self.grid.level_number), self.grid.steps()[:-1]
        for batch in batches(INTERVALS, state):
            propagators = level.at(steps[batch], chosen)
            for propagator in zip(propagators.transition, propagators.shift, propagators.noise, strict=True):
                state = propagated(*propagator, state)
                yield state

    def read(self, steps: np.ndarray, states: Moments, chosen: Chosen) -> np.ndarray:
        """Each chosen block's errors, by step."""
        system = self.table.system
        squares = self.level(0).squares(steps, states, chosen, system.parts)
        return system.errors(steps, squares, chosen) / system.error_units(steps)[:, None]

    def sample(self, start: Moments, chosen: Chosen) -> tuple[np.ndarray, np.ndarray]:
        """The errors at the grid's steps, and one period after the probed ones."""
        steps, states = self.grid.steps(), list(self.walk(start, chosen))
        values = [self.read(steps[batch], stacked(states[batch]), chosen) for batch in batches(len(steps), start)]
        self.start, self.middle, self.end = probed = [states[index] for index in PROBED]
        later = self.level(0).at(steps[PROBED], chosen).of(stacked(probed))
        return np.concatenate(values), self.read(steps[PROBED] + self.grid.period, later, chosen)

    def split_smooth_from_rough(self, values: np.ndarray, misfits: np.ndarray, totals: np.ndarray) -> None:
        """Count the best-fitting blocks as smooth, as far as the tolerance goes."""
        units = self.table.system.error_units(self.grid.steps()[-1:])[0]
        scale = abs(totals).min(axis=0) + np.finfo(float).tiny
        # Without a floor, a disagreement that is zero but for rounding would never count as resolved.
        scale[1] += 1e-6 * scale[0] * units[0] / units[1]
        shares = (misfits / scale).max(axis=1)
        order = shares.argsort()
        rough = np.sort(order[~(shares[order].cumsum() <= FIT_TOLERANCE)])
        self.fitted, self.misfit = FIT @ totals, misfits[rough].sum(axis=0)
        self.smooth = self.fitted - FIT @ values[:, rough].sum(axis=1)
        self.rough, self.start, self.middle = self.rough[rough], picked(self.start, rough), picked(self.middle, rough)

    @property
    def chosen(self) -> Chosen:
        """The rough blocks, in a form that copies nothing if they are all."""
        return ALL if len(self.rough) == len(self.table.start.means) else self.rough

    def half(self, later: bool) -> Samples:
        background = series((PLACES + (1 if later else -1)) / 2) @ self.smooth
        return Samples(self.table, self.grid.half(later), self.middle if later else self.start, self.chosen, background)

    def between(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The errors by the polynomials alone, and how far off they may be."""
        units = self.table.system.error_units(self.grid.steps(places))
        return series(places) @ self.fitted * units, self.misfit * units

    def at(self, steps: np.ndarray) -> np.ndarray:
        """Rough blocks go from the sample before each step by one propagator for each binary digit of what is left."""
        grid = self.grid
        places = 2 * (steps - grid.first) / (grid.last - grid.first) - 1
        values = series(places) @ self.smooth
        if len(self.rough) and len(steps):
            states = list(self.walk(self.start, self.chosen))
            for batch in batches(len(steps), self.start):
                reached = self.reached(steps[batch], states)
                values[batch] += self.read(steps[batch], reached, self.chosen).sum(axis=1)
        return values * self.table.system.error_units(steps)

    def reached(self, steps: np.ndarray, samples: list[Moments]) -> Moments:
        grid = self.grid
        periods = np.array([(int(step) - grid.first) // grid.period for step in steps], object)
        before = (periods >> grid.level_number).astype(int)
        states, now = stacked([samples[index] for index in before]), grid.steps()[before]
        for level_number in range(grid.level_number):
            advancing = np.flatnonzero(periods >> level_number & 1)
            if len(advancing):
                propagators = self.level(level_number).at(now[advancing], self.chosen)
                states.means[advancing], states.covariances[advancing] = propagators.of(picked(states, advancing))
                now[advancing] += self.table.length(level_number)
        return states


def misfits(values: np.ndarray, probes: np.ndarray, grid: Grid) -> np.ndarray:
    """By block, a generous bound on how far its errors stray from their polynomial, anywhere on the grid.

    An oscillation that the samples miss turns by more than a radian in a propagator. So its amplitude is at most the
    surprise in one period, times the periods in a propagator.
    """
    coefficients = weighted_sums(FIT, values)
    seen = abs(coefficients[-2:]).sum(axis=0) + 10 * abs(weighted_sums(RESIDUALS, values)).max(axis=0)
    rises = series(PLACES[PROBED] + 2 / grid.periods) - series(PLACES[PROBED])
    surprise = abs(probes - values[PROBED] - weighted_sums(rises, coefficients)).max(axis=0)
    beyond_noise = np.maximum(surprise - PROBE_NOISE * abs(values).max(axis=0), 0)
    return seen + beyond_noise * min(2**grid.level_number, SLOWEST_OSCILLATION)


def by_matrix_powers(trial: Trial, steps: np.ndarray) -> np.ndarray | None:
    """Under a constant step, the errors at a few steps: one propagator for each binary digit. None if it cannot be."""
    if len(steps) > MOST_POWERS or not isinstance(trial.schedule, Stages) or trial.schedule.breakpoints:
        return None
    if weights_drift(trial):
        return None
    errors = []
    for system in systems(trial):
        first_period, readout = DoublingTable(system).one_period(np.zeros(1))
        periods = np.array([int(step) // system.period for step in steps], object)
        states, propagator = stacked([system.start()] * len(steps)), first_period
        while periods.any():
            if len(odd := np.flatnonzero(periods & 1)):
                moved = propagator.of(picked(states, odd))
                states = Moments(*(each.astype(new.dtype, copy=False) for each, new in zip(states, moved, strict=True)))
                states.means[odd], states.covariances[odd] = moved
            periods, propagator = periods >> 1, propagator.then(propagator)
        by_part = readout.of(states) if readout else squares(states, system.parts)
        errors.append(system.errors(steps, by_part, ALL).sum(axis=1))
    return side_by_side(*errors)
