"""Which column of a table is the label, and which are features. An identifier is never one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dsgd_transient.errors import InputError
from dsgd_transient.readers.labelled import Features, require_cells
from dsgd_transient.readers.labels import fold, is_missing, is_numeric_cell, listing
from dsgd_transient.readers.tables import as_text, finite_numbers, require_present, unquoted

MAX_FEATURES = 16_000
PLAIN_LABELS = ("label", "labels", "class", "target", "y")
IDENTIFIER = re.compile(
    r"(?i:|#|index|idx|rownames|__index_level_\d+__|Unnamed: 0(\.\d+)?|(.*[\W_])?id|id[\W_].*)|.*[a-z](Id|ID)"
)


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

    def features_in(self, names: list[str], label: int) -> tuple[list[int], list[str]]:
        """The features' columns, and remarks on those left out."""
        ignored, kept = positions(names, self.ignore), positions(names, self.keep)
        others = [at for at in range(len(names)) if at != label]
        unused = {at for at in others if at in ignored or (IDENTIFIER.fullmatch(names[at]) and at not in kept)}
        require_width(len(others) - len(unused))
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


def require_width(width: int) -> None:
    if not 1 <= width <= MAX_FEATURES:
        raise InputError(f"there are {width:,} features. Give from 1 to {MAX_FEATURES:,}, beside the label")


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
