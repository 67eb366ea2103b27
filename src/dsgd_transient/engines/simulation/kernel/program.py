"""Decide when each value of a traced rule is computed, and where it waits until it is used.

Exchanges cut a step into *stages*, since all agents must have sent before any can go on. Operations on the whole
vector, such as a sum, cut a stage into *sweeps* over the coordinates.
"""

import math
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from dsgd_transient.algorithms.rule import DRAWS, EXCHANGES, REDUCTIONS, TOP, Rule, Symbol, Value
from dsgd_transient.engines.simulation import LANES
from dsgd_transient.engines.simulation.kernel.arguments import Work
from dsgd_transient.problems.objective import ScoredGradient
from dsgd_transient.trials.trial import Oracle

MAX_TILE = 5
"""Five sums of eight numbers, a weight and a message fit in the sixteen registers of AVX2."""
FOUR_RUNS_DIM = 64
"""From this size on, a `ScoredGradient` is quicker four runs at a time."""
ONE_RUN_FEATURES, ONE_RUN_DIM = 48, 128
"""From this size on, it is quicker one run at a time."""


class Time(NamedTuple):
    stage: int
    sweep: int


class Slots:
    """The places of some values in one vector."""

    def __init__(self) -> None:
        self.starts: dict[Symbol, int] = {}
        self.length = 0

    def add(self, symbol: Symbol, size: int) -> None:
        if symbol not in self.starts:
            self.starts[symbol] = self.length
            self.length += size


class Program:
    """A rule, with a time for each symbol and a slot for each that must wait."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        self.common = self.common_symbols()
        """Those that follow from the step size, k and plain numbers. They are recomputed wherever they are needed."""
        self.times = self.earliest_times()
        self.end = max(self.times.values())
        """When the outputs are written. Its stage is also the number of exchanges in sequence."""
        self.put_off_draws()

        self.memory = Slots()
        for symbol in rule.state[1:]:
            self.memory.add(symbol, self.size(symbol))
        self.messages = {(kind, stage): Slots() for kind in EXCHANGES for stage in range(1, self.end.stage + 1)}
        """What is sent by `mix` and by `push`, by the stage that receives it."""
        for exchange in sorted(rule.exchanges, key=self.size, reverse=True):
            self.messages[exchange.function, self.times[exchange].stage].add(exchange, self.size(exchange))
        self.kept = Slots()
        """Values that wait for a later stage. Each agent has its own."""
        self.held = Slots()
        """Vectors that wait for a later sweep, and draws. All agents use the same room."""
        self.make_room()

    def size(self, symbol: Symbol) -> int:
        return self.rule.dim if self.is_vector(symbol) else 1

    def is_vector(self, value: Value) -> bool:
        return isinstance(value, Symbol) and value not in self.rule.scalars

    def common_symbols(self) -> set[Symbol]:
        common = {self.rule.step, self.rule.count}
        for symbol in self.rule.symbols:
            special = symbol.function in ("input", TOP, *DRAWS, *EXCHANGES, *REDUCTIONS)
            if not special and common.issuperset(symbols_among(symbol.arguments)):
                common.add(symbol)
        return common

    def earliest_times(self) -> dict[Symbol, Time]:
        times: dict[Symbol, Time] = {}
        for symbol in self.rule.symbols:
            time = max((times[argument] for argument in symbols_among(symbol.arguments)), default=Time(0, 0))
            if symbol.function in EXCHANGES:
                time = Time(time.stage + 1, 0)
            elif symbol.function in (*REDUCTIONS, TOP):
                time = Time(time.stage, time.sweep + 1)
            times[symbol] = time
        return times

    def put_off_draws(self) -> None:
        """Draw in the first stage that needs it, so that nothing is kept meanwhile."""
        for draw in (symbol for symbol in self.rule.symbols if symbol.function in DRAWS):
            self.times[draw] = Time(min(time.stage for value, time in self.uses() if value is draw), 0)

    def reading_time(self, symbol: Symbol) -> Time:
        """When a symbol's arguments are read. A sum is added up during the sweep before it is known."""
        stage, sweep = self.times[symbol]
        if symbol.function in EXCHANGES:
            sent = symbol.arguments[0]
            return self.times[sent] if isinstance(sent, Symbol) else Time(0, 0)
        return Time(stage, sweep - 1) if symbol.function in (*REDUCTIONS, TOP) else Time(stage, sweep)

    def uses(self) -> list[tuple[Symbol, Time]]:
        arguments = [
            (argument, self.reading_time(symbol))
            for symbol in self.rule.symbols
            for argument in symbols_among(symbol.arguments)
        ]
        return arguments + [(output, self.end) for output in symbols_among(self.rule.outputs)]

    def make_room(self) -> None:
        for symbol in self.rule.symbols:
            if symbol.function in (*DRAWS, TOP):
                # Normals come in pairs.
                self.held.add(symbol, self.size(symbol) + self.size(symbol) % 2)
        for symbol, time in self.uses():
            if symbol in self.common:
                continue
            if time.stage > self.times[symbol].stage:
                self.kept.add(symbol, self.size(symbol))
            elif time > self.times[symbol] and self.is_vector(symbol) and symbol.function not in ("input", *EXCHANGES):
                self.held.add(symbol, self.size(symbol))

    @property
    def rereads_gradient(self) -> bool:
        """Whether a later sweep of the first stage needs the gradient itself."""
        return any(symbol is self.rule.gradient and Time(0, 0) < time < Time(1, 0) for symbol, time in self.uses())

    def message_length(self, kind: str) -> int:
        return max(slots.length for (sent_by, _), slots in self.messages.items() if sent_by == kind)


