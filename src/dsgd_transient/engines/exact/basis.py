"""Restate a rule's memory so that rounding errors cannot build up over 10²⁰ steps.

Coefficients run over (power of α, power of δ, output, input), with the gradient as the last input. The first
component stays x throughout.
"""

import numpy as np

NEGLIGIBLE = 1e-12


def stable_basis(powers: np.ndarray, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the matrix from the rule's own state to the new one, and the coefficients in the new one."""
    first = without_copies_of_x(coefficients[powers == 0, 0].sum(axis=0)[:, :-1])
    basis = with_invariants(transformed(coefficients, first)[:, 0]) @ first
    return basis, transformed(coefficients, basis)


def without_copies_of_x(change: np.ndarray) -> np.ndarray:
    """Memory that follows x, such as the previous iterate, becomes its small difference from x."""
    basis = np.eye(len(change))
    following = np.linalg.lstsq(change[:, 1:], -change[:, 0])[0]
    if np.allclose(change[:, 1:] @ following, -change[:, 0], rtol=0, atol=NEGLIGIBLE):
        basis[1:, 0] = -following
    return basis


def with_invariants(changes: np.ndarray) -> np.ndarray:
    """A combination that no step changes in the consensus mode, as bias corrections have, becomes a component."""
    directions, strengths, _ = np.linalg.svd(np.hstack(list(changes)))
    invariants, basis, pivots = directions.T[strengths < NEGLIGIBLE], np.eye(len(directions)), []
    for index, invariant in enumerate(invariants):
        if abs(invariant[1:]).max(initial=0) > NEGLIGIBLE:
            pivots.append((index, pivot := 1 + abs(invariant[1:]).argmax()))
            unit = invariant / invariant[pivot]
            invariants -= np.outer(invariants[:, pivot], unit)
            invariants[index] = unit
    for index, pivot in pivots:
        basis[pivot] = invariants[index]
    return basis


def transformed(coefficients: np.ndarray, basis: np.ndarray) -> np.ndarray:
    inputs = np.eye(len(basis) + 1)
    inputs[:-1, :-1] = np.linalg.inv(basis)
    result = basis @ coefficients @ inputs
    # What cancels must be exactly 0, or it would outweigh a small step.
    rounding = NEGLIGIBLE * (abs(basis) > 0) @ abs(coefficients) @ (abs(inputs) > 0)
    return np.where(abs(result) > rounding, result, 0)
