"""Graphs in plain tables. These layouts are read, and any other is refused:

- *headed*: a header names the two columns of nodes, and every other column;
- *adjacency*: a square table of numbers within [−1, 1], or with two of: symmetry, a zero diagonal, five rows;
- *pairs*: two nodes a line, then perhaps attributes, below at most one line of counts or of column names.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import islice
from pathlib import Path

from dsgd_transient.errors import InputError
from dsgd_transient.networks.graphs import MAX_AGENTS, require_agents
from dsgd_transient.readers.arrays import table_matrix
from dsgd_transient.readers.delimited import Row, peek, read_rows
from dsgd_transient.readers.labels import fold, is_missing, is_number, is_numeric_cell
from dsgd_transient.readers.links import Listing, from_adjacency
from dsgd_transient.readers.opening import about, opening_text

MAX_LINES = 2_000_000
_WIDEST = 32
"""A table with more columns, and no header, can only be a matrix."""
_HEADERS = [("source|src|from|origin", "target|tgt|destination|dest|dst|to")]
_SHORT_HEADERS = [("u", "v"), ("i", "j"), ("node1", "node2"), ("nodea", "nodeb"), ("start", "end")]
"""Nodes may be called so too."""
_ADD_HEADER = "give an edge list a header that names every column, with source and target for the nodes"
_NOTE = re.compile(r"""^\s*%.*|(?<=[\s,;])\{('.*)?\}\s*$|(?<=\d)\s+#\s.*""")
_ZERO = re.compile(r"0([.,]0*(e\+00)?)?")
_TUPLE = re.compile(r'(?<!")\(-?\d+(, ?-?\d+)+\)')


def read_table_graph(path: Path) -> Listing:
    hashed: list[str] = []

    def tidy(text: str) -> str:
        """Drop comments and networkx's attributes, and quote its tuples, whose commas separate nothing."""
        hashed.extend(re.findall(r"^\s*(#\w.*)", text))
        return _TUPLE.sub(r'"\g<0>"', _NOTE.sub("", text))

    head, stream = peek(read_rows(path, tidy), _WIDEST + 2)
    count = next(stream).cell(0) if len(head[0].cells) == 1 and head[0].cell(0).isdecimal() else ""
    head, stream = peek(stream, _WIDEST + 2)
    columns = _named_columns(head[0], _HEADERS)
    if columns is None and _is_matrix(head):
        with about("read as a matrix, since no header has source and target"):
            return from_adjacency(table_matrix(stream))
    rows = list(islice(stream, 8 * MAX_AGENTS))
    # Far too many nodes show in the first rows. In every layout without a header, column 2 holds nodes.
    target = (columns or _named_columns(head[0], _SHORT_HEADERS) or [0, 1])[1]
    require_agents(max(2, len({row.cell(target) for row in rows}) // 2))
    rows += islice(stream, MAX_LINES)
    if len(rows) > MAX_LINES:
        raise InputError(f"an edge list may have {MAX_LINES:,} lines. Drop repeated links, or save a sparse .npz")
    rows, columns = _headed(rows, columns) if columns else _pairs(rows)
    links = [_link(row, columns) for row in rows]
    nodes = {node for link in links for node in link}
    require_agents(len(nodes))
    _refuse_slips(nodes, hashed)
    if count and int(count) != len(nodes):
        cause = ", so the network is disconnected" if int(count) > len(nodes) else ""
        raise InputError(f"the first line counts {count} nodes but the links name {len(nodes)}{cause}. Correct either")
    further = rows[0].words[max(columns) + 1 :]
    ignored = "weights" if further and all(map(is_numeric_cell, further)) else "other columns" * bool(further)
    # SNAP and KONECT declare direction in a comment.
    declared = re.search(r"(?m)^(# Directed graph|% *asym\b)", opening_text(path))
    return Listing.of(dict.fromkeys(nodes), links, [], ignored, bool(declared))


def _named_columns(row: Row, headers: list[tuple[str, str]]) -> list[int] | None:
    names = [re.sub(r"[\W_]|(?<=\w)[ _]?(node|id)", "", word.casefold()) for word in row.words]
    for header in headers:
        found = [[column for column, name in enumerate(names) if re.fullmatch(words, name)] for words in header]
        if all(found) and len(found[0] + found[1]) > 2:
            raise InputError(f"line {row.line} has more than two columns that may hold the nodes. Rename the others")
        if all(found):
            return found[0] + found[1]
    return None


def _is_matrix(head: list[Row]) -> bool:
    """A few weighted links are square too, so a small table must look like a matrix in some other way."""
    width = len(head[-1].cells)
    try:
        matrix = table_matrix(iter(head))
    except InputError:
        # A damaged matrix must not pass for links with attributes.
        with_zero = sum(any(map(_ZERO.fullmatch, row.words)) for row in head)
        nearly_square = width > 3 and abs(len(head) - width) <= 2
        return width > _WIDEST or (nearly_square and with_zero >= max(3, len(head) - 3))
    first_column_is_no_node = len(matrix) == width or not head[0].cell(0)
    if len(matrix) == 2 or width > _WIDEST or (abs(matrix).max() <= 1 and first_column_is_no_node):
        return len(matrix) > 2
    signs = [len(matrix) > 4, (matrix == matrix.T).all(), not matrix.diagonal().any()]
    if signs.count(True) == 1:
        raise InputError(f"this may be a square matrix or an edge list. Save a matrix as .mtx, or {_ADD_HEADER}")
    return any(signs)


def _headed(rows: list[Row], columns: list[int]) -> tuple[list[Row], list[int]]:
    for row in rows:
        if len(row.cells) > len(rows[0].cells):
            raise InputError(
                f"line {row.line} has more cells than the header. Remove a matrix's header, or {_ADD_HEADER}"
            )
    return rows[1:], columns


def _pairs(rows: list[Row]) -> tuple[list[Row], list[int]]:
    first, named = rows[0], _named_columns(rows[0], _SHORT_HEADERS)
    indexed = not first.cell(0)  # pandas and R leave the column of row numbers unnamed.
    weights_only = re.fullmatch("(?i)|2|V3|w|weight|cost|length|distance|value", " ".join(first.words[2 + indexed :]))
    if indexed and (named or weights_only):
        return _headed(rows, named or [1, 2])
    below = {_node(row.cell(column)) for row in rows[1:] for column in named or (0, 1)}
    ends = [_node(first.cell(column)) for column in named or (0, 1)]
    apart = bool(below) and below.isdisjoint(ends)
    if apart and not any(map(is_number, ends)):
        if named or (all(map(is_number, below)) and weights_only):
            return _headed(rows, named or [0, 1])
        raise InputError(
            f"line {first.line} shares no node with the rest. Unless the network is disconnected, it is a title or a "
            f"header that does not say which columns hold the nodes: remove a title, or {_ADD_HEADER}"
        )
    _refuse_neighbour_lists(rows, below.union(ends))
    if below and first.words == [str(len(below)), str(len(rows) - 1)]:
        if apart or ends[0] == ends[1]:
            return rows[1:], [0, 1]
        raise InputError(
            f"line {first.line} may be a link, or count the nodes and links. Remove counts, or {_ADD_HEADER}"
        )
    return rows, [0, 1]


def _refuse_neighbour_lists(rows: list[Row], nodes: set[str]) -> None:
    """Refuse further columns that may be more neighbours, or the rest of a name with spaces."""

    def mutual(lists: list[list[str]]) -> bool:
        arcs = {(node, other) for node, *others in lists for other in others}
        return len({node for node, *_ in lists}) == len(lists) > 2 and all(arc[::-1] in arcs for arc in arcs)

    numbered = ([str(node), *row.words] for node, row in enumerate(rows[1:], 1))
    if rows[0].cell(0) == str(len(rows) - 1) and mutual(list(numbered)):
        raise InputError("this is METIS, where line i lists node i's neighbours. Write one link a line")
    widest = max(rows, key=lambda row: len(row.cells))
    further = {word for row in rows for word in row.words[2:]}
    words = {word for word in further if not (is_numeric_cell(word) or is_missing(word))}
    ragged = any(len(row.cells) < len(widest.cells) for row in rows)
    transposed = len(rows) == 2 and rows[0].words[2:] != rows[1].words[2:]
    if further and (
        (words and (widest.separator == " " or words & nodes))
        or (ragged and further & nodes)
        or (len(nodes) == 2 < len(rows))
        or (transposed and all(word.isdecimal() for word in further | nodes))
        or (len(rows) <= MAX_AGENTS and mutual([row.words for row in rows]))
    ):
        raise InputError(
            f"line {widest.line} seems to name more than two nodes. Write one link a line, "
            f"quote names that hold spaces, or {_ADD_HEADER}"
        )


def _link(row: Row, columns: list[int]) -> tuple[str, str]:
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


def _refuse_slips(nodes: set[str], hashed: list[str]) -> None:
    """Refuse what would add an agent or drop a link. `hashed` are the lines that were skipped for starting with #."""
    names = sorted(node for node in nodes if not is_number(node))
    # Among numbers, NA is a missing value; among names it may be North America.
    if names and all(map(is_missing, names)):
        raise InputError(f"a link has the missing value {names[0]!r} for a node. Fill it in or remove the link")
    spellings: dict[str, str] = {}
    for name in names:
        other = spellings.setdefault(fold(name).rstrip("."), name)
        if (stem := name.partition(" #")[0]) in nodes - {name}:
            other = stem
        # Case does tell short names apart, as in a1 and A1.
        if other != name and len(name) > 2:
            raise InputError(f"{other!r} and {name!r} may be one node. Spell them alike, or rename one")
    for text in hashed if names else []:
        source, *others = (
            cell.strip(' "') for cell in re.split(r"[,;\t]" if re.search(r"[,;\t]", text) else " +", text)
        )
        if source in nodes or (source[1:] not in nodes and nodes.intersection(others[:1])):
            raise InputError(
                f"{text[:40]!r} may be a comment or a link. Put a space after a comment's #, or quote the name"
            )
