"""A linear rule's matrices on one eigenvector of a doubly stochastic W, and the basis in which they are stable.

`linear_form` evaluates the traced rule on polynomials, with mixing replaced by "times λ = 1 − δ". `stable_form` then
restates the memory so that rounding errors cannot build up over 10²⁰ steps: in the consensus mode some sums must be
exactly 0, and in the new basis each is a single coefficient, which is set to 0. docs/exact.md works through EDAS.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dsgd_transient.algorithms.rule import DRAWS, REDUCTIONS, TOP, Rule, Symbol, Value

NEGLIGIBLE = 1e-12


class Term(NamedTuple):
    """An input of the rule (or none), times α^`power`, times δ^`degree`."""

    source: int | None
    power: float = 0
    degree: int = 0


Terms = dict[Term, float]


CONSTANT = Term(None)


class NotLinearError(Exception):
    """Says what the rule does, as in "multiplies two values"."""


@dataclass(frozen=True)
class LinearForm:
    """The change in a mode's state over one step, as a polynomial in the step α and the Laplacian eigenvalue δ = 1 − λ.

    The identity is subtracted from the coefficients, before any α or δ of 10⁻²⁰ could be rounded away against it.
    Memory that never changes, as push-sum's weight on such a W, is left out.
    """

    powers: np.ndarray
    coefficients: np.ndarray
    """By power of α, degree of δ, output, and input. Component 0 is x, and the last input is the gradient."""
    start: np.ndarray
    """The state at step 0, per unit of x."""
    constant_start: np.ndarray
    """What every agent's state holds at step 0 besides that."""

    @property
    def size(self) -> int:
        return self.coefficients.shape[2]

    def at(self, steps: np.ndarray, deltas: np.ndarray) -> np.ndarray:
        """The matrices, by step size and mode."""
        degrees = deltas[:, None] ** np.arange(self.coefficients.shape[1])
        by_mode = np.einsum("md,pdoi->pmoi", degrees, self.coefficients)
        return np.tensordot(steps[:, None] ** self.powers, by_mode, 1)

    def closed_loop(self, steps: np.ndarray, deltas: np.ndarray, curvature: float) -> tuple[np.ndarray, np.ndarray]:
        """`close_loop` of the matrices, by step size and mode."""
        return close_loop(self.at(steps, deltas), curvature)

    @property
    def is_dsgd(self) -> bool:
        """Whether the change is −δ·x − α(1 − δ)·gradient."""
        expected = [[[[0, 0]], [[-1, 0]]], [[[0, -1]], [[0, 1]]]]
        return self.powers.tolist() == [0, 1] and self.coefficients.tolist() == expected


def linear_form(rule: Rule) -> LinearForm:
    """Raise `NotLinearError` unless the rule is linear, with coefficients that are sums of powers of the step."""
    weights = {index for index, start in enumerate(rule.starts) if start not in ("x", 0)}
    outputs = output_terms(rule, weights)
    if any(outputs[index] != {CONSTANT: rule.starts[index]} for index in weights):
        weights = set()
        outputs = output_terms(rule, weights)
    moving = [index for index in range(len(rule.state)) if index not in weights]
    changes = [apply_to_terms("subtract", outputs[index], {Term(index): 1.0}) for index in moving]
    terms = [term for change in changes for term in change]
    if any(term.source is None for term in terms):
        raise NotLinearError("adds a constant")

    powers, inputs = sorted({0, *(term.power for term in terms)}), [*moving, len(rule.state)]
    coefficients = np.zeros((len(powers), 1 + max(1, *(term.degree for term in terms)), len(moving), len(inputs)))
    for output, change in enumerate(changes):
        for term, coefficient in change.items():
            coefficients[powers.index(term.power), term.degree, output, inputs.index(term.source)] = coefficient  # type: ignore[arg-type]
    starts = [rule.starts[index] for index in moving]
    follows_x = np.array([float(start == "x") for start in starts])
    constants = np.array([0.0 if start == "x" else start for start in starts])
    return LinearForm(np.array(powers, float), coefficients, follows_x, constants)


