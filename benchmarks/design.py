"""Designing networks of 200 agents."""

from collections.abc import Iterator

import networkx as nx

import dsgd_transient as dt
from benchmarks.timing import Row, seconds


def backbone() -> nx.Graph:
    """Like a carrier's: the shortest tree through 200 random places, with 45 short links more."""
    nearby = nx.random_geometric_graph(200, 0.2, seed=0)
    places = nx.get_node_attributes(nearby, "pos")
    for first, second, link in nearby.edges(data=True):
        link["weight"] = abs(complex(*places[first]) - complex(*places[second]))
    graph = nx.minimum_spanning_tree(nearby)
    others = sorted(nearby.edges - graph.edges, key=lambda link: (nearby.edges[link]["weight"], link))
    graph.add_edges_from(others[:450:10])
    return graph


def designed(name: str, network: dt.Network, add_links: int) -> Row:
    found = []
    took = seconds(lambda: found.append(dt.design(dt.Quadratic(placement="ordered"), network, add_links=add_links)))
    work = f"design: {name} of {network.n} agents and {len(network.graph.links)} links, {add_links} new"
    return Row(work, f"{took:.1f} s; K_T {found[0].choices.query('chosen').gain.item():,.0f} times shorter")


def rows() -> Iterator[Row]:
    for name, network in (("a backbone", dt.network(backbone())), ("a geometric graph", dt.network("geometric", 200))):
        yield designed(name, network, 0)
        yield designed(name, network, 5)
