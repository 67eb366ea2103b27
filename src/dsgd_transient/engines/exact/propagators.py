"""Propagators, which take the moments across many steps at once, and the doubling table that builds them.

m steps from step k act on a block's mean and covariance as an affine map J_m(k). Composing two gives repeated squaring:
J_2m(k) is J_m(k), followed by J_m(k + m). With a constant step that is a matrix power. With α = scale/(k + offset), J_m
depends on k, but smoothly in u = 1/(k + offset), so it is tabulated at Chebyshev nodes in u and interpolated.
60 doublings thus reach step 10¹⁸.

Arrays run over (…, block, row, column). A block's mean has a column for each coordinate that behaves differently.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from dsgd_transient.algorithms.linear import LinearForm
from dsgd_transient.engines.exact.blocks import (
    Blocks,
    StepMatrices,
    product,
)
from dsgd_transient.engines.exact.segments import stage_of
from dsgd_transient.steps import Decaying, Schedule
from dsgd_transient.trials.metrics import Metric

BATCH_BYTES = 2**25
"""Small blocks are handled many at a time, for speed, and large ones singly, for memory."""


ERROR_ORDERS = np.array([1, 2, 1])
"""Late in a run, U, V and the metric's e go as these powers of α."""

TABLE_TOLERANCE = 1e-10
"""On a table's highest Chebyshev coefficient. The error in its values is about thirty times smaller."""
KEPT_BYTES = 9 * 10**8

Chosen = np.ndarray | slice
"""Some of a system's blocks."""
ALL = slice(None)

UNBOUNDED_NODES, OCTAVE_NODES = 10, 15
FAR = 1e60
"""This step stands for infinity. No propagator moves it, so it is a node of every level, and is never interpolated."""


class Moments(NamedTuple):
    """Of each block's state: means (block, row, column), and covariances (block, row, row)."""

    means: np.ndarray
    covariances: np.ndarray


class Propagator(NamedTuple):
    """The map m ↦ P m + `shift`, C ↦ P C Pᴴ + `noise`.

    It holds `change` = P − I, since P itself would round an eigenvalue of 1 − 10⁻²⁰ to 1.
    """

    change: np.ndarray
    shift: np.ndarray
    noise: np.ndarray

    @property
    def transition(self) -> np.ndarray:
        return self.change + np.eye(self.change.shape[-1])

    def of(self, moments: Moments) -> Moments:
        return propagated(self.transition, self.shift, self.noise, moments)

    def then(self, later: Propagator) -> Propagator:
        """This map, followed by a later one."""
        change = self.change + later.change + product(later.change, self.change)
        return Propagator(change, *later.of(Moments(self.shift, self.noise)))


def propagated(transition: np.ndarray, shift: np.ndarray, noise: np.ndarray, moments: Moments) -> Moments:
    covariances = product(product(transition, moments.covariances), adjoint(transition))
    return Moments(product(transition, moments.means) + shift, covariances + noise)


