"""Write a rule's program as the Python functions that the kernel calls. docs/kernel.md shows those of EDAS.

The text holds none of the rule's numbers. The kernel reads them as it runs, so a new constant compiles nothing.
"""

from textwrap import indent

import numpy as np

from dsgd_transient.algorithms.rule import DRAWS, EXCHANGES, REDUCTIONS, TOP, Symbol, Value
from dsgd_transient.engines.simulation.kernel.program import Layout, Program, Time

BOUNDS = {"minimum": "smaller", "maximum": "larger"}
"""The quicker forms in operations.py, for where one side is a plain number, as in a clip."""


class Source:
    """`begin` sets the memory at step 0. `send` is the first stage, `receive` the last, and `relay` those between."""

    def __init__(self, program: Program, layout: Layout) -> None:
        self.program, self.layout, self.rule = program, layout, program.rule
        self.names = {symbol: f"value{number}" for number, symbol in enumerate(self.rule.symbols)}
        self.numbers: list[float] = []
        """What the kernel must pass as `numbers`."""
        relays = [block(f"if stage == {stage}:", self.stage(stage)) for stage in range(1, layout.stages)]
        functions = {
            "begin(own, numbers)": self.begin(),
            "send(gradient, own, kept, outbox, numbers, step, k)": self.stage(0),
            "relay(stage, own, kept, outbox, numbers, step, k)": relays,
            "receive(own, kept, numbers, step, k)": self.stage(layout.stages),
        }
        self.text = "\n\n".join(block(f"def {head}:", lines) for head, lines in functions.items())

    def begin(self) -> list[str]:
        lines = []
        for symbol, start in zip(self.rule.state[1:], self.rule.starts[1:], strict=True):
            value = "own.x[c]" if isinstance(start, str) else self.number(start)
            lines.append(block(f"for c in range({self.program.size(symbol)}):", [f"{self.input(symbol)} = {value}"]))
        return lines

    def stage(self, stage: int) -> list[str]:
        lines = []
        for symbol in self.rule.symbols:
            if symbol.function in DRAWS and self.program.times[symbol].stage == stage:
                lines.append(f"draw_{symbol.function.removeprefix('agent_')}({self.held(symbol, True)}, own.stream)")
        scalars: set[Symbol] = set()
        for sweep in range(1 + max(time.sweep for time in self.program.times.values() if time.stage == stage)):
            lines += Sweep(self, Time(stage, sweep), scalars).lines()
        return lines

    def number(self, value: float) -> str:
        self.numbers.append(value)
        return f"as_item(own.x, numbers[{len(self.numbers) - 1}])"

    def slot(self, vector: str, start: int, symbol: Symbol) -> str:
        return f"{vector}[{start} + c]" if self.program.is_vector(symbol) else f"{vector}[{start}]"

    def input(self, symbol: Symbol) -> str:
        if symbol in self.program.memory.starts:
            return self.slot("own.memory", self.program.memory.starts[symbol], symbol)
        rule = self.rule
        plain = {rule.step: "as_item(own.x, step)", rule.count: "as_item(own.x, k)"}
        gradient = (
            "penalty_slope(own.x[c], gradient.penalties, 1) + slope * gradient.row[f]"
            if self.layout.factored
            else "gradient[c]"
        )
        return {rule.state[0]: "own.x[c]", rule.gradient: gradient, **plain}[symbol]

    def loop(self, lines: list[str], reads_gradient: bool) -> str:
        if not (reads_gradient and self.layout.factored):
            return block(f"for c in range({self.layout.dim}):", lines)
        features = block(f"for f in range({self.layout.features}):", [f"c = j * {self.layout.features} + f", *lines])
        return block(f"for j in range({self.layout.scores}):", ["slope = gradient.slopes[j]", features])

    def message(self, vector: str, exchange: Symbol) -> str:
        start = self.program.messages[exchange.function, self.program.times[exchange].stage].starts[exchange]
        return self.slot(vector, start + (self.layout.pulled if exchange.function == "push" else 0), exchange)

    def held(self, symbol: Symbol, padded: bool = False) -> str:
        size = self.program.size(symbol)
        return f"view(own.held, {self.program.held.starts[symbol]}, {size + padded * (size % 2)})"


