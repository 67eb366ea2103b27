"""Square matrices from users' files, as they were saved."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.networks.graphs import MAX_AGENTS, require_agents
from dsgd_transient.networks.matrices import require_square
from dsgd_transient.readers.delimited import Row, peek, read_numbers, read_rows
from dsgd_transient.readers.labels import is_numeric_cell, listing
from dsgd_transient.readers.opening import open_bytes, opening_text, parsing, suffix_of, text_lines

BINARY = (".npy", ".npz", ".mat")


def read_matrix(path: Path) -> Any:
    """A dense or sparse matrix, or a stack of them."""
    if suffix_of(path) not in BINARY:
        return matrix_market(path) if is_matrix_market(path) else table_matrix(read_rows(path))
    if path.stat().st_size > 32 * MAX_AGENTS**2:
        raise InputError(f"the file is larger than a matrix of {MAX_AGENTS} agents, the limit. Give a smaller one")
    arrays = named_arrays(path)
    square = [name for name, array in arrays.items() if array.ndim > 1 and array.shape[1] > 1 and _square(array.shape)]
    if len(arrays) != 1 and len(square) != 1:
        raise InputError(f"{len(square)} of its arrays ({listing(list(arrays))}) are square. Save one alone")
    array = arrays[(square or list(arrays))[0]]
    # MATLAB stacks matrices along the last axis.
    paged = suffix_of(path) == ".mat" and array.ndim == 3 and array.shape[0] == array.shape[1]
    return np.moveaxis(array, 2, 0) if paged else array


def _square(shape: tuple[int, ...]) -> bool:
    return shape[1] in (shape[0], *shape[2:])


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


def is_matrix_market(path: Path) -> bool:
    return suffix_of(path) == ".mtx" or opening_text(path).startswith("%%MatrixMarket")


def matrix_market(path: Path) -> Any:
    from scipy.io import mminfo, mmread

    # SciPy's reader crashes on some last lines that have no line end.
    text = "".join(text_lines(path)) + "\n"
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


def table_matrix(rows: Iterator[Row]) -> np.ndarray:
    """n rows of n numbers, with or without a header and an index."""
    head, rows = peek(rows, 2)
    header = next(rows).words if not is_numeric_cell(head[0].cell(0)) and _are_names(head[0].words[1:]) else []
    head, rows = peek(rows, 2)
    indexed = header[:1] == [""] or not any(is_numeric_cell(row.cell(0)) for row in head)
    width = max(len(row.cells) for row in head) - indexed
    if width < 2:
        raise InputError(f"line {head[0].line} is not a row of a matrix. Give n rows of n numbers, with n ≥ 2")
    require_agents(max(2, width - 1))  # One column may yet be an index.
    index: list[str] = []

    def without_index() -> Iterator[Row]:
        for row in rows:
            index.append(row.cell(0))
            if len(index) > width + 1:
                raise InputError(f"the matrix is not square: it has {width} columns and more rows. Give n rows of n")
            yield row._replace(cells=row.cells[indexed:])

    positions = [str(column + 1 + indexed) for column in range(width)]
    values = read_numbers(without_index(), positions, "Keep only the weights, with at most one header and one index")
    # A header or an index of node numbers shows only in the shape.
    if not header and len(values) == width + 1 and _are_names([f"{value:g}" for value in values[0]]):
        values = values[1:]
    elif not indexed and len(values) == width - 1 and _are_names(index):
        values = values[:, 1:]
    require_square(values.shape)
    if header[-len(values) :] != index and sorted(header[-len(values) :]) == sorted(index):
        raise InputError("the rows and the columns list the agents in different orders. Sort both alike")
    return values


def _are_names(words: list[str]) -> bool:
    """Names of agents differ from each other, and are text or whole numbers."""
    return len(set(words)) == len(words) and all(word.isdecimal() or not is_numeric_cell(word) for word in words)
