"""Two classes of labelled rows, from the bundled digits, a CSV file or a LIBSVM file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.readers.delimited import Line, Row, peek, read_lines, read_numbers, reading, split_rows
from dsgd_transient.readers.labels import fold, is_missing, is_number, is_numeric_cell, label_order, listing

Classes = Sequence[str | int | float] | None

MAX_FEATURES = 16_000
MAX_CELLS = 200_000_000
"""Rows kept times features: 1.6 GB."""

_PLAIN_LABELS = ("label", "class", "target", "y")
_ROW_NUMBERS = re.compile(r"|#|Unnamed: 0(\.\d+)?")
_LIBSVM_START = re.compile(r"\s*[^\s;:]+\s+(qid|\d+):[^\s,;:]+(\s|$)")
_LIBSVM_LINE = re.compile(r"\s*([^\s,:]+)(?:\s+qid:\d+)?((?:\s+\d+:[^\s:]+)*)\s*")


@dataclass(frozen=True, eq=False)
class Dataset:
    """`features` are unscaled and in the file's order. `signs` are −1 for the first class and +1 for the second."""

    features: np.ndarray
    signs: np.ndarray
    classes: tuple[str, str]


def load_dataset(path: Path | None, label: str | None, classes: Classes) -> Dataset:
    """Load the rows of two classes. `label` names a CSV file's column of classes; no `path` means the digits.

    >>> digits = load_dataset(None, None, None)
    >>> digits.features.shape, digits.classes
    ((359, 64), ('1', '2'))
    """
    if path is None:
        if label is not None:
            raise InputError(f"`label` names the column {label!r}, but there is no file. Set `data`, or remove `label`")
        return _load_digits(_Selection((1, 2) if classes is None else classes, "the digits data"))
    with reading(path):
        head, lines = peek(read_lines(path), 20)
        if any(_LIBSVM_START.match(text) for _, text in head):
            return _load_libsvm(lines, _Selection(classes, "the file"))
        return _load_table(path, split_rows(lines), label, classes)


class _Selection:
    """Sees each row's label in turn, and says which rows to keep."""

    def __init__(self, classes: Classes, source: str) -> None:
        self.source = source
        self.wanted = None if classes is None else [_class_key(str(name)) for name in classes]
        if self.wanted is not None and not len(self.wanted) == len(set(self.wanted)) == 2:
            raise InputError(f"`classes` is [{listing(self.wanted)}]. Give two different labels")
        self.spellings: dict[str, str] = {}
        self.kept: list[str] = []

    def keeps(self, label: str, line: int) -> bool:
        key = _class_key(label)
        if is_missing(label) and key not in (self.wanted or ()):
            raise InputError(f"line {line} has a missing label in {self.source}. Fill it in or remove the row")
        self.spellings.setdefault(key, key if is_number(key) else label)
        # Past two labels the data will be refused, and only the list of labels is still of use.
        keep = len(self.spellings) <= 2 if self.wanted is None else key in self.wanted
        if keep:
            self.kept.append(key)
        return keep

    def classes(self) -> list[str]:
        found = sorted(self.spellings, key=label_order)
        names = listing([self.spellings[key] for key in found])
        if not found:
            raise InputError("there are no rows below the header. Save the file again with its rows")
        if self.wanted is None and len(found) != 2:
            remedy = "Choose two with `classes`" if len(found) > 2 else "Two are needed"
            raise InputError(f"{self.source} has the labels {names}. {remedy}; or check `label`")
        for key in self.wanted or ():
            if key not in found:
                raise InputError(f"{self.source} has no label {key!r}, only {names}. Check `classes` and `label`")
        return self.wanted or found

    def dataset(self, features: np.ndarray) -> Dataset:
        first, second = self.classes()
        signs = np.array([1.0 if key == second else -1.0 for key in self.kept])
        return Dataset(features, signs, (self.spellings[first], self.spellings[second]))


def _class_key(label: str) -> str:
    """One spelling for 1, +1 and 1.0, and one for Cat and cat."""
    number = label.strip().replace(",", ".").replace("−", "-")
    if is_number(number):
        return repr(float(number) + 0.0).removesuffix(".0")
    return fold(label)


def _require_size(rows: int, features: int) -> None:
    if features < 1:
        raise InputError("there are labels but no features. Give CSV with a column for each feature, or LIBSVM")
    if features > MAX_FEATURES:
        raise InputError(f"there are {features:,} features, and the limit is {MAX_FEATURES:,}. Keep fewer")
    if rows * features > MAX_CELLS:
        raise InputError(
            f"the limit is {MAX_CELLS:,} values, or {MAX_CELLS // features:,} rows of {features:,} features. Keep fewer"
        )


def _load_digits(selection: _Selection) -> Dataset:
    # Importing sklearn.datasets takes over a second, in every job.
    package = find_spec("sklearn")
    assert package is not None and package.origin is not None
    table = np.loadtxt(Path(package.origin).parent / "datasets" / "data" / "digits.csv.gz", delimiter=",")
    kept = [selection.keeps(str(digit), line) for line, digit in enumerate(table[:, -1], 1)]
    return selection.dataset(table[kept, :-1])


