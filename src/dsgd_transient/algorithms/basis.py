"""Restate a linear rule's memory so that rounding errors cannot build up over 10²⁰ steps.

In the consensus mode some sums must be exactly 0: 10⁻¹⁶ in their place would soon outweigh the step. In the new basis
each such sum is a single coefficient, which is set to 0. Component 0 stays x. docs/exact.md works through EDAS.
"""

import numpy as np

from dsgd_transient.algorithms.linear import LinearForm

NEGLIGIBLE = 1e-12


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
