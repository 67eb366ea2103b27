"""One step of a traced rule in plain NumPy, on arrays with one row an agent."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dsgd_transient.algorithms.rule import Rule
from dsgd_transient.algorithms.symbols import Symbol, Value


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
