"""Check a user's mixing matrix, or stack of them. Messages count rows and columns from 1."""

from typing import Any

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.networks.graphs import Graph, require_agents
from dsgd_transient.networks.mixing import Mixing, require_affordable
from dsgd_transient.networks.rounding import SINGLE, restore, rounding_errors, sums_to_one, unexplained
from dsgd_transient.networks.rounds import Round, Side
from dsgd_transient.readers.opening import about, parsing

ROWS, COLUMNS = 1, 0
"""The axes that NumPy sums over."""
# Rounding treats both halves of a symmetric matrix alike, so they differ only by a solver's noise in the sixth decimal.
_ASYMMETRY = 1.5e-6
# What 1 − Σ w leaves of a zero is no link.
_DUST = 1e-13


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


def require_square(shape: tuple[int, ...]) -> None:
    """Refuse all but a square matrix or a stack of them, before it is loaded."""
    if len(shape) == 3 and shape[0] == shape[1] != shape[2]:
        raise InputError(f"the stack's shape is {shape}. Put its steps first, as np.moveaxis(stack, 2, 0) does")
    if len(shape) not in (2, 3) or shape[-1] != shape[-2] or not shape[0]:
        raise InputError(f"the matrix is not square: its shape is {shape}. Give an n × n matrix, or a stack of them")
    require_agents(shape[-1])
    if len(shape) == 3 and shape[0] > 1:
        require_affordable(shape[-1], shape[0])


def real_stack(values: Any) -> np.ndarray:
    """Finite real numbers, of shape (matrices, n, n)."""
    if hasattr(values, "toarray"):
        require_square(values.shape)
        values = values.toarray()
    elif isinstance(values, list | tuple):
        values = [real_stack(item)[0] if hasattr(item, "toarray") else item for item in values]
    with parsing("a square of real numbers", "Give n rows of n weights"):
        numbers = np.asarray(values)
        require_square(numbers.shape)
        numbers = numbers.astype(complex if np.iscomplexobj(numbers) else float, copy=False)
    for *_, row, column in np.argwhere(~np.isfinite(numbers) | (numbers.imag != 0))[:1]:
        raise InputError(f"row {row + 1}, column {column + 1} is not a finite real number. Fill in a weight")
    return numbers.real.reshape(-1, *numbers.shape[-2:])
