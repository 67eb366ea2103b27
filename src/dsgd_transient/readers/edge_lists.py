"""Graphs in plain tables. These layouts are read, and any other is refused:

- *headed*: a header names the two columns of nodes, and every other column;
- *adjacency*: a square table of numbers within [−1, 1], or with two of: symmetry, a zero diagonal, five rows;
- *pairs*: two nodes a line, then perhaps attributes.
"""

import re
import unicodedata
from functools import lru_cache

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.readers.arrays import table_matrix
from dsgd_transient.readers.labels import fold, is_missing, is_number, is_numeric_cell
from dsgd_transient.readers.limits import MAX_AGENTS, require_agents
from dsgd_transient.readers.links import Listing, from_adjacency
from dsgd_transient.readers.tables import Table

MAX_LINES = 2_000_000
_WIDEST = 32
"""A table with more columns, and no header, can only be a matrix."""
_ENDS = ("source|src|from|origin", "target|tgt|destination|dest|dst|to")
_SHORT_HEADER = r"(?i)u v|i j|node.?[1a] node.?[2b]|start end"
_ADD_HEADER = "give an edge list a header that names every column, with source and target for the nodes"
_NOTE = re.compile(r"""^\s*%.*|(?<=[\s,;])\{('.*)?\}[ \t]*$|(?<=\d)\s+#\s.*""")
_TUPLE = re.compile(r'(?<!")\(-?\d+(, ?-?\d+)+\)')


def table_graph(lines: list[str]) -> Listing:
    _require_small(lines)
    table = Table.of(map(_tidy, lines))
    counted = len(table.rows) > 1 and re.fullmatch(r'[\s"]*(\d+)[\s",;]*', table.rows.text.iloc[0])
    table = table[1:] if counted else table
    header = table[:1].words()[0]
    ends = _named_ends(header)
    if not ends and (matrix := _adjacency(table)) is not None:
        return from_adjacency(matrix)
    rows = table.words()
    if ends := ends or _plain_ends(table.rows.index[0], rows[0], rows[1:]):
        table.require_width(table.rows.width.iloc[0], f"Remove a matrix's header, or {_ADD_HEADER}")
        table, rows = table[1:], rows[1:]
    columns = ends or [0, 1]
    links = [_link(line, words, columns) for line, words in zip(table.rows.index, rows, strict=True)]
    nodes = {node for link in links for node in link[:2]}
    if not ends:
        _refuse_other_layouts(table, rows, nodes)
    _refuse_slips(nodes, lines, table.separator)
    if counted and int(counted[1]) != len(nodes):
        remedy = "Correct either; a node without links leaves the network disconnected"
        raise InputError(f"the first line counts {counted[1]} nodes but the links name {len(nodes)}. {remedy}")
    further = [word for words in rows[:1] for word in words[max(columns) + 1 :]]
    ignored = "weights" if further and all(map(is_numeric_cell, further)) else "other columns" * bool(further)
    if ends and (directions := _gephi_directions(header, rows)):
        links = [(source, target, one_way) for (source, target, _), one_way in zip(links, directions, strict=True)]
        return Listing.of(dict.fromkeys(nodes), links, ignored)
    # SNAP and KONECT declare direction in a comment.
    declared = any(re.match(r"# Directed graph|% *asym\b", text) for text in lines[:50])
    return Listing.of(dict.fromkeys(nodes), links, ignored, declared)


def _tidy(text: str) -> str:
    """Drop comments and networkx's attributes, and quote its tuples, whose commas separate nothing."""
    return _TUPLE.sub(r'"\g<0>"', _NOTE.sub("", text))


