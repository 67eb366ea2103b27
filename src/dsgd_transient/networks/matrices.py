"""Check a user's mixing matrix, or stack of them. Messages count rows and columns from 1."""

from fractions import Fraction
from itertools import takewhile

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.networks.graphs import Graph
from dsgd_transient.networks.mixing import Mixing
from dsgd_transient.networks.rounds import Round, Side
from dsgd_transient.readers.opening import about

ROWS, COLUMNS = 1, 0
"""The axes that NumPy sums over."""
# Rounding treats both halves of a symmetric matrix alike, so they differ only by a solver's noise in the sixth decimal.
_ASYMMETRY = 1.5e-6
# What 1 − Σ w leaves of a zero is no link.
_DUST = 1e-13

SINGLE = float(np.finfo(np.float32).eps)
_DOUBLE = float(np.finfo(np.float64).eps)


def given_mixing(stack: np.ndarray) -> Mixing:
    """The mixing that one period's matrices were saved from."""
    matrices, axes = [], {ROWS, COLUMNS}
    for number, saved in enumerate(stack, 1):
        with about(f"matrix {number} of {len(stack)}" if len(stack) > 1 else ""):
            matrix, own_axes = stochastic(saved)
        matrices.append(matrix)
        axes &= set(own_axes)
    if not axes:
        raise InputError("only the rows sum to 1 in one matrix, and only the columns in another. Transpose one kind")
    given: Side | None = None if len(axes) == 2 else "rows" if ROWS in axes else "columns"
    directed = not all(np.array_equal(matrix, matrix.T) for matrix in matrices)
    return Mixing(tuple(_round(matrix, directed, given) for matrix in matrices), given)


def _round(matrix: np.ndarray, directed: bool, given: Side | None) -> Round:
    graph = Graph.from_pairs(len(matrix), np.argwhere(abs(matrix.T) > _DUST), directed)
    weights = matrix.T[*graph.links.T]
    derived = Round.equal(graph)
    pull = derived.pull_weights if given == "columns" else weights
    return Round(graph, pull, derived.push_weights if given == "rows" else weights)


