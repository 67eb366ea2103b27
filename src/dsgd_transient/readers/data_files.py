"""Labelled rows from a table or a LIBSVM file, and a quadratic's targets."""

import io
from collections.abc import Iterator
from itertools import compress, islice
from pathlib import Path
from typing import Any

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.readers.arrays import BINARY, named_arrays
from dsgd_transient.readers.columns import IDENTIFIER, PLAIN_LABELS, Columns, looks_like_identifier
from dsgd_transient.readers.delimited import Row, peek, read_numbers, read_rows
from dsgd_transient.readers.labelled import Rows
from dsgd_transient.readers.labels import fold, is_missing, is_number, is_numeric_cell
from dsgd_transient.readers.opening import suffix_of


def read_table(path: Path, columns: Columns) -> Rows:
    """Read the labels, and leave the features for a second pass, which converts only the rows that are kept."""
    (first, *below), _ = peek(read_rows(path), 2)
    header = has_header(first, below, columns)
    names = first.words if header else [str(at + 1) for at in range(len(first.cells))]
    label = columns.label_in(names)
    used, remarks = columns.features_in(names, label)

    def body() -> Iterator[Row]:
        return islice(read_rows(path), header, None)

    def label_of(row: Row) -> str:
        if len(row.cells) > len(names):
            raise InputError(
                f"line {row.line} has {len(row.cells)} cells, but line {first.line} has {len(names)}. "
                "Check the separators, name every column, and remove any title"
            )
        text = row.cell(label)
        if is_missing(text):
            raise InputError(f"line {row.line} has a missing label. Fill it in or remove the row")
        if header and text == names[label] and not is_number(text):
            raise InputError(f"line {row.line} repeats {text!r} from the header. Keep one header row")
        return text.replace(",", ".") if row.separator == ";" and is_numeric_cell(text) else text

    def only_features(row: Row) -> Row:
        cells = row.cells + [""] * (len(names) - len(row.cells))
        return row._replace(cells=[cells[at] for at in used])

    def features_of(kept: np.ndarray) -> np.ndarray:
        shown = [repr(names[at]) if header else names[at] for at in used]
        remedy = "Correct the cell, or add the column to `ignore`"
        features = read_numbers(map(only_features, compress(body(), kept)), shown, remedy)
        columns.require_no_identifier(names, used, features)
        return features

    labels = [label_of(row) for row in body()]
    if not header and len(labels) > 10 and not is_number(labels[0]) and labels.count(labels[0]) == 1:
        raise InputError(f"line {first.line} alone has the label {labels[0]!r}. If it is a header, set `label` to that")
    return Rows(path.name, np.array(labels), len(used), features_of, remarks)


def has_header(first: Row, below: list[Row], columns: Columns) -> bool:
    """Only `label: first` and `label: last` allow a table without one."""
    names = first.words
    numbered = [name for name in names if name and fold(name) not in PLAIN_LABELS]
    by_pandas = len(names) > 2 and numbered == [str(at) for at in range(len(numbered))]
    words = [at for at, name in enumerate(names) if not is_numeric_cell(name) and not is_missing(name)]
    if columns.label in ("first", "last"):
        return by_pandas or any(is_numeric_cell(row.cell(at)) for row in below for at in words)
    if not words and not by_pandas:
        raise InputError(f"line {first.line} holds numbers, not names. Add a header, or set `label` to first or last")
    return True


def read_libsvm(lines: list[tuple[int, str]]) -> tuple[Any, np.ndarray]:
    from sklearn.datasets import load_svmlight_file

    try:
        features, labels = load_svmlight_file(io.BytesIO("\n".join(text for _, text in lines).encode()))
        if not (np.isfinite(features.data).all() and np.isfinite(labels).all()):
            raise ValueError("a value is not finite")
        return features, labels
    except (ValueError, OverflowError) as error:
        cause = error
    if len(lines) > 1:  # scikit-learn names no line, so the first half that fails is searched for it.
        read_libsvm(lines[: len(lines) // 2])
        read_libsvm(lines[len(lines) // 2 :])
    raise InputError(f"line {lines[0][0]} is not LIBSVM: {cause}. Write it as: label index:value …")


def read_targets(path: Path) -> np.ndarray:
    """One number or one row for each agent, under an optional header."""
    if suffix_of(path) in BINARY:
        if len(arrays := named_arrays(path)) != 1:
            raise InputError(f"it holds {len(arrays)} arrays. Save the targets alone")
        return next(iter(arrays.values()))
    (first,), rows = peek(read_rows(path), 1)
    header = not all(map(is_numeric_cell, first.words))
    names = first.words if header else [str(at + 1) for at in range(len(first.cells))]
    remedy = "Keep only the targets, in the agents' order"
    targets = read_numbers(islice(rows, header, None), names, remedy)
    if len(names) > 1 and (IDENTIFIER.fullmatch(names[0]) or looks_like_identifier(targets[:, 0], leading=True)):
        raise InputError(f"the first column seems to number the agents. {remedy}; or save them as .npy")
    return targets[0] if len(targets) == 1 else targets
