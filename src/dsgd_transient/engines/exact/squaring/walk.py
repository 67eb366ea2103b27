"""Cover the steps from 0 on: a few one by one, and then an octave at a time."""

from collections.abc import Iterator

import numpy as np
from numpy.polynomial import chebyshev

from dsgd_transient.engines.exact.forms import central_form, own_form
from dsgd_transient.engines.exact.pieces import GaveUpError, Listed, Piece, last_positive, side_by_side, stage_of
from dsgd_transient.engines.exact.sizes import Blocking, layout_of
from dsgd_transient.engines.exact.squaring.agents import blocks_by_agent
from dsgd_transient.engines.exact.squaring.jumps import Moments, batches, carried, squares, stacked
from dsgd_transient.engines.exact.squaring.ladder import ALL, Ladder
from dsgd_transient.engines.exact.squaring.modes import blocks_by_mode, central_blocks
from dsgd_transient.engines.exact.squaring.samples import DEGREE, JUMPS, Grid, Samples
from dsgd_transient.engines.exact.squaring.system import System
from dsgd_transient.model.trial import Trial

EXCESS_PLACES = chebyshev.chebpts1(2 * DEGREE + 1)
EXCESS_FIT = np.linalg.inv(chebyshev.chebvander(EXCESS_PLACES, 2 * DEGREE))
MAX_LAG = 8
"""If only jumps 2⁸ times shorter than usual are accurate, the walk would crawl for hours."""
WHOLE_STEPS = 10**10
"""Past this step, what looks rough may be rounding. It is then searched only to a hundred-thousandth of the step."""
LARGE_SIDE = 100
"""From this side of a block on, a curve's 32 steps an octave are not worth their jumps where the errors are rough."""


class PairedPiece(Piece):
    """The samples of the algorithm and of centralized SGD on one grid."""

    def __init__(self, own: Samples, central: Samples) -> None:
        self.own, self.central, self.grid = own, central, own.grid
        self.first, self.last, self.steps = self.grid.first, self.grid.last, self.grid.steps()
        self.errors = side_by_side(own.errors, central.errors)

    def at(self, steps: np.ndarray) -> np.ndarray:
        return side_by_side(self.own.at(steps), self.central.at(steps))

    def recorded(self, marks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if len(self.own.rough) and self.own.start.means.shape[1] >= LARGE_SIDE:
            return self.steps[1:], self.errors[1:]
        return super().recorded(marks)

    def last_above(self, weights: np.ndarray) -> int | None:
        """Halve the stretch, the later half first, wherever the polynomials and their misfits leave a doubt."""
        grid = self.grid
        if grid.height == 0:
            return Listed(self.first, grid.period, self.errors).last_above(weights)
        fitted, misfit = map(side_by_side, self.own.between(EXCESS_PLACES), self.central.between(EXCESS_PLACES))
        doubt = misfit @ abs(weights)
        point = last_positive(EXCESS_FIT @ (fitted @ weights + doubt), grid.periods)
        narrow = self.first > WHOLE_STEPS and self.last - self.first < 1e-5 * self.first
        if point is None or narrow or not doubt.any():
            return None if point is None else self.first + point * grid.period
        for later in (True, False)[point < grid.periods // 2 :]:
            above = PairedPiece(self.own.half(later), self.central.half(later)).last_above(weights)
            if above is not None:
                return above
        return None


def systems(trial: Trial) -> tuple[System, System]:
    """The trial's own, and centralized SGD's."""
    own, central, n = own_form(trial), central_form(trial), trial.network.n
    blocks = blocks_by_mode(trial, own) if layout_of(trial) is Blocking.MODES else blocks_by_agent(trial, own)
    return System(own, blocks, trial.schedule, n), System(central, central_blocks(trial, central), trial.schedule, n)


def stretches(trial: Trial) -> Iterator[Piece]:
    ladders = [Ladder(system) for system in systems(trial)]
    k, states = 0, [ladder.start for ladder in ladders]
    while True:
        if grid := longest_grid(ladders, k):
            nothing = np.zeros((JUMPS + 1, 3))
            both = [Samples(ladder, grid, state, ALL, nothing) for ladder, state in zip(ladders, states, strict=True)]
            k, states = grid.last, [samples.end for samples in both]
            yield PairedPiece(*both)
        else:
            errors, states = zip(
                *(stepped(each.system, k, state) for each, state in zip(ladders, states, strict=True)), strict=True
            )
            piece = Listed(k, ladders[0].system.period, side_by_side(*errors))
            k = piece.last + piece.period
            yield piece


def longest_grid(ladders: list[Ladder], k: int) -> Grid | None:
    """The longest that at most doubles the steps since the last breakpoint, ends before the next, and is accurate."""
    system = ladders[0].system
    began, ends = stage_of(system.schedule, k)
    strides = int(min(k - began, ends - k - system.period)) // (JUMPS * system.period)
    if k < system.blocks.settling:
        return None
    heights = range(max(strides, 0).bit_length())
    for height in reversed(heights[-MAX_LAG:]):
        reach = float(k), float(k + (JUMPS * 2**height + 1) * system.period)
        if all(ladder.level(height, *reach).accurate for ladder in ladders):
            return Grid(k, height, system.period, reach)
    if len(heights) > MAX_LAG and k > 2 * system.blocks.settling:
        raise GaveUpError(k, "rounding errors swamp this rule on these weights")
    return None


def stepped(system: System, first: int, state: Moments) -> tuple[np.ndarray, Moments]:
    """Take `JUMPS` periods one step at a time. Return each period's mean errors, and the moments after them."""
    steps, blocks, errors = np.arange(first, first + JUMPS * system.period, dtype=float), system.blocks, []
    for batch in batches(len(steps), state):
        states = []
        for k in steps[batch]:
            update = next(blocks.early_updates) if k < blocks.settling else blocks.updates[int(k) % system.period]
            jump = system.step(np.array([k]), update)
            states.append(state)
            state = carried(jump.carry[0], jump.push[0], jump.noise[0], state)
        errors.append(system.errors(steps[batch], squares(stacked(states), system.parts), ALL).sum(axis=1))
    return np.concatenate(errors).reshape(JUMPS, system.period, -1).mean(axis=1), state
