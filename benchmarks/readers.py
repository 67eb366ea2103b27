"""Reading users' graphs and matrices, and the gaps of networks that are not one symmetric matrix."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

import dsgd_transient as dt
from benchmarks.timing import Row, seconds


def against(work: str, ours: Callable[[], Any], theirs: Callable[[], Any]) -> Row:
    took, other = seconds(ours, 2), seconds(theirs, 2)
    return Row(work, f"{took:.3f} s", f"{other:.3f} s", other / took)


def file_rows(folder: Path) -> Iterator[Row]:
    """Ours also checks the network and weighs its links; the library only reads."""
    graph = nx.random_regular_graph(20, 8000, seed=0)
    for label, name, write, read in (
        ("an edge list", "g.txt", nx.write_edgelist, nx.read_edgelist),
        ("a gzipped edge list", "g.txt.gz", nx.write_edgelist, nx.read_edgelist),
        ("GraphML", "g.graphml", nx.write_graphml, nx.read_graphml),
        ("GEXF", "g.gexf", nx.write_gexf, nx.read_gexf),
        ("GML", "g.gml", nx.write_gml, nx.read_gml),
        ("Pajek", "g.net", nx.write_pajek, nx.read_pajek),
    ):
        path = folder / name
        write(graph, path)
        yield against(f"80,000 links as {label}, against networkx", partial(dt.network, path), partial(read, path))
    path = folder / "w.csv"
    np.savetxt(path, dt.network("geometric", 1000).matrix, "%.6f", ",")
    yield against(
        "rounded matrix of 1,000, against pandas", partial(dt.network, matrix=path), partial(pd.read_csv, path)
    )


def gap_and_slowest(source: Any, n: int | None, directed: bool | None = None, **conditions: Any) -> None:
    network = dt.network(source, n, directed=directed).used(**conditions)
    assert network.gap > 0 and network.mixing.slowest_vector().any()


def dense_gap(topology: str, n: int) -> float:
    mixing, product = dt.network(topology, n).mixing, np.eye(n)
    for phase in range(mixing.period):
        product = mixing.pull(phase) @ product
    return 1 - float(np.linalg.norm(product - 1 / n, 2))


def gap_rows() -> Iterator[Row]:
    family = "one_peer_exponential"
    ours, dense = partial(gap_and_slowest, family, 1000), partial(dense_gap, family, 1000)
    yield against(f"gap and slowest direction, {family} of 1,000, against the dense gap alone", ours, dense)
    digraph = nx.gnp_random_graph(512, 0.01, seed=0, directed=True)
    nx.add_cycle(digraph, range(512))
    for work, measure in (
        (f"{family} of 4,096", partial(gap_and_slowest, family, 4096)),
        ("random_matching of 4,096", partial(gap_and_slowest, "random_matching", 4096)),
        ("a random digraph of 512", partial(gap_and_slowest, digraph, None, True)),
        ("a grid of 529 with failing links", partial(gap_and_slowest, "grid", 529, link_failure=0.2)),
    ):
        yield Row(f"the same for {work}", f"{seconds(measure, 2):.3f} s")


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from file_rows(Path(folder))
    yield from gap_rows()
