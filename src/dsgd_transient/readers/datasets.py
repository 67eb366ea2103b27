"""Labelled rows, from the bundled digits, a user's file, a DataFrame or arrays; and a quadratic's targets."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dsgd_transient.errors import InputError
from dsgd_transient.readers.arrays import BINARY, named_arrays
from dsgd_transient.readers.labelled import Dataset, Features, Rows, require_cells
from dsgd_transient.readers.labels import fold, is_missing, is_number, is_numeric_cell, listing
from dsgd_transient.readers.opening import WORKBOOKS, parsing, read_lines, read_parquet, reading, suffix_of
from dsgd_transient.readers.tables import Table, as_text, finite_numbers, require_present, unquoted

_LIBSVM_LINE = re.compile(r"\s*([\d,]+|[^\s,;#]+)(\s+(qid|\d+):[^\s,;:]+)+\s*(#|$)")

MAX_FEATURES = 16_000
"""Of a table with named columns."""
MAX_ARRAY_FEATURES = 2_000_000
PLAIN_LABELS = ("label", "labels", "class", "target", "y")
IDENTIFIER = re.compile(
    r"(?i:|#|index|idx|rownames|__index_level_\d+__|Unnamed: 0(\.\d+)?|(.*[\W_])?id|id[\W_].*)|.*[a-z](Id|ID)"
)


def load_dataset(data: Any, columns: Columns, labelled: Callable[[Rows], Dataset]) -> Dataset:
    """`labelled` is the problem's way to read the labels. No `data` means the digits."""
    if columns.sheet is not None and not (isinstance(data, Path) and suffix_of(data) in WORKBOOKS):
        raise InputError(f"`sheet` is {columns.sheet!r}, but `data` is no workbook. Remove `sheet`")
    if isinstance(data, Path):
        with reading(data):
            return labelled(from_file(data, columns))
    if isinstance(data, pd.DataFrame):
        return labelled(from_frame("DataFrame", data, columns))
    if columns.label is not None:
        raise InputError(f"`label` is {columns.label!r}, but there is no table. Set `data` to one, or remove `label`")
    features, labels = digits() if data is None else data
    return labelled(from_arrays("digits" if data is None else "arrays", features, labels, columns))


@cache
def digits() -> tuple[np.ndarray, np.ndarray]:
    from sklearn.datasets import load_digits  # It takes most of a second to import.

    return load_digits(return_X_y=True)


def from_file(path: Path, columns: Columns) -> Rows:
    if suffix_of(path) == ".parquet":
        return from_frame(path.name, read_parquet(path), columns)
    if suffix_of(path) == ".arff":
        return from_frame(path.name, read_arff(path), columns)
    if suffix_of(path) not in BINARY:
        lines = read_lines(path, sheet=columns.sheet)
        if any(map(_LIBSVM_LINE.match, lines[:50])):
            return from_libsvm(path.name, lines, columns)
        return from_table(path.name, Table.of(lines), columns)
    if len(arrays := named_arrays(path)) < 2:
        raise InputError("it must hold features and labels apart. Save them with np.savez(path, X=…, y=…)")
    names = list(arrays)
    label = columns.label_in(names)
    tables = [names[at] for at in columns.features_in(names, label)[0] if arrays[names[at]].ndim == 2]
    if len(tables) != 1:
        raise InputError(f"one of {listing(names)} must be the table of features. Add the others to `ignore`")
    return from_arrays(path.name, arrays[tables[0]], arrays[names[label]], Columns())


def read_arff(path: Path) -> pd.DataFrame:
    from scipy.io.arff import loadarff

    with parsing("ARFF", "Only dense files of numeric and nominal attributes in ASCII are read, so save it as CSV"):
        frame = pd.DataFrame(loadarff(io.StringIO("".join(read_lines(path))))[0])
    return frame.apply(lambda column: column.str.decode("ascii") if column.dtype.kind in "OS" else column)


