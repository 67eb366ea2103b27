"""Two layouts for the covariances of the modes, under noise of variance v + κ·(x_i − t_i)² at agent i.

In both, the state of the pair of modes (j, l) has a covariance that obeys C⁺ = P_j C P_lᵀ + g_j g_lᵀ N_jl, where P is a
mode's matrix, g its response to the gradient, and N the covariance of the noise in the eigenvectors.
"""

from abc import ABC, abstractmethod

import numpy as np

from dsgd_transient.problems.instance import LinearModel


class Covariances(ABC):
    decays: np.ndarray
    left: np.ndarray
    right: np.ndarray
    """The two modes of each pair, as indices into `decays`. Pair 0 is the consensus with itself."""
    counts: np.ndarray
    """How many modes' variances each pair stands for."""

    @abstractmethod
    def noise(self, misses: np.ndarray, covariances: np.ndarray) -> np.ndarray:
        """N by node and pair, from the modes' means of x_i − t_i and the pairs' covariances of x."""


class Pooled(Covariances):
    """Where the graph looks the same from every agent, only the agents' mean noise reaches U and V:

        N_jj = v + κ·Σ_l (miss_l² + C_ll)/n.

    So variances are enough, and modes of equal decay share one.
    """

    def __init__(self, model: LinearModel, decays: np.ndarray, counts: np.ndarray) -> None:
        _, distinct, groups = np.unique(decays.round(15), return_index=True, return_inverse=True)
        self.model, self.decays, self.counts = model, decays[distinct], np.bincount(groups, counts)
        self.left = self.right = np.arange(len(distinct))

    def noise(self, misses: np.ndarray, covariances: np.ndarray) -> np.ndarray:
        mean_square = ((misses**2).sum(axis=1) + covariances @ self.counts) / self.counts.sum()
        return self.model.variance + self.model.coupling * mean_square[:, None]


class Paired(Covariances):
    """On any other graph each agent has a noise of its own, which couples all pairs j ≤ l of the eigenvectors E:

    N = Eᵀ diag(v + κ·s) E,   s_i = (E·miss)_i² + (E C Eᵀ)_ii.
    """

    def __init__(self, model: LinearModel, decays: np.ndarray, vectors: np.ndarray) -> None:
        self.model, self.decays, self.vectors = model, decays, vectors
        self.left, self.right = np.triu_indices(len(decays))
        self.counts = 1.0 * (self.left == self.right)

    def noise(self, misses: np.ndarray, covariances: np.ndarray) -> np.ndarray:
        vectors = self.vectors
        # A pair off the diagonal stands for its mirror image too.
        upper = np.zeros((len(misses), *vectors.shape))
        upper[:, self.left, self.right] = covariances * (2 - self.counts)
        squares = (misses @ vectors.T) ** 2 + np.einsum("kij,ij->ki", vectors @ upper, vectors)
        by_agent = self.model.variance + self.model.coupling * squares
        return (vectors.T * by_agent[:, None] @ vectors)[:, self.left, self.right]
