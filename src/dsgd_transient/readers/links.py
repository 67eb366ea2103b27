"""The nodes and links that a file or a networkx graph lists, and the graph that they make."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.networks.graphs import Graph, require_agents
from dsgd_transient.networks.matrices import real_stack
from dsgd_transient.readers.labels import label_order

Link = tuple[Hashable, Hashable]


@dataclass(frozen=True)
class Listing:
    """`arrows` and `edges` are the pairs of agents that are declared directed and undirected; `plain` are neither."""

    names: list[str]
    arrows: np.ndarray
    edges: np.ndarray
    plain: np.ndarray
    ignored: str

    @classmethod
    def of(
        cls, labels: dict[Any, Any], arrows: Sequence[Link] = (), edges: Sequence[Link] = (),
        plain: Sequence[Link] = (), ignored: str = "",
    ) -> "Listing":  # fmt: skip
        """Number the nodes in order. `labels` maps each to what messages should also call it, or to None."""
        require_agents(len(labels))
        agents = {node: agent for agent, node in enumerate(sorted(labels, key=label_order))}
        names = [
            f"{labels[node]} (id {node})" if labels[node] not in (None, "", str(node)) else str(node) for node in agents
        ]
        try:
            pairs = [np.array([agents[node] for link in kind for node in link], int) for kind in (arrows, edges, plain)]
        except KeyError as error:
            raise InputError(
                f"a link names {error}, which is not among the nodes. Correct the link, or add the node"
            ) from None
        return cls(names, *(ends.reshape(-1, 2) for ends in pairs), ignored)

    def graph(self, directed: bool | None) -> tuple[Graph, list[str]]:
        """The connected graph, and what was left out of it."""
        n, listed = len(self.names), np.concatenate([self.arrows, self.edges, self.plain])
        both_ways = Graph.from_pairs(n, np.concatenate([listed, self.edges[:, ::-1]]), directed=True)
        undirected = Graph.from_pairs(n, listed)
        one_way = undirected.arrows - both_ways.arrows if len(self.arrows) else 0
        if one_way and directed is None:
            raise InputError(
                f"the graph is directed, and {one_way:,} of its links go one way only. "
                "Set `directed` to true to keep their direction, or to false to use every link both ways"
            )
        if directed and len(self.edges) == len(listed):
            raise InputError("the graph declares its links undirected. Remove `directed`, or save it as directed")
        graph = both_ways if directed else undirected
        graph.require_connected(self.names)
        ignored = {
            self.ignored: True,
            "direction": one_way and not directed,
            "loops": any(listed[:, 0] == listed[:, 1]),
        }
        return graph, [what for what, found in ignored.items() if what and found]


def from_networkx(graph: Any) -> Listing:
    links = list(graph.edges())
    arrows, edges = (links, []) if graph.is_directed() else ([], links)
    weighted = any(weight != 1 for *_, weight in graph.edges(data="weight", default=1))
    return Listing.of(dict(graph.nodes(data="label")), arrows, edges, ignored="weights" * weighted)


def from_adjacency(values: Any) -> Listing:
    """Row i's agent sends to the agents of its nonzero columns."""
    matrix, *others = real_stack(values)
    if others:
        raise InputError("a stack holds one period of mixing matrices, not a graph. Give it as `matrix`")
    stochastic = any(np.allclose(matrix.sum(axis), 1, atol=0.02) for axis in (0, 1))
    if (matrix % 1).any() and (stochastic or (matrix.diagonal().all() and matrix.max() < 1)):
        raise InputError(
            "this looks like a mixing matrix. Give it as `matrix`; or, to use only its links, set them to 1"
        )
    links, none = np.argwhere(matrix), np.empty((0, 2), int)
    names = [f"row {agent + 1}" for agent in range(len(matrix))]
    return Listing(names, links, none, none, "weights" * bool((matrix[*links.T] != 1).any()))
