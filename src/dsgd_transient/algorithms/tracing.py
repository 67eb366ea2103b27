"""Read an update rule by calling it once on symbols. Both engines work from the record of what it did."""

import inspect
import numbers
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from dsgd_transient.algorithms.catalogue import ALGORITHMS, Algorithm
from dsgd_transient.errors import InputError

FUNCTIONS = (
    *("add", "subtract", "multiply", "divide", "power", "negative", "positive", "square", "absolute", "sign"),
    *("minimum", "maximum", "where", "less", "less_equal", "greater", "greater_equal", "equal", "not_equal"),
    *("sqrt", "exp", "log", "sin", "cos", "tanh", "floor", "ceil", "rint"),
)
"""The NumPy functions that rules and gradients may use."""


class Symbol(NDArrayOperatorsMixin):
    """A value inside a rule: an input, a mix, or a NumPy function of symbols and numbers."""

    def __init__(self, function: str, *arguments: "Symbol | float") -> None:
        self.function = function
        self.arguments = tuple(map(operand, arguments))

    __hash__ = object.__hash__
    __iadd__, __isub__, __imul__, __itruediv__ = (
        lambda self, other, apply=apply: apply(self, other)
        for apply in (operator.add, operator.sub, operator.mul, operator.truediv)
    )

    def __array_ufunc__(self, function: Callable[..., Any], method: str, *arguments: Any, **options: Any) -> "Symbol":
        return self.__array_function__(function, (), arguments, options)

    def __array_function__(self, function: Callable[..., Any], types: Any, arguments: Any, options: Any) -> "Symbol":
        if function is np.clip and not options:
            return np.minimum(np.maximum(*arguments[:2]), arguments[2])
        if function.__name__ not in FUNCTIONS or options:
            raise InputError(f"it calls np.{function.__name__}. Use clip, {', '.join(FUNCTIONS[7:])}")
        return Symbol(function.__name__, *arguments)

    def __bool__(self) -> NoReturn:
        raise InputError("it branches on a value. Many runs advance at once, so use np.where, np.minimum or np.clip")

    def __float__(self) -> NoReturn:
        raise InputError("it needs a plain number. Many runs advance at once, so use NumPy's functions, not math's")


def operand(value: Any) -> Symbol | float:
    if not isinstance(value, Symbol | numbers.Real):
        raise InputError(f"it uses a {type(value).__name__} where a number is needed")
    return value if isinstance(value, Symbol) else float(value)


@dataclass(frozen=True, eq=False)
class Rule:
    """A traced algorithm. `state` is x and then the memory; `outputs` are their next values."""

    name: str
    published: bool
    state: list[Symbol]
    gradient: Symbol
    step: Symbol
    outputs: list[Symbol | float]

    @property
    def symbols(self) -> list[Symbol]:
        """Everything that the outputs depend on, each after its arguments."""
        return ancestors(self.outputs)

    @property
    def mixes(self) -> list[Symbol]:
        return [symbol for symbol in self.symbols if symbol.function == "mix"]


def ancestors(values: Any, found: dict[Symbol, None] | None = None) -> list[Symbol]:
    found = {} if found is None else found
    for value in values:
        if isinstance(value, Symbol) and value not in found:
            ancestors(value.arguments, found)
            found[value] = None
    return list(found)


def trace(algorithm: Algorithm) -> Rule:
    """Record what `algorithm` computes. Parameters with a default are its own constants, not memory."""
    name = getattr(algorithm, "__name__", "algorithm")
    try:
        required = sum(p.default is p.empty for p in inspect.signature(algorithm).parameters.values())
        if required < 4:
            raise InputError("it must take x, gradient, step and mix, and then any memory")
        x, gradient, step, *memory = (Symbol("input") for _ in range(required - 1))
        result = algorithm(x, gradient, step, mix, *memory)
        outputs = list(map(operand, result if isinstance(result, tuple | list) else [result]))
        if len(outputs) != 1 + len(memory):
            raise InputError(f"it must return the next x and its {len(memory)} memory values")
        rule = Rule(name, algorithm in ALGORITHMS.values(), [x, *memory], gradient, step, outputs)
        if not rule.mixes:
            raise InputError("it never uses mix, so the agents cannot agree")
    except Exception as error:
        raise InputError(f"the algorithm {name} cannot run: {error}") from error
    return rule


def mix(sent: Symbol | float) -> Symbol:
    if any(symbol.function == "mix" for symbol in ancestors([sent])):
        raise InputError("it mixes the result of a mix, but a step has one exchange. Use gossip_rounds, or memory")
    return Symbol("mix", sent)
