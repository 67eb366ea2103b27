"""Tables of links, weights or data, as people, spreadsheets, pandas and R save them."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dsgd_transient.errors import InputError
from dsgd_transient.readers.labels import is_missing, is_numeric_cell
from dsgd_transient.readers.opening import parsing

# "#N/A" and "#DIV/0!" are cells, "#," heads a column of row numbers, and "sep=;" is a note to Excel.
_SKIPPED = re.compile(r'\s*(#(?!N/A|[A-Z/0]+[!?]|[,;])|"?sep=|[\s,;"]*$)')
_MARK_OF = {"\t": r"[^\s,;] *\t\s*[^\s,;]", ";": ";", ",": ","}


@dataclass(frozen=True)
class Table:
    """`rows` holds each row's `text`, and its `width` up to its last value, by the line that an editor shows."""

    rows: pd.DataFrame
    separator: str

    @classmethod
    def of(cls, lines: Iterable[str]) -> "Table":
        """Skip comments and blank rows, and split at tabs, semicolons, commas or spaces, as the first lines do."""
        by_line = {line: text for line, text in enumerate(lines, 1) if not _SKIPPED.match(text)}
        if not by_line:
            raise InputError("the file holds no data. Save it again with its rows")
        numbers, texts = list(by_line), list(by_line.values())
        separator = _find_separator(texts[:20])
        if separator == " ":
            texts = [" ".join(text.split()) + "\n" for text in texts]
        reader, rows, start = csv.reader(texts, delimiter=separator, skipinitialspace=True), [], 0
        with parsing("a table", "Check its quotes"):
            for cells in reader:
                # Only a header wraps; elsewhere a stray quote would swallow the rows below it.
                if start and reader.line_num > start + 1:
                    raise InputError(f"a cell in line {numbers[start]} does not end. Check its quotes")
                while cells and not cells[-1].strip():
                    cells.pop()
                rows.append((numbers[start], "".join(texts[start : reader.line_num]), len(cells)))
                start = reader.line_num
        return cls(pd.DataFrame(rows, columns=["line", "text", "width"], dtype=object).set_index("line"), separator)

    def __getitem__(self, rows: slice | np.ndarray) -> "Table":
        return Table(self.rows.iloc[rows], self.separator)

    def words(self) -> list[list[str]]:
        """Each row's cells, without padding."""
        rows = csv.reader(self.rows.text, delimiter=self.separator, skipinitialspace=True)
        return [[cell.strip() for cell in cells[:width]] for cells, width in zip(rows, self.rows.width, strict=True)]

    def require_width(self, width: int, remedy: str) -> None:
        for line in self.rows.index[self.rows.width > width][:1]:
            raise InputError(f"line {line} has more cells than the header or the first row. {remedy}")

    def frame(self, columns: Sequence[int], **options: Any) -> pd.DataFrame:
        """These columns, which count from 0, under the numbers that messages give them."""
        header = self.separator.join(str(at + 1) for at in range(max(columns) + 1))
        text = io.BytesIO("".join([header, "\n", *self.rows.text]).encode())
        options |= {"index_col": False, "na_filter": False, "skipinitialspace": True, "float_precision": "round_trip"}
        with parsing("a table", "Check the quotes of its last line"):
            return pd.read_csv(text, sep=self.separator, usecols=columns, **options).set_axis(self.rows.index)

    def decimal_mark(self, columns: Sequence[int]) -> str:
        """A comma in a number is a decimal mark, unless the table leaves room for it to group thousands."""
        if not any(map(re.compile(r'"[ +-]*\d+,\d' if self.separator == "," else ",").search, self.rows.text)):
            return "."
        cells = self.frame(columns, dtype=str).melt(ignore_index=False).value
        commas, points = (cells[cells.str.fullmatch(rf"[+-]?\d*[{mark}]\d+([eE][+-]?\d+)?\s*")] for mark in ",.")
        grouped = self.separator != ";" and commas.str.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}\s*").all()
        if len(commas) and (len(points) or grouped):
            examples = [f"{text!r} in line {line}" for line, text in [*commas[:1].items(), *points[:1].items()]]
            remedy = "Save the numbers with decimal points and without thousands separators"
            raise InputError(f"the decimal mark is unclear from {' and '.join(examples)}. {remedy}")
        return "," if len(commas) else "."

    def numbers(self, columns: Sequence[int], remedy: str) -> np.ndarray:
        return finite_numbers(self.frame(columns, decimal=self.decimal_mark(columns)), remedy)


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


def as_text(column: pd.Series) -> pd.Series:
    return column.astype(str).fillna("").str.strip()


def unquoted(texts: pd.Series) -> pd.Series:
    """Weka and Python write text in single quotes, which a CSV reader leaves on."""
    return texts.str.replace(r"^'(.*)'$", r"\1", regex=True)


def require_present(text: str, place: str) -> None:
    if is_missing(text):
        raise InputError(f"{place} has a missing value{f' ({text})' * bool(text)}. Fill it in or remove the row")


def finite_numbers(frame: pd.DataFrame, remedy: str) -> np.ndarray:
    """The frame's values. A refusal names the cell by the frame's axes, and gives the `remedy` for text."""
    for name, column in frame.items():
        if column.dtype.kind in "biuf" and np.isfinite(column.to_numpy(float, na_value=np.nan)).all():
            continue
        for row, text in as_text(column).items():
            place = f"{frame.index.name} {row}, column {name}"
            require_present(text, place)
            if not is_numeric_cell(text):
                raise InputError(f"{place} holds {text[:40]!r}, not a finite number. {remedy}")
    with parsing("numbers", "Write them with decimal points"):
        return np.ascontiguousarray(frame.to_numpy(float))
