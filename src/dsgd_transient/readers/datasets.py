"""Labelled rows, from the bundled digits, a user's file, a DataFrame or arrays."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.readers.arrays import BINARY, named_arrays
from dsgd_transient.readers.columns import Columns
from dsgd_transient.readers.data_files import TableFile, read_libsvm
from dsgd_transient.readers.labelled import Dataset, Rows, require_width
from dsgd_transient.readers.labels import listing
from dsgd_transient.readers.opening import opening_text, reading, suffix_of, text_lines

LIBSVM_LINE = re.compile(r"^[ \t]*[-+\d.,eE]+[ \t]+(qid|\d+):[^\s,;:]+(\s|$)", re.MULTILINE)


def load_dataset(data: Any, columns: Columns, labelled: Callable[[Rows], Dataset]) -> Dataset:
    """`labelled` is the problem's way to read the labels. No `data` means the digits."""
    if isinstance(data, Path):
        with reading(data):
            return labelled(from_file(data, columns))
    if hasattr(data, "columns"):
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
    if suffix_of(path) in BINARY:
        if len(arrays := named_arrays(path)) < 2:
            raise InputError("it must hold features and labels apart. Save them with np.savez(path, X=…, y=…)")
        names = list(arrays)
        label = columns.label_in(names)
        tables = [names[at] for at in columns.features_in(names, label)[0] if arrays[names[at]].ndim == 2]
        if len(tables) != 1:
            raise InputError(f"one of {listing(names)} must be the table of features. Add the others to `ignore`")
        return from_arrays(path.name, arrays[tables[0]], arrays[names[label]], Columns())
    if LIBSVM_LINE.search(opening_text(path)):
        return from_arrays(path.name, *read_libsvm(list(enumerate(text_lines(path), 1))), columns)
    return TableFile(path, columns).rows()


def from_frame(source: str, frame: Any, columns: Columns) -> Rows:
    names = [str(name) for name in frame.columns]
    label = columns.label_in(names)
    used, remarks = columns.features_in(names, label)

    def features_of(kept: np.ndarray) -> np.ndarray:
        table = frame.iloc[kept, used]
        if text := [names[at] for at, kind in zip(used, table.dtypes, strict=True) if kind.kind not in "biuf"]:
            raise InputError(f"column {text[0]!r} does not hold numbers. Convert it, or add it to `ignore`")
        features = finite(table.to_numpy(float, na_value=np.nan), kept, [names[at] for at in used])
        columns.require_no_identifier(names, used, features)
        return features

    return Rows(source, frame.iloc[:, label].to_numpy(), len(used), features_of, remarks)


def from_arrays(source: str, features: Any, labels: Any, columns: Columns) -> Rows:
    if hasattr(features, "columns") and np.shape(labels) == (len(features),):
        return from_frame(
            source, features.assign(**{"(labels)": np.asarray(labels)}), replace(columns, label="(labels)")
        )
    sparse = hasattr(features, "tocsr")
    try:
        features, labels = features.tocsr() if sparse else np.asarray(features), np.atleast_1d(np.squeeze(labels))
    except ValueError:
        raise InputError("the rows differ in length. Give a table of features, and one label for each row") from None
    if features.ndim != 2 or features.dtype.kind not in "biuf" or labels.shape != features.shape[:1]:
        raise InputError(
            f"the features have shape {features.shape} and type {features.dtype}, and the labels {labels.shape}. "
            "Give a table of real numbers, and one label for each row"
        )
    require_width(max(1, features.shape[1] - len(columns.ignore)))
    used, remarks = columns.features_in([str(at + 1) for at in range(features.shape[1])], label=-1)

    def features_of(kept: np.ndarray) -> np.ndarray:
        table = features[kept][:, used].astype(float, copy=False)
        return finite(table.toarray() if sparse else table, kept, [str(at + 1) for at in used])

    return Rows(source, labels, len(used), features_of, remarks)


def finite(features: np.ndarray, kept: np.ndarray, names: list[str]) -> np.ndarray:
    if not np.isfinite(features).all():
        row, column = np.argwhere(~np.isfinite(features))[0]
        place = f"row {np.flatnonzero(kept)[row] + 1}, column {names[column]}"
        raise InputError(f"{place} holds {features[row, column]}, not a finite number. Fill it in or remove the row")
    return features
