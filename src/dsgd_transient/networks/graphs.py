"""Simple graphs on the agents 0, …, n − 1."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from dsgd_transient.errors import InputError


@dataclass(frozen=True, eq=False)
class Graph:
    """`links` holds each link once, in sorted rows: (sender, receiver) if `directed`, and otherwise (i, j) with i < j.

    If the agents lie on a product of cycles, and every rotation keeps the links, `cycles` holds their lengths.
    """

    n: int
    links: np.ndarray
    cycles: tuple[int, ...] | None = None
    directed: bool = False

    @classmethod
    def from_pairs(cls, n: int, pairs: ArrayLike, directed: bool = False) -> "Graph":
        """Merge repeated links and drop loops."""
        first, second = np.asarray(pairs, dtype=np.int64).reshape(-1, 2).T
        if not directed:
            first, second = np.minimum(first, second), np.maximum(first, second)
        codes = np.sort((first * n + second)[first != second])
        distinct = codes[np.diff(codes, prepend=-1) > 0]
        return cls(n, np.column_stack(np.divmod(distinct, n)), directed=directed)

    @classmethod
    def union(cls, graphs: Sequence["Graph"]) -> "Graph":
        if len(graphs) == 1:
            return graphs[0]
        return cls.from_pairs(graphs[0].n, np.concatenate([graph.links for graph in graphs]), graphs[0].directed)

    @property
    def degrees(self) -> np.ndarray:
        return np.bincount(self.links.ravel(), minlength=self.n)

    @property
    def arrows(self) -> int:
        """The number of links, with an undirected one counted once for each way."""
        return len(self.links) * (1 if self.directed else 2)

    def parts(self) -> np.ndarray:
        """Number each agent's component: the agents that it can both reach and be reached by."""
        from scipy.sparse import coo_array, csgraph

        adjacency = coo_array((np.ones(len(self.links), bool), self.links.T), shape=(self.n, self.n))
        return csgraph.connected_components(adjacency, directed=self.directed, connection="strong")[1]

    def require_connected(self, labels: Sequence[object]) -> None:
        """Refuse a graph in which some agent never hears of another, naming the smallest part by `labels`."""
        parts = self.parts()
        sizes = np.bincount(parts)
        if len(sizes) == 1:
            return
        apart = np.flatnonzero(parts == sizes.argmin())
        names = ", ".join(str(labels[agent]) for agent in apart[:5]) + (", …" if len(apart) > 5 else "")
        fault, both_ways = ("not strongly connected", " both ways") if self.directed else ("disconnected", "")
        raise InputError(
            f"the network is {fault}: it has {len(sizes)} parts, and the smallest holds only {names}. "
            f"Link the parts{both_ways}, or keep one"
        )
