"""The nodes and links that a file or a networkx graph lists, and the graph that they make."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.readers.labels import label_order
from dsgd_transient.readers.limits import real_stack, require_agents


@dataclass(frozen=True)
class Listing:
    """`links` has rows (source, target, whether it goes one way). Those of a plain list are not `declared` one-way."""

    names: list[str]
    links: np.ndarray
    ignored: str
    declared: bool = True

    @classmethod
    def of(cls, labels: dict[Any, Any], links: list[tuple], ignored: str, declared: bool = True) -> "Listing":
        """Number the nodes in order. `labels` maps each to what messages should also call it, or to None."""
        require_agents(len(labels))
        agents = {node: agent for agent, node in enumerate(sorted(labels, key=label_order))}
        for node in {node for link in links for node in link[:2]} - agents.keys():
            raise InputError(f"a link names {node!r}, which is not among the nodes. Correct the link, or add the node")
        numbered = np.array([(agents[source], agents[target], one_way) for source, target, one_way in links], int)
        names = [str(key) if labels[key] in (None, "", str(key)) else f"{labels[key]} (id {key})" for key in agents]
        return cls(names, numbered.reshape(-1, 3), ignored, declared)


def from_networkx(graph: Any) -> Listing:
    links = [(source, target, graph.is_directed()) for source, target in graph.edges()]
    weighted = any(weight != 1 for *_, weight in graph.edges(data="weight", default=1))
    return Listing.of(dict(graph.nodes(data="label")), links, ignored="weights" * weighted)


def from_adjacency(values: Any) -> Listing:
    """Row i's agent sends to the agents of its nonzero columns."""
    matrix, *others = real_stack(values)
    if others:
        raise InputError("a stack holds one period of mixing matrices, not a graph. Give it as `matrix`")
    stochastic = any(np.allclose(matrix.sum(axis), 1, atol=0.02) for axis in (0, 1))
    if (matrix % 1).any() and (stochastic or (matrix.diagonal().all() and matrix.max() < 1)):
        raise InputError("this looks like a mixing matrix. Give it as `matrix`, or set its links to 1")
    links = np.argwhere(matrix)
    names = [f"row {agent + 1}" for agent in range(len(matrix))]
    return Listing(names, np.insert(links, 2, True, axis=1), "weights" * bool((matrix[*links.T] != 1).any()))
