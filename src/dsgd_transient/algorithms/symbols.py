"""The values inside a rule while it is traced. Computing with one records the operation instead."""

import numbers
import operator
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from dsgd_transient.errors import InputError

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
