"""Tables, as people, spreadsheets, pandas and R save them. Rows are streamed, so large files stay small."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.readers.labels import is_missing, is_numeric_cell
from dsgd_transient.readers.opening import WORKBOOKS, open_bytes, parsing, suffix_of, text_lines

Item = TypeVar("Item")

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


def peek(items: Iterator[Item], count: int) -> tuple[list[Item], Iterator[Item]]:
    """The first items, of which there must be one, and all the items."""
    head = list(islice(items, count))
    if not head:
        raise InputError("the file holds no data. Save it again with its rows")
    return head, chain(head, items)


def read_rows(path: Path, tidy: Callable[[str], str] = str) -> Iterator[Row]:
    """The rows of a workbook or of text, without comments and blank rows. `tidy` is applied to each line first."""
    if suffix_of(path) in WORKBOOKS:
        return _sheet_rows(path)
    lines = enumerate(map(tidy, text_lines(path)), 1)
    return _split((line, text) for line, text in lines if not _SKIPPED.match(text))


def _sheet_rows(path: Path) -> Iterator[Row]:
    from python_calamine import CalamineWorkbook

    with parsing("a workbook"), open_bytes(path) as file:
        book = CalamineWorkbook.from_filelike(file)
        sheets = [sheet for sheet in map(book.get_sheet_by_name, book.sheet_names) if sheet.height]
    if len(sheets) != 1:
        raise InputError(f"{len(sheets)} sheets hold data. Save the one to read as a workbook of its own, or as CSV")
    for line, values in enumerate(sheets[0].iter_rows(), 1):
        cells = [repr(value).removesuffix(".0") if isinstance(value, float) else str(value) for value in values]
        if _trimmed(cells):
            yield Row(line, cells, "\t")


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _split(lines: Iterator[tuple[int, str]]) -> Iterator[Row]:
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
            yield Row(spanned[0], _trimmed(cells), separator)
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
    table = bytearray()
    examples: dict[str, str] = {}
    # A comma in a number is a decimal mark, unless the file leaves room for it to group thousands.
    comma_is_decimal = False
    for row in rows:
        if len(row.cells) > len(columns):
            raise InputError(f"line {row.line} has more cells than the rows above it. Check its separators")
        cells, joined = row.cells, "".join(row.cells)
        for mark in {mark for mark in ".," if mark in joined} - examples.keys():
            examples[mark] = f"{next(word for word in row.words if mark in word)!r} in line {row.line}"
        if "," in joined:
            ungrouped = ("," in cell and not _THOUSANDS.fullmatch(cell) for cell in cells)
            comma_is_decimal = comma_is_decimal or row.separator == ";" or any(ungrouped)
            cells = [cell.replace(",", ".") for cell in cells]
        try:
            table += np.asarray_chkfinite(np.fromiter(map(float, cells), np.float64, len(columns))).data
        except ValueError:
            raise _bad_cell(row, columns, remedy) from None
    if "," in examples and ("." in examples or not comma_is_decimal):
        raise InputError(
            f"the decimal mark is unclear from {' and '.join(sorted(examples.values()))}. "
            "Save the numbers with decimal points and without thousands separators"
        )
    return np.frombuffer(table).reshape(-1, len(columns))


def _bad_cell(row: Row, columns: Sequence[str], remedy: str) -> InputError:
    column = next(column for column in range(len(columns)) if not is_numeric_cell(row.cell(column)))
    place, text = f"line {row.line}, column {columns[column]}", row.cell(column)
    if is_missing(text):
        return InputError(f"{place} has a missing value{f' ({text})' if text else ''}. Fill it in or remove the row")
    return InputError(f"{place} holds {text[:40]!r}, not a finite number. {remedy}")