def stochastic(matrix: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """The matrix with its rounding undone, and the axes along which it then sums to 1.

    >>> stochastic(np.full((3, 3), 0.33))[0][0].round(6).tolist()
    [0.333333, 0.333333, 0.333333]
    """
    symmetric = abs(matrix - matrix.T).max() <= _ASYMMETRY
    if symmetric:
        matrix = (matrix + matrix.T) / 2
    matrix = np.where((matrix < 0) & (matrix >= -2 * SINGLE), 0, matrix)
    exact = [axis for axis in (ROWS, COLUMNS) if sums_to_one(matrix, [axis])]
    # A matrix that is exact one way was not rounded, so only a solver's noise may separate it from the other.
    if len(exact) == 2 or (exact and abs(matrix.sum(1 - exact[0]) - 1).max() > 1e-5):
        return matrix, exact
    errors = rounding_errors(matrix)
    axes = [axis for axis in (ROWS, COLUMNS) if not unexplained(matrix, errors, axis).size] or exact
    if not axes:
        row, column = unexplained(matrix, errors, ROWS)[0], unexplained(matrix, errors, COLUMNS)[0]
        sums = f"row {row + 1} sums to {matrix[row].sum():.7g}"
        sums += "" if symmetric else f", and column {column + 1} to {matrix[:, column].sum():.7g}"
        remedy = "Make each row sum to 1; or give an adjacency matrix of 0s and 1s as a graph, in `file` or by networkx"
        raise InputError(f"the matrix is not stochastic: {sums}. {remedy}")
    restored = restore(matrix, errors, axes)
    return (restored + restored.T) / 2 if symmetric else restored, axes


def sums_to_one(matrix: np.ndarray, axes: list[int]) -> bool:
    """Whether each sum is 1 to the machine precision of a sum of that many terms."""
    slack = _DOUBLE * ((matrix != 0) / 2 + 2 * abs(matrix))
    return all((abs(matrix.sum(axis) - 1) <= slack.sum(axis)).all() for axis in axes)


def rounding_errors(matrix: np.ndarray) -> np.ndarray:
    """Bound each entry's error: by fixed decimals or float32 if they explain the sums, else by significant digits."""
    present = abs(matrix) > 1e-300
    sizes = abs(matrix[present])
    errors = np.zeros_like(matrix)
    errors[present] = _last_place(sizes) / 2 + SINGLE * sizes
    if unexplained(matrix, errors, 0).size and unexplained(matrix, errors, 1).size:
        decades = 10 ** np.ceil(np.log10(sizes))
        errors[present] = np.maximum(errors[present], _last_place(sizes / decades) * decades / 2 + SINGLE * sizes)
    return errors


def unexplained(matrix: np.ndarray, errors: np.ndarray, axis: int) -> np.ndarray:
    # The last term allows for a diagonal that was computed in single precision, or by a solver.
    return np.flatnonzero(abs(matrix.sum(axis) - 1) > errors.sum(axis) + 8 * SINGLE)


def _last_place(values: np.ndarray) -> float:
    """The last decimal place in use. One decimal counts as two: 0.3 is not taken for a third."""
    distinct = np.unique(values)
    for decimals in range(2, 16):
        if (abs(distinct.round(decimals) - distinct) <= SINGLE / 2 * distinct).all():
            return 10.0**-decimals
    return 0.0


def restore(matrix: np.ndarray, errors: np.ndarray, axes: list[int]) -> np.ndarray:
    """The stochastic matrix, with the same zeros, that this one was most likely rounded from."""
    nearest = _nearest_stochastic(matrix, errors, axes)
    if abs(nearest - matrix).max() < 1e-10:
        return nearest
    # The usual rules weigh links by simple fractions. Take those if they round to the whole of the saved matrix.
    links = (matrix != 0) & ~np.eye(len(matrix), dtype=bool)
    weights, first, positions = np.unique(matrix[links], return_index=True, return_inverse=True)
    estimates = np.bincount(positions, nearest[links]) / np.bincount(positions)
    fractions = list(takewhile(bool, map(_simple_fraction, weights, errors[links][first], estimates)))
    if len(fractions) < len(weights):
        return nearest
    simple = np.zeros_like(matrix)
    simple[links] = np.array(fractions)[positions]
    np.fill_diagonal(simple, np.where(matrix.diagonal() != 0, 1 - simple.sum(axes[0]), 0))
    fits = (abs(simple - matrix) <= errors).all() and (np.sign(simple) == np.sign(matrix)).all()
    return simple if fits and sums_to_one(simple, axes) else nearest


def _simple_fraction(weight: float, error: float, estimate: float) -> float:
    """A fraction too simple to be within `error` of `weight` by chance, or the 1/k nearest `estimate`, or zero."""
    if error == 0:
        return 0.0
    simplest = float(Fraction(weight).limit_denominator(max(1, int((4 * error) ** -0.5))))
    # 0.017 could be 1/58, 1/59 or 1/60; the sums tell which.
    candidates = (simplest, 1 / (round(1 / estimate) or 1), 1 / (round(1 / weight) or 1))
    return next((fraction for fraction in candidates if abs(fraction - weight) <= error), 0.0)


def _nearest_stochastic(matrix: np.ndarray, errors: np.ndarray, axes: list[int]) -> np.ndarray:
    """The least change, in units of each entry's error, that makes the sums 1."""
    from scipy.sparse import csr_array, linalg, vstack

    entries = np.nonzero(matrix)
    count = len(entries[0])
    sums = vstack([csr_array((np.ones(count), (entries[1 - axis], np.arange(count)))) for axis in axes])
    restored = matrix.copy()
    for _ in range(50):
        # A small weight moves less, and never by more than half, so that it keeps its sign.
        halves = abs(restored[entries]) / 2
        units = np.minimum(errors[entries], halves)
        scales = (sums @ units**2) ** -0.5
        shortfalls = np.concatenate([1 - restored.sum(axis) for axis in axes])
        moves = linalg.lsqr(sums * units * scales[:, None], shortfalls * scales, atol=1e-10, btol=1e-10)[0]
        restored[entries] += np.clip(units * moves, -halves, halves)
        if sums_to_one(restored, axes) and (abs(restored - matrix) <= 4 * errors + 16 * SINGLE).all():
            return restored
    raise InputError("the matrix's sums miss 1, and none with the same zeros rounds to it. Save it with more decimals")
