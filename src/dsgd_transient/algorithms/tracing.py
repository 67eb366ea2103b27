"""Read an update rule by calling it on symbols. docs/architecture.md follows one through."""

import inspect
import math
import numbers
import pickle
import random
from dataclasses import dataclass
from typing import Any

import numpy as np

from dsgd_transient.algorithms.algorithm import Algorithm
from dsgd_transient.algorithms.compressors import Compression, Compressor
from dsgd_transient.algorithms.rule import Draws, Rule, Start, Symbol, operand
from dsgd_transient.errors import InputError
from dsgd_transient.networks.network import Network

KEYWORDS = ("n", "gap", "dim", "overlap", "semidefinite", "k", "random", "push")
"""What a rule may ask for, as keyword-only parameters without a default."""
GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
OWN_DRAWS = (
    "it draws random numbers of its own, which would be frozen to one draw for all steps and runs. "
    "Add the parameters `*, random`, and call random.uniform() or random.normal()"
)


@dataclass(frozen=True)
class Surroundings:
    network: Network
    dim: int
    compressing: bool = True
    """If not, a compressor passes each value on whole, which leaves CHOCO and CEDAS linear."""

    def provide(self, name: str, count: Symbol) -> Any:
        """Each is computed only if the rule asks for it, since the gap can take an eigendecomposition."""
        match name:
            case "n" | "gap":
                return getattr(self.network, name)
            case "overlap" | "semidefinite":
                return getattr(self.network.mixing, name)
            case "dim":
                return self.dim
            case "k":
                return count
            case "random":
                return Draws()
            case "push":
                return lambda sent: Symbol("push", sent)
        raise InputError(f"it asks for {name}. After the * it can ask for {', '.join(KEYWORDS)}")


def trace(algorithm: Algorithm, surroundings: Surroundings) -> Rule:
    """Record what `algorithm` computes."""
    try:
        before = shared_random_state()
        rule = record(algorithm, surroundings)
        if shared_random_state() != before or refers_to_generator(algorithm):
            raise InputError(OWN_DRAWS)
        if record(algorithm, surroundings).fingerprint != rule.fingerprint:
            raise InputError("it does something else each time it is called. Keep its state in memory, and ask for k")
        if not rule.exchanges:
            raise InputError("it never uses mix, so the agents cannot agree")
    except Exception as error:
        raise InputError(f"the algorithm {algorithm.name} cannot run: {error}") from error
    return rule


def record(algorithm: Algorithm, surroundings: Surroundings) -> Rule:
    required = [each for each in algorithm.parameters if each.default is each.empty]
    positional = [each.name for each in required if each.kind is not each.KEYWORD_ONLY]
    if len(positional) < 4:
        raise InputError("it must take x, gradient, step and mix, and then any memory")
    x, gradient, step, count, *memory = (Symbol("input") for _ in positional)

    keywords = {each.name: surroundings.provide(each.name, count) for each in required[len(positional) :]}
    for name, value in {**algorithm.defaults, **algorithm.constants}.items():
        if isinstance(value, Compressor):
            keywords[name] = Compression(value, surroundings.dim, surroundings.compressing)
    result = algorithm(x, gradient, step, lambda sent: Symbol("mix", sent), *memory, **keywords)

    outputs = list(map(operand, result if isinstance(result, tuple | list) else [result]))
    if len(outputs) != 1 + len(memory):
        raise InputError(f"it must return the next x and its {len(memory)} memory values")
    starts = ["x", *memory_starts(algorithm, positional[4:])]
    return Rule(algorithm.name, surroundings.dim, [x, *memory], starts, gradient, step, count, outputs)


def memory_starts(algorithm: Algorithm, names: list[str]) -> list[Start]:
    for name, start in algorithm.starts.items():
        if name not in names:
            raise InputError(f"`starts` names {name}, but its memory is {', '.join(names) or 'empty'}")
        if start != "x" and not (isinstance(start, numbers.Real) and math.isfinite(start)):
            raise InputError(f'{name} must start at "x" or at a number, not at {start!r}')
    starts = (algorithm.starts.get(name, 0.0) for name in names)
    return ["x" if start == "x" else float(start) for start in starts]


def shared_random_state() -> bytes:
    return pickle.dumps((np.random.get_state(), random.getstate()))  # noqa: NPY002


def refers_to_generator(algorithm: Algorithm) -> bool:
    """Whether the rule, or a function that it names, holds or makes a generator."""
    pending: list[Any] = [getattr(algorithm.function, "func", algorithm.function), *algorithm.defaults.values()]
    seen = set()
    while pending:
        value = pending.pop()
        home = getattr(value, "__module__", None) or ""
        if isinstance(getattr(value, "__self__", value), GENERATORS) or home.startswith("numpy.random"):
            return True
        if inspect.isfunction(value) and value not in seen and not home.startswith(("dsgd_transient", "numpy")):
            seen.add(value)
            names = inspect.getclosurevars(value)
            pending += [*names.globals.values(), *names.nonlocals.values()]
            if {"default_rng", "RandomState", "Generator", "Random"} & set(value.__code__.co_names):
                return True
    return False