def linear_form_if_any(rule: Rule) -> LinearForm | None:
    try:
        return linear_form(rule)
    except NotLinearError:
        return None


def output_terms(rule: Rule, constant: set[int]) -> list[Terms]:
    """Expand each output, supposing that the state's parts in `constant` keep their starting values."""
    known: dict[Symbol, Terms] = {
        symbol: {Term(index): 1.0} for index, symbol in enumerate([*rule.state, rule.gradient])
    }
    known |= {rule.state[index]: {CONSTANT: float(rule.starts[index])} for index in constant}
    known[rule.step] = {Term(None, power=1): 1.0}

    def terms(value: Value) -> Terms:
        return known[value] if isinstance(value, Symbol) else collect([(CONSTANT, value)])

    for symbol in rule.symbols:
        if symbol is rule.count:
            raise NotLinearError("depends on the step's number")
        if symbol.function in DRAWS:
            raise NotLinearError("draws random numbers")
        if symbol.function in (*REDUCTIONS, TOP):
            raise NotLinearError("combines the coordinates")
        if symbol not in known:
            known[symbol] = apply_to_terms(symbol.function, *map(terms, symbol.arguments))
    return list(map(terms, rule.outputs))


def apply_to_terms(function: str, a: Terms, *others: Terms) -> Terms:
    match function, others:
        case "positive", _:
            return a
        case "negative", _:
            return {term: -value for term, value in a.items()}
        case "add", [b]:
            return collect([*a.items(), *b.items()])
        case "subtract", [b]:
            return apply_to_terms("add", a, apply_to_terms("negative", b))
        case "multiply", [b]:
            return collect([(term_product(left, right), a[left] * b[right]) for left in a for right in b])
        case "square", _:
            return apply_to_terms("multiply", a, a)
        case "divide", [b]:
            return apply_to_terms("multiply", a, apply_to_terms("power", b, {CONSTANT: -1.0}))
        case "power", [b] if len(a) == 1 and next(iter(a)).source is None and list(b) == [CONSTANT]:
            [(term, value)], exponent = a.items(), b[CONSTANT]
            return {Term(None, term.power * exponent): value**exponent}
        case "sqrt", _:
            return apply_to_terms("power", a, {CONSTANT: 0.5})
        case "mix" | "push", _:
            mixed = {term: value for term, value in a.items() if term.source is not None}
            lost = [(term._replace(degree=term.degree + 1), -value) for term, value in mixed.items()]
            return collect([*a.items(), *lost])
    raise NotLinearError(f"applies {function} to a value")


def term_product(left: Term, right: Term) -> Term:
    if left.source is not None and right.source is not None:
        raise NotLinearError("multiplies two values")
    source = right.source if left.source is None else left.source
    return Term(source, left.power + right.power, left.degree + right.degree)


def collect(items: list[tuple[Term, float]]) -> Terms:
    """Add like terms, dropping those that cancel to within rounding, as in 0.9 + (1 − 0.9) − 1."""
    groups = defaultdict(list)
    for term, value in items:
        groups[term].append(value)
    return {term: sum(values) for term, values in groups.items() if abs(sum(values)) > 1e-14 * max(map(abs, values))}


