"""Labelled rows from a table or a LIBSVM file, and a quadratic's targets."""

import io
from collections.abc import Iterator
from functools import partial
from itertools import compress, islice
from pathlib import Path
from typing import Any

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.readers.arrays import BINARY, named_arrays
from dsgd_transient.readers.columns import IDENTIFIER, PLAIN_LABELS, Columns, looks_like_identifier, positions
from dsgd_transient.readers.delimited import Row, peek, read_numbers, read_rows
from dsgd_transient.readers.labelled import Rows
from dsgd_transient.readers.labels import fold, is_missing, is_number, is_numeric_cell
from dsgd_transient.readers.opening import suffix_of


class TableFile:
    """It is read twice: for the labels, and then for the features of only the rows that are kept."""

    def __init__(self, path: Path, columns: Columns) -> None:
        self.path, self.columns = path, columns
        (self.first, *below), _ = peek(read_rows(path), 2)
        self.header = has_header(self.first, below, columns)
        self.names = self.first.words if self.header else [str(at + 1) for at in range(len(self.first.cells))]
        self.label = columns.label_in(self.names)
        self.used, self.remarks = columns.features_in(self.names, self.label)
        self.unused = sorted(set(range(len(self.names))) - set(self.used), reverse=True)
        ignored = positions(self.names, columns.ignore)
        self.spacers = [at for at in self.unused if at and not self.names[at] and at not in ignored]

    def body(self) -> Iterator[Row]:
        return islice(read_rows(self.path), self.header, None)

    def rows(self) -> Rows:
        by_line = {row.line: self.label_of(row) for row in self.body()}
        written = list(by_line.values())
        if not self.header and len(written) > 10 and not is_numeric_cell(written[0]) and written.count(written[0]) == 1:
            raise InputError(
                f"the first row alone has the label {written[0]!r}. If it is a header, put that in `label`"
            )
        decimals = all(map(is_numeric_cell, written)) and any("." in text or "," in text for text in written)
        labels = np.array([text.replace(",", ".") for text in written] if decimals else written)
        features_of = partial(self.features_of, with_label=decimals)
        return Rows(self.path.name, labels, len(self.used), features_of, self.remarks, list(by_line))

    def label_of(self, row: Row) -> str:
        if len(row.cells) > len(self.names) or any(map(row.cell, self.spacers)):
            raise InputError(
                f"line {row.line} has a value in a column that line {self.first.line} does not name. "
                "Check the separators, name every column, and remove any title"
            )
        text = row.cell(self.label)
        if self.header and text == self.names[self.label] and not is_number(text):
            raise InputError(f"line {row.line} repeats {text!r} from the header. Keep one header row")
        return text

    def features_of(self, kept: np.ndarray, with_label: bool) -> np.ndarray:
        """A label with decimals is converted beside the features, so that a file has one decimal mark."""

        def narrowed(row: Row) -> Row:
            row.cells.extend([""] * (len(self.names) - len(row.cells)) + [row.cell(self.label)] * with_label)
            for at in self.unused:
                del row.cells[at]
            return row

        shown = [repr(self.names[at]) if self.header else str(at + 1) for at in self.used + [self.label] * with_label]
        remedy = "Correct the cell, or add the column to `ignore`"
        features = read_numbers(map(narrowed, compress(self.body(), kept)), shown, remedy)[:, : len(self.used)]
        self.columns.require_no_identifier(self.names, self.used, features)
        return features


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
