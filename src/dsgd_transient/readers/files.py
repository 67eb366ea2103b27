"""Graphs and matrices from users' files, and graphs from networkx."""

import io
import re
import tempfile
import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.networks.graphs import MAX_AGENTS, Graph, require_agents
from dsgd_transient.networks.matrices import require_square
from dsgd_transient.readers.delimited import Row, peek, read_lines, read_numbers, reading, split_rows, text_lines
from dsgd_transient.readers.edge_lists import read_links
from dsgd_transient.readers.labels import is_numeric_cell, label_order


def read_graph(path: Path) -> Graph:
    """Read a connected graph from GML, GraphML, Matrix Market or an edge list, with agents in the order of labels."""
    with reading(path):
        suffix = path.suffix.lower()
        if suffix == ".gml":
            return _read_gml(path)
        if suffix in (".graphml", ".xml"):
            return _read_graphml(path)
        if suffix == ".npy":
            raise InputError("a .npy file holds a matrix, not a graph. Give it as `matrix`")
        if _is_matrix_market(path):
            return _read_adjacency(path)
        links = read_links(path)
        return _ordered_graph({node: node for link in links for node in link}, links)


def from_networkx(graph: Any, directed: bool = False) -> Graph:
    """Convert any kind of networkx graph by the rules of `read_graph`."""
    return _ordered_graph(
        {node: _describe(node, label) for node, label in graph.nodes(data="label")}, graph.edges(), directed
    )


def read_matrix(path: Path) -> np.ndarray:
    """Read a square matrix from .npy, Matrix Market or delimited text, as it was saved."""
    with reading(path):
        if path.suffix.lower() == ".npy":
            with _parsing("a .npy file of numbers"):
                # Mapping never unpickles, and gives the shape before anything is loaded.
                mapped = np.lib.format.open_memmap(path, mode="r")
            require_square(mapped.shape)
            return np.array(mapped)
        if _is_matrix_market(path):
            return _read_matrix_market(path).toarray()
        return _read_text_matrix(path)


def _ordered_graph(
    names: Mapping[Any, str], links: Iterable[tuple[Hashable, Hashable]], directed: bool = False
) -> Graph:
    """`names` gives each node's name for messages."""
    require_agents(len(names))
    agents = {node: agent for agent, node in enumerate(sorted(names, key=label_order))}
    graph = Graph.from_pairs(len(agents), [(agents[source], agents[target]) for source, target in links], directed)
    graph.require_connected([names[node] for node in agents])
    return graph


def _describe(node: object, label: object) -> str:
    return str(node) if label in (None, "", str(node)) else f"{label} (id {node})"


@contextmanager
def _parsing(kind: str) -> Iterator[None]:
    """Turn whatever a library's reader raises into a refusal. Its warnings are about attributes, which go unused."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, OSError):
        raise
    except Exception as error:
        cause = str(error).partition(" -- ")[0].rstrip(". ")[:200]
        raise InputError(f"this cannot be read as {kind} ({cause}). Correct it or save it again") from None


def _read_gml(path: Path) -> Graph:
    # networkx refuses repeated labels and links, which most published topologies have.
    import igraph

    with _parsing("GML"), tempfile.TemporaryDirectory() as folder:
        # igraph reads only from disk, and takes no byte-order mark.
        plain = Path(folder, "graph.gml")
        plain.write_text("".join(text_lines(path)), encoding="utf-8")
        graph = igraph.Graph.Read_GML(str(plain))
        require_agents(graph.vcount())
        ids = [int(node["id"]) for node in graph.vs]
    names = {node: _describe(node, graph.vs[index].attributes().get("label")) for index, node in enumerate(ids)}
    return _ordered_graph(names, ((ids[source], ids[target]) for source, target in graph.get_edgelist()))


def _read_graphml(path: Path) -> Graph:
    import networkx

    with _parsing("GraphML"):
        graph = networkx.read_graphml(path, force_multigraph=True)
    return from_networkx(graph)


def _is_matrix_market(path: Path) -> bool:
    return path.suffix.lower() == ".mtx" or next(text_lines(path), "").startswith("%%MatrixMarket")


def _read_matrix_market(path: Path) -> Any:
    from scipy.io import mminfo, mmread
    from scipy.sparse import coo_array

    # SciPy's reader crashes on some last lines that have no line end.
    text = "".join(text_lines(path)) + "\n"
    with _parsing("Matrix Market"):
        require_square(mminfo(io.StringIO(text))[:2])
        # It also stops at a stray character without a word, and so reads 0,5 as 0.
        if stray := re.search(r"^(?![ \t]*%)[\d \t.eE+-]*[^\d\s.eE+-].*", text, re.MULTILINE):
            line = text.count("\n", 0, stray.start()) + 1
            raise InputError(f"line {line} ({stray[0][:40]!r}) must hold only finite numbers, with decimal points")
        return coo_array(mmread(io.StringIO(text), spmatrix=False))


def _read_adjacency(path: Path) -> Graph:
    adjacency = _read_matrix_market(path)
    graph = Graph.from_pairs(adjacency.shape[0], np.column_stack(adjacency.nonzero()))
    graph.require_connected([f"row {agent + 1}" for agent in range(graph.n)])
    return graph


def _read_text_matrix(path: Path) -> np.ndarray:
    head, rows = peek(split_rows(read_lines(path)), 2)
    header = next(rows).words if not is_numeric_cell(head[0].cell(0)) and _are_names(head[0].words[1:]) else []
    head, rows = peek(rows, 2)
    indexed = header[:1] == [""] or not any(is_numeric_cell(row.cell(0)) for row in head)
    width = max(len(row.cells) for row in head) - indexed
    if width < 2:
        raise InputError(f"line {head[0].line} is not a row of a matrix. Give n rows of n numbers, with n ≥ 2")
    if width > MAX_AGENTS + 1:  # one column may be an index
        require_agents(width)
    index: list[str] = []

    def without_index() -> Iterator[Row]:
        for row in rows:
            index.append(row.cell(0))
            if len(index) > width + 1:
                raise InputError(
                    f"the matrix is not square: it has {width} columns and more rows. Give an n × n matrix"
                )
            yield row._replace(cells=row.cells[indexed:])

    positions = [str(column + 1 + indexed) for column in range(width)]
    values = read_numbers(without_index(), positions, "Keep only the weights, with at most one header and one index")
    # A header or an index of node numbers shows only in the shape.
    if not header and len(values) == width + 1 and _are_names([f"{value:g}" for value in values[0]]):
        values = values[1:]
    elif not indexed and len(values) == width - 1 and _are_names(index):
        values = values[:, 1:]
    require_square(values.shape)
    columns = header[-len(values) :]
    if columns != index and sorted(columns) == sorted(index):
        raise InputError("the rows and the columns list the agents in different orders. Sort both alike")
    return np.ascontiguousarray(values)


def _are_names(words: list[str]) -> bool:
    """Names of agents differ from each other, and are text or whole numbers."""
    return len(set(words)) == len(words) and all(word.isdecimal() or not is_numeric_cell(word) for word in words)
