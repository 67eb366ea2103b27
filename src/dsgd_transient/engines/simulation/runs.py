"""A set of runs, and the state from which they go on."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
from numba.core.errors import NumbaError

from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.compiler import specialise
from dsgd_transient.engines.simulation.kernel import WORKING_VECTORS
from dsgd_transient.engines.simulation.limits import require_room
from dsgd_transient.engines.simulation.mixing import STRIP, mixing
from dsgd_transient.engines.simulation.random import stream_states
from dsgd_transient.errors import InputError
from dsgd_transient.model.curves import Curves
from dsgd_transient.model.trial import Trial

SLICE_SECONDS = 0.25
"""Compiled code cannot be interrupted, so it returns about this often."""
MIN_STRIDE = 16


@dataclass(eq=False)
class Block:
    """Eight runs, in which the steps before `done` are taken and recorded."""

    done: int
    errors: np.ndarray
    streams: np.ndarray
    central: np.ndarray
    kept: np.ndarray
    sent: np.ndarray


def aligned(*shape: int) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector of lanes straddles two."""
    size = int(np.prod(shape))
    space = np.zeros(size + LANES)
    skip = -space.ctypes.data // space.itemsize % LANES
    return space[skip : skip + size].reshape(shape)


class Runs:
    """The runs `numbers` of a trial, recorded at `marks`.

    Each run has its own stream and its own lane, so no result depends on the threads, on the pauses or on the other
    runs. `numbers` starts at a multiple of 8.
    """

    def __init__(self, trial: Trial, numbers: range, marks: np.ndarray, threads: int = 1) -> None:
        require_room(trial, len(numbers))
        instance = trial.instance
        self.trial, self.numbers, self.marks = trial, numbers, marks.astype(np.int64)
        weights = mixing(trial.network)
        self.kernel = specialise(trial, dense=weights.dense.size > 0)
        self.blocks = [self.fresh_block(first) for first in numbers[::LANES]]
        self.threads = min(threads, len(self.blocks))
        heap = WORKING_VECTORS, self.kernel.longest * LANES
        self.scratch = [(self.messages(), aligned(*heap)) for _ in range(self.threads)]
        self.arguments = (
            float(trial.schedule.scale),
            float(trial.schedule.offset),
            weights,
            np.array(trial.start, float, order="C"),
            instance.optimum,
            np.ascontiguousarray(np.concatenate(instance.rows)) if instance.rows else np.empty((0, 0)),
            np.cumsum([0, *map(len, instance.rows)]),
            tuple(instance.parameters),
        )
        self.stride = MIN_STRIDE
        try:
            self.take(self.blocks[:1], 0, self.scratch[0])
        except NumbaError as error:
            raise InputError(
                "Numba cannot compile this gradient. Loop over the coordinates, without slices or whole-vector "
                "operations. "
                f"Numba says: {str(error)[:1500]}"
            ) from None

    def messages(self) -> np.ndarray:
        """With room for the sum over all agents, or for the padding of the last strip."""
        return aligned(self.trial.network.n + STRIP, self.kernel.sent * LANES)

    def fresh_block(self, first: int) -> Block:
        n = self.trial.network.n
        central = np.repeat(self.trial.start.mean(axis=0)[:, None], LANES, axis=1)
        streams = stream_states(self.trial.stream_seed, range(first, first + LANES)).T.copy()
        kept, sent = aligned(n, self.kernel.kept * LANES), self.messages()
        return Block(0, np.zeros((len(self.marks), 3, LANES)), streams, central, kept, sent)

    @property
    def done(self) -> int:
        """Every run's errors are known for the steps before this one."""
        return min(block.done for block in self.blocks)

    def advance(self, step: int) -> Iterator[None]:
        """Go on until the errors at `step` are known, yielding whenever the state is at rest."""
        with ThreadPoolExecutor(self.threads) as pool:
            spread: Callable[..., Iterator[None]] = pool.map if self.threads > 1 else map
            while (done := self.done) <= step:
                began, last = time.perf_counter(), min(done + self.stride, step + 1)
                list(spread(partial(self.take, iter(self.blocks), last), self.scratch))
                rate = (last - done) / (time.perf_counter() - began)
                self.stride = int(np.clip(rate * SLICE_SECONDS, MIN_STRIDE, 16 * self.stride))
                yield

    def take(self, blocks: Iterable[Block], last: int, scratch: tuple[np.ndarray, np.ndarray]) -> None:
        """Threads share the iterator, so each takes the next block as it comes free."""
        for block in blocks:
            first, block.done = block.done, max(last, block.done)
            mark = self.marks.searchsorted(first)
            state = block.errors[mark:], block.streams, block.central, block.kept, block.sent
            self.kernel.advance(first, block.done, self.marks[mark:], *state, *scratch, *self.arguments)

    def curves(self, step: int) -> Curves:
        """The errors of each run up to `step`."""
        points = self.marks.searchsorted(step, side="right")
        errors = np.concatenate([block.errors[:points].transpose(2, 0, 1) for block in self.blocks])
        return Curves(self.trial.network.n, self.marks[:points], errors[: len(self.numbers)])


def require_compiles(trial: Trial) -> None:
    Runs(trial, range(1), np.zeros(1))
