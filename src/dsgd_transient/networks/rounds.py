"""One round of gossip: who hears whom, and with what weights."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from dsgd_transient.networks.graphs import Graph
from dsgd_transient.networks.spectra import CyclicSpectrum, DenseSpectrum, Spectrum

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Side = Literal["rows", "columns"]
"""What sums to 1: the rows of R, with which agents pull, or the columns of C, with which they push."""

DEFAULT_WEIGHTS = "lazy_metropolis"
WEIGHT_RULES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "lazy_metropolis": lambda degree: 1 / (2 * degree),
    "metropolis": lambda degree: 1 / (1 + degree),
}
"""An undirected link's weight, from the larger degree of its two ends."""
OPTIMISED = FASTEST, SHORTEST = "fastest_mixing", "shortest_transient"
STANDARD_WEIGHTS = (*WEIGHT_RULES, FASTEST)
"""These need only the graph. `SHORTEST` needs a problem too."""


@dataclass(frozen=True, eq=False)
class Round:
    """The weights of R and of C, one for each of `graph.links`. The diagonal takes what is left of 1.

    On an undirected graph they are the same, and make one symmetric W.
    """

    graph: Graph
    pull_weights: np.ndarray
    push_weights: np.ndarray

    @classmethod
    def by_rule(cls, graph: Graph, rule: str) -> "Round":
        weights = WEIGHT_RULES[rule](graph.degrees[graph.links].max(axis=1))
        return cls(graph, weights, weights)

    @classmethod
    def symmetric(cls, graph: Graph, weights: np.ndarray) -> "Round":
        """A link of weight 0 carries no message, and is left out."""
        used = weights != 0
        return cls(Graph(graph.n, graph.links[used]), weights[used], weights[used])

    @classmethod
    def equal(cls, graph: Graph) -> "Round":
        """Each agent of a directed graph weighs all it hears equally, and splits what it sends equally, itself too."""
        senders, receivers = graph.links.T
        heard, told = np.bincount(receivers, minlength=graph.n), np.bincount(senders, minlength=graph.n)
        return cls(graph, 1 / (1 + heard[receivers]), 1 / (1 + told[senders]))

    def scaled(self, factors: float | np.ndarray) -> "Round":
        """Multiply the links' weights. A factor of 0 is a link that is down."""
        return Round(self.graph, self.pull_weights * factors, self.push_weights * factors)

    @cached_property
    def doubly_stochastic(self) -> bool:
        """Whether R and C are one matrix."""
        if not self.graph.directed:
            return True
        senders, receivers = self.graph.links.T
        sent, heard = (np.bincount(ends, self.pull_weights, self.graph.n) for ends in (senders, receivers))
        return np.array_equal(self.pull_weights, self.push_weights) and np.allclose(sent, heard, rtol=0, atol=1e-11)

    @property
    def is_lazy(self) -> bool:
        """Whether the weights with which each agent hears the others add up to ½ at most, in size."""
        ends = self.graph.links[:, 1:] if self.graph.directed else self.graph.links
        return bool(np.bincount(ends.ravel(), abs(self.pull_weights).repeat(ends.shape[1]), 1).max() <= 0.5 + 1e-12)

    def dense(self, side: Side = "rows") -> np.ndarray:
        matrix = np.zeros((self.graph.n, self.graph.n))
        senders, receivers = self.graph.links.T
        matrix[receivers, senders] = self._weights(side)
        if not self.graph.directed:
            matrix[senders, receivers] = self.pull_weights
        np.fill_diagonal(matrix, 1 - matrix.sum(axis=self._summed_axis(side)))
        return matrix

    def sparse(self, side: Side = "rows") -> "csr_array":
        from scipy.sparse import csr_array, diags_array

        senders, receivers = self.graph.links.T
        links = csr_array((self._weights(side), (receivers, senders)), shape=(self.graph.n, self.graph.n))
        if not self.graph.directed:
            links = links + links.T
        return csr_array(links + diags_array(1 - links.sum(axis=self._summed_axis(side))))

    def _weights(self, side: Side) -> np.ndarray:
        return self.pull_weights if side == "rows" else self.push_weights

    def _summed_axis(self, side: Side) -> int:
        return 1 if side == "rows" or self.doubly_stochastic else 0

    @cached_property
    def spectrum(self) -> Spectrum:
        """The modes of an undirected round."""
        if self.graph.cycles is None:
            laplacian = -self.dense()
            laplacian[np.diag_indices(self.graph.n)] += 1
            return DenseSpectrum(laplacian)
        return self._fourier_modes(self.graph.cycles)

    @cached_property
    def circulant(self) -> bool:
        """Whether R = C, and adding 1 to every agent's number, modulo n, keeps the links and their weights."""
        n, links, weights = self.graph.n, self.graph.links, self.pull_weights
        offsets = (links[:, 1] - links[:, 0]) % n
        by_offset = np.zeros(n)
        by_offset[offsets] = weights
        if not self.graph.directed:
            by_offset[-offsets] = weights
        complete = self.graph.arrows == n * np.count_nonzero(by_offset)
        return bool(complete and np.array_equal(by_offset[offsets], weights) and self.doubly_stochastic)

    @cached_property
    def fourier_modes(self) -> CyclicSpectrum:
        """The Fourier modes of a circulant round."""
        return self._fourier_modes((self.graph.n,))

    def _fourier_modes(self, cycles: tuple[int, ...]) -> CyclicSpectrum:
        own = self.graph.links[:, 0] == 0
        return CyclicSpectrum(cycles, self.graph.links[own, 1], self.pull_weights[own])
