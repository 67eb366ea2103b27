"""A user's own network, from a file, a networkx graph or an array."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.networks import gaps
from dsgd_transient.networks.gaps import Exchanges
from dsgd_transient.networks.graphs import Graph
from dsgd_transient.networks.matrices import given_mixing
from dsgd_transient.networks.mixing import Mixing
from dsgd_transient.networks.network import LEAST_GAP, Network
from dsgd_transient.readers.arrays import is_binary, read_matrix
from dsgd_transient.readers.graph_files import read_graph
from dsgd_transient.readers.limits import real_stack, require_affordable
from dsgd_transient.readers.links import Listing, from_adjacency, from_networkx
from dsgd_transient.readers.opening import about, reading, suffix_of


def own_network(source: Any, is_matrix: bool, weights: str, directed: bool | None) -> Network:
    """`is_matrix` says that the user gave the source as `matrix`."""
    if hasattr(source, "is_multigraph") and not is_matrix:
        return _of_graph(from_networkx(source), "graph", "graph", weights, directed)
    if not isinstance(source, str | os.PathLike):
        return _of_matrix(source, "matrix", "matrix", directed)
    path = Path(source)
    topology = Path(path.stem).stem if suffix_of(path) not in ("", path.suffix.lower()) else path.stem
    with reading(path):
        if not is_matrix and not is_binary(path):
            return _of_graph(read_graph(path), topology, path.name, weights, directed)
        stack = real_stack(read_matrix(path))
        # A mixing matrix whose entries are all whole would not mix.
        if is_matrix or (stack % 1).any():
            return _of_matrix(stack, topology, path.name, directed)
        return _of_graph(from_adjacency(stack), topology, path.name, weights, directed)


def _of_graph(listing: Listing, topology: str, name: str, weights: str, directed: bool | None) -> Network:
    graph, ignored = _connected_graph(listing, directed)
    if graph.directed:
        require_affordable(graph.n, 1)
    network = Network(topology, "equal" if graph.directed else weights, Mixing.of_graphs([graph], weights))
    network = replace(network, names=tuple(map(str, listing.names)))
    return _summarised(network, name, " and ".join(ignored) + " ignored" * bool(ignored))


def _of_matrix(values: Any, topology: str, name: str, directed: bool | None) -> Network:
    if directed is not None:
        raise InputError("a mixing matrix shows its own direction. Remove `directed`")
    saved = real_stack(values)
    network = Network(topology, "given", given_mixing(saved))
    used = network.matrix.reshape(saved.shape)
    _require_agreement(network, used)
    notes = {
        f"a period of {len(saved)} matrices": len(saved) > 1,
        f"only the {network.mixing.given} sum to 1": network.mixing.given,
        "rounding undone": abs(used - saved).max() > 1e-10,
    }
    return _summarised(network, name, "weights as given", *(note for note, holds in notes.items() if holds))


def _summarised(network: Network, name: str, *notes: str) -> Network:
    count = len(network.graph.links)
    links = f"{count:,} {'directed ' * network.directed}link{'s' * (count > 1)}"
    return replace(network, summary="; ".join([f"{name}: {network.n:,} agents, {links}", *filter(None, notes)]))


def _require_agreement(network: Network, matrices: np.ndarray) -> None:
    mixing = network.mixing
    if mixing.directed:
        require_affordable(network.n, len(mixing.rounds))
    with about("over a whole period" if mixing.period > 1 else "ρ_w = 1"):
        network.graph.require_connected([f"row {agent + 1}" for agent in range(network.n)])
    # By Perron and Frobenius, connected agents agree if no weight is negative and each keeps some of its own value.
    if matrices.min() >= 0 and np.diagonal(matrices, axis1=1, axis2=2).min() > 1e-9:
        return
    if mixing.given == "rows" and gaps.by_eigenvalue(Exchanges(mixing.rounds, 1, 0), "rows") < LEAST_GAP:
        raise InputError("the matrix has |λ₂| ≥ 1, so its agents need not come to agree. Use (I + W)/2")
    network.gap  # noqa: B018  It refuses ρ_w ≥ 1.


def _connected_graph(listing: Listing, directed: bool | None) -> tuple[Graph, list[str]]:
    """The connected graph, and what was left out of it."""
    n, listed, two_way = len(listing.names), listing.links[:, :2], listing.links[:, 2] == 0
    both_ways = Graph.from_pairs(n, np.concatenate([listed, listed[two_way, ::-1]]), directed=True)
    undirected = Graph.from_pairs(n, listed)
    one_way = undirected.arrows - both_ways.arrows if listing.declared else 0
    if one_way and directed is None:
        raise InputError(
            f"the graph is directed, and {one_way:,} of its links go one way only. "
            "Set `directed` to true to keep their direction, or to false to use every link both ways"
        )
    if directed and len(listed) and two_way.all():
        raise InputError("the graph declares its links undirected. Remove `directed`, or save it as directed")
    graph = both_ways if directed else undirected
    graph.require_connected(listing.names)
    loops = (listed[:, 0] == listed[:, 1]).any()
    ignored = {listing.ignored: listing.ignored, "direction": one_way and not directed, "loops": loops}
    return graph, [what for what, found in ignored.items() if found]