def _require_small(lines: list[str]) -> None:
    """Far too many nodes show in the first lines, whose second column holds nodes if there is no header."""
    if len(lines) > MAX_LINES:
        raise InputError(f"an edge list may have {MAX_LINES:,} lines. Give a smaller graph, or save a sparse .npz")
    if len(lines) > 16 * MAX_AGENTS:
        sample = Table.of(map(_tidy, lines[: 8 * MAX_AGENTS]))
        target = (_named_ends(sample[:1].words()[0]) or [0, 1])[1]
        require_agents(max(2, len(sample.frame([target], dtype=str).drop_duplicates()) // 2))


def _named_ends(header: list[str]) -> list[int]:
    """The columns of the nodes, if a header such as from_id,to_id names them."""
    names = [re.sub(r"[\W_]|(?<=\w)[ _]?(node|id)", "", word.casefold()) for word in header]
    sources, targets = ([at for at, name in enumerate(names) if re.fullmatch(end, name)] for end in _ENDS)
    if sources and targets and len(sources + targets) > 2:
        raise InputError("the header has more than two columns that may hold the nodes. Rename the others")
    return sources + targets if sources and targets else []


def _gephi_directions(header: list[str], rows: list[list[str]]) -> list[bool]:
    """Whether each link goes one way, if a column Type says Directed or Undirected of every one."""
    columns = [at for at, name in enumerate(header) if fold(name) == "type"]
    kinds = [fold(words[at]) if at < len(words) else "" for at in columns[:1] for words in rows]
    return [kind == "directed" for kind in kinds] if set(kinds) <= {"directed", "undirected"} else []


def _plain_ends(line: int, first: list[str], rows: list[list[str]]) -> list[int]:
    """The first two columns, if the first row is some other header: words that are in no link."""
    start = int(first[:1] == [""])  # pandas and R leave the column of row numbers unnamed.
    ends, below = first[start : start + 2], {word for row in rows for word in row[start : start + 2]}
    words = [end for end in ends if not is_number(end) and not is_missing(end)]
    above_numbers = all(map(is_number, below))
    if not start and not (words and below and (above_numbers or below.isdisjoint(ends))):
        return []
    plain = start or re.fullmatch(_SHORT_HEADER, " ".join(ends)) or (above_numbers and len(words) == 2)
    if plain and re.fullmatch("(?i)|2|V3|w|weight|cost|length|distance|value", " ".join(first[start + 2 :])):
        return [start, start + 1]
    raise InputError(
        f"line {line} stands apart from the links below it. Unless the network is disconnected, it is a title or a "
        f"header that does not say which columns hold the nodes: remove a title, or {_ADD_HEADER}"
    )


def _adjacency(table: Table) -> np.ndarray | None:
    """A few weighted links are square too, so a small table must look like a matrix in some other way."""
    height, width = len(table.rows), table.rows.width.max()
    if min(height, width) < 3 or (width <= _WIDEST and abs(height - width) > 2):
        return None
    try:
        matrix = table_matrix(table)
    except InputError as error:
        # A damaged matrix must not pass for links with attributes. It shows by its width or its zeros.
        if width > _WIDEST or (width > 3 and sum(map(_has_zero, table.words())) >= max(3, height - 3)):
            raise InputError(f"read as a matrix: {error}; or {_ADD_HEADER}") from None
        return None
    signs = [len(matrix) > 4, (matrix == matrix.T).all(), not matrix.diagonal().any()]
    first_column_is_no_node = len(matrix) == width or not table[:1].words()[0][0]
    if len(matrix) > 2 and (sum(signs) > 1 or (abs(matrix).max() <= 1 and first_column_is_no_node)):
        return matrix
    if len(matrix) > 2 and any(signs):
        raise InputError(f"this may be a square matrix or an edge list. Save a matrix as .mtx, or {_ADD_HEADER}")
    return None


def _has_zero(words: list[str]) -> bool:
    return any(re.fullmatch(r"0([.,]0*(e\+00)?)?", word) for word in words)


def _refuse_other_layouts(table: Table, rows: list[list[str]], nodes: set[str]) -> None:
    """Refuse pairs that may be counts, lists of neighbours, names with spaces, or one link a column."""
    remedy = f"Write only links, one a line, with quotes around names that hold spaces; or {_ADD_HEADER}"
    further = {word for words in rows for word in words[2:]}
    below = {word for words in rows[1:] for word in words[:2]}
    if str(len(rows) - 1) in rows[0][:2] and rows[0][0] in (str(len(below)), str(len(below | further))) and below:
        raise InputError(f"line {table.rows.index[0]} may count the nodes and links, as in METIS. {remedy}")
    text = {word for word in further if not (is_numeric_cell(word) or is_missing(word))}
    one_line_a_node = len({words[0] for words in rows}) == len(rows) > 2
    arcs = {(node, other) for node, *others in rows for other in others} if one_line_a_node else set()
    mutual = one_line_a_node and all(arc[::-1] in arcs for arc in arcs)
    neighbours = text & nodes or (further & nodes and (mutual or table.rows.width.nunique() > 1))
    # Further numbers that are written as the nodes are may be nodes too, whether as 3 or as numpy.savetxt's 3.0e+00.
    alike = all(_node(word).isdecimal() and word.isdecimal() == rows[0][0].isdecimal() for word in further)
    if further and len(rows) == 2 and (alike or all(map(str.isdecimal, further))):
        raise InputError(f"the two lines may hold one link a column, with more than two nodes each. {remedy}")
    if further and (neighbours or (text and table.separator == " ") or len(nodes) == 2 < len(rows)):
        raise InputError(f"line {table.rows.width.idxmax()} seems to name more than two nodes. {remedy}")


def _link(line: int, words: list[str], columns: list[int]) -> tuple[str, str, bool]:
    source, target = (_node(words[at]) if at < len(words) else "" for at in columns)
    if not (source and target):
        raise InputError(f"line {line} does not name two nodes. Write one link a line, and remove any other row")
    return source, target, True


@lru_cache(maxsize=2 * MAX_AGENTS)
def _node(text: str) -> str:
    """The node's name, or nothing for an arrow or for numbers that another separator divides."""
    if not re.search(r"\w", text) or re.fullmatch(r"\d+([\s;]+[\d.]+)+", text):
        return ""
    # numpy.savetxt writes node 3 as 3.000000000000000000e+00, and R writes 1e+05; 007 and 1e5 stay names.
    if re.search(r"\.|[eE]\+", text) and is_number(text) and float(text).is_integer():
        return str(int(float(text)))
    return unicodedata.normalize("NFKC", text)


def _refuse_slips(nodes: set[str], lines: list[str], separator: str) -> None:
    """Refuse what would add an agent or drop a link."""
    names = sorted(node for node in nodes if not is_number(node))
    # Among numbers, NA is a missing value; among names it may be North America.
    if names and all(map(is_missing, names)):
        raise InputError(f"a link has the missing value {names[0]!r} for a node. Fill it in or remove the link")
    spellings: dict[str, str] = {}
    for name in names:
        other = spellings.setdefault(fold(name).rstrip("."), name)
        if (stem := name.partition(" #")[0]) in nodes and stem != name:
            other = stem
        # Case does tell short names apart, as in a1 and A1.
        if other != name and len(name) > 2:
            raise InputError(f"{other!r} and {name!r} may be one node. Spell them alike, or rename one")
    for text in filter(re.compile(r"\s*#\w").match, lines if names else []):
        source, *others = (cell.strip('" \n') for cell in text.split(separator.strip(" ") or None))
        if source in nodes or (source[1:] not in nodes and nodes.intersection(others[:1])):
            raise InputError(
                f"{text.strip()[:40]!r} may be a comment or a link. Quote the name, or add a space after #"
            )
