"""Minimise a smooth function of an undirected graph's weights, by Newton's method on a logarithmic barrier.

With b_e = e_i − e_j for the link e between i and j, the Laplacian is L = I − W = Σ w_e b_e b_eᵀ. The barrier keeps each
weight and each diagonal entry of W positive. Where many weights are equally good it picks their centre, and Newton's
steps do not amplify rounding errors, so every machine finds the same weights.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.networks.graphs import Graph

MAX_AGENTS = 1024
MAX_LINKS = 6000
ACCURACY = 2e-5
"""The share by which the last barrier can keep the objective above its least value."""
MAX_NEWTON_STEPS = 100
"""For each barrier."""
UNITS = 10**6
"""Weights are whole millionths."""


class Expansion(NamedTuple):
    """A function at one point. Its value is infinite where it is not defined."""

    value: float
    derivatives: Callable[[], tuple[np.ndarray, np.ndarray]] | None = None
    """Computes the gradient and the Hessian, which may be approximate."""


def require_small(graph: Graph) -> None:
    if graph.n > MAX_AGENTS or len(graph.links) > MAX_LINKS:
        raise InputError(
            f"weights are optimised for at most {MAX_AGENTS:,} agents and {MAX_LINKS:,} links, not {graph.n:,} and "
            f"{len(graph.links):,}. Use weights: metropolis"
        )


def laplacian_modes(graph: Graph, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues δ = 1 − λ of L, and its eigenvectors as columns, without the consensus."""
    laplacian = np.diag(totals(graph, weights))
    laplacian[*graph.links.T] = laplacian[*graph.links.T[::-1]] = -weights
    deltas, vectors = np.linalg.eigh(laplacian)
    return deltas[1:], vectors[:, 1:]


def totals(graph: Graph, values: np.ndarray) -> np.ndarray:
    """For each agent, the sum of a value over its links."""
    return np.bincount(graph.links.ravel(), values.repeat(2), graph.n)


def along_links(matrix: np.ndarray, links: np.ndarray) -> np.ndarray:
    """b_eᵀ M b_e for each link."""
    first, second = links.T
    return matrix[first, first] + matrix[second, second] - matrix[first, second] - matrix[second, first]


def between_links(matrix: np.ndarray, links: np.ndarray) -> np.ndarray:
    """b_eᵀ M b_f for each pair of links."""
    first, second = links.T
    columns = np.ascontiguousarray(matrix[:, first] - matrix[:, second])
    pairs = columns[first]
    pairs -= columns[second]
    return pairs


def with_barrier(graph: Graph, point: np.ndarray, objective: Callable[[np.ndarray], Expansion]) -> Expansion:
    """The objective, less the logarithms of the weights and of W's diagonal. The weights lead the point's entries."""
    links = len(graph.links)
    weights = point[:links]
    diagonal = 1 - totals(graph, weights)
    if min(weights.min(), diagonal.min()) <= 0:
        return Expansion(np.inf)
    inner = objective(point)

    def derivatives() -> tuple[np.ndarray, np.ndarray]:
        assert inner.derivatives
        gradient, hessian = inner.derivatives()
        gradient[:links] += (1 / diagonal)[graph.links].sum(axis=1) - 1 / weights
        # Two links are coupled through an agent that they share, whatever their signs there.
        hessian[:links, :links] += abs(between_links(np.diag(diagonal**-2), graph.links))
        hessian[range(links), range(links)] += weights**-2
        return gradient, hessian

    return Expansion(inner.value - np.log(weights).sum() - np.log(diagonal).sum(), derivatives)


def centred(
    graph: Graph, point: np.ndarray, objective: Callable[[np.ndarray], Expansion], accuracy: float
) -> np.ndarray:
    """The minimiser of the objective with its barrier, by Newton's method. Only that of the last barrier is precise."""
    here = with_barrier(graph, point, objective)
    for _ in range(MAX_NEWTON_STEPS):
        assert here.derivatives
        gradient, hessian = here.derivatives()
        step = -solve_shifted(hessian, gradient)
        decrement = -gradient @ step
        for length in 0.6 ** np.arange(60):
            there = with_barrier(graph, point + length * step, objective)
            # The last decreases are smaller than the values' rounding errors.
            if there.value <= here.value - 0.2 * length * decrement + 1e-11 * abs(here.value):
                point, here = point + length * step, there
                break
        if decrement < (1e-7 if accuracy == ACCURACY else 0.5):
            break
    return point


def solve_shifted(hessian: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """H⁻¹g. An H that is not positive definite has its diagonal raised until it is."""
    from scipy.linalg import cho_factor, cho_solve

    diagonal = hessian.diagonal().copy()
    for shift in (0, *4.0 ** np.arange(-6, 20)):
        np.fill_diagonal(hessian, diagonal + shift * abs(diagonal))
        with suppress(np.linalg.LinAlgError):
            return cho_solve(cho_factor(hessian, check_finite=False), gradient, check_finite=False)
    return np.zeros_like(gradient)


def accuracies(first: float) -> np.ndarray:
    """Of the barriers in turn, each about a fifth of the one before."""
    return np.geomspace(first, ACCURACY, 1 + round(np.log(first / ACCURACY) / np.log(5)))


def rounded(graph: Graph, weights: np.ndarray) -> np.ndarray:
    """To six decimals. An agent whose weights then pass 1 takes the excess off its heaviest link."""
    units = np.round(weights * UNITS)
    for agent in np.flatnonzero(totals(graph, units) > UNITS):
        own = np.flatnonzero((graph.links == agent).any(axis=1))
        units[own[units[own].argmax()]] -= max(0, units[own].sum() - UNITS)
    return units / UNITS
