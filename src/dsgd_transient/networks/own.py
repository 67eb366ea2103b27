"""A user's own network, from a file, a networkx graph or an array."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.networks import gaps
from dsgd_transient.networks.exchanges import Exchanges
from dsgd_transient.networks.matrices import given_mixing
from dsgd_transient.networks.mixing import Mixing, require_affordable
from dsgd_transient.networks.network import LEAST_GAP, Network
from dsgd_transient.readers import files
from dsgd_transient.readers.opening import about


def holds_array(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def of_graph(source: Any, weights: str, directed: bool | None) -> Network:
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    graph = files.read_graph(path) if path else files.from_networkx(source, bool(directed))
    if graph.directed:
        require_affordable(graph.n, 1)
    summary = f"{path.name if path else 'graph'}: {graph.n} agents, {len(graph.links)} links"
    mixing = Mixing.of_graphs([graph], weights)
    return Network(path.stem if path else "graph", "equal" if graph.directed else weights, mixing, summary)


def of_matrix(source: Any) -> Network:
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    values = files.read_matrix(path) if path else source
    with about(path):
        network = Network(path.stem if path else "matrix", "given", given_mixing(values))
        _require_agreement(network)
    return network


def _require_agreement(network: Network) -> None:
    mixing = network.mixing
    if mixing.directed:
        require_affordable(network.n, len(mixing.rounds))
    with about("over a whole period" if mixing.period > 1 else "ρ_w = 1"):
        network.graph.require_connected([f"row {agent + 1}" for agent in range(network.n)])
    # By Perron and Frobenius, connected agents agree if no weight is negative and each keeps some of its own value.
    matrices = network.matrix
    if matrices.min() >= 0 and np.diagonal(matrices, axis1=-2, axis2=-1).min() > 1e-9:
        return
    if mixing.given == "rows" and gaps.by_eigenvalue(Exchanges(mixing.rounds, 1, 0), "rows") < LEAST_GAP:
        raise InputError("the matrix has |λ₂| ≥ 1, so its agents need not come to agree. Use (I + W)/2")
    network.gap  # noqa: B018  It refuses ρ_w ≥ 1.
