"""Rows of data with their labels read: as classes, or as numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.readers.labels import fold, is_missing, is_number, label_order, listing

MAX_CELLS = 200_000_000
"""Rows kept times features: 1.6 GB."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """`features` are unscaled and in their source's order. `labels` count through `classes`, or are numbers."""

    features: Any
    """An array, or a `csr_array` if the source is sparse."""
    labels: np.ndarray
    classes: tuple[str, ...]
    summary: str
    """What was read."""


class Features(NamedTuple):
    values: Any
    remarks: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Rows:
    """What a reader found. Features are converted only for the rows that are kept."""

    source: str
    labels: Any
    """A pandas Series of text, by line or by row."""
    width: int
    features_of: Callable[[np.ndarray], Features]
    """The features of the rows that a mask picks."""
    remarks: Sequence[str]
    sparse: bool = False

    def spellings(self, wanted: Sequence[object] = ()) -> list[str]:
        """The different labels. A class that is asked for, such as NA, is not a missing one."""
        if self.labels.empty:
            raise InputError("there are no rows. Save the data again with their rows")
        for row, text in self.labels.drop_duplicates().items():
            if is_missing(text) and fold(text) not in [fold(str(name)) for name in wanted]:
                raise InputError(f"{self.labels.index.name} {row} has a missing label. Fill it in or remove the row")
        return sorted(self.labels.unique())

    def classified(self, wanted: Sequence[object] | None, two: bool) -> Dataset:
        keys = {text: class_key(text) for text in self.spellings(wanted or ())}
        names = {key: key if is_number(key) else text for text, key in keys.items()}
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
        labels = self.labels.map({text: numbers.get(key, -1) for text, key in keys.items()}).to_numpy()
        classes = tuple(names[key] for key in kept)
        about = f"classes {' and '.join(classes)}" if two else f"classes {listing(classes)}"
        return self.dataset(labels >= 0, labels, classes, about)

    def numeric(self) -> Dataset:
        if words := [text for text in self.spellings() if not is_number(text)]:
            raise InputError(f"the label {words[0][:40]!r} is not a number. Check `label`, or use logistic or softmax")
        labels = self.labels.to_numpy(float)
        return self.dataset(np.full(len(labels), True), labels, (), f"labels from {labels.min():g} to {labels.max():g}")

    def dataset(self, kept: np.ndarray, labels: np.ndarray, classes: tuple[str, ...], about: str) -> Dataset:
        if not self.sparse:
            require_cells(int(kept.sum()), self.width)
        features, remarks = self.features_of(kept)
        rows, width = features.shape
        size = f"{rows:,} rows, {width:,} feature{'s' * (width > 1)}"
        summary = "; ".join([f"{self.source}: {size}, {about}", *self.remarks, *remarks])
        return Dataset(features, labels[kept], classes, summary)


def require_cells(rows: int, width: int) -> None:
    if rows * width > MAX_CELLS:
        raise InputError(f"the limit is {MAX_CELLS:,} values, not {rows:,} rows of {width:,}. Keep fewer")


def class_key(label: str) -> str:
    """One spelling for 1, +1 and 1.0, and one for Cat and cat."""
    number = label.strip().replace("−", "-")
    return repr(float(number) + 0.0).removesuffix(".0") if is_number(number) else fold(label)
