"""One step of a linear rule under additive noise, in either layout, as a jump."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dsgd_transient.algorithms.linear import LinearForm
from dsgd_transient.engines.exact.squaring.jumps import Jump, Moments, adjoint, product
from dsgd_transient.engines.exact.squaring.sources import Sources
from dsgd_transient.model.schedules import Decaying, Schedule

ERROR_ORDERS = np.array([1, 2, 1])
"""Late in a run, U, V and the objective go as these powers of α."""


class Update(NamedTuple):
    """z⁺ − z = `change`·z + `push` + `gain`·noise, each by power of α, and then by block."""

    change: np.ndarray
    push: np.ndarray
    gain: np.ndarray

    @classmethod
    def closing(cls, matrices: np.ndarray, hessians: np.ndarray, sources: Sources) -> "Update":
        """Feed the gradient H(x − x*) + bias into a rule's `matrices`, whose last columns take the gradient."""
        rows = hessians.shape[-1]
        own, gain = matrices[..., :-rows], matrices[..., -rows:]
        from_x = own[..., :rows] + product(gain, hessians)
        from_memory = np.broadcast_to(own[..., rows:], (*from_x.shape[:-1], own.shape[-1] - rows))
        push = product(gain, sources.bias) + product(own[..., :rows], sources.optimum)
        return cls(np.concatenate([from_x, from_memory], axis=-1), push, gain)


@dataclass(frozen=True)
class Blocks:
    """A trial's independent parts. Each has one curvature, and one or more rows for each component of the state."""

    sources: Sources
    curvatures: np.ndarray
    variances: np.ndarray
    consensus: np.ndarray
    """By block and row of x, whether it is the consensus."""
    updates: list[Update]
    """One for each phase of the period."""
    settling: int = 0
    early_updates: Iterator[Update] = field(default_factory=lambda: iter(()))
    """Push-sum's weights take `settling` steps to become periodic. Until then each step has an update of its own."""


@dataclass(frozen=True)
class System:
    """With a decaying step, each component of the state is carried in units of the power of α at which it is driven.

    Then a jump has a limit as α vanishes, and interpolating it keeps its relative accuracy however small α gets.
    """

    form: LinearForm
    blocks: Blocks
    schedule: Schedule
    n: int

    @property
    def period(self) -> int:
        return len(self.blocks.updates)

    @cached_property
    def parts(self) -> np.ndarray:
        """By block, the rows of x that are the consensus, and those that are not."""
        return 1.0 * np.stack([self.blocks.consensus, ~self.blocks.consensus], axis=1)

    @cached_property
    def orders(self) -> np.ndarray:
        """For each row of the state, the least power of α on any path to it from the noise or a push."""
        size, powers = self.form.size, self.form.powers
        rows = self.blocks.consensus.shape[1]
        if not isinstance(self.schedule, Decaying):
            return np.zeros(size * rows)
        links, orders = np.full((size, size), np.inf), np.full(size, np.inf)
        for update in {id(update): update for update in self.blocks.updates}.values():
            for power, change, push, gain in zip(powers, *update, strict=True):
                driven = (push.any(axis=(0, 2)) | gain.any(axis=(0, 2))).reshape(size, rows).any(axis=1)
                linked = change.any(axis=0).reshape(size, rows, size, rows).any(axis=(1, 3))
                orders[driven], links[linked] = np.minimum(orders[driven], power), np.minimum(links[linked], power)
        for _ in range(size):
            orders = np.minimum(orders, (links + orders).min(axis=1))
        reached = np.isfinite(orders)
        return np.where(reached, orders, orders[reached].max(initial=0)).repeat(rows)

    def start(self) -> Moments:
        sources, form = self.blocks.sources, self.form
        memory = (form.start[c] * sources.start + form.constant_start[c] * sources.ones for c in range(1, form.size))
        means = np.concatenate([sources.error, *memory], axis=1) / (self.schedule.at(0) ** self.orders)[:, None]
        return Moments(means, np.zeros((*means.shape[:2], means.shape[1]), self.blocks.updates[0].change.dtype))

    def step(self, steps: np.ndarray, update: Update) -> Jump:
        """The jump from each of `steps` to the next."""
        sizes = self.schedule.at(steps)[:, None]
        change, push, gain = (weighted_sums(sizes**self.form.powers, part) for part in update)
        if isinstance(self.schedule, Decaying):
            shrinking = self.schedule.power * np.log1p(1 / (steps + self.schedule.offset))
            growth = np.expm1(np.outer(shrinking, self.orders))[:, None, :, None]
            units = (sizes**self.orders)[:, None, :, None]
            into_next = (1 + growth) / units
            change = change * into_next * units.mT + growth * np.eye(len(self.orders))
            push, gain = push * into_next, gain * into_next
        return Jump(change, push, self.blocks.variances[:, None, None] * product(gain, adjoint(gain)))

    def square_unit(self, steps: np.ndarray) -> np.ndarray:
        """The unit in which the squares of x − x* are carried."""
        return self.schedule.at(steps) ** (2 * self.orders[0])

    def errors(self, steps: np.ndarray, squares: np.ndarray, chosen: np.ndarray | slice) -> np.ndarray:
        """The `chosen` blocks' shares of U, V and the objective, by step."""
        mean_error, consensus_error = squares[..., 0] / self.n, squares[..., 1]
        errors = np.stack([mean_error, consensus_error, self.blocks.curvatures[chosen] / 2 * mean_error], axis=-1)
        return errors * self.square_unit(steps)[:, None, None]

    def error_units(self, steps: np.ndarray) -> np.ndarray:
        """Units in which the errors are nearly constant late in a run, by step."""
        if isinstance(self.schedule, Decaying):
            return self.schedule.at(steps)[:, None] ** ERROR_ORDERS
        return np.ones((len(steps), len(ERROR_ORDERS)))


def weighted_sums(weights: np.ndarray, arrays: np.ndarray) -> np.ndarray:
    """For each row of `weights`, its sum over the first axis of `arrays`."""
    return (weights @ arrays.reshape(len(arrays), -1)).reshape(len(weights), *arrays.shape[1:])
