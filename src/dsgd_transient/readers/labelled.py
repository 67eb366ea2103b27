"""Rows of data with their labels read: as classes, or as numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.readers.labels import fold, is_missing, is_number, label_order, listing

MAX_FEATURES = 16_000
MAX_CELLS = 200_000_000
"""Rows kept times features: 1.6 GB."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """`features` are unscaled and in their source's order. `labels` count through `classes`, or are numbers."""

    features: np.ndarray
    labels: np.ndarray
    classes: tuple[str, ...]
    summary: str
    """What was read."""


@dataclass(frozen=True, eq=False)
class Rows:
    """What a reader found. Features are converted only for the rows that are kept."""

    source: str
    labels: np.ndarray
    """As they were written."""
    width: int
    features_of: Callable[[np.ndarray], np.ndarray]
    """The features of the rows that a mask picks."""
    remarks: Sequence[str]
    lines: Sequence[int] = ()
    """Each row's line, if the source is a table in a file."""

    def __post_init__(self) -> None:
        require_width(self.width)
        if not len(self.labels):
            raise InputError("there are no rows. Save the data again with their rows")

    def spellings(self, wanted: Sequence[object] = ()) -> tuple[np.ndarray, np.ndarray]:
        """The different labels, and which each row has. A class that is asked for, such as NA, is not a missing one."""
        as_text = self.labels.astype(str)
        if self.labels.dtype == object:
            as_text[[label is None for label in self.labels]] = ""
        spellings, firsts, spelt = np.unique(as_text, return_index=True, return_inverse=True)
        asked_for = [fold(str(name)) for name in wanted]
        for text, row in zip(spellings, firsts, strict=True):
            if is_missing(text) and fold(text) not in asked_for:
                place = f"line {self.lines[row]}" if self.lines else f"row {row + 1}"
                raise InputError(f"{place} has a missing label. Fill it in or remove the row")
        return spellings, spelt

    def classified(self, wanted: Sequence[object] | None, two: bool) -> Dataset:
        spellings, spelt = self.spellings(wanted or ())
        keys = [class_key(spelling) for spelling in spellings]
        names = {key: key if is_number(key) else str(name) for key, name in zip(keys, spellings, strict=True)}
        found = sorted(names, key=label_order)
        kept = found if wanted is None else [class_key(str(name)) for name in wanted]
        shown = listing([names[key] for key in found])
        if len(set(kept)) < len(kept):
            raise InputError(f"`classes` is [{listing(kept)}]. Give different labels")
        if absent := [key for key in kept if key not in names]:
            raise InputError(f"there is no label {absent[0]!r}, only {shown}. Check `classes` and `label`")
        if len(kept) < 2:
            raise InputError(f"every row has the label {shown}. Two are needed; check `label`")
        if two and len(kept) > 2:
            raise InputError(f"the labels are {shown}. Choose two with `classes`, use softmax, or check `label`")
        if wanted is None and len(kept) > max(10, len(self.labels) / 2):
            raise InputError(f"most rows have a label of their own: {shown}. Check `label`, or use least_squares")
        numbers = {key: number for number, key in enumerate(kept)}
        labels = np.array([numbers.get(key, -1) for key in keys])[spelt]
        classes = tuple(names[key] for key in kept)
        about = f"classes {' and '.join(classes)}" if two else f"classes {listing(classes)}"
        return self.dataset(labels >= 0, labels, classes, about)

    def numeric(self) -> Dataset:
        spellings, spelt = self.spellings()
        if words := [str(spelling) for spelling in spellings if not is_number(spelling)]:
            raise InputError(f"the label {words[0][:40]!r} is not a number. Check `label`, or use logistic or softmax")
        labels = spellings.astype(float)[spelt]
        return self.dataset(np.full(len(labels), True), labels, (), f"labels from {labels.min():g} to {labels.max():g}")

    def dataset(self, kept: np.ndarray, labels: np.ndarray, classes: tuple[str, ...], about: str) -> Dataset:
        rows = int(kept.sum())
        if rows * self.width > MAX_CELLS:
            raise InputError(f"the limit is {MAX_CELLS:,} values, not {rows:,} rows of {self.width:,}. Keep fewer")
        size = f"{rows:,} rows, {self.width:,} feature{'s' * (self.width > 1)}"
        summary = "; ".join([f"{self.source}: {size}, {about}", *self.remarks])
        return Dataset(self.features_of(kept), labels[kept], classes, summary)


def require_width(width: int) -> None:
    if not 1 <= width <= MAX_FEATURES:
        raise InputError(f"there are {width:,} features. Give from 1 to {MAX_FEATURES:,}, beside the label")


def class_key(label: str) -> str:
    """One spelling for 1, +1 and 1.0, and one for Cat and cat."""
    number = label.strip().replace("−", "-")
    return repr(float(number) + 0.0).removesuffix(".0") if is_number(number) else fold(label)
