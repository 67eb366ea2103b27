"""The exact engine: against plain stepping, and at its largest sizes."""

from collections.abc import Iterator
from typing import Any

import networkx as nx
import numpy as np

import dsgd_transient as dt
from benchmarks.timing import Row, apart, peak_megabytes, seconds
from dsgd_transient.networks.network import Network

PROBLEMS = {
    "quadratic": dt.Quadratic(),
    "ordered quadratic": dt.Quadratic(placement="ordered"),
    "unequal curvatures": dt.Quadratic(placement="ordered", curvature_spread=0.5),
    "ridge": dt.Ridge(),
}
LARGE: list[tuple[str, str, int, str, dict[str, Any]]] = [
    ("quadratic", "ring", 10_000, "dsgd", {}),
    ("quadratic", "ring", 10_000, "edas", {}),
    ("quadratic", "ring", 10_000, "dsmt", {}),
    ("quadratic", "path", 4096, "dsgd", {}),
    ("ordered quadratic", "directed_ring", 4096, "dsgd", {}),
    ("ordered quadratic", "directed_exponential", 4096, "dsgd", {}),
    ("ordered quadratic", "one_peer_exponential", 4096, "dsgd", {}),
    ("ordered quadratic", "ring", 4096, "dsgd", {"local_steps": 10}),
    ("unequal curvatures", "ring", 512, "dsgd", {}),
    ("ordered quadratic", "random digraph", 512, "sgp", {}),
    ("ordered quadratic", "random digraph", 512, "push_pull", {}),
    ("ridge", "ring", 1000, "dsgd", {}),
    ("ridge", "path", 256, "dsgd", {}),
]


def built(topology: str, n: int) -> Network:
    """The random digraph is a directed ring on which each agent sends to three more."""
    if topology != "random digraph":
        return dt.network(topology, n)
    graph, rng = nx.cycle_graph(n, nx.DiGraph), np.random.default_rng(0)
    graph.add_edges_from((agent, (agent + ahead) % n) for agent in range(n) for ahead in rng.integers(1, n, 3).tolist())
    return dt.network(graph, directed=True)


def large(kind: str, topology: str, n: int, algorithm: str, conditions: dict[str, Any]) -> Row:
    """The time includes building the network, and any eigendecomposition."""
    problem, transient_time = PROBLEMS[kind], dt.transient_time
    settings = {"algorithm": algorithm, "engine": "exact", "progress": False, **conditions}
    took = seconds(lambda: transient_time(problem, built(topology, n), **settings))
    work = ", ".join(
        [kind, f"{topology} of {n:,}", algorithm, *(f"{key} {value}" for key, value in conditions.items())]
    )
    return Row(work, f"{took:.2f} s", megabytes=peak_megabytes())


def stepped(ring: Network, steps: int) -> int:
    """K_T of DSGD on the hard instance, from each mode's mean and variance, one step at a time."""
    factors, variances, target = 1 - ring.laplacian_eigenvalues, np.zeros(ring.n), ring.n**0.5
    mean, last_above = target, 0
    for k in range(steps):
        if mean**2 + variances.sum() > 2 * variances[0]:
            last_above = k
        size = 3 / (k + 6)
        mean = (1 - ring.gap) * (mean - size * (mean - target))
        variances = factors**2 * ((1 - size) ** 2 * variances + size**2)
    return last_above + 1


def against_stepping(n: int) -> Row:
    ring = dt.network("ring", n)

    def measured() -> int:
        return int(dt.transient_time(dt.Quadratic(), ring, engine="exact", progress=False).value)

    value, found = measured(), []
    took, other = seconds(measured, 3), seconds(lambda: found.append(stepped(ring, value + 1)))
    assert found == [value]
    return Row(f"quadratic, ring of {n}, against stepping to K_T", f"{took:.3f} s", f"{other:.2f} s", other / took)


def rows() -> Iterator[Row]:
    yield from map(against_stepping, (16, 24))
    for case in LARGE:
        yield apart(large, *case)
