"""The mixing matrix, in the form that is cheapest to apply."""

from typing import NamedTuple

import numpy as np

from dsgd_transient.networks.network import Network

DENSE_SHARE = 0.3
"""From this share of nonzero weights on, multiplying by the whole matrix beats visiting the links."""
STRIP = 6
"""The rows of a dense matrix that are summed at once. Their sums fill twelve of the sixteen registers of AVX2."""
STRETCH = 256


class Mixing(NamedTuple):
    """Compressed sparse rows. If `pooled`, column n stands for the sum over all agents.

    If `dense[strip, column, row within the strip]` is not empty, it does the mixing and the rows are the identity's.
    """

    starts: np.ndarray
    columns: np.ndarray
    weights: np.ndarray
    pooled: bool
    dense: np.ndarray


def mixing(network: Network) -> Mixing:
    n, links, weights = network.n, network.graph.links, network.link_weights
    if network.rounds > 1:
        from scipy.sparse import linalg, triu

        upper = triu(linalg.matrix_power(network.sparse_matrix(), network.rounds), 1)
        links, weights = np.column_stack(upper.coords), upper.data
    # On this grid every row sums to exactly 1. Rules with memory would add up any excess, step after step.
    weights = np.round(weights * 2.0**52) / 2.0**52
    agents = np.arange(n)
    rows, columns = np.concatenate([links, links[:, ::-1], np.column_stack([agents, agents])]).T
    weights = np.concatenate([weights, weights, 1 - np.bincount(links.ravel(), weights.repeat(2), n)])

    pooled = n > 3 and len(rows) == n * n and np.ptp(weights[:-n]) == 0
    dense = np.empty((0, 0, STRIP))
    if pooled:
        rows, columns = np.tile(agents, 2), np.append(agents, np.full(n, n))
        weights = np.append(weights[-n:] - weights[0], np.full(n, weights[0]))
    elif n >= 32 and len(rows) >= DENSE_SHARE * n * n:
        dense = np.zeros((-(-n // STRIP), n, STRIP))
        dense[rows // STRIP, columns, rows % STRIP] = weights
        rows, columns, weights = agents, agents, np.ones(n)
    order = np.lexsort((columns, rows))
    return Mixing(np.searchsorted(rows[order], np.arange(n + 1)), columns[order], weights[order], bool(pooled), dense)
