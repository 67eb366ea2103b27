"""Edge lists in text or CSV, and the look-alikes that must not be read as one."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from dsgd_transient.errors import InputError
from dsgd_transient.networks.graphs import MAX_AGENTS
from dsgd_transient.readers.delimited import Line, Row, peek, read_lines, split_rows
from dsgd_transient.readers.labels import fold, is_missing, is_number, is_numeric_cell

Link = tuple[str, str]

_HEADERS = [
    ("source", "target"),
    ("source", "destination"),
    ("source", "dest"),
    ("src", "dst"),
    ("src", "dest"),
    ("src", "tgt"),
    ("from", "to"),
    ("origin", "destination"),
]
# Nodes may be called so too.
_POSSIBLE_HEADERS = [*_HEADERS, ("u", "v"), ("i", "j"), ("node1", "node2"), ("nodea", "nodeb"), ("start", "end")]
_WIDEST = 32
_ADD_HEADER = "head the columns of an edge list source and target"


def read_links(path: Path) -> list[Link]:
    """The links as pairs of names. Stops early once they name more nodes than a network may have."""
    head, rows = peek(split_rows(_without_notes(read_lines(path))), _WIDEST + 3)
    count = None
    if len(head[0].cells) == 1 and head[0].cell(0).isdecimal():
        count = int(next(rows).cell(0))
        head, rows = peek(rows, _WIDEST + 2)
    columns = _named_columns(head[0], _HEADERS)
    if columns is None:
        _refuse_matrix(head)
        links = _links_without_plain_header(head, rows)
    else:
        next(rows)
        links = [_link(row, columns) for row in _limited(rows, columns)]
    nodes = _nodes(links)
    _refuse_strays(sorted(node for node in nodes if not is_number(node)))
    if count is not None and count != len(nodes) <= MAX_AGENTS:
        cause = ", so the network is disconnected" if count > len(nodes) else ""
        raise InputError(f"the first line counts {count} nodes but the links name {len(nodes)}{cause}. Correct either")
    return links


def _without_notes(lines: Iterator[Line]) -> Iterator[Line]:
    """Drop % and trailing comments and networkx's attributes, and quote its tuples: their commas separate nothing."""
    for line, text in lines:
        if not text.lstrip().startswith("%"):
            bare = re.sub(r"""\s#(\s|[a-z]).*|(?<=[\s,;])\{('.*)?\}\s*$""", "", text)
            yield line, re.sub(r'(?<!")\(-?\d+(, ?-?\d+)+\)', r'"\g<0>"', bare)


def _named_columns(row: Row, headers: list[Link]) -> tuple[int, int] | None:
    names = [re.sub(r"[\W_]|(?<=\w)[ _]?(node|id)", "", word.casefold()) for word in row.words]
    for source, target in headers:
        if source in names and target in names:
            return names.index(source), names.index(target)
    return None


def _links_without_plain_header(head: list[Row], rows: Iterator[Row]) -> list[Link]:
    first = head[0]
    named = _named_columns(first, _POSSIBLE_HEADERS)
    # pandas and R leave the column of row numbers unnamed.
    indexed = not first.cell(0)
    columns = named or ((1, 2) if indexed else (0, 1))
    body = list(_limited(rows, columns))
    links = [_link(row, columns) for row in body]
    below = _nodes(links[1:])
    apart = bool(below) and below.isdisjoint(links[0])
    over_numbers = apart and all(map(is_number, below)) and not any(map(is_number, links[0]))
    if indexed or (named and apart):
        return links[1:]
    if over_numbers:
        if first.words[2:] and not re.fullmatch("(?i)w|weight|cost|length|distance|value", " ".join(first.words[2:])):
            raise InputError(f"line {first.line} does not say which columns hold the nodes: {_ADD_HEADER}")
        return links[1:]
    _refuse_adjacency_list(body, _nodes(links))
    if below and first.words == [str(len(below)), str(len(links) - 1)]:
        if apart or links[0][0] == links[0][1]:
            return links[1:]
        raise InputError(
            f"line {first.line} may be a link, or count the nodes and links. Remove it if it counts; else {_ADD_HEADER}"
        )
    return links


