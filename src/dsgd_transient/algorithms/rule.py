"""The traced record of an algorithm, from which every engine works."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from dsgd_transient.algorithms.symbols import DRAWS, EXCHANGES, REDUCTIONS, TOP, Symbol, Value, ancestors
from dsgd_transient.model.seeds import digest

BITS_PER_NUMBER = 32
"""Communication is counted in single precision, as is usual in the field."""

Start = float | Literal["x"]


@dataclass(frozen=True, eq=False)
class Rule:
    """What one agent computes in one step. The algorithm's constants, n and the gap have become plain numbers."""

    name: str
    dim: int
    state: list[Symbol]
    """x, and then the memory."""
    starts: list[Start]
    """The value of each part of the state at step 0."""
    gradient: Symbol
    step: Symbol
    count: Symbol
    """The step's number k, from 0."""
    outputs: list[Value]
    """The next state."""

    @cached_property
    def symbols(self) -> list[Symbol]:
        """Everything that the outputs depend on, each after its arguments."""
        return ancestors(self.outputs)

    @cached_property
    def exchanges(self) -> list[Symbol]:
        return [symbol for symbol in self.symbols if symbol.function in EXCHANGES]

    @cached_property
    def fingerprint(self) -> str:
        """The same for two rules exactly when they compute the same, whatever their names and their files."""
        numbered = dict.fromkeys([*self.state, self.gradient, self.step, self.count, *self.symbols])
        numbers = {symbol: f"#{number}" for number, symbol in enumerate(numbered)}

        def names(values: tuple[Value, ...] | list[Value]) -> list[str | float]:
            return [numbers[value] if isinstance(value, Symbol) else value for value in values]

        operations = [(symbol.function, names(symbol.arguments), symbol.bits) for symbol in numbered]
        return digest(self.starts, operations, names(self.outputs))

    @cached_property
    def scalars(self) -> set[Symbol]:
        """The symbols that hold the same number in all of an agent's coordinates, as push-sum's weight does."""
        return self.closure(
            [memory for memory, start in zip(self.state, self.starts, strict=True) if start != "x"],
            grants=lambda symbol: symbol.function in (*REDUCTIONS, "agent_uniform", "agent_normal"),
            denies=lambda symbol: symbol.function in (*DRAWS, TOP),
        )

    @property
    def messages(self) -> int:
        """The vectors that an agent sends to each neighbour in a step."""
        return sum(exchange not in self.scalars for exchange in self.exchanges)

    @cached_property
    def bits(self) -> float:
        """What an agent sends to each neighbour in a step.

        A value that neighbours can rebuild from compressed messages alone costs only those messages.
        """
        public = self.closure(
            self.state[1:],
            grants=lambda symbol: symbol.bits is not None,
            denies=lambda symbol: symbol.function in DRAWS,
        )
        compressed = sum(symbol.bits or 0 for symbol in self.symbols)
        rebuilt = public.intersection(self.exchanges) if compressed else set()
        sent_whole = [exchange for exchange in self.exchanges if exchange not in rebuilt]
        numbers = sum(1 if exchange in self.scalars else self.dim for exchange in sent_whole)
        return BITS_PER_NUMBER * numbers + (compressed if rebuilt else 0)

    def closure(
        self, memory: list[Symbol], grants: Callable[[Symbol], bool], denies: Callable[[Symbol], bool]
    ) -> set[Symbol]:
        """The symbols with a property that numbers and the step have, and that operations pass on.

        Of the `memory` that has it at step 0, that part keeps it whose next value has it too.
        """
        found = {self.step, self.count, *memory}

        def has(value: Value) -> bool:
            return not isinstance(value, Symbol) or value in found

        for symbol in self.symbols:
            inherits = symbol.function != "input" and not denies(symbol) and all(map(has, symbol.arguments))
            if inherits or grants(symbol):
                found.add(symbol)
        kept = [old for old, new in zip(self.state, self.outputs, strict=True) if old in found and has(new)]
        return found if len(kept) == len(memory) else self.closure(kept, grants, denies)
