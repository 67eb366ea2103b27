"""Open a user's file, and say in every refusal which file it is about."""

import bz2
import gzip
import io
import lzma
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO

from dsgd_transient.errors import InputError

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
        raise InputError(_unreadable(kind, error, remedy)) from None


def _unreadable(kind: str, error: Exception, remedy: str) -> str:
    return f"this cannot be read as {kind} ({str(error).partition(' -- ')[0].rstrip('. ')[:200]}). {remedy}"


def suffix_of(path: Path) -> str:
    """The suffix that names the format: .csv for rows.CSV.gz."""
    return (path.with_suffix("") if path.suffix.lower() in _UNPACKERS else path).suffix.lower()


def open_bytes(path: Path) -> IO[bytes]:
    return _UNPACKERS.get(path.suffix.lower(), open)(path, "rb")


def text_lines(path: Path) -> Iterator[str]:
    try:
        # Bytes of a legacy code page become escapes, so names that differ stay different.
        with io.TextIOWrapper(open_bytes(path), encoding="utf-8-sig", errors="backslashreplace") as file:
            for text in file:
                if "\0" in text:
                    raise InputError("this is not UTF-8 text. Unpack it, or save it as UTF-8 text or CSV")
                yield text
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(_unreadable("text", error, "Check that it is whole, and packed as its name says")) from None


def opening_text(path: Path) -> str:
    """The first lines, by which formats are recognised."""
    return "" if suffix_of(path) in WORKBOOKS else "".join(islice(text_lines(path), 50))