def from_table(source: str, table: Table, columns: Columns) -> Rows:
    """The labels are read first, and then the features of only the rows that are kept."""
    first, *below = table[:2].words()
    headed = columns.is_header(first, below)
    names = first if headed else [str(at + 1) for at in range(len(first))]
    label, body = columns.label_in(names), table[int(headed) :]
    used, remarks = columns.features_in(names, label)
    body.require_width(len(names), "Check the separators, name every column, and remove any title")
    for at in {at for at in range(1, len(names)) if not names[at]} - positions(names, columns.ignore):
        if (body.frame([at], dtype=str) != "").any(axis=None):
            raise InputError(f"column {at + 1} has values but no name. Name it, or add it to `ignore`")
    labels = as_text(body.frame([label], dtype=str).iloc[:, 0])
    # A first row that is taken the wrong way adds a row or loses one.
    alike = labels.index[labels == first[label]]
    if not is_number(first[label]) and headed and len(alike):
        raise InputError(f"line {alike[0]} repeats {first[label]!r} from the header. Keep one header row")
    if not is_numeric_cell(first[label]) and not headed and len(alike) == 1 and len(labels) > 10:
        raise InputError(f"the first row alone has the label {first[label]!r}. If it is a header, put that in `label`")
    labels = unquoted(labels)
    if (decimal := body.decimal_mark([*used, label])) == ",":
        labels = labels.str.replace(r"^([+-]?\d*),(\d)", r"\1.\2", regex=True)

    def features_of(kept: np.ndarray) -> Features:
        return columns.features(body[kept].frame(used, decimal=decimal), names, used)

    return Rows(source, labels, len(used), features_of, remarks)


def from_frame(source: str, frame: pd.DataFrame, columns: Columns) -> Rows:
    names, frame = [str(name) for name in frame.columns], frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))
    label = columns.label_in(names)
    used, remarks = columns.features_in(names, label)
    labels = as_text(frame.iloc[:, label])
    return Rows(source, labels, len(used), lambda kept: columns.features(frame.iloc[kept, used], names, used), remarks)


def from_arrays(source: str, features: Any, labels: Any, columns: Columns, places: pd.Index | None = None) -> Rows:
    """Arrays hold only features, so they are not searched for identifiers. `places` name the rows in messages."""
    if isinstance(features, pd.DataFrame) and np.shape(labels) == (len(features),):
        joined = features.assign(**{"(labels)": np.asarray(labels)})
        return from_frame(source, joined, replace(columns, label="(labels)"))
    sparse, remedy = hasattr(features, "tocsr"), "Give a table of numbers, and one label for each row"
    with parsing("rows of one length", remedy):
        features, labels = features.tocsr() if sparse else np.asarray(features), np.atleast_1d(np.squeeze(labels))
    if features.ndim != 2 or labels.shape != features.shape[:1]:
        raise InputError(f"the features have shape {features.shape}, and the labels {labels.shape}. {remedy}")
    require_width(max(1, features.shape[1] - len(columns.ignore)), MAX_ARRAY_FEATURES)
    used, remarks = columns.features_in([str(at + 1) for at in range(features.shape[1])], -1, MAX_ARRAY_FEATURES)
    places = pd.RangeIndex(1, len(labels) + 1, name="row") if places is None else places

    def features_of(kept: np.ndarray) -> Features:
        if sparse:
            return Features(finite_sparse(features[kept][:, used], places[kept], used))
        values = features[np.ix_(kept, np.array(used))]
        return Features(finite_numbers(pd.DataFrame(values, places[kept], np.add(used, 1), copy=False), "Correct it"))

    return Rows(source, as_text(pd.Series(labels, places)), len(used), features_of, remarks, sparse)


def finite_sparse(features: Any, places: pd.Index, used: list[int]) -> Any:
    from scipy.sparse import csr_array

    features = csr_array(features, dtype=float)
    features.sum_duplicates()
    for entry in np.flatnonzero(~np.isfinite(features.data))[:1]:
        row, column = places[features.indptr.searchsorted(entry, side="right") - 1], used[features.indices[entry]] + 1
        raise InputError(f"{places.name} {row}, column {column} is not a finite number. Correct it")
    return features


