"""Graphs in named formats."""

import re
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from dsgd_transient.errors import InputError
from dsgd_transient.readers.arrays import is_matrix_market, matrix_market
from dsgd_transient.readers.edge_lists import MAX_LINES, table_graph
from dsgd_transient.readers.limits import require_agents
from dsgd_transient.readers.links import Listing, from_adjacency
from dsgd_transient.readers.opening import open_bytes, parsing, read_lines, suffix_of

_UNREAD = {
    "Graphviz DOT": r"^\s*(strict\s+)?(di)?graph\b[^\n]*\s*\{\s*[^\s'}]",
    "JSON": r'\A\s*(\{\s*"|\[\s*[\[{])',
    "DIMACS": r"^p +[a-z]+ +\d+ +\d+",
    "UCINET DL": r"\A\s*(DL|dl)\s+[nN]\s*=",
    "a KONECT graph with two sides, which are both numbered from 1": r"\A% *bip\b",
}
"""Formats that would pass for an edge list, each with the mark in its first lines."""
_UNREAD_ENDINGS = {".sif": "Cytoscape SIF", ".adjlist": "an adjacency list, with a node's neighbours on its line"}


def read_graph(path: Path) -> Listing:
    suffix = suffix_of(path)
    if suffix in (".graphml", ".xml", ".gexf"):
        return _xml(path)
    if suffix == ".gml":
        # networkx refuses the repeated labels and links of most published topologies; igraph, the 1.E-07 of networkx.
        return _by_igraph([re.sub(r"(?<=\d)\.(?=E[+-]\d)", ".0", "".join(read_lines(path)))], "GML")
    lines = read_lines(path, MAX_LINES + 1)
    opening = "".join(lines[:50])
    if is_matrix_market(path, lines):
        return from_adjacency(matrix_market(read_lines(path)))
    if re.search(r"(?im)^[ \t]*\*vertices\s+\d", opening):
        return _pajek("".join(read_lines(path)))
    unread = [name for name, mark in _UNREAD.items() if re.search(mark, opening, re.MULTILINE)]
    for name in unread + [name for ending, name in _UNREAD_ENDINGS.items() if ending == suffix]:
        raise InputError(f"this is {name}. Save it as GraphML, or as one link a line with a name for each node")
    return table_graph(lines)


def _pajek(text: str) -> Listing:
    """A project file may also hold partitions and vectors, each with a line *Vertices of its own."""
    objects = re.split(r"(?im)^(?=[ \t]*\*(?:network|partition|vector|permutation|cluster|hierarchy))", text)
    networks = [each for each in objects if not re.match(r"(?i)[ \t]*\*(?!network|vertices)", each)]
    sizes = re.findall(r"(?im)^[ \t]*\*vertices\s+(\d+)", "".join(networks))
    if len(sizes) != 1:
        raise InputError(f"it holds {len(sizes)} networks in Pajek's format. Save one network to a file")
    require_agents(int(sizes[0]))
    # igraph gives all links one direction, so it reads the sections of arcs and of edges one by one.
    vertices, *sections = re.split(r"(?im)^(?=[ \t]*\*(?:arcs|edges|matrix))", "".join(networks))
    # It stumbles on colours, shapes and time spans, and on the names and numbers of relations. None is needed.
    vertices = re.sub(r'(?m)^([ \t]*\d+[ \t]+("[^"\n]*"|\S+)).*', r"\1", vertices)
    return _by_igraph([vertices + _bare_links(section) for section in sections or [""]], "Pajek")


def _bare_links(section: str) -> str:
    section = re.sub(r"\A(\s*\*[A-Za-z]+).*", r"\1", section)
    if not re.match(r"(?i)\s*\*(arcs|edges)\s", section):
        return section
    return re.sub(r"(?m)^[ \t]*(?:\d+:[ \t]*)?(\d+[ \t]+\d+(?:[ \t]+-?\d*\.?\d+)?)(?:[ \t].*)?$", r"\1", section)


def _by_igraph(texts: list[str], kind: str) -> Listing:
    """One graph from texts that list the same nodes."""
    import igraph

    links, weighted = [], False
    with parsing(kind), tempfile.TemporaryDirectory() as folder:
        for text in texts:
            # igraph reads only from disk, and takes no byte-order mark.
            Path(folder, "graph").write_text(text + "\n", encoding="utf-8")
            graph = igraph.Graph.Read(str(Path(folder, "graph")), format=kind.lower())
            nodes = [int(node["id"]) if kind == "GML" else node.index + 1 for node in graph.vs]
            links += [(nodes[i], nodes[j], graph.is_directed()) for i, j in graph.get_edgelist()]
            weighted |= bool({"weight", "value"} & set(graph.es.attributes()))
    labels = [node.attributes().get("label" if kind == "GML" else "name") for node in graph.vs]
    return Listing.of(dict(zip(nodes, labels, strict=True)), links, ignored="weights" * weighted)


def _xml(path: Path) -> Listing:
    """GraphML and GEXF list nodes and links alike. Graph libraries drop nested graphs, and stumble on attributes."""
    with parsing("GraphML or GEXF"), open_bytes(path) as file:
        root = ElementTree.parse(file).getroot()
    if (count := len(root.findall("{*}graph"))) != 1:
        raise InputError(f"it holds {count} graphs in GraphML or GEXF. Save one graph to a file")
    if root.find(".//{*}hyperedge") is not None:
        raise InputError("it has hyperedges. Replace each by links between pairs of nodes")
    links = []
    for graph in root.iterfind(".//{*}graph"):
        default = graph.get("edgedefault", graph.get("defaultedgetype"))
        for link in graph.findall("{*}edge") + graph.findall("{*}edges/{*}edge"):
            directed = link.get("directed", link.get("type", default)) in ("directed", "true", "1")
            links.append((link.get("source"), link.get("target"), directed))
    keys = {key.get("id"): key.get("attr.name") for key in root.iterfind("{*}key")}
    linked, labels = {node for link in links for node in link[:2]}, {}
    for node in root.iterfind(".//{*}node"):
        # A box drawn around other nodes is no agent, unless it has links of its own.
        if node.get("id") in linked or node.find(".//{*}node") is None:
            data = {keys.get(item.get("key")): item.text for item in node.iterfind("{*}data")}
            labels[node.get("id")] = node.get("label", data.get("label"))
    weighted = "weight" in keys.values() or root.find(".//{*}edge[@weight]") is not None
    return Listing.of(labels, links, ignored="weights" * weighted)