@dataclass(frozen=True)
class System:
    """A rule's blocks under a schedule: the propagator of one step, and the errors that a state has.

    With a decaying step, each component of the state is carried in units of the power of α that drives it. A propagator
    then has a limit as α vanishes, and interpolating it keeps its relative accuracy however small α gets.
    """

    form: LinearForm
    blocks: Blocks
    schedule: Schedule
    n: int
    metric: Metric

    @property
    def period(self) -> int:
        return len(self.blocks.updates)

    @cached_property
    def parts(self) -> np.ndarray:
        """By block, the weights of x's rows in n·U and in V; and in n·e, if the rows' curvatures differ."""
        consensus, curvatures = self.blocks.consensus, self.blocks.curvatures
        weighted = [consensus * self.metric.weights(curvatures)] if curvatures.shape[1] > 1 else []
        return 1.0 * np.stack([consensus, ~consensus, *weighted], axis=1)

    @cached_property
    def orders(self) -> np.ndarray:
        """For each row of the state, the least power of α on any path to it from the noise or a shift."""
        size, powers = self.form.size, self.form.powers
        rows = self.blocks.consensus.shape[1]
        if not isinstance(self.schedule, Decaying):
            return np.zeros(size * rows)
        links, orders = np.full((size, size), np.inf), np.full(size, np.inf)
        for update in {id(update): update for update in self.blocks.updates}.values():
            for power, change, shift, gain in zip(powers, *update, strict=True):
                driven = (shift.any(axis=(0, 2)) | gain.any(axis=(0, 2))).reshape(size, rows).any(axis=1)
                linked = change.any(axis=0).reshape(size, rows, size, rows).any(axis=(1, 3))
                orders[driven], links[linked] = np.minimum(orders[driven], power), np.minimum(links[linked], power)
        for _ in range(size):
            orders = np.minimum(orders, (links + orders).min(axis=1))
        reached = np.isfinite(orders)
        return np.where(reached, orders, orders[reached].max(initial=0)).repeat(rows)

    def start(self) -> Moments:
        forcing, form = self.blocks.forcing, self.form
        memory = (form.start[c] * forcing.start + form.constant_start[c] * forcing.ones for c in range(1, form.size))
        means = np.concatenate([forcing.error, *memory], axis=1) / (self.schedule.at(0) ** self.orders)[:, None]
        return Moments(means, np.zeros((*means.shape[:2], means.shape[1]), self.blocks.updates[0].change.dtype))

    def step(self, steps: np.ndarray, update: StepMatrices) -> Propagator:
        """The propagator from each of `steps` to the next."""
        sizes = self.schedule.at(steps)[:, None]
        change, shift, gain = (weighted_sums(sizes**self.form.powers, part) for part in update)
        if isinstance(self.schedule, Decaying):
            shrinking = self.schedule.power * np.log1p(1 / (steps + self.schedule.offset))
            growth = np.expm1(np.outer(shrinking, self.orders))[:, None, :, None]
            units = (sizes**self.orders)[:, None, :, None]
            into_next = (1 + growth) / units
            change = change * into_next * units.mT + growth * np.eye(len(self.orders))
            shift, gain = shift * into_next, gain * into_next
        return Propagator(change, shift, self.blocks.variances[:, None, None] * product(gain, adjoint(gain)))

    def square_unit(self, steps: np.ndarray) -> np.ndarray:
        """The unit in which the squares of x − x* are carried."""
        return self.schedule.at(steps) ** (2 * self.orders[0])

    def errors(self, steps: np.ndarray, squares: np.ndarray, chosen: np.ndarray | slice) -> np.ndarray:
        """The `chosen` blocks' shares of U, V and the metric's e, by step, from their `parts` of the squares."""
        mean_error, consensus_error = squares[..., 0] / self.n, squares[..., 1]
        if squares.shape[-1] > 2:
            point_error = squares[..., 2] / self.n
        else:
            point_error = self.metric.weights(self.blocks.curvatures[chosen, 0]) * mean_error
        return np.stack([mean_error, consensus_error, point_error], axis=-1) * self.square_unit(steps)[:, None, None]

    def error_units(self, steps: np.ndarray) -> np.ndarray:
        """Units in which the errors are nearly constant late in a run, by step."""
        if isinstance(self.schedule, Decaying):
            return self.schedule.at(steps)[:, None] ** ERROR_ORDERS
        return np.ones((len(steps), len(ERROR_ORDERS)))


