"""The names of nodes, columns and classes: what they mean and how they are ordered."""

import math
import re
import unicodedata
from collections.abc import Sequence

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_MISSING = re.compile(r"|\?|nan|n/?a|<na>|null|#n/a|#[a-z/0]+[!?]", re.IGNORECASE)


def is_number(text: str) -> bool:
    """Stricter than `float`, which also takes the names "1_2" and "nan"."""
    return bool(_NUMBER.fullmatch(text)) and math.isfinite(float(text))


def is_numeric_cell(text: str) -> bool:
    """Whether a cell is a number with either decimal mark."""
    return is_number(text.replace(",", "."))


def fold(name: str) -> str:
    """One spelling for names that differ only in case, padding or Unicode form."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def is_missing(text: str) -> bool:
    return bool(_MISSING.fullmatch(text))


def label_order(label: object) -> tuple:
    """A sort key: numbers by value, then names with their digits by value, then tuples item by item.

    >>> sorted(["n10", "n2", "10", 9, "-1"], key=label_order)
    ['-1', 9, '10', 'n2', 'n10']
    """
    if isinstance(label, tuple):
        return 2, [label_order(item) for item in label]
    text = str(label)
    pieces = [int(piece) if at % 2 else piece for at, piece in enumerate(re.split(r"(\d+)", text.casefold()))]
    if is_number(text):
        return 0, float(text), pieces, repr(label)
    return 1, pieces, repr(label)


def listing(names: Sequence[str], limit: int = 12) -> str:
    """The names for a message; of many, the first and the last.

    >>> listing(list("abcdefgh"), limit=4)
    'a, b, c, …, h (8 in all)'
    """
    shown = [name[:40] for name in names]
    if len(shown) <= limit:
        return ", ".join(shown)
    return f"{', '.join(shown[: limit - 1])}, …, {shown[-1]} ({len(shown)} in all)"
