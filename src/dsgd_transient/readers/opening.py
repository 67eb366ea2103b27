"""Open a user's file, and say in every refusal which file it is about."""

from collections.abc import Iterator
from contextlib import contextmanager

from dsgd_transient.errors import InputError


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Put the subject before every refusal raised within."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}" if subject else str(error)) from None
