"""Delimited text, as people, spreadsheets, pandas and R save it. Rows are streamed, so large files stay small."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.readers.labels import is_missing, is_numeric_cell

Item = TypeVar("Item")
Line = tuple[int, str]

# "#N/A" and "#DIV/0!" are cells, "#," heads a column of row numbers, and "sep=;" is a note to Excel.
_SKIPPED = re.compile(r'\s*(#(?!N/A|[A-Z/0]+[!?]|[,;])|"?sep=|[\s,;"]*$)')
_MARK_OF = {"\t": r"[^\s,;] *\t\s*[^\s,;]", ";": ";", ",": ","}
_THOUSANDS = re.compile(r"\s*[+-]?[1-9]\d{0,2},\d{3}\s*")


class Row(NamedTuple):
    """`line` is the number that an editor shows. `cells` may be padded with spaces; the last is never blank."""

    line: int
    cells: list[str]
    separator: str

    def cell(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""

    @property
    def words(self) -> list[str]:
        return [cell.strip() for cell in self.cells]


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in every refusal raised within."""
    try:
        if path.is_dir():
            raise InputError("this is a folder. Give the path of a file")
        if path.stat().st_size == 0:
            raise InputError("the file is empty. Save it again")
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}. Check the path") from None


def text_lines(path: Path) -> Iterator[str]:
    # Bytes of a legacy code page become escapes, so names that differ stay different.
    with path.open(encoding="utf-8-sig", errors="backslashreplace") as file:
        for text in file:
            if "\0" in text:
                raise InputError("this is not UTF-8 text. Unpack it, or save it as UTF-8 text or CSV")
            yield text


def read_lines(path: Path) -> Iterator[Line]:
    """Number the lines, and leave out comments and blank rows."""
    return ((line, text) for line, text in enumerate(text_lines(path), 1) if not _SKIPPED.match(text))


def peek(items: Iterator[Item], count: int) -> tuple[list[Item], Iterator[Item]]:
    """The first items, of which there must be one, and all the items."""
    head = list(islice(items, count))
    if not head:
        raise InputError("the file holds no data. Save it again with its rows")
    return head, chain(head, items)


def split_rows(lines: Iterator[Line]) -> Iterator[Row]:
    """Split at tabs, semicolons, commas or spaces, whichever the first lines use."""
    head, lines = peek(lines, 20)
    separator = _find_separator([text for _, text in head])
    spanned: list[int] = []

    def texts() -> Iterator[str]:
        for line, text in lines:
            spanned.append(line)
            yield " ".join(text.split()) if separator == " " else text

    try:
        for cells in csv.reader(texts(), delimiter=separator, skipinitialspace=True):
            # Only a header wraps; elsewhere a stray quote would swallow the rows below it.
            if len(spanned) > 1 and spanned[0] != head[0][0]:
                raise csv.Error
            while cells and not cells[-1].strip():
                cells.pop()
            yield Row(spanned[0], cells, separator)
            spanned.clear()
    except csv.Error:
        raise InputError(f"a cell in line {spanned[0]} does not end. Check its quotes") from None


def _find_separator(texts: list[str]) -> str:
    first, *below = (re.sub(r'"[^"]*"', "_", text) for text in texts)
    below = below or [first]
    # The first line may be a title or a count, so it only decides between separators that the others allow.
    for separator in sorted(_MARK_OF, key=lambda separator: separator not in first):
        share = sum(bool(re.search(_MARK_OF[separator], text)) for text in below) / len(below)
        # Tabs mixed with spaces are plain whitespace.
        if share == 1 or (share > 0.5 and separator != "\t"):
            return separator
    return " "


def read_numbers(rows: Iterable[Row], columns: Sequence[str], remedy: str) -> np.ndarray:
    """Convert rows to a table of finite numbers. Messages use the names in `columns`, and the `remedy` for text."""
    table, marks = bytearray(), _DecimalMarks()
    for row in rows:
        if len(row.cells) > len(columns):
            raise InputError(f"line {row.line} has more cells than the rows above it. Check its separators")
        cells = marks.with_points(row)
        try:
            values = np.fromiter(map(float, cells), np.float64, len(columns))
        except ValueError:
            raise _bad_cell(row, columns, remedy) from None
        if not np.isfinite(values).all():
            raise _bad_cell(row, columns, remedy)
        table += values.data
    marks.require_unambiguous()
    return np.frombuffer(table).reshape(-1, len(columns))


def _bad_cell(row: Row, columns: Sequence[str], remedy: str) -> InputError:
    column = next(column for column in range(len(columns)) if not is_numeric_cell(row.cell(column)))
    place, text = f"line {row.line}, column {columns[column]}", row.cell(column)
    if is_missing(text):
        return InputError(f"{place} has a missing value{f' ({text})' if text else ''}. Fill it in or remove the row")
    return InputError(f"{place} holds {text[:40]!r}, not a finite number. {remedy}")


class _DecimalMarks:
    """A comma in a number is a decimal mark, unless the file leaves room for it to group thousands."""

    def __init__(self) -> None:
        self.examples: dict[str, str] = {}
        self.comma_is_decimal = False

    def with_points(self, row: Row) -> list[str]:
        joined = "\0".join(row.cells)
        for mark in ".,":
            if mark in joined and mark not in self.examples:
                self.examples[mark] = f"{next(word for word in row.words if mark in word)!r} in line {row.line}"
        if "," not in joined:
            return row.cells
        self.comma_is_decimal = (
            self.comma_is_decimal
            or row.separator == ";"
            or any("," in cell and not _THOUSANDS.fullmatch(cell) for cell in row.cells)
        )
        return joined.replace(",", ".").split("\0")

    def require_unambiguous(self) -> None:
        if "," in self.examples and ("." in self.examples or not self.comma_is_decimal):
            raise InputError(
                f"the decimal mark is unclear from {' and '.join(self.examples.values())}. "
                "Save the numbers with decimal points and without thousands separators"
            )