def _load_table(path: Path, rows: Iterator[Row], label: str | None, classes: Classes) -> Dataset:
    (first,), rows = peek(rows, 1)
    position, has_header = _find_label(first, label)
    names = next(rows).words if has_header else [str(column + 1) for column in range(len(first.cells))]
    unused = [column for column, name in enumerate(names) if column == position or _ROW_NUMBERS.fullmatch(name)]
    columns = [repr(name) if has_header else name for column, name in enumerate(names) if column not in unused]
    # Counting lines is far quicker than converting them, and a value takes at least two bytes.
    may_be_too_large = classes is None and path.stat().st_size > 2 * MAX_CELLS
    _require_size(sum(1 for _ in read_lines(path)) - has_header if may_be_too_large else 1, len(columns))
    selection = _Selection(classes, f"column {names[position]!r}")

    def kept_features() -> Iterator[Row]:
        for row in rows:
            if has_header and row.cell(position) == names[position] and not is_number(names[position]):
                raise InputError(f"line {row.line} repeats {names[position]!r} from the header. Keep one header row")
            if len(row.cells) > len(names):
                raise InputError(
                    f"line {row.line} has {len(row.cells)} cells, but line {first.line} has {len(names)}. "
                    "Check the separators, and name every column"
                )
            if selection.keeps(row.cell(position), row.line):
                _require_size(len(selection.kept), len(columns))
                for column in reversed(unused):
                    if column and not names[column] and row.cell(column):
                        raise InputError(f"column {column + 1} has values but no name. Name it in line {first.line}")
                    del row.cells[column : column + 1]
                yield row

    remedy = "Correct the cell; a column of text must be removed, or named in `label`"
    return selection.dataset(read_numbers(kept_features(), columns, remedy))


def _find_label(first: Row, label: str | None) -> tuple[int, bool]:
    """The label's column, and whether the first row is a header."""
    names = first.words
    wanted = _PLAIN_LABELS if label is None else (fold(label),)
    matches = [column for column, name in enumerate(names) if name == label]
    matches = matches or [column for column, name in enumerate(names) if fold(name) in wanted]
    if not matches and label in ("first", "last"):
        position = 0 if label == "first" else len(names) - 1
        return position, _is_header(names, ignoring=position)
    if not _is_header(names):
        raise InputError(
            f"line {first.line} holds numbers, not column names. Add a header, or set `label` to first or last"
        )
    if len(matches) > 1:
        raise InputError(
            f"the columns {listing([names[at] for at in matches])} could each be the label. Name one in `label`"
        )
    if not matches:
        cause = "no column is called label, class, target or y" if label is None else f"there is no column {label!r}"
        raise InputError(
            f"{cause}. Set `label` to one of the names in line {first.line}: {listing([*filter(None, names)])}; "
            "or, if there is no header, to first or last"
        )
    return matches[0], True


def _is_header(names: list[str], ignoring: int | None = None) -> bool:
    numbered_by_pandas = len(names) > 2 and names == [str(column) for column in range(len(names))]
    words = [name for column, name in enumerate(names) if column != ignoring and not is_missing(name)]
    indexed = not names[0] and names[1:3] == ["0", "1"]
    return numbered_by_pandas or indexed or not all(map(is_numeric_cell, words))


def _load_libsvm(lines: Iterator[Line], selection: _Selection) -> Dataset:
    # scikit-learn's reader names no line in its errors, and holds the rows of every class.
    entries = []
    lowest, highest = 1, 0
    for line, text in lines:
        label, indices, values = _libsvm_row(line, text)
        lowest, highest = int(indices.min(initial=lowest)), int(indices.max(initial=highest))
        if selection.keeps(label, line):
            entries.append((indices.astype(np.int32), values))
        _require_size(len(entries), max(1, highest + 1 - lowest))
    features = np.zeros((len(entries), highest + 1 - lowest))
    for row, (indices, values) in zip(features, entries, strict=True):
        row[indices - lowest] = values
    return selection.dataset(features)


def _libsvm_row(line: int, text: str) -> tuple[str, np.ndarray, np.ndarray]:
    match = _LIBSVM_LINE.fullmatch(text.partition("#")[0])
    if not match:
        raise InputError(f"line {line} ({text.strip()[:40]!r}) is not LIBSVM. Write it as: label index:value …")
    words = match[2].replace(":", " ").split()
    try:
        indices, values = np.array(words, dtype=np.float64).reshape(-1, 2).T
        if not np.isfinite(indices + values).all():
            raise ValueError
    except ValueError:
        at = next(at for at, word in enumerate(words) if not is_number(word))
        raise InputError(
            f"line {line}, feature {words[at - at % 2][:40]} holds {words[at][:40]!r}, not a finite number. Correct it"
        ) from None
    if len(set(indices.tolist())) < len(indices):
        raise InputError(f"line {line} gives a feature twice. Give each index once")
    return match[1], indices.clip(max=2**62).astype(np.int64), values.copy()
