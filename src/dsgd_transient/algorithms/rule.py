"""A rule as a graph of symbolic operations, from which every engine works, and its evaluation in plain NumPy."""

import numbers
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from dsgd_transient.errors import InputError
from dsgd_transient.seeds import digest

FUNCTIONS = (
    *("add", "subtract", "multiply", "divide", "power", "negative", "positive", "square", "absolute", "sign"),
    *("minimum", "maximum", "where", "less", "less_equal", "greater", "greater_equal", "equal", "not_equal"),
    *("sqrt", "exp", "log", "sin", "cos", "tanh", "floor", "ceil", "rint"),
)
"""The NumPy functions that rules and gradients may apply to each coordinate."""
EXCHANGES = ("mix", "push")
"""The product with the row-stochastic and with the column-stochastic weights. Most networks have one W for both."""
REDUCTIONS = ("sum", "max")
"""Over one agent's coordinates."""
DRAWS = ("uniform", "normal", "agent_uniform", "agent_normal")
"""Uniform on [0, 1] or standard normal, afresh each step: for each coordinate, or once for the whole vector."""
TOP = "top"
"""top(value, count) is 1 in the `count` coordinates where the value is largest, and 0 elsewhere. The first tie wins."""

BITS_PER_NUMBER = 32
"""Communication is counted in single precision, as is usual in the field."""

Start = float | Literal["x"]


REWRITTEN: dict[Callable[..., Any], Callable[..., Any]] = {
    np.clip: lambda value, low, high: np.minimum(np.maximum(value, low), high),
    np.sum: lambda value: Symbol("sum", value),
    np.max: lambda value: Symbol("max", value),
    np.min: lambda value: -Symbol("max", -value),
    np.mean: lambda value: Symbol("sum", value) / Symbol("sum", 1.0),
    np.dot: lambda left, right: Symbol("sum", left * right),
    np.linalg.norm: lambda value: np.sqrt(np.sum(np.square(value))),
}
"""Further NumPy functions, in terms of the operations above."""


class Symbol(NDArrayOperatorsMixin):
    """An input of a rule, or an operation on symbols and numbers."""

    def __init__(self, function: str, *arguments: "Symbol | float") -> None:
        self.function = function
        self.arguments = tuple(map(operand, arguments))
        self.bits: float | None = None
        """What it takes to send this vector, if it comes from a compressor."""

    __hash__ = object.__hash__
    __iadd__, __isub__, __imul__, __itruediv__ = (
        lambda self, other, apply=apply: apply(self, other)
        for apply in (operator.add, operator.sub, operator.mul, operator.truediv)
    )

    def __array_ufunc__(self, function: Callable[..., Any], method: str, *arguments: Any, **options: Any) -> "Symbol":
        if method != "__call__":
            raise InputError(f"it calls np.{function.__name__}.{method}. Use np.sum, np.max or np.min")
        return self.__array_function__(function, (), arguments, options)

    def __array_function__(self, function: Callable[..., Any], types: Any, arguments: Any, options: Any) -> "Symbol":
        if options:
            raise InputError(f"it calls np.{function.__name__} with {', '.join(options)}. Pass the values alone")
        if function in REWRITTEN:
            return REWRITTEN[function](*arguments)
        if function.__name__ not in FUNCTIONS:
            allowed = [*FUNCTIONS[7:], *(each.__name__ for each in REWRITTEN)]
            raise InputError(f"it calls np.{function.__name__}. Use {', '.join(allowed)}")
        # A kernel reads a rule's numbers as it runs, so it would compute a square as a general power.
        if function is np.power and isinstance(arguments[1], numbers.Real) and arguments[1] == 2:
            return Symbol("square", arguments[0])
        return Symbol(function.__name__, *arguments)

    def __bool__(self) -> NoReturn:
        raise InputError("it branches on a value. Many runs advance at once, so use np.where, np.minimum or np.clip")

    def __float__(self) -> NoReturn:
        raise InputError("it needs a plain number. Many runs advance at once, so use NumPy's functions, not math's")


Value = Symbol | float


def operand(value: Any) -> Value:
    if not isinstance(value, Symbol | numbers.Real):
        raise InputError(f"it uses a {type(value).__name__} where a number is needed")
    return value if isinstance(value, Symbol) else float(value)


def ancestors(values: Iterable[Value], found: dict[Symbol, None] | None = None) -> list[Symbol]:
    """The symbols among `values` and all that they depend on, each after its arguments."""
    found = {} if found is None else found
    for value in values:
        if isinstance(value, Symbol) and value not in found:
            ancestors(value.arguments, found)
            found[value] = None
    return list(found)


class Draws:
    """A rule's own random numbers. Each call is a fresh draw for every run, agent and step."""

    def uniform(self, per_coordinate: bool = False) -> Any:
        """Uniform on [0, 1]. All of the agent's coordinates get the same number, unless `per_coordinate`."""
        return Symbol("uniform" if per_coordinate else "agent_uniform")

    def normal(self, per_coordinate: bool = False) -> Any:
        """Standard normal."""
        return Symbol("normal" if per_coordinate else "agent_normal")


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


@dataclass(frozen=True)
class Interpreter:
    """`pull` and `push` are this step's R and C: anything that multiplies by `@`."""

    rule: Rule
    pull: Any
    push: Any
    rng: np.random.Generator | None = None

    def first_state(self, x: np.ndarray) -> list[np.ndarray]:
        return [x if start == "x" else np.full_like(x, start) for start in self.rule.starts]

    def next_state(self, state: list[np.ndarray], gradient: np.ndarray, step: float, k: int) -> list[np.ndarray]:
        rule, shape = self.rule, gradient.shape
        known: dict[Symbol, Any] = dict(zip(rule.state, state, strict=True))
        known |= {rule.gradient: gradient, rule.step: step, rule.count: float(k)}

        def value(of: Value) -> Any:
            return known[of] if isinstance(of, Symbol) else of

        for symbol in rule.symbols:
            if symbol not in known:
                known[symbol] = self.apply(symbol.function, shape, *map(value, symbol.arguments))
        return [np.broadcast_to(value(output), shape) for output in rule.outputs]

    def apply(self, function: str, shape: tuple[int, ...], *arguments: Any) -> Any:
        match function:
            case "mix" | "push":
                return (self.pull if function == "mix" else self.push) @ np.broadcast_to(arguments[0], shape)
            case "sum" | "max":
                return getattr(np, function)(np.broadcast_to(arguments[0], shape), axis=1, keepdims=True)
            case "top":
                order = np.argsort(-np.broadcast_to(arguments[0], shape), axis=1, kind="stable")
                return 1.0 * (order.argsort(axis=1) < arguments[1])
            case "uniform" | "normal":
                return getattr(self.rng, function)(size=shape)
            case "agent_uniform" | "agent_normal":
                return getattr(self.rng, function.removeprefix("agent_"))(size=(shape[0], 1))
        return 1.0 * getattr(np, function)(*arguments)
