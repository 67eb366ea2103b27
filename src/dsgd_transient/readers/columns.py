"""Which column of a table is the label, and which are features. An identifier is never one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dsgd_transient.errors import InputError
from dsgd_transient.readers.labels import fold, listing

PLAIN_LABELS = ("label", "labels", "class", "target", "y")
IDENTIFIER = re.compile(r"(?i:|#|index|idx|rownames|Unnamed: 0(\.\d+)?|(.*[\W_])?id|id[\W_].*)|.*[a-z](Id|ID)")


@dataclass(frozen=True)
class Columns:
    """What the user said of the columns. In `ignore` and `keep`, a number that is no name counts columns from 1."""

    label: str | int | None = None
    ignore: Sequence[str | int] = ()
    keep: Sequence[str | int] = ()

    def named_labels(self, names: list[str]) -> list[int]:
        if self.label is not None:
            return matching(names, self.label)
        ignored = positions(names, self.ignore)
        return [at for at, name in enumerate(names) if fold(name) in PLAIN_LABELS and at not in ignored]

    def label_in(self, names: list[str]) -> int:
        found = self.named_labels(names)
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
        left_out = [names[at] or f"unnamed column {at + 1}" for at in sorted(unused)]
        return [at for at in others if at not in unused], [f"left out {listing(left_out)}"] if unused else []

    def require_no_identifier(self, names: list[str], used: list[int], features: np.ndarray) -> None:
        """Values cannot prove that a column is an identifier, so the user is asked."""
        kept = positions(names, self.keep)
        for values, at in zip(features.T, used, strict=True):
            if at not in kept and looks_like_identifier(values, leading=at == 0):
                raise InputError(
                    f"column {names[at] or at + 1!r} looks like an identifier, with a whole number of its own for each "
                    "row. Add it to `ignore` or, if it is a feature, to `keep`"
                )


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
    if (head % 1).any() or len(np.unique(head)) < 0.9 * len(head):
        return False
    rows, distinct = len(values), len(np.unique(values))
    numbers_the_rows = distinct == rows == np.ptp(values) + 1
    if rows < 20:
        return numbers_the_rows and rows >= (4 if leading else 10)
    return numbers_the_rows or bool((np.diff(values) > 0).all()) or (leading and distinct >= 0.9 * rows)
