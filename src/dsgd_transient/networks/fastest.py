"""The weights that mix fastest (Boyd, Diaconis and Xiao): the largest gap t with t ≤ δ ≤ 2 − t for every mode."""

from functools import partial

import numpy as np

from dsgd_transient.networks.barrier import (
    Expansion,
    accuracies,
    along_links,
    between_links,
    centred,
    laplacian_modes,
    require_small,
    rounded,
)
from dsgd_transient.networks.graphs import Graph
from dsgd_transient.networks.rounds import DEFAULT_WEIGHTS, Round

EMPHASIS = 30
"""On the eigenvalues' barrier. Without it the path runs so close to that curved boundary that Newton's steps creep."""


def fastest_mixing(graph: Graph) -> np.ndarray:
    """A weight for each link.

    >>> fastest_mixing(Graph.from_pairs(4, [(0, 1), (1, 2), (2, 3)])).round(3).tolist()
    [0.5, 0.5, 0.5]
    """
    if graph.arrows == graph.n * (graph.n - 1):
        return np.full(len(graph.links), 1 / graph.n)
    require_small(graph)
    weights = Round.by_rule(graph, DEFAULT_WEIGHTS).pull_weights
    point = np.append(weights, laplacian_modes(graph, weights)[0][0] / 2)
    constraints = len(graph.links) + 3 * graph.n
    for accuracy in accuracies(first=constraints / EMPHASIS):
        point = centred(graph, point, partial(gap_barrier, graph, constraints / accuracy / EMPHASIS), accuracy)
    return rounded(graph, point[:-1])


def gap_barrier(graph: Graph, reward: float, point: np.ndarray) -> Expansion:
    """−`EMPHASIS`·(reward·ln t + Σ ln(δ − t) + Σ ln(2 − t − δ)), at the point (weights, t)."""
    gap, (deltas, vectors) = point[-1], laplacian_modes(graph, point[:-1])
    slacks = {1: deltas - gap, -1: 2 - gap - deltas}
    if min(gap, *map(np.min, slacks.values())) <= 0:
        return Expansion(np.inf)

    def derivatives() -> tuple[np.ndarray, np.ndarray]:
        gradient, hessian = np.zeros(len(point)), np.zeros((len(point), len(point)))
        for sign, slack in slacks.items():
            inverse, squared_inverse = ((vectors / slack**power) @ vectors.T for power in (1, 2))
            gradient += np.append(-sign * along_links(inverse, graph.links), np.sum(1 / slack))
            hessian[:-1, :-1] += between_links(inverse, graph.links) ** 2
            hessian[-1] += np.append(-sign * along_links(squared_inverse, graph.links), np.sum(slack**-2))
        gradient[-1] -= reward / gap
        hessian[-1, -1] += reward / gap**2
        hessian[:, -1] = hessian[-1]
        return EMPHASIS * gradient, EMPHASIS * hessian

    logarithms = reward * np.log(gap) + sum(np.log(slack).sum() for slack in slacks.values())
    return Expansion(-EMPHASIS * logarithms, derivatives)