class Sweep:
    """One loop over the coordinates. Scalars are computed before it, and outputs are written last."""

    def __init__(self, source: Source, time: Time, scalars: set[Symbol]) -> None:
        self.source, self.program, self.time = source, source.program, time
        self.scalars = scalars
        """Those that this stage has already computed."""
        self.vectors: set[Symbol] = set()
        self.before: list[str] = []
        self.loop: list[str] = []
        self.after: list[str] = []

    def lines(self) -> list[str]:
        program, source = self.program, self.source
        for symbol in program.rule.symbols:
            if symbol.function in (*EXCHANGES, *REDUCTIONS, TOP) and program.reading_time(symbol) == self.time:
                self.feed(symbol)
            if program.times[symbol] == self.time:
                self.set_aside(symbol)
        if self.time == program.end:
            # x lies in the inbox, so every output is read before the first is written.
            values = [self.value(output) for output in program.rule.outputs]
            for symbol, value in zip(program.rule.state, values, strict=True):
                self.write(source.input(symbol), value, symbol)
        reads_gradient = self.time == Time(0, 0) and program.rule.gradient in self.vectors
        return [*self.before, source.loop(self.loop, reads_gradient), *self.after]

    def feed(self, symbol: Symbol) -> None:
        """Pass an argument to an operation that needs all of it: an exchange, a reduction or `top`."""
        source, name, argument = self.source, self.source.names[symbol], self.value(symbol.arguments[0])
        if symbol.function in EXCHANGES:
            self.write(source.message("outbox", symbol), argument, symbol)
        elif symbol.function == TOP:
            self.loop.append(f"{self.held_slot(symbol)} = {argument}")
            self.after.append(f"mark_largest({source.held(symbol)}, {self.value(symbol.arguments[1])})")
        else:
            first, combine = ("0.0", "add") if symbol.function == "sum" else ("-np.inf", "maximum")
            self.before.append(f"{name} = as_item(own.x, {first})")
            self.loop.append(f"{name} = np.{combine}({name}, {argument})")
            self.scalars.add(symbol)

    def set_aside(self, symbol: Symbol) -> None:
        if symbol in self.program.kept.starts:
            self.write(self.kept_slot(symbol), self.value(symbol), symbol)
        if symbol in self.program.held.starts and symbol.function not in (*DRAWS, TOP):
            self.write(self.held_slot(symbol), self.value(symbol), symbol)

    def write(self, slot: str, value: str, symbol: Symbol) -> None:
        (self.loop if self.program.is_vector(symbol) else self.after).append(f"{slot} = {value}")

    def value(self, value: Value) -> str:
        """The name of a value, once the lines that compute it are written."""
        if not isinstance(value, Symbol):
            return self.source.number(value)
        known, lines = (self.vectors, self.loop) if self.program.is_vector(value) else (self.scalars, self.before)
        if value not in known:
            expression = self.expression(value)
            lines.append(f"{self.source.names[value]} = {expression}")
            known.add(value)
        return self.source.names[value]

    def expression(self, symbol: Symbol) -> str:
        program, born = self.program, self.program.times[symbol]
        if born.stage < self.time.stage and symbol not in program.common:
            return self.kept_slot(symbol)
        if symbol.function == "input":
            return self.source.input(symbol)
        if symbol.function in EXCHANGES:
            return self.source.message("own.inbox", symbol)
        if symbol.function in (*DRAWS, TOP) or (born < self.time and symbol in program.held.starts):
            return self.held_slot(symbol)
        function, arguments = symbol.function, symbol.arguments
        if function == "divide" and program.is_vector(symbol) and not isinstance(arguments[1], Symbol):
            # A division takes ten times as long as a product.
            with np.errstate(divide="ignore"):
                function, arguments = "multiply", (arguments[0], float(np.reciprocal(arguments[1])))
        if function in BOUNDS and not isinstance(arguments[1], Symbol):
            return f"{BOUNDS[function]}({self.value(arguments[1])}, {self.value(arguments[0])})"
        return f"np.{function}({', '.join(map(self.value, arguments))})"

    def kept_slot(self, symbol: Symbol) -> str:
        return self.source.slot("kept", self.program.kept.starts[symbol], symbol)

    def held_slot(self, symbol: Symbol) -> str:
        return self.source.slot("own.held", self.program.held.starts[symbol], symbol)


def block(head: str, lines: list[str]) -> str:
    return head + "\n" + indent("\n".join(lines or ["pass"]), "    ")
