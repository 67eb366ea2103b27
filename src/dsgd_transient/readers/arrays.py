"""Square matrices from users' files, as they were saved."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.readers.labels import is_numeric_cell, listing
from dsgd_transient.readers.limits import MAX_AGENTS, require_square
from dsgd_transient.readers.opening import open_bytes, parsing, read_lines, suffix_of
from dsgd_transient.readers.tables import Table, as_text

BINARY = (".npy", ".npz", ".mat")


def is_binary(path: Path) -> bool:
    """Pajek's text files of matrices also end in .mat."""
    if suffix_of(path) != ".mat":
        return suffix_of(path) in BINARY
    with parsing("a .mat file"), open_bytes(path) as file:
        return not re.search(rb"(?im)^\W*\*vertices\s", file.read(4096))


def read_matrix(path: Path) -> Any:
    """A dense or sparse matrix, or a stack of them."""
    if not is_binary(path):
        lines = read_lines(path)
        return matrix_market(lines) if is_matrix_market(path, lines) else table_matrix(Table.of(lines))
    if path.stat().st_size > 32 * MAX_AGENTS**2:
        raise InputError(f"the file is larger than a matrix of {MAX_AGENTS} agents, the limit. Give a smaller one")
    arrays = named_arrays(path)
    square = [name for name, array in arrays.items() if _square(array.shape)]
    if not square and any(2 in array.shape or array.ndim == 1 for array in arrays.values()):
        raise InputError(
            "it holds no square matrix. If it lists links, save them as text with one link a line, "
            "as np.savetxt('links.txt', pairs, fmt='%d') does for an array of two columns"
        )
    if len(arrays) != 1 and len(square) != 1:
        raise InputError(f"{len(square)} of its arrays ({listing(list(arrays))}) are square. Save one alone")
    array = arrays[(square or list(arrays))[0]]
    # MATLAB stacks matrices along the last axis.
    paged = suffix_of(path) == ".mat" and array.ndim == 3 and array.shape[0] == array.shape[1]
    return np.moveaxis(array, 2, 0) if paged else array


def _square(shape: tuple[int, ...]) -> bool:
    return len(shape) > 1 and shape[1] > 1 and shape[1] in (shape[0], *shape[2:])


def named_arrays(path: Path) -> dict[str, Any]:
    """The dense and sparse arrays of a .npy, .npz or .mat file. Nothing is unpickled."""
    from scipy.io import loadmat
    from scipy.sparse import load_npz

    suffix = suffix_of(path)
    remedy = "Save it with MATLAB's save -v7" if suffix == ".mat" else "Save an array of numbers with NumPy or SciPy"
    with parsing(f"a {suffix} file of numbers", remedy), open_bytes(path) as file:
        if suffix == ".npy":
            return {"array": np.lib.format.read_array(file)}
        if suffix == ".mat":
            saved = loadmat(file, simplify_cells=True, spmatrix=False)
            saved = saved.get("Problem", saved)  # The SuiteSparse collection wraps its matrices so.
        elif "format" in (saved := dict(np.lib.npyio.NpzFile(file))):
            file.seek(0)
            return {"array": load_npz(file).tocoo()}
        return {name: array for name, array in saved.items() if hasattr(array, "ndim")}


def is_matrix_market(path: Path, lines: list[str]) -> bool:
    return suffix_of(path) == ".mtx" or "".join(lines[:1]).startswith("%%MatrixMarket")


def matrix_market(lines: list[str]) -> Any:
    from scipy.io import mminfo, mmread

    # SciPy's reader crashes on some last lines that have no line end.
    text = "".join(lines) + "\n"
    with parsing("Matrix Market"):
        n, columns, _, layout, _, symmetry = mminfo(io.StringIO(text))
        require_square((n, columns))
        # It also stops without a word at a stray character, reading 0,5 as 0, and where a triangle is cut short.
        if stray := re.search(r"^(?![ \t]*%)[\d \t.eE+-]*[^\d\s.eE+-].*", text, re.MULTILINE):
            line = text.count("\n", 0, stray.start()) + 1
            raise InputError(f"line {line} ({stray[0][:40]!r}) must hold only finite numbers, with decimal points")
        if (layout, symmetry) == ("array", "symmetric") and len(re.sub("%.*", "", text).split()) < 2 + n * (n + 1) / 2:
            raise InputError(f"it is cut short: a triangle of {n} rows has {n * (n + 1) // 2} entries. Save it again")
        return mmread(io.StringIO(text), spmatrix=False)


def table_matrix(table: Table) -> np.ndarray:
    """n rows of n numbers, with or without a header and an index."""
    (header,), index = table[:1].words(), as_text(table.frame([0], dtype=str)["1"]).tolist()
    height, width = len(index), table[:2].rows.width.max()
    table.require_width(width, "Check its separators, and remove any title")
    headed = not is_numeric_cell(index[0]) and _are_names(header[1:])
    indexed = (headed and not index[0]) or not any(map(is_numeric_cell, index[headed:]))
    # A header or an index of node numbers shows only in the shape.
    headed |= height == width - indexed + 1 and _are_names(header)
    indexed |= height - headed == width - 1 and _are_names(index[headed:])
    n = height - headed
    require_square((n, width - indexed))
    if headed and indexed and header[-n:] != index[1:] and sorted(header[-n:]) == sorted(index[1:]):
        raise InputError("the rows and the columns list the agents in different orders. Sort both alike")
    return table[int(headed) :].numbers(range(indexed, width), "Keep only the weights, one header and one index")


def _are_names(words: list[str]) -> bool:
    """Names of agents differ from each other, and are text or whole numbers."""
    return len(set(words)) == len(words) and all(word.isdecimal() or not is_numeric_cell(word) for word in words)
