"""The one exception that users are meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A setting or a file cannot be used. The message names the cause and the remedy."""


@contextmanager
def located(where: str) -> Iterator[None]:
    """Start the message of any `InputError` with the place in the config that it is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