def outer(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """left·rightᵀ over the last axis, flattened."""
    return (left[..., :, None] * right[..., None, :]).reshape(*left.shape[:-1], -1)


def stable_form(form: LinearForm) -> LinearForm:
    """The same rule, with its state in the stable basis."""
    basis = stable_basis(form)
    starts = (product_without_rounding(basis, start) for start in (form.start, form.constant_start))
    return LinearForm(form.powers, transformed(form.coefficients, basis), *starts)


def stable_basis(form: LinearForm) -> np.ndarray:
    """The matrix from the rule's own state to the new one."""
    without_step = form.coefficients[form.powers == 0, 0].sum(axis=0)
    differences = without_copies_of_x(without_step[:, :-1])
    in_consensus = transformed(form.coefficients, differences)[:, 0]
    return with_invariants(np.hstack(list(in_consensus))) @ differences


def invariant_memory(form: LinearForm) -> np.ndarray:
    """Which components of a stable form are memory that never changes in the consensus mode."""
    changing = form.coefficients[:, 0].any(axis=(0, 2))
    return ~changing & (np.arange(form.size) > 0)


def without_copies_of_x(change: np.ndarray) -> np.ndarray:
    """Memory that follows x, such as the previous iterate, becomes its small difference from x."""
    basis = np.eye(len(change))
    from_x, from_memory = change[:, 0], change[:, 1:]
    following = np.linalg.lstsq(from_memory, -from_x)[0]
    if np.allclose(from_memory @ following, -from_x, rtol=0, atol=NEGLIGIBLE):
        basis[1:, 0] = -np.where(abs(following) > NEGLIGIBLE, following, 0)
    return basis


def with_invariants(changes: np.ndarray) -> np.ndarray:
    """Each combination of the rows of `changes` that is 0, as bias corrections have, replaces a memory component."""
    basis = np.eye(len(changes))
    directions, strengths, _ = np.linalg.svd(changes)
    invariants = directions.T[strengths < NEGLIGIBLE]
    in_memory = invariants[:, 1:]
    if abs(in_memory).max(initial=0) < NEGLIGIBLE:
        return basis

    from scipy.linalg import qr

    # Pivoting picks the components in which the invariants are most independent, so the basis is well conditioned.
    rotation, triangle, pivots = qr(in_memory, pivoting=True)
    rank = np.count_nonzero(abs(triangle.diagonal()) > NEGLIGIBLE)
    reduced = np.linalg.solve(triangle[:rank, :rank], rotation.T[:rank] @ invariants)
    basis[1 + pivots[:rank]] = np.where(abs(reduced) > NEGLIGIBLE, reduced, 0)
    return basis


def transformed(coefficients: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """The last input is the gradient, which stays as it is."""
    inputs = np.eye(len(basis) + 1)
    inputs[:-1, :-1] = np.linalg.inv(basis)
    inputs[abs(inputs) < NEGLIGIBLE] = 0
    return product_without_rounding(product_without_rounding(basis, coefficients), inputs)


def product_without_rounding(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The matrix product, with an exact 0 wherever its terms cancel."""
    product = left @ right
    return np.where(abs(product) > NEGLIGIBLE * (abs(left) @ abs(right)), product, 0)


def close_loop(matrices: np.ndarray, curvatures: float | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Feed the gradient g = h·x + ξ back into a rule's matrices. A step then adds A·state + B·ξ; return A and B.

    `matrices` has the shape (…, output, input), and `curvatures` h broadcasts against its leading axes.
    """
    gains = matrices[..., -1] + np.zeros_like(curvatures)[..., None]
    changes = np.broadcast_to(matrices[..., :-1], (*gains.shape, gains.shape[-1])).copy()
    changes[..., 0] += gains * np.asarray(curvatures)[..., None]
    return changes, gains


def lyapunov_operator(left: np.ndarray, right: np.ndarray | None = None) -> np.ndarray:
    """(I + A) ⊗ (I + A′) − I: if s changes by A·s in a step and s′ by A′·s′, the flattened s·s′ᵀ changes by this.

    It is formed as A ⊗ I + (I + A) ⊗ A′, so that a tiny A is not rounded away. `right` is A′, and A by default.
    """
    right = left if right is None else right
    size, identity = left.shape[-1], np.eye(left.shape[-1])
    from_left = left[..., :, None, :, None] * identity[:, None, :]
    from_right = (identity + left)[..., :, None, :, None] * right[..., None, :, None, :]
    return (from_left + from_right).reshape(*left.shape[:-2], size**2, size**2)
