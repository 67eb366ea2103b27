"""What a linear rule does to one eigenvector of W, read off the rule with mixing replaced by "times λ"."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from dsgd_transient.algorithms.tracing import Rule, Symbol
from dsgd_transient.engines.exact.basis import stable_basis
from dsgd_transient.errors import InputError

Term = tuple[int | None, float, int]
"""An input (or none), times a power of the step, times a power of the decay."""
Terms = dict[Term, float]
CONSTANT: Term = (None, 0, 0)


class NotLinearError(Exception):
    pass


@dataclass(frozen=True)
class ModeMap:
    """The change in a mode's state over one step, as a polynomial in the step α and the decay δ = 1 − λ.

    The identity is subtracted from the coefficients, before any α or δ of 10⁻²⁰ could be rounded away against it.
    """

    powers: np.ndarray
    coefficients: np.ndarray
    """By power of α, power of δ, output, and input. The last input is the gradient."""
    start: np.ndarray
    """The state at step 0, per unit of x."""

    @property
    def invariant(self) -> np.ndarray:
        """The memory components that never change in the consensus mode."""
        return ~self.coefficients[:, 0].any(axis=(0, 2)) & (np.arange(self.size) > 0)

    @property
    def size(self) -> int:
        return self.coefficients.shape[2]

    def at(self, steps: np.ndarray, decays: np.ndarray) -> np.ndarray:
        """The matrices, by step size and mode."""
        by_mode = self.coefficients[:, 0, None] + self.coefficients[:, 1, None] * decays[:, None, None]
        return np.tensordot(steps[:, None] ** self.powers, by_mode, 1)


def mode_map(rule: Rule) -> ModeMap:
    inputs = [*rule.state, rule.gradient]
    known: dict[Symbol, Terms] = {symbol: {(index, 0, 0): 1.0} for index, symbol in enumerate(inputs)}
    known[rule.step] = {(None, 1, 0): 1.0}

    def terms(value: Symbol | float) -> Terms:
        return known[value] if isinstance(value, Symbol) else {CONSTANT: value}

    try:
        for symbol in rule.symbols:
            if symbol not in known:
                known[symbol] = apply(symbol.function, *map(terms, symbol.arguments))
        changes = [apply("subtract", terms(new), terms(old)) for new, old in zip(rule.outputs, rule.state, strict=True)]
        if any(source is None for change in changes for source, _, _ in change):
            raise NotLinearError("adds a constant")
    except NotLinearError as cause:
        raise InputError(
            f"the exact engine needs a linear algorithm, and {rule.name} {cause}. Use the simulation engine"
        ) from None
    powers = sorted({power for change in changes for _, power, _ in change} | {0})
    coefficients = np.zeros((len(powers), 2, len(changes), len(inputs)))
    for output, change in enumerate(changes):
        for (source, power, degree), coefficient in change.items():
            coefficients[powers.index(power), degree, output, source] = coefficient
    basis, coefficients = stable_basis(np.array(powers), coefficients)
    return ModeMap(np.array(powers, float), coefficients, basis[:, 0])


def apply(function: str, a: Terms, *others: Terms) -> Terms:
    match function, others:
        case "positive", _:
            return a
        case "negative", _:
            return {key: -value for key, value in a.items()}
        case "add", [b]:
            return collect([*a.items(), *b.items()])
        case "subtract", [b]:
            return apply("add", a, apply("negative", b))
        case "multiply", [b]:
            return collect([(product(left, right), a[left] * b[right]) for left in a for right in b])
        case "square", _:
            return apply("multiply", a, a)
        case "divide", [b]:
            return apply("multiply", a, apply("power", b, {CONSTANT: -1.0}))
        case "power", [b] if len(a) == 1 and next(iter(a))[0] is None and list(b) == [CONSTANT]:
            [((_, power, _), value)], exponent = a.items(), b[CONSTANT]
            return {(None, power * exponent, 0): value**exponent}
        case "sqrt", _:
            return apply("power", a, {CONSTANT: 0.5})
        case "mix", _:
            lost = [((source, power, 1), -value) for (source, power, _), value in a.items() if source is not None]
            return collect([*a.items(), *lost])
    raise NotLinearError(f"applies {function} to a value")


def product(left: Term, right: Term) -> Term:
    if left[0] is not None and right[0] is not None:
        raise NotLinearError("multiplies two values")
    return right[0] if left[0] is None else left[0], left[1] + right[1], left[2] + right[2]


def collect(items: list[tuple[Term, float]]) -> Terms:
    """Add like terms, dropping those that cancel to within rounding, as in 0.9 + (1 − 0.9) − 1."""
    groups = defaultdict(list)
    for key, value in items:
        groups[key].append(value)
    return {key: sum(values) for key, values in groups.items() if abs(sum(values)) > 1e-14 * max(map(abs, values))}