class DoublingTable:
    """The propagators over 1, 2, 4, … periods. Level j + 1 is level j, twice in a row.

    Levels are built when they are asked for, and kept as far as memory allows. For α = scale/(k + offset) a propagator
    is smooth in u down to u = 0. One window then serves all later steps, and each octave costs one doubling. Where that
    is inaccurate, because scale·L is large or α is no polynomial in u, the upper levels are tabulated over one octave,
    and built again for the next.
    """

    def __init__(self, system: System) -> None:
        self.system, self.start = system, system.start()
        self.levels: dict[int, Level] = {}
        self.accurate_from: dict[int, float] = {}

    def level(self, level_number: int, first: float, last: float) -> Level:
        """The propagator over 2^`level_number` periods, for starts from step `first` to step `last`."""
        if level_number in self.levels and self.levels[level_number].window.covers(first, last):
            return self.levels[level_number]
        self.levels.pop(level_number, None)
        near = octave_window(self.system.schedule, first, last)
        lower = self.level(level_number - 1, first, near.last + self.length(level_number - 1)) if level_number else None
        level = self.unbounded(level_number, lower, first) or self.built(level_number, lower, near)
        self.keep(level_number, level)
        return level

    def unbounded(self, level_number: int, lower: Level | None, first: float) -> Level | None:
        """One table for all the steps from `first` on, if that is accurate."""
        schedule, whole_powers = self.system.schedule, not (self.system.form.powers % 1).any()
        if not (isinstance(schedule, Decaying) and schedule.power == 1 and whole_powers):
            return None
        if lower and lower.window.last < math.inf:
            return None
        level = self.built(
            level_number, lower, unbounded_window(schedule, first, self.accurate_from.get(level_number, first))
        )
        if not level.accurate:
            return None
        self.accurate_from.setdefault(level_number, first)
        return level

    def length(self, level_number: int) -> float:
        return self.system.period * 2.0**level_number

    def built(self, level_number: int, lower: Level | None, window: Window) -> Level:
        """Tabulate a level at the window's nodes, by composing the level below with itself."""
        nodes = [window.nodes[batch] for batch in batches(len(window.nodes), self.start)]
        if lower is None:
            propagators, readouts = zip(*map(self.one_period, nodes), strict=True)
            propagator, readout = joined(list(propagators)), joined(list(readouts)) if self.system.period > 1 else None
            return Level(window, propagator, self.is_accurate(window, propagator), readout)
        propagator = joined([lower.at(steps).then(lower.at(steps + self.length(level_number - 1))) for steps in nodes])
        return Level(window, propagator, lower.accurate and self.is_accurate(window, propagator))

    def one_period(self, steps: np.ndarray) -> tuple[Propagator, Readout | None]:
        """The lowest level: the period's steps in turn, and the readout of the errors' mean over them."""
        system = self.system
        propagator = system.step(steps, system.blocks.updates[0])
        if system.period == 1:
            return propagator, None
        total = Readout.after(Propagator(*map(np.zeros_like, propagator)), system.parts)
        for phase in range(1, system.period):
            units = system.square_unit(steps + phase) / system.square_unit(steps)
            for sums, terms in zip(total, Readout.after(propagator, system.parts), strict=True):
                sums += (units * terms.T).T
            propagator = propagator.then(system.step(steps + phase, system.blocks.updates[phase]))
        return propagator, Readout(*(sums / system.period for sums in total))

    def is_accurate(self, window: Window, propagator: Propagator) -> bool:
        """Whether, in every block, the highest coefficient is negligible beside the values."""
        # A mode that an exchange erases keeps only rounding errors of its noise, and they are not smooth.
        for values, floor in ((propagator.change, 0.0), (propagator.noise, 1e-3 * self.system.blocks.variances)):
            highest = abs(weighted_sums(window.highest_coefficient[None], values)[0]).max(axis=(-2, -1))
            if (highest > TABLE_TOLERANCE * (abs(values[-1]).max(axis=(-2, -1)) + floor)).any():
                return False
        return True

    def keep(self, level_number: int, level: Level) -> None:
        """The lowest level always stays. Of the others, those farthest from the one in use go first."""
        self.levels[level_number] = level
        while len(self.levels) > 3 and sum(each.size for each in self.levels.values()) > KEPT_BYTES:
            del self.levels[max(self.levels.keys() - {0}, key=lambda other: abs(other - level_number))]


@dataclass(frozen=True)
class Level:
    """One propagator as a function of its first step, through its values at the nodes of a window."""

    window: Window
    propagator: Propagator
    accurate: bool
    readout: Readout | None = None
    """For the lowest level, on a periodic network."""

    @cached_property
    def size(self) -> int:
        """In bytes."""
        return sum(array.nbytes for array in self.propagator)

    def at(self, steps: np.ndarray, chosen: Chosen = ALL) -> Propagator:
        return interpolated(self.window, self.propagator, steps, chosen)

    def squares(self, steps: np.ndarray, states: Moments, chosen: Chosen, parts: np.ndarray) -> np.ndarray:
        if self.readout is None:
            return squares(states, parts[chosen])
        return interpolated(self.window, self.readout, steps, chosen).of(states)


