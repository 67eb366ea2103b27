"""A set of runs in memory: their state, the calls of the kernel that advance it, and what is recorded."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numba.core.errors import NumbaError

from dsgd_transient.algorithms.rule import DRAWS
from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.kernel.arguments import Log, Scratch, Setup, State, Stretch
from dsgd_transient.engines.simulation.kernel.compiler import specialise
from dsgd_transient.engines.simulation.kernel.program import Layout, Program
from dsgd_transient.engines.simulation.kernel.source import Source
from dsgd_transient.engines.simulation.kernel.weights import STRIP, weights_of
from dsgd_transient.engines.simulation.simd.random import GRADIENTS, LINKS, RULE, WORDS, stream_states
from dsgd_transient.engines.simulation.sizes import size_obstacle
from dsgd_transient.errors import InputError
from dsgd_transient.problems.instance import Instance, dense
from dsgd_transient.trials.curves import Curves
from dsgd_transient.trials.trial import Trial

SLICE_SECONDS = 0.25
"""Compiled code cannot be interrupted, so it returns about this often."""
MAX_STRIDE = 2**16
"""The steps of one slice, whose sizes are held in an array."""

BATCH_NUMBERS = 2**10
"""For each run, the objective takes about this many coordinates or scores at once. Far fewer would be all overhead."""
MAX_POINTS = 32


@dataclass(eq=False)
class Block:
    """Eight runs, in which the steps before `done` are taken and recorded. The last four are a `State` a group."""

    done: int
    errors: np.ndarray
    streams: np.ndarray
    centre: np.ndarray
    kept: np.ndarray
    sent: np.ndarray

    def state(self, group: int) -> State:
        return State(self.streams[group], self.centre[group], self.kept[group], self.sent[group])


def aligned(*shape: int, dtype: Any = float) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector of lanes straddles two."""
    size = int(np.prod(shape))
    space = np.zeros(size + LANES, dtype)
    skip = -space.ctypes.data // space.itemsize % LANES
    return space[skip : skip + size].reshape(shape)


