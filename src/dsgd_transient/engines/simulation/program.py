"""Decide when each value of a traced rule is computed, and where it waits until it is used.

Exchanges cut a step into *stages*, since all agents must have sent before any can go on. Operations on the whole
vector, such as a sum, cut a stage into *sweeps* over the coordinates.
"""

from typing import NamedTuple

from dsgd_transient.algorithms.rule import Rule
from dsgd_transient.algorithms.symbols import DRAWS, EXCHANGES, REDUCTIONS, TOP, Symbol, Value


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