class Readout(NamedTuple):
    """The squares of x − x*, averaged over the period to come, as a function of the state z at its start.

    They are E[zᴴ·`quadratic`·z + 2 Re `linear`ᴴz] + `constant`. An axis after the block's has the consensus part of the
    squares, and the rest.
    """

    quadratic: np.ndarray
    linear: np.ndarray
    constant: np.ndarray

    @classmethod
    def after(cls, propagator: Propagator, parts: np.ndarray) -> Readout:
        """The squares at the end of a propagator. `parts` weighs the rows of x that belong to each part."""
        rows = parts.shape[-1]
        transition, shift = propagator.transition[..., None, :rows, :], propagator.shift[..., None, :rows, :]
        weighted = adjoint(parts[..., None] * transition)
        constant = squares(Moments(propagator.shift, propagator.noise), parts)
        return cls(product(weighted, transition), product(weighted, shift), constant)

    def of(self, moments: Moments) -> np.ndarray:
        means = moments.means
        second_moments = moments.covariances + product(means, adjoint(means))
        return inner(self.quadratic, second_moments) + 2 * inner(self.linear, means) + self.constant


Arrays = TypeVar("Arrays", Moments, Propagator, Readout)


def squares(moments: Moments, parts: np.ndarray) -> np.ndarray:
    """E|x − x*|², by block and part."""
    rows = parts.shape[-1]
    variances = moments.covariances.diagonal(axis1=-2, axis2=-1)[..., :rows].real
    by_row = variances + (abs(moments.means[..., :rows, :]) ** 2).sum(axis=-1)
    return by_row * parts[..., 0] if rows == 1 else np.einsum("...br,bpr->...bp", by_row, parts)


def inner(forms: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.einsum("...pij,...ij->...p", forms.conj(), values).real


def adjoint(matrices: np.ndarray) -> np.ndarray:
    return matrices.mT.conj()


def picked(arrays: Arrays, index: Any) -> Arrays:
    """Index each of the arrays alike."""
    return type(arrays)(*(array[index] for array in arrays))


def joined(batches: list[Arrays]) -> Arrays:
    return batches[0] if len(batches) == 1 else type(batches[0])(*map(np.concatenate, zip(*batches, strict=True)))


def stacked(states: list[Moments]) -> Moments:
    return Moments(*map(np.array, zip(*states, strict=True)))


def batches(count: int, like: Moments) -> Iterator[slice]:
    """Split `count` items, each about as large as the moments `like`."""
    size = max(1, BATCH_BYTES // sum(array.nbytes for array in like))
    return (slice(first, first + size) for first in range(0, count, size))


def weighted_sums(weights: np.ndarray, arrays: np.ndarray) -> np.ndarray:
    """For each row of `weights`, its sum over the first axis of `arrays`."""
    return (weights @ arrays.reshape(len(arrays), -1)).reshape(len(weights), *arrays.shape[1:])


def interpolated(window: Window, tabulated: Arrays, steps: np.ndarray, chosen: Chosen) -> Arrays:
    weights = window.weights(steps)
    return type(tabulated)(*(weighted_sums(weights, array) for array in picked(tabulated, (ALL, chosen))))


@dataclass(frozen=True)
class ConstantWindow:
    """With a constant step a propagator is the same wherever it starts, so one node is enough."""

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
class ChebyshevWindow:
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


Window = ConstantWindow | ChebyshevWindow


@cache
def chebyshev_points(count: int) -> tuple[np.ndarray, np.ndarray]:
    """The points of the second kind on [0, 1], and their barycentric weights."""
    weights = (-1.0) ** np.arange(count)
    weights[[0, -1]] /= 2
    return np.sin(np.linspace(0, np.pi / 2, count)) ** 2, weights


def unbounded_window(schedule: Decaying, first: float, accurate_from: float) -> ChebyshevWindow:
    """From `first` on, for a propagator that a table of full size has held from an earlier step on.

    That table's coefficients fell about 13-fold a degree. A narrower window multiplies that, and needs fewer nodes.
    """
    fall = 13 * max((first + schedule.offset) / (accurate_from + schedule.offset), 1)
    return ChebyshevWindow(first, math.inf, schedule.offset, min(2 + math.ceil(10 / math.log10(fall)), UNBOUNDED_NODES))


def octave_window(schedule: Schedule, first: float, last: float) -> Window:
    """The stage of `first`; or from `first` to `last`, and over an octave of k + offset at least."""
    if isinstance(schedule, Decaying):
        return ChebyshevWindow(first, max(last, 2 * first + schedule.offset), schedule.offset, OCTAVE_NODES)
    return ConstantWindow(*stage_of(schedule, first))
