"""Graphs in named formats."""

import re
import tempfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from dsgd_transient.errors import InputError
from dsgd_transient.networks.graphs import require_agents
from dsgd_transient.readers.arrays import BINARY, is_matrix_market, read_matrix
from dsgd_transient.readers.edge_lists import read_table_graph
from dsgd_transient.readers.links import Links, Listing, from_adjacency
from dsgd_transient.readers.opening import open_bytes, opening_text, parsing, suffix_of, text_lines

_PAJEK = r"(?im)^[ \t]*\*vertices\s+(\d+)"
_UNREAD = {
    "Graphviz DOT": r"^\s*(strict\s+)?(di)?graph\b[^\n]*\s*\{\s*[^\s'}]",
    "JSON": r'\A\s*(\{\s*"|\[\s*[\[{])',
    "DIMACS": r"^p +[a-z]+ +\d+ +\d+",
    "UCINET DL": r"\A\s*(DL|dl)\s+[nN]\s*=",
    "a KONECT graph with two sides, which are both numbered from 1": r"\A% *bip\b",
}
"""Formats that would pass for an edge list, each with the mark in its first lines."""


def read_graph(path: Path) -> Listing:
    suffix = suffix_of(path)
    if suffix in (".graphml", ".xml", ".gexf"):
        return _xml(path)
    if suffix == ".gml":
        return _gml("".join(text_lines(path)))
    if suffix in BINARY or is_matrix_market(path):
        return from_adjacency(read_matrix(path))
    opening = opening_text(path)
    if re.search(_PAJEK, opening):
        return _pajek("".join(text_lines(path)))
    unread = [name for name, mark in _UNREAD.items() if re.search(mark, opening, re.MULTILINE)]
    for name in unread + ["Cytoscape SIF"] * (suffix == ".sif"):
        raise InputError(f"this is {name}. Save it as GraphML, or as one link a line with a name for each node")
    return read_table_graph(path)


def _igraph(text: str, kind: str) -> Any:
    import igraph

    with parsing(kind), tempfile.TemporaryDirectory() as folder:
        # igraph reads only from disk, and takes no byte-order mark.
        Path(folder, "graph").write_text(text + "\n", encoding="utf-8")
        return igraph.Graph.Read(str(Path(folder, "graph")), format=kind.lower())


def _listing(graphs: list[Any], nodes: list[Any], label: str) -> Listing:
    arrows: Links = []
    edges: Links = []
    for graph in graphs:
        (arrows if graph.is_directed() else edges).extend((nodes[i], nodes[j]) for i, j in graph.get_edgelist())
    labels = {node: vertex.attributes().get(label) for node, vertex in zip(nodes, graphs[0].vs, strict=True)}
    weighted = any({"weight", "value"} & set(graph.es.attributes()) for graph in graphs)
    return Listing.of(labels, arrows, edges, ignored="weights" * weighted)


def _gml(text: str) -> Listing:
    # networkx refuses the repeated labels and links of most published topologies; igraph, the 1.E-07 of networkx.
    graph = _igraph(re.sub(r"(?<=\d)\.(?=E[+-]\d)", ".0", text), "GML")
    with parsing("GML"):
        return _listing([graph], [int(node["id"]) for node in graph.vs], "label")


def _pajek(text: str) -> Listing:
    require_agents(int(re.findall(_PAJEK, text)[0]))
    # igraph gives all links one direction, so it reads the sections of arcs and of edges one by one.
    vertices, *sections = re.split(r"(?im)^(?=[ \t]*\*(?:arcs|edges|matrix))", text)
    graphs = [_igraph(vertices + section, "Pajek") for section in sections or [""]]
    return _listing(graphs, list(range(1, graphs[0].vcount() + 1)), "name")


def _xml(path: Path) -> Listing:
    """GraphML and GEXF list nodes and links alike. Graph libraries drop nested graphs, and stumble on attributes."""
    with parsing("GraphML or GEXF"), open_bytes(path) as file:
        root = ElementTree.parse(file).getroot()
    if (count := len(root.findall("{*}graph"))) != 1:
        raise InputError(f"it holds {count} graphs in GraphML or GEXF. Save one graph to a file")
    if root.find(".//{*}hyperedge") is not None:
        raise InputError("it has hyperedges. Replace each by links between pairs of nodes")
    arrows: Links = []
    edges: Links = []
    for graph in root.iterfind(".//{*}graph"):
        default = graph.get("edgedefault", graph.get("defaultedgetype"))
        for link in graph.findall("{*}edge") + graph.findall("{*}edges/{*}edge"):
            directed = link.get("directed", link.get("type", default)) in ("directed", "true", "1")
            (arrows if directed else edges).append((link.get("source"), link.get("target")))
    keys = {key.get("id"): key.get("attr.name") for key in root.iterfind("{*}key")}
    linked, labels = {node for link in arrows + edges for node in link}, {}
    for node in root.iterfind(".//{*}node"):
        # A box drawn around other nodes is no agent, unless it has links of its own.
        if node.get("id") in linked or node.find(".//{*}node") is None:
            data = {keys.get(item.get("key")): item.text for item in node.iterfind("{*}data")}
            labels[node.get("id")] = node.get("label", data.get("label"))
    weighted = "weight" in keys.values() or root.find(".//{*}edge[@weight]") is not None
    return Listing.of(labels, arrows, edges, ignored="weights" * weighted)