def symbols_among(values: tuple[Value, ...] | list[Value]) -> list[Symbol]:
    return [value for value in values if isinstance(value, Symbol)]


@dataclass(frozen=True)
class Layout:
    """Lengths are in items. An item has one number for each of the `width` runs that advance together."""

    width: int
    dim: int
    stages: int
    """The exchanges in sequence."""
    pulled: int
    """The part of a message that goes through `mix`."""
    pushed: int
    """The part that goes through `push`, which follows it."""
    kept: int
    memory: int
    held: int
    uniforms: int
    normals: int
    columns: int
    """Of a row of data."""
    features: int
    """Of a `ScoredGradient`, or else 0."""
    nonconvex: bool
    """Whether that gradient's penalty is more than a multiple of x."""
    batched: bool
    """Whether the gradient is summed into a vector of its own. That would cost a single sample a tenth of its speed."""

    @classmethod
    def of(cls, program: Program, oracle: Oracle) -> "Layout":
        instance = oracle.instance
        features = instance.gradient.features if isinstance(instance.gradient, ScoredGradient) else 0
        width = width_for(program.rule, features)
        return cls(
            width=width,
            dim=program.rule.dim,
            stages=program.end.stage,
            pulled=whole_tiles(program.message_length("mix"), width),
            pushed=whole_tiles(program.message_length("push"), width),
            kept=program.kept.length,
            memory=program.memory.length,
            held=program.held.length,
            uniforms=int(instance.uniforms),
            normals=int(instance.normals),
            columns=instance.rows[0].shape[1] if instance.rows else 0,
            features=features,
            nonconvex=isinstance(instance.gradient, ScoredGradient) and instance.gradient.nonconvex,
            batched=oracle.batch > 1 or (features > 0 and program.rereads_gradient),
        )

    @property
    def groups(self) -> int:
        """The kernel takes a block of runs in this many calls."""
        return LANES // self.width

    @property
    def sent(self) -> int:
        return self.pulled + self.pushed

    @property
    def together(self) -> int:
        """The samples whose normals are drawn at once."""
        return 2 ** max(0, 6 - self.normals.bit_length())

    @property
    def scores(self) -> int:
        return self.features and self.dim // self.features

    @property
    def factored(self) -> bool:
        """Whether the rule gets its gradient as a `Factored`."""
        return self.features > 0 and not self.batched

    @property
    def working(self) -> Work:
        return Work(
            inbox=max(self.sent, self.dim),
            memory=self.memory,
            held=self.held,
            uniform=self.uniforms,
            normals=self.together * self.normals + 1,  # Normals and columns come in pairs.
            row=self.columns + self.columns % 2,
            slope=self.scores or self.dim,
            central_slope=self.scores or self.dim,
            batch_slope=self.dim if self.batched else 0,
            centre=self.dim,
            centre_slopes=self.dim,
            mean=self.dim,
        )

    @property
    def starts(self) -> list[int]:
        """Where each working vector starts in the heap, on a cache line; and then the heap's length."""
        return list(accumulate((length + -length % LANES for length in self.working), initial=0))


def width_for(rule: Rule, features: int) -> int:
    """On data, the long vectors of eight runs would overflow the cache. A single run also need not interleave rows.

    Fewer runs are slower to draw or select their coordinates, so such rules keep their eight lanes.
    """
    by_coordinate = any(symbol.function in (TOP, "uniform", "normal") for symbol in rule.symbols)
    if by_coordinate or not features or rule.dim < FOUR_RUNS_DIM:
        return LANES
    return 1 if features >= ONE_RUN_FEATURES and rule.dim >= ONE_RUN_DIM else 4


def whole_tiles(length: int, width: int) -> int:
    """Pad a message to equal tiles, each of at most MAX_TILE times eight numbers."""
    eights = math.ceil(length * width / LANES)
    tiles = math.ceil(eights / MAX_TILE)
    return tiles and tiles * math.ceil(eights / tiles) * LANES // width