class Runs:
    """The runs `numbers` of a trial, recorded at `recorded_steps`.

    Each run has its own streams and its own lane, so no result depends on the threads, on the pauses or on the other
    runs. `numbers` starts at a multiple of 8, and `recorded_steps` are multiples of the network's period.
    """

    def __init__(self, trial: Trial, numbers: range, recorded_steps: np.ndarray, threads: int = 1) -> None:
        if reason := size_obstacle(trial, len(numbers)):
            raise InputError(reason)
        self.trial, self.numbers, self.recorded_steps = trial, numbers, recorded_steps.astype(np.int64)
        program = Program(trial.rule)
        self.layout = Layout.of(program, trial.oracle)
        source = Source(program, self.layout)
        self.weights = weights_of(trial.network.mixing)
        self.setup = setup_of(trial, source)
        self.recorder = Recorder(trial, self.layout, self.recorded_steps)
        self.kernel = specialise(source, trial.instance.gradient, self.weights)
        self.blocks = [self.fresh_block(first) for first in numbers[::LANES]]
        self.threads = min(threads, len(self.blocks))
        self.rooms = [(self.fresh_scratch(), np.zeros(self.recorder.points_shape)) for _ in range(self.threads)]
        self.stride = 1
        try:
            self.take(self.blocks[:1], {0: list(self.recorder.stretches(0, 0))}, self.rooms[0])
        except NumbaError as error:
            raise InputError(
                "Numba cannot compile this gradient. Loop over the coordinates, without slices or whole-vector "
                f"operations. Numba says: {str(error)[:1500]}"
            ) from None

    def fresh_block(self, first: int) -> Block:
        trial, layout, n = self.trial, self.layout, self.trial.network.n
        draws = any(symbol.function in DRAWS for symbol in trial.rule.symbols)
        streams = np.zeros((LANES, 3, WORDS), np.uint64)
        for index, (purpose, used) in enumerate(
            {GRADIENTS: True, RULE: draws, LINKS: trial.network.mixing.random}.items()
        ):
            if used:
                streams[:, index] = stream_states(trial.stream_seed, range(first, first + LANES), purpose)
        return Block(
            done=0,
            errors=np.zeros(
                (len(self.recorded_steps), 3 if trial.metric.is_distance and not trial.metric.worst_agent else 5, LANES)
            ),
            streams=streams.reshape(layout.groups, layout.width, -1).transpose(0, 2, 1).copy(),
            centre=np.tile(trial.start.mean(axis=0, dtype=float)[:, None], (layout.groups, 1, layout.width)),
            kept=aligned(layout.groups, n * layout.kept, layout.width),
            sent=aligned(layout.groups, (n + STRIP) * layout.sent, layout.width),
        )

    def fresh_scratch(self) -> Scratch:
        layout, weights, n = self.layout, self.weights, self.trial.network.n
        return Scratch(
            spare=aligned((n + STRIP) * layout.sent, layout.width),
            heap=aligned(layout.starts[-1], layout.width),
            live=aligned(len(weights.values) if len(weights.losses) else 0, layout.width),
            down=aligned(max(n // 2, *weights.phases["links"]) + 1, layout.width),  # They are drawn in pairs.
            order=aligned(n, layout.width, dtype=np.uint64),
        )

    @property
    def done(self) -> int:
        """Every run's errors are known for the steps before this one."""
        return min(block.done for block in self.blocks)

    def advance(self, step: int) -> Iterator[None]:
        """Go on until the errors at `step` are known, yielding whenever the state is at rest after whole periods."""
        period = self.recorder.period
        end = (step // period + 1) * period
        with ThreadPoolExecutor(self.threads) as pool:
            spread: Callable[..., Iterator[None]] = pool.map if self.threads > 1 else map
            while (done := self.done) < end:
                began, last = time.perf_counter(), min(done + self.stride, end)
                if last // period > done // period:
                    last -= last % period
                behind = [block for block in self.blocks if block.done < last]
                plans = {first: list(self.recorder.stretches(first, last)) for first in {each.done for each in behind}}
                list(spread(partial(self.take, iter(behind), plans), self.rooms))
                rate = (last - done) / (time.perf_counter() - began)
                self.stride = int(np.clip(rate * SLICE_SECONDS, 1, min(16 * self.stride, MAX_STRIDE)))
                if last % period == 0:
                    yield

    def take(self, blocks: Iterable[Block], plans: dict[int, list[Stretch]], room: tuple[Scratch, np.ndarray]) -> None:
        """Threads share the iterator, so each takes the next block as it comes free."""
        scratch, points = room
        for block in blocks:
            for stretch in plans[block.done]:
                for group in range(self.layout.groups):
                    log = Log(block.errors, group, points[group])
                    self.kernel.advance(stretch, block.state(group), log, scratch, self.setup, self.weights)
                self.recorder.add_point_errors(stretch, points, block.errors)
                block.done = stretch.last

    def curves(self, step: int) -> Curves:
        """The errors of each run up to `step`."""
        points = self.recorded_steps.searchsorted(step, side="right")
        errors = np.concatenate([block.errors[:points].transpose(2, 0, 1) for block in self.blocks])
        return self.trial.curves(self.recorded_steps[:points], errors[: len(self.numbers)])


def setup_of(trial: Trial, source: Source) -> Setup:
    instance = trial.instance
    return Setup(
        start=np.array(trial.start, float, order="C"),
        optimum=np.array(instance.optimum, float),
        table=np.concatenate([*(dense(table).ravel() for table in instance.rows), [0.0]]),
        shards=np.cumsum([0, *instance.row_counts]),
        batch=trial.oracle.batch,
        worst=trial.metric.worst_agent,
        numbers=tuple(source.numbers),
        parameters=tuple(instance.parameters),
    )


def require_compiles(trial: Trial) -> None:
    Runs(trial, range(1), np.zeros(1))


class Recorder:
    """Says which steps the kernel records. On a periodic network each stands for the period that starts there.

    For a metric whose e is not the distance, the kernel also leaves the agents' average and SGD's iterate in `points`,
    whose rows it fills in turn. They are always evaluated whole, and a step always has the same row. So a value does
    not depend on the pauses, although a matrix product rounds differently in different rows and shapes.
    """

    def __init__(self, trial: Trial, layout: Layout, recorded_steps: np.ndarray) -> None:
        self.trial, self.recorded_steps, self.period = trial, recorded_steps, trial.network.mixing.period
        self.point_error = trial.metric.error_of(trial.instance)
        self.capacity = capacity_for(trial.instance, layout) if self.point_error else 0
        self.points_shape = layout.groups, self.capacity, 2, layout.dim, layout.width

    def stretches(self, first: int, last: int) -> Iterator[Stretch]:
        """Cut the steps `first` to `last` − 1 wherever `points` is full."""
        places = np.arange(*self.recorded_steps.searchsorted([first - self.period + 1, last]))
        places, phases = places.repeat(self.period), np.tile(np.arange(self.period), len(places))
        rows = (places * self.period + phases) % self.capacity if self.capacity else np.full(len(places), -1)
        recorded = np.column_stack([self.recorded_steps[places] + phases, places, rows])
        full = recorded[(rows == self.capacity - 1) & (rows >= 0), 0] + 1
        for end in [*full[(first < full) & (full < last)].tolist(), last]:
            sizes = self.trial.schedule.at(np.maximum(np.arange(first - 1, end), 0)).astype(float, copy=False)
            yield Stretch(first, end, sizes, recorded[slice(*recorded[:, 0].searchsorted([first, end]))])
            first = end

    def add_point_errors(self, stretch: Stretch, points: np.ndarray, errors: np.ndarray) -> None:
        if not (self.point_error and len(stretch.recorded)):
            return
        by_run = points.transpose(1, 2, 0, 4, 3).reshape(-1, points.shape[3])
        with np.errstate(all="ignore"):
            values = self.point_error(by_run).reshape(self.capacity, 2, LANES)
            _, places, rows = stretch.recorded.T
            np.add.at(errors[:, -2:], places, values[rows] / self.period)


def capacity_for(instance: Instance, layout: Layout) -> int:
    if instance.objective is not None:
        return 1  # A user's takes one point at a time anyway.
    numbers = max(layout.dim, layout.scores * sum(instance.row_counts))
    return int(np.clip(BATCH_NUMBERS // numbers, 1, MAX_POINTS))