def from_libsvm(source: str, lines: list[str], columns: Columns) -> Rows:
    from sklearn.datasets import load_svmlight_file

    # scikit-learn takes neither text for a label nor indices out of order. It refuses 1,2 and 1:2 as labels.
    labels, file = {}, io.BytesIO()
    for line, text in enumerate(lines, 1):
        if words := re.sub(r"qid:\S+", "", text.partition("#")[0]).split():
            labels[line], pairs = words[0], sorted(words[1:], key=lambda pair: (pair.find(":"), pair))
            file.write(" ".join([words[0] if re.search("[,:]", words[0]) else "0", *pairs, "\n"]).encode())
    places = pd.Index(labels, name="line")
    try:
        file.seek(0)
        features, _ = load_svmlight_file(file)
    except (ValueError, OverflowError) as error:
        line = places[file.getvalue().count(b"\n", 0, file.tell()) - 1]
        raise InputError(f"line {line} is not LIBSVM: {error}. Write it as: label index:value …") from None
    return from_arrays(source, features, list(labels.values()), columns, places)


def read_by_agent(path: Path, key: str) -> np.ndarray:
    """One number or one row for each agent, under an optional header."""
    if suffix_of(path) in BINARY:
        if len(arrays := named_arrays(path)) != 1:
            raise InputError(f"it holds {len(arrays)} arrays. Save the {key} alone")
        return next(iter(arrays.values()))
    table, remedy = Table.of(read_lines(path)), f"Keep only the {key}, in the agents' order"
    (first,) = table[:1].words()
    table.require_width(len(first), remedy)
    targets = (table if all(map(is_numeric_cell, first)) else table[1:]).numbers(range(len(first)), remedy)
    if len(first) > 1 and (IDENTIFIER.fullmatch(first[0]) or looks_like_identifier(targets[:, 0], leading=True)):
        raise InputError(f"the first column seems to number the agents. {remedy}; or save them as .npy")
    return targets[0] if len(targets) == 1 else targets