def _limited(rows: Iterator[Row], columns: tuple[int, int]) -> Iterator[Row]:
    nodes: set[str] = set()
    for row in rows:
        yield row
        nodes.update(_link(row, columns))
        if len(nodes) > MAX_AGENTS + 2:  # two may be a header
            return


def _link(row: Row, columns: tuple[int, int]) -> Link:
    source, target = _node(row.cell(columns[0])), _node(row.cell(columns[1]))
    if not (source and target):
        text = row.separator.join(row.cells)[:60]
        raise InputError(f"line {row.line} ({text!r}) does not name two nodes. An edge list has one link a line")
    return source, target


@lru_cache(maxsize=2 * MAX_AGENTS)
def _node(text: str) -> str:
    """The node's name, or nothing for an arrow or for numbers that another separator divides."""
    if not re.search(r"\w", text) or re.fullmatch(r"\d+([\s;]+[\d.]+)+", text):
        return ""
    # numpy.savetxt writes node 3 as 3.000000000000000000e+00, and R writes 1e+05; 007 and 1e5 stay names.
    if re.search(r"\.|[eE]\+", text) and is_number(text) and float(text).is_integer():
        return str(int(float(text)))
    return unicodedata.normalize("NFKC", text)


def _nodes(links: list[Link]) -> set[str]:
    return {node for link in links for node in link}


def _refuse_strays(names: list[str]) -> None:
    """Refuse slips that would each add an agent."""
    # Among numbers, NA is a missing value; among names it may be North America.
    if names and all(map(is_missing, names)):
        raise InputError(f"a link has the missing value {names[0]!r} for a node. Fill it in or remove the link")
    spellings: dict[str, str] = {}
    for name in names:
        other = spellings.setdefault(fold(name).rstrip("."), name)
        # Case does tell short names apart, as in a1 and A1.
        if other != name and len(name) > 2:
            raise InputError(f"{other!r} and {name!r} may be one node. Spell them alike, or rename one")


def _refuse_matrix(head: list[Row]) -> None:
    width = len(head[-1].cells)
    # Without a header and an index, with both, with a header alone, with an index alone.
    squares = [
        [row.words[left:] for row in head[top:]]
        for top, left in [(0, 0), (1, 1), (1, 0), (0, 1)]
        if len(head) - top == width - left > 2
    ]
    if width > _WIDEST or any(map(_is_matrix, squares)):
        raise InputError(
            "this looks like a square matrix, not an edge list. Give a mixing matrix as `matrix`, "
            f"save an adjacency matrix as Matrix Market (.mtx), or {_ADD_HEADER}"
        )


def _is_matrix(square: list[list[str]]) -> bool:
    """Three weighted links are square too, so a small table must look like a matrix in some other way."""
    if not all(len(words) == len(square) and all(map(is_numeric_cell, words)) for words in square):
        return False
    values = [[float(word.replace(",", ".")) for word in words] for words in square]
    return (
        len(values) > 4
        or values == [list(column) for column in zip(*values, strict=True)]
        or all(0 <= value <= 1 for row in values for value in row)
        or all(row[agent] == 0 for agent, row in enumerate(values))
    )


def _refuse_adjacency_list(rows: list[Row], nodes: set[str]) -> None:
    """Refuse further columns that are not attributes, but more neighbours or the rest of a name with spaces."""
    widest = max(rows, key=lambda row: len(row.cells))
    if len(widest.cells) == 2:
        return
    if any(len(row.cells) < len(widest.cells) for row in rows):
        suspect = any(word in nodes or (widest.separator == " " and not is_number(word)) for word in widest.words[2:])
    else:
        arcs = {(row.cell(0), word) for row in rows for word in row.words[1:]}
        once_each = len({row.cell(0) for row in rows}) == len(rows) > len(widest.cells)
        suspect = once_each and all((target, source) in arcs for source, target in arcs)
    if suspect:
        raise InputError(
            f"line {widest.line} seems to name more than two nodes. Write one link a line, "
            f"quote names that hold spaces, or {_ADD_HEADER}"
        )
