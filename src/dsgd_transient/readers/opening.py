"""Open a user's file, and say in every refusal which file it is about."""

import bz2
import gzip
import io
import lzma
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from csv import QUOTE_NONNUMERIC
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING

from dsgd_transient.errors import InputError
from dsgd_transient.readers.labels import fold, listing

if TYPE_CHECKING:
    import pandas as pd

WORKBOOKS = (".xlsx", ".xls", ".ods")
_UNPACKERS: dict[str, Callable] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Put the subject, if there is one, before every refusal raised within."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}" if subject else str(error)) from None


@contextmanager
def reading(path: Path) -> Iterator[None]:
    with about(path):
        if not path.is_file():
            raise InputError(f"{'this is a folder' if path.is_dir() else 'there is no such file'}. Check the path")
        if path.stat().st_size == 0:
            raise InputError("the file is empty. Save it again")
        yield


@contextmanager
def parsing(kind: str, remedy: str = "Correct it or save it again") -> Iterator[None]:
    """Turn whatever a library's reader raises into a refusal. Its warnings are about attributes, which go unused."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        cause = str(error).partition(" -- ")[0].rstrip(". ")[:200]
        raise InputError(f"this cannot be read as {kind} ({cause}). {remedy}") from None


def suffix_of(path: Path) -> str:
    """The suffix that names the format: .csv for rows.CSV.gz."""
    return (path.with_suffix("") if path.suffix.lower() in _UNPACKERS else path).suffix.lower()


def open_bytes(path: Path) -> IO[bytes]:
    return _UNPACKERS.get(path.suffix.lower(), open)(path, "rb")


def read_lines(path: Path, most: int | None = None, sheet: str | None = None) -> list[str]:
    """The lines of a text file; or of a workbook's `sheet` or a Parquet file, as CSV."""
    if suffix_of(path) in WORKBOOKS:
        return _sheet_lines(path, sheet)
    if suffix_of(path) == ".parquet":
        return read_parquet(path).to_csv(index=False).splitlines(keepends=True)
    with parsing("text", "Check that it is whole, and packed as its name says"), open_bytes(path) as file:
        # Bytes of a legacy code page become escapes, so names that differ stay different.
        lines = list(islice(io.TextIOWrapper(file, encoding="utf-8-sig", errors="backslashreplace"), most))
    if any("\0" in text for text in lines):
        raise InputError("this is not UTF-8 text. Unpack it, or save it as UTF-8 text or CSV")
    return lines


def read_parquet(path: Path) -> "pd.DataFrame":
    import pandas as pd

    with parsing("Parquet"), open_bytes(path) as file:
        return pd.read_parquet(file)


def _sheet_lines(path: Path, name: str | None) -> list[str]:
    import pandas as pd

    with parsing("a workbook"), open_bytes(path) as file:
        book = pd.read_excel(file, None, header=None, dtype=str, engine="calamine", na_filter=False)
    filled = [title for title, sheet in book.items() if not sheet.empty]
    chosen = [title for title in filled if name is None or fold(title) == fold(name)]
    if name is not None and not chosen:
        raise InputError(f"no sheet {name!r} holds data, only {listing(filled)}. Check `sheet`")
    if len(chosen) != 1:
        raise InputError(
            f"{len(chosen)} sheets hold data ({listing(chosen)}). "
            "Save the one to read as a workbook of its own or, for a problem's data, name it in `sheet`"
        )
    sheet = book[chosen[0]]
    one_line_a_row = sheet.loc[:, (sheet != "").any()].replace(r"\s", " ", regex=True)
    return one_line_a_row.to_csv(header=False, index=False, quoting=QUOTE_NONNUMERIC).splitlines(keepends=True)