@dataclass(frozen=True)
class Columns:
    """What the user said of the columns. In `ignore` and `keep`, a number that is no name counts columns from 1."""

    label: str | int | None = None
    ignore: Sequence[str | int] = ()
    keep: Sequence[str | int] = ()
    sheet: str | None = None

    def is_header(self, first: list[str], below: list[list[str]]) -> bool:
        """Only `label: first` and `label: last` allow a table without one."""
        numbered = [name for name in first if name and fold(name) not in PLAIN_LABELS]
        by_pandas = len(first) > 2 and numbered == [str(at) for at in range(len(numbered))]
        words = [at for at, name in enumerate(first) if not is_numeric_cell(name) and not is_missing(name)]
        if self.label in ("first", "last"):
            return by_pandas or any(is_numeric_cell(row[at]) for row in below for at in words if at < len(row))
        if not words and not by_pandas:
            raise InputError("the first row holds numbers, not names. Add a header, or set `label` to first or last")
        return True

    def label_in(self, names: list[str]) -> int:
        ignored = positions(names, self.ignore)
        plain = [at for at, name in enumerate(names) if fold(name) in PLAIN_LABELS and at not in ignored]
        found = plain if self.label is None else matching(names, self.label)
        if not found and self.label in ("first", "last"):
            return 0 if self.label == "first" else len(names) - 1
        if len(found) > 1:
            raise InputError(f"{listing([names[at] for at in found])} could each be the label. Name one in `label`")
        if not found:
            wanted = "label, class, target or y" if self.label is None else repr(str(self.label))
            raise InputError(
                f"no column is called {wanted}. Set `label` to first, last, or a name in the first row "
                f"({listing(names)}). Remove any title above the header"
            )
        return found[0]

    def features_in(self, names: list[str], label: int, most: int = MAX_FEATURES) -> tuple[list[int], list[str]]:
        """The features' columns, and remarks on those left out."""
        ignored, kept = positions(names, self.ignore), positions(names, self.keep)
        others = [at for at in range(len(names)) if at != label]
        unused = {at for at in others if at in ignored or (IDENTIFIER.fullmatch(names[at]) and at not in kept)}
        require_width(len(others) - len(unused), most)
        left_out = [names[at] or f"unnamed column {at + 1}" for at in sorted(unused)]
        return [at for at in others if at not in unused], [f"left out {listing(left_out)}"] if unused else []

    def features(self, frame: pd.DataFrame, names: list[str], used: list[int]) -> Features:
        """The `used` columns as numbers. Values cannot prove that one is an identifier, so the user is asked."""
        shown = [names[at] if names[at].isdecimal() else repr(names[at]) for at in used]
        frame, kept = frame.set_axis(shown, axis=1), positions(names, self.keep)
        worded = np.array([is_text(column) for _, column in frame.items()])
        numbers = finite_numbers(frame.loc[:, ~worded], "Correct it, or add the column to `ignore`")
        for values, at in zip(numbers.T, np.compress(~worded, used), strict=True):
            if at not in kept and looks_like_identifier(values, leading=at == 0):
                raise InputError(
                    f"column {names[at] or at + 1!r} looks like an identifier, with a whole number of its own for each "
                    "row. Add it to `ignore` or, if it is a feature, to `keep`"
                )
        if not worded.any():
            return Features(numbers)
        categories = frame.loc[:, worded].apply(lambda column: unquoted(as_text(column)).map(fold))
        for name, column in categories.items():
            for row, text in column.drop_duplicates().items():
                require_present(text, f"{frame.index.name} {row}, column {name}")
        text_columns, counts = np.compress(worded, used), categories.nunique().to_numpy()
        varied = [names[at] for at in text_columns[counts > max(2, len(frame) / 2)] if at not in kept]
        if varied:
            raise InputError(
                f"most rows have a text of their own in {listing(varied)}, as names, dates and numbers with units do. "
                "Add each such column to `ignore`, write it as plain numbers or, if it holds categories, `keep` it"
            )
        require_width(width := numbers.shape[1] + counts.sum())
        require_cells(len(frame), width)
        remark = f"text as {counts.sum():,} indicator features: {listing([names[at] for at in text_columns])}"
        return Features(np.hstack([numbers, pd.get_dummies(categories).to_numpy(float)]), [remark])


def is_text(column: pd.Series) -> bool:
    """Whether it holds words and no number. A slip among numbers must not turn them into categories."""
    if column.dtype.kind in "biuf" or column.empty:
        return False
    texts = unquoted(as_text(column).drop_duplicates())
    return not any(map(is_numeric_cell, texts)) and not all(map(is_missing, texts))


def require_width(width: int, most: int = MAX_FEATURES) -> None:
    if not 1 <= width <= most:
        raise InputError(f"there are {width:,} features. Give from 1 to {most:,}, beside the label")


def matching(names: list[str], wanted: str | int) -> list[int]:
    exact = [at for at, name in enumerate(names) if name == str(wanted)]
    return exact or [at for at, name in enumerate(names) if fold(name) == fold(str(wanted))]


def positions(names: list[str], wanted: Sequence[str | int]) -> set[int]:
    found = set()
    for name in wanted:
        named = matching(names, name) or matching([str(at + 1) for at in range(len(names))], name)
        if not named:
            raise InputError(f"there is no column {str(name)!r}, only {listing(names)}. Check `ignore` and `keep`")
        found.update(named)
    return found


def looks_like_identifier(values: np.ndarray, leading: bool) -> bool:
    """Whole numbers that number the rows, or rise from each row to the next, or lead the table and seldom repeat."""
    head = values[:200]
    if not len(head) or (head % 1).any() or len(np.unique(head)) < 0.9 * len(head):
        return False
    rows, distinct = len(values), len(np.unique(values))
    numbers_the_rows = distinct == rows == np.ptp(values) + 1
    if rows < 20:
        return numbers_the_rows and rows >= (4 if leading else 10)
    return numbers_the_rows or bool((np.diff(values) > 0).all()) or (leading and distinct >= 0.9 * rows)
